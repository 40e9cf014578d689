"""Shared libraries, and compiled loops that call them. The benchmark's only use of ctypes."""

import ctypes
import ctypes.util
import os
import sys
from collections.abc import Sequence
from functools import cache, partial
from importlib.metadata import files
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir

from bench.timing import Call
from mathkern.accuracy.floats import Array
from mathkern.compiler import backend, loader, native
from mathkern.compiler.host import host
from mathkern.lanes import scope
from mathkern.ufuncs import capi

SEARCH_PATH = "MATHKERN_BENCH_LIBRARIES"
"""The variable that lists folders to search before the environment's and the system's."""

_I64 = ir.IntType(64)
_PAGE = 4096
_NO_ARGUMENTS = 4
"""Python's `METH_NOARGS`."""


class Library:
    def __init__(self, name: str, package: str | None = None) -> None:
        """From the Python package that installs it, if there is one."""
        if package:
            found = [Path(file.locate()) for file in files(package) or ()]
        else:
            folders = [*os.environ.get(SEARCH_PATH, "").split(os.pathsep), f"{sys.prefix}/lib"]
            found = [
                file for folder in folders if folder for file in sorted(Path(folder).glob("*"))
            ]
        shared = [str(file) for file in found if file.name.startswith(f"lib{name}.so")]
        # The longest name is the library itself: the others may be a linker's scripts.
        file = max(shared, key=len, default=None) or ctypes.util.find_library(name)
        if file is None:
            raise OSError(f"lib{name} was not found; name its folder in {SEARCH_PATH}")
        self.file, self._handle = file, ctypes.CDLL(file)

    def address(self, symbol: str) -> int | None:
        function: Any = getattr(self._handle, symbol, None)
        return ctypes.cast(function, ctypes.c_void_p).value


def loaded(prefix: str) -> list[str]:
    """The files of this process's shared libraries whose names begin so."""
    names = {Path(line).name for line in Path("/proc/self/maps").read_text().splitlines()}
    return sorted(name for name in names if name.startswith(prefix))


def on_words(address: int, *arguments: int | Array) -> Call:
    """Call a C function that takes integers and the addresses of arrays, and returns nothing."""
    words = [x.ctypes if isinstance(x, np.ndarray) else ctypes.c_int64(x) for x in arguments]
    return partial(ctypes.CFUNCTYPE(None)(address), *words)


def over_registers(
    address: int, bits: int, inputs: Sequence[Array], out: Array, stack_shift: int = 0
) -> Call:
    """Apply a function of whole registers to arrays, as a compiler's vectorized loop would.

    Its stack starts so many bytes past the middle of a page. Left to chance, it would now and then
    straddle two pages, which makes SVML up to three times as slow.
    """
    assert out.nbytes % (bits // 8) == 0
    arrays, sizes = [*inputs, out], [out.nbytes // (bits // 8), _PAGE // 2 + stack_shift]
    frame = np.array([address, *sizes, *(array.ctypes.data for array in arrays)], "u8")
    # A built-in method of the frame is the quickest way in from Python, quicker than any ufunc.
    method = _register_loop(bits, len(inputs)), ctypes.py_object(frame), ctypes.c_void_p()
    call = partial(
        native.call(native.python_function("PyCFunction_NewEx"), ctypes.py_object, *method)
    )
    vars(call)["keep_alive"] = arrays
    return call


@cache
def _register_loop(bits: int, inputs: int) -> ctypes.c_void_p:
    """A `PyMethodDef`. Its object holds the function, two sizes, and the arrays."""
    register = ir.VectorType(ir.FloatType(), bits // 32)  # any element type travels alike
    driver = ir.Function(ir.Module(), ir.FunctionType(_I64, [_I64, _I64]), "drive")
    entry, loop, done = (driver.append_basic_block() for _ in range(3))
    builder = ir.IRBuilder(entry)
    data = builder.add(driver.args[0], _I64(capi.HEAD))
    frame = builder.load(builder.inttoptr(data, _I64.as_pointer().as_pointer()))
    address, count, stack_start, *words = (
        builder.load(builder.gep(frame, [_I64(i)])) for i in range(4 + inputs)
    )
    top = builder.ptrtoint(scope.call(builder, "llvm.stacksave.p0", ir.PointerType()), _I64)
    padding = builder.alloca(
        ir.IntType(8), builder.and_(builder.sub(top, stack_start), _I64(_PAGE - 1))
    )
    builder.asm(
        ir.FunctionType(ir.VoidType(), [padding.type]), "", "r", [padding], side_effect=True
    )
    callee = builder.inttoptr(address, ir.FunctionType(register, [register] * inputs).as_pointer())
    arrays = [builder.inttoptr(word, register.as_pointer()) for word in words]
    builder.branch(loop)
    builder.position_at_end(loop)
    index = builder.phi(_I64)
    *sources, out = (builder.gep(array, [index]) for array in arrays)
    builder.store(builder.call(callee, [builder.load(s, align=1) for s in sources]), out, align=1)
    following = builder.add(index, _I64(1))
    index.add_incoming(_I64(0), entry)
    index.add_incoming(following, loop)
    builder.cbranch(builder.icmp_signed("<", following, count), loop, done)
    builder.position_at_end(done)
    scope.call(builder, "Py_IncRef", _I64, _I64(id(None)))
    builder.ret(_I64(id(None)))
    symbols = loader.load(backend.object_code(driver.module, host().loadable()))
    name = ctypes.addressof(native.array(ctypes.c_ubyte, b"drive\0"))
    return ctypes.c_void_p(native.words([name, symbols("drive"), _NO_ARGUMENTS, 0])[1])
