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
from mathkern.compiler import backend, loader
from mathkern.compiler.host import host

SEARCH_PATH = "MATHKERN_BENCH_LIBRARIES"
"""The variable that lists folders to search before the environment's and the system's."""

_I64 = ir.IntType(64)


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


def over_registers(address: int, bits: int, inputs: Sequence[Array], out: Array) -> Call:
    """Apply a function of whole registers to arrays, as a compiler's vectorized loop would."""
    assert out.nbytes % (bits // 8) == 0
    # One ready-made frame, so that the way in from Python costs less than a ufunc's.
    arrays = [*inputs, out]
    frame = np.array([address, out.nbytes // (bits // 8), *(a.ctypes.data for a in arrays)], "u8")
    call = partial(_register_loop(bits, len(inputs)), ctypes.c_void_p(frame.ctypes.data))
    vars(call)["keep_alive"] = frame, arrays
    return call


@cache
def _register_loop(bits: int, inputs: int) -> Any:
    """It takes a frame: the function, the number of registers, and the arrays."""
    register = ir.VectorType(ir.FloatType(), bits // 32)  # any element type travels alike
    driver = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), [_I64.as_pointer()]), "drive")
    entry, loop, done = (driver.append_basic_block() for _ in range(3))
    builder = ir.IRBuilder(entry)
    address, count, *words = (
        builder.load(builder.gep(driver.args[0], [_I64(i)])) for i in range(3 + inputs)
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
    builder.ret_void()
    symbols = loader.load(backend.object_code(driver.module, host().loadable()))
    return ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(symbols("drive"))
