"""AVX-512 instructions that do in one step what takes other targets several."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from enum import IntFlag
from functools import partial, reduce, wraps
from typing import Any, ClassVar, TypeVar

from llvmlite import ir

from mathkern.lanes.arithmetic import select
from mathkern.lanes.fields import is_far_out
from mathkern.lanes.scope import BOOL, INT32, splat
from mathkern.lanes.tables import Table, global_table, in_parts, table_register
from mathkern.lanes.targets.x86 import X86
from mathkern.lanes.values import Bits, Lanes, Mask

Result = TypeVar("Result")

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


def _in_vectors(method: Callable[..., Result]) -> Callable[..., Result | None]:
    """These instructions take 128 bits or more."""

    @wraps(method)
    def spelled(self: X86, x: Lanes, *others: Any, **options: Any) -> Result | None:
        is_vector = x.type.count * x.format.bits >= 128
        return method(self, x, *others, **options) if is_vector else None

    return spelled


class Avx512(X86):
    vector_bits = 512
    pipeline_room: ClassVar[Mapping[int, int]] = {3: 15, 4: 9, 5: 7}

    @property
    def machine_options(self) -> dict[str, str]:
        """Intel's tuning would split each 512-bit operation in two."""
        return super().machine_options | {"features": f"{self.features},-prefer-256-bit"}

    @_in_vectors
    def is_infinite(self, x: Lanes) -> Mask:
        return classify(x, Kind.INFINITE)

    @_in_vectors
    def is_finite(self, x: Lanes) -> Mask:
        return ~classify(x, Kind.INFINITE | Kind.NAN)

    @_in_vectors
    def is_normal(self, x: Lanes) -> Mask:
        return ~classify(x, Kind.INFINITE | Kind.NAN | Kind.ZERO | Kind.SUBNORMAL)

    @_in_vectors
    def is_subnormal(self, x: Lanes) -> Mask:
        return classify(x, Kind.SUBNORMAL)

    @_in_vectors
    def is_positive_normal(self, x: Lanes) -> Mask:
        return ~classify(x, ~Kind(0))

    @_in_vectors
    def exceeds(self, x: Lanes, limit: float) -> Mask | None:
        if len(x.registers) == 1:
            return None
        mask = abs(x) > limit
        larger = partial(instruction, "range", immediate=LARGER_MAGNITUDE)
        largest = reduce(larger, (x.holding([register]) for register in x.registers))
        return replace(mask, summary=(largest > limit).registers)

    def has_bit(self, n: Bits, position: int) -> Mask:
        return (n & (1 << position)) != 0

    @_in_vectors
    def scale(self, x: Lanes, n: Lanes) -> Lanes:
        return instruction("scalef", x, n)

    @_in_vectors
    def scale_near_one(self, x: Lanes, n: Lanes) -> Lanes:
        return instruction("scalef", select(is_far_out(n), 1.0, x), n)

    @_in_vectors
    def scale_normal(self, x: Lanes, n: Lanes, shifted: Lanes, fraction_bits: int) -> Lanes:
        return instruction("scalef", x, n)

    @_in_vectors
    def exponent(self, x: Lanes) -> Lanes:
        return instruction("getexp", x)

    @_in_vectors
    def split(self, x: Lanes, lowest: float) -> tuple[Lanes, Lanes] | None:
        if lowest != 0.75:
            return None
        m = instruction("getmant", x, immediate=AROUND_ONE)
        return instruction("getexp", x) - instruction("getexp", m), m

    @_in_vectors
    def decompose(self, x: Lanes) -> tuple[Lanes, Lanes]:
        return instruction("getexp", x), instruction("getmant", x, immediate=FROM_ONE)

    def load_entries(self, table: Table, index: Bits) -> Lanes | None:
        width = index.type.count
        if width * index.format.bits >= 256 and len(table) <= 8 * width:
            return in_parts(table, index, 2 * width, _permute)
        return _gather(table, index) if width * index.format.bits == 512 else None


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


def _permute(table: Table, index: Bits) -> Lanes:
    floats, width, scope = index.as_float(), index.type.count, index.scope
    single, bits = index.format.bits == 32, width * index.format.bits
    low = table_register(table, index, width)
    if len(table) > width:
        name = f"llvm.x86.avx512.vpermi2var.{'ps' if single else 'pd'}.{bits}"
        high = table_register(table[width:], index, width)
        return floats.holding(index.each(lambda i: scope.call(name, floats.type, low, i, high)))
    name = f"llvm.x86.avx512.permvar.{'sf' if single else 'df'}.{bits}"
    name = "llvm.x86.avx2.permps" if single and bits == 256 else name
    return floats.holding(index.each(lambda i: scope.call(name, floats.type, low, i)))


def _gather(table: Table, index: Bits) -> Lanes:
    floats, scope = index.as_float(), index.scope
    name = f"llvm.x86.avx512.mask.gather.{'dps' if index.format.bits == 32 else 'qpd'}.512"
    base = scope.builder.bitcast(global_table(table, index), INT32.as_pointer())
    every_lane = splat(ir.VectorType(BOOL, index.type.count), True)
    step = INT32(index.format.bits // 8)

    def emit(register: ir.Value) -> ir.Value:
        return scope.call(name, floats.type, floats.type(None), base, register, every_lane, step)

    return floats.holding((index & (len(table) - 1)).each(emit))
