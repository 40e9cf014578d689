"""AVX-512 instructions that do in one step what takes other targets several."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import IntFlag
from functools import partial, reduce, wraps
from itertools import cycle
from typing import Any, ClassVar, TypeVar

from llvmlite import ir

from mathkern.lanes.arithmetic import fma, select, sqrt
from mathkern.lanes.control import mark_unusual
from mathkern.lanes.fields import decomposed_fraction, is_far_out
from mathkern.lanes.scope import BOOL, INT32, splat
from mathkern.lanes.tables import Table, global_table, in_parts, lookup, table_register
from mathkern.lanes.target import Shape
from mathkern.lanes.targets.x86 import X86, in_low_half
from mathkern.lanes.values import Bits, Lanes, Mask

Result = TypeVar("Result")

_CURRENT_ROUNDING, _DOWNWARD = INT32(4), INT32(9)

_PERMUTED_REGISTERS = 8
"""A longer table is read from memory."""

FROM_ONE, AROUND_ONE = 0b0100, 0b0111
"""Make `vgetmant` give a positive number in [1, 2), or in [3/4, 3/2)."""

UNSIGNED = 0b1000
"""Makes it give NaN for a number below zero."""

LARGER_MAGNITUDE = 0b1011
"""Makes `vrange` give max(|a|, |b|), passing over a quiet NaN."""


class FloatClass(IntFlag):
    """The classes of `vfpclass`. A positive normal number is in none of them."""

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
    has_mask_registers = True
    pipeline_room: ClassVar[Mapping[Shape, int]] = {
        Shape(5, 2): 5, Shape(3, 4): 0, Shape(4, 2): 7, Shape(3, 2): 13, Shape(2, 4): 3,
    }  # fmt: skip

    @property
    def machine_options(self) -> dict[str, str]:
        """Intel's tuning would split each 512-bit operation in two."""
        return super().machine_options | {"features": f"{self.features},-prefer-256-bit"}

    @_in_vectors
    def is_infinite(self, x: Lanes) -> Mask:
        return classify(x, FloatClass.INFINITE)

    @_in_vectors
    def is_finite(self, x: Lanes) -> Mask:
        return ~classify(x, FloatClass.INFINITE | FloatClass.NAN)

    @_in_vectors
    def is_regular(self, x: Lanes) -> Mask:
        return ~classify(x, FloatClass.INFINITE | FloatClass.NAN | FloatClass.ZERO)

    @_in_vectors
    def is_normal(self, x: Lanes) -> Mask:
        return ~classify(x, ~FloatClass.NEGATIVE)

    @_in_vectors
    def is_positive_normal(self, x: Lanes) -> Mask:
        return ~classify(x, ~FloatClass(0))

    @_in_vectors
    def exceeds(self, x: Lanes, limit: float) -> Mask | None:
        if len(x.registers) == 1:
            return None
        mask = abs(x) > limit
        larger = partial(instruction, "range", immediate=LARGER_MAGNITUDE)
        largest = reduce(larger, (x.holding([register]) for register in x.registers))
        return replace(mask, summary=(largest > limit).registers)

    def sqrt_of_normal(self, x: Lanes) -> Lanes | None:
        """The unit for float64 roots is slow, so the multipliers take every other register."""
        if _suffix(x) != "pd.512":
            return None
        ways = zip(cycle((sqrt, _sqrt_by_multiplying)), x.registers)
        return x.holding([way(x.holding([register])).registers[0] for way, register in ways])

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

    def scaled_entry(self, table: Table, n: Lanes, shifted: Lanes) -> Lanes | None:
        return self.scale(lookup(table, shifted.bits), n)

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
    def split_any(self, x: Lanes, lowest: float) -> tuple[Lanes, Lanes] | None:
        """These instructions need no rare path. Without one, integer steps are quicker."""
        if x.scope.omits_rare_paths:
            return None
        mark_unusual(x <= 0)
        k, m = instruction("getexp", x), instruction("getmant", x, immediate=FROM_ONE | UNSIGNED)
        is_high = m >= 2 * lowest
        return select(is_high, k + 1, k), select(is_high, m * 0.5, m)

    @_in_vectors
    def decompose(self, x: Lanes) -> tuple[Lanes, Lanes]:
        return instruction("getexp", x), instruction("getmant", x, immediate=FROM_ONE)

    @_in_vectors
    def fraction_and_exponent(self, x: Lanes) -> tuple[Lanes, Bits]:
        return decomposed_fraction(x)

    def one_of_two(self, table: Table, index: Bits) -> Lanes | None:
        """Unlike a blend, a permute holds both numbers in one register and needs no mask."""
        return self.load_entries(table, index)

    def lookup_row(self, columns: Sequence[Table], index: Bits) -> Iterator[Lanes] | None:
        fits = len(columns[0]) <= _PERMUTED_REGISTERS * index.type.count
        return None if fits else super().lookup_row(columns, index)

    def load_entries(self, table: Table, index: Bits) -> Lanes | None:
        width = index.type.count
        if width * index.format.bits == 128 and len(table) <= width**3:  # else loads cost less
            return in_low_half(self.load_entries, table, index)
        if width * index.format.bits >= 256 and len(table) <= _PERMUTED_REGISTERS * width:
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


def _sqrt_by_multiplying(x: Lanes) -> Lanes:
    """The correctly rounded root, whatever estimate within 2**-14 the processor starts from."""
    call, unmasked = x.scope.call, (x.type(ir.Undefined), ir.IntType(8)(-1))
    estimate = x.holding([call("llvm.x86.avx512.rsqrt14.pd.512", x.type, *x.registers, *unmasked)])
    root, slope = x * estimate, estimate * 0.5
    error = fma(-root, slope, 0.5)
    root, slope = fma(root, error, root), fma(slope, error, slope)  # within 1.5 * 2**-28
    # Newton's step is within 3.4 * 2**-56, which is under half an ULP. So the float below it or
    # the next is nearest, and x exceeds their product just when it exceeds their midpoint's square.
    step = partial(call, "llvm.x86.avx512.vfmadd.pd.512", x.type)
    below = x.holding(fma(-root, root, x).each(lambda *abc: step(*abc, _DOWNWARD), slope, root))
    surplus = fma(below, (below.bits + 1).as_float(), -x)
    return (below.bits + (surplus.bits >> 63)).as_float()


def classify(x: Lanes, among: FloatClass) -> Mask:
    name, mask = f"llvm.x86.avx512.fpclass.{_suffix(x)}", ir.VectorType(BOOL, x.type.count)
    return Mask(x.scope, x.format, x.each(lambda r: x.scope.call(name, mask, r, INT32(int(among)))))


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
