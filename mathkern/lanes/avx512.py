"""AVX-512 instructions that do in one step what takes other targets several."""

from enum import IntFlag

from llvmlite import ir

from mathkern.lanes.scope import BOOL, INT32
from mathkern.lanes.values import Lanes, Mask

_CURRENT_ROUNDING = INT32(4)

FROM_ONE, AROUND_ONE = 0b0100, 0b0111
"""Make `vgetmant` give a positive number in [1, 2), or in [3/4, 3/2)."""

LARGER_MAGNITUDE = 0b1011
"""Makes `vrange` give max(|a|, |b|), passing over a quiet NaN."""


class Kind(IntFlag):
    """The classes of `vfpclass`."""

    NAN = 0x81
    ZERO = 0x06
    INFINITE = 0x18
    SUBNORMAL = 0x20
    NEGATIVE = 0x40


def serves(x: Lanes) -> bool:
    return x.scope.target.has_avx512 and x.type.count * x.format.bits >= 128


def _suffix(x: Lanes) -> str:
    return f"{'ps' if x.format.bits == 32 else 'pd'}.{x.type.count * x.format.bits}"


def instruction(name: str, x: Lanes, *others: Lanes, immediate: int | None = None) -> Lanes:
    """Emit `v<name>ps` or `v<name>pd`, with no lane masked."""
    immediates = [] if immediate is None else [INT32(immediate)]
    unmasked = [x.type(ir.Undefined), ir.IntType(max(8, x.type.count))(-1)]
    rounding = [_CURRENT_ROUNDING] if _suffix(x).endswith("512") else []

    def emit(*registers: ir.Value) -> ir.Value:
        arguments = (*registers, *immediates, *unmasked, *rounding)
        return x.scope.call(f"llvm.x86.avx512.mask.{name}.{_suffix(x)}", x.type, *arguments)

    return x.holding(x.each(emit, *others))


def classify(x: Lanes, kinds: Kind) -> Mask:
    name, mask = f"llvm.x86.avx512.fpclass.{_suffix(x)}", ir.VectorType(BOOL, x.type.count)
    return Mask(x.scope, x.format, x.each(lambda r: x.scope.call(name, mask, r, INT32(int(kinds)))))
