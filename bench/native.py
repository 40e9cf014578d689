"""Shared libraries, and compiled loops that call them. The benchmark's only use of ctypes."""

import ctypes
import ctypes.util
import os
import sys
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import binding, ir

from bench.timing import Call
from mathkern.accuracy.floats import Array
from mathkern.compiler import backend
from mathkern.compiler.host import host

SEARCH_PATH = "MATHKERN_BENCH_LIBRARIES"
"""The variable that lists folders to search before the environment's and the system's."""

_I32, _I64, _POINTER = ir.IntType(32), ir.IntType(64), ir.IntType(8).as_pointer()


class Library:
    def __init__(self, name: str) -> None:
        folders = [*filter(None, os.environ.get(SEARCH_PATH, "").split(os.pathsep))]
        files = (
            str(file)
            for folder in (*folders, os.path.join(sys.prefix, "lib"))
            for file in sorted(Path(folder).glob(f"lib{name}.*"))
            if file.suffix != ".a"
        )
        file = next(files, None) or ctypes.util.find_library(name)
        if file is None:
            raise OSError(f"lib{name} was not found; name its folder in {SEARCH_PATH}")
        self._handle = ctypes.CDLL(file)

    def address(self, symbol: str) -> int | None:
        function: Any = getattr(self._handle, symbol, None)
        return ctypes.cast(function, ctypes.c_void_p).value

    def text(self, symbol: str) -> str:
        """What a function of the form `f(char *buffer, int size)` writes."""
        buffer = ctypes.create_string_buffer(256)
        self._handle[symbol](buffer, len(buffer))
        return buffer.value.decode().strip()


def loaded(prefix: str) -> list[str]:
    """The files of this process's shared libraries whose names begin so."""
    names = {Path(line).name for line in Path("/proc/self/maps").read_text().splitlines()}
    return sorted(name for name in names if name.startswith(prefix))


def over_registers(address: int, bits: int, inputs: Sequence[Array], out: Array) -> Call:
    """Apply a function of whole registers to arrays, as a compiler's vectorized loop would."""
    lanes = bits // (8 * out.itemsize)
    assert out.size % lanes == 0
    return _bind(_register_loop(out.itemsize, lanes, len(inputs)), address, [*inputs, out])


def over_arrays(address: int, mode: int, inputs: Sequence[Array], out: Array) -> Call:
    """Call `f(int count, inputs..., out, int64 mode)`."""
    return _bind(_array_call(mode, len(inputs)), address, [*inputs, out])


def _bind(driver: Any, address: int, arrays: list[Array]) -> Call:
    """Pass one ready-made frame, so that the way in from Python costs less than a ufunc's."""
    words = [address, arrays[0].size, *(array.ctypes.data for array in arrays)]
    frame = np.array(words, np.uint64)
    call = partial(driver, ctypes.c_void_p(frame.ctypes.data))
    vars(call)["keep_alive"] = frame, arrays
    return call


def _begin(callee: ir.FunctionType, arrays: int) -> tuple[ir.IRBuilder, Any, Any, list[Any]]:
    """Start a driver: its builder, and the callee, count and arrays from its frame."""
    driver = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), [_I64.as_pointer()]), "drive")
    builder = ir.IRBuilder(driver.append_basic_block())
    address, count, *words = (
        builder.load(builder.gep(driver.args[0], [_I64(i)])) for i in range(2 + arrays)
    )
    pointers = [builder.inttoptr(word, _POINTER) for word in words]
    return builder, builder.inttoptr(address, callee.as_pointer()), count, pointers


def _finish(builder: ir.IRBuilder) -> Any:
    builder.ret_void()
    machine = backend.target_machine(host())
    engine = binding.create_mcjit_compiler(backend.optimize(builder.module, machine), machine)
    engine.finalize_object()
    driver = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(engine.get_function_address("drive"))
    vars(driver)["keep_alive"] = engine
    return driver


@cache
def _register_loop(itemsize: int, lanes: int, inputs: int) -> Any:
    register = ir.VectorType(ir.FloatType() if itemsize == 4 else ir.DoubleType(), lanes)
    signature = ir.FunctionType(register, [register] * inputs)
    builder, callee, count, arrays = _begin(signature, inputs + 1)
    entry, loop, done = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.branch(loop)
    builder.position_at_end(loop)
    index = builder.phi(_I64)
    offset = builder.mul(index, _I64(itemsize))
    *sources, out = (
        builder.bitcast(builder.gep(a, [offset]), register.as_pointer()) for a in arrays
    )
    result = builder.call(callee, [builder.load(source, align=itemsize) for source in sources])
    builder.store(result, out, align=itemsize)
    following = builder.add(index, _I64(lanes))
    index.add_incoming(_I64(0), entry)
    index.add_incoming(following, loop)
    builder.cbranch(builder.icmp_signed("<", following, count), loop, done)
    builder.position_at_end(done)
    return _finish(builder)


@cache
def _array_call(mode: int, inputs: int) -> Any:
    signature = ir.FunctionType(ir.VoidType(), [_I32, *[_POINTER] * (inputs + 1), _I64])
    builder, callee, count, arrays = _begin(signature, inputs + 1)
    builder.call(callee, [builder.trunc(count, _I32), *arrays, _I64(mode)])
    return _finish(builder)
