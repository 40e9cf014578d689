"""The C library's functions that NumPy does not expose, on float64 and longdouble arrays."""

from functools import cache
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from mathkern.accuracy.floats import Array

_LLVM_TYPES = {52: "double", 63: "x86_fp80", 112: "fp128"}
"""By the bits of the fraction."""


class _Named(ir.Type):
    """A type that llvmlite has no class for."""

    def __init__(self, name: str) -> None:
        self.name = name

    def _to_string(self) -> str:
        return self.name


def call(name: str, *arguments: Array) -> Array:
    """`name`, or its `long double` form, of each element."""
    operands = np.stack([*np.broadcast_arrays(*arguments)], axis=-1)
    result = np.empty(operands.shape[:-1], operands.dtype)
    loop = _loop(name, operands.dtype, len(arguments))
    loop(operands.reshape(-1).view(np.uint8), result.reshape(-1).view(np.uint8))
    return result


@cache
def _loop(name: str, dtype: np.dtype[Any], arity: int) -> Any:
    real, size = _Named(_LLVM_TYPES[np.finfo(dtype).nmant]), dtype.itemsize
    symbol = name if size == 8 else f"{name}l"

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, addresses: Any) -> None:
        source, target = (builder.inttoptr(address, real.as_pointer()) for address in addresses)
        function = ir.Function(builder.module, ir.FunctionType(real, [real] * arity), symbol)
        values = [builder.load(builder.gep(source, [ir.IntType(32)(i)])) for i in range(arity)]
        builder.store(builder.call(function, values), target)

    apply: Any = intrinsic(lambda _, source, target: (numba.void(source, target), emit))

    @numba.njit
    def loop(operands: Array, result: Array) -> None:
        source, target = np.intp(operands.ctypes.data), np.intp(result.ctypes.data)
        for offset in range(0, result.size, size):
            apply(source + offset * arity, target + offset)

    return loop
