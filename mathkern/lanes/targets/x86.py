"""x86-64, and the spellings for its processors that have no AVX-512."""

import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import ClassVar, Self

from llvmlite import ir

from mathkern.formats import FLOAT32
from mathkern.lanes import fields, tables
from mathkern.lanes.arithmetic import fma, has_sign_bit, select
from mathkern.lanes.emulated_fma import emulated_fma
from mathkern.lanes.scope import INT32, INT64, VOID, allocate, call, members, splat
from mathkern.lanes.tables import Table, global_table, in_parts, table_register
from mathkern.lanes.target import FloatRegister, Shape, Target, VectorVariant
from mathkern.lanes.values import Bits, Lanes, Mask


class X86(Target):
    float_registers = (
        FloatRegister(
            "mxcsr", mode=0xFFC0, default=0x1F80, flags=(0, 2, 3, 4), is_quick_to_write=True
        ),
    )
    vector_variants = (
        VectorVariant("b", 128, pointer_bits=128),
        VectorVariant("d", 256, "avx2", pointer_bits=256),
        VectorVariant("c", 256, "avx", pointer_bits=128),
        VectorVariant("e", 512, "avx512f", pointer_bits=512),
    )
    packs_complex64 = True
    streams_stores = True
    stack_alignment = 64
    # Intel's tuning would keep loops to 256 bits, which suits only those that wait for memory. And
    # without a frame pointer LLVM cannot align the stack.
    loop_attributes = '"prefer-vector-width"="512" "frame-pointer"="all"'
    # Add up a sum lane by lane, in its order, as AArch64 does anyway.
    vectorizer_options: ClassVar[Mapping[str, tuple[int, int]]] = {
        "force-ordered-reductions": (1, 0)
    }

    @property
    def has_fma(self) -> bool:
        return self.has("fma")

    @property
    def converts_float16(self) -> bool:
        return self.has("f16c")

    def loadable(self) -> Self:
        """LLVM's loader knows ELF far better than Windows' COFF. The calling convention stays."""
        return replace(self, triple=f"{self.triple}-elf") if "windows" in self.triple else self

    def fused(self, a: Lanes, b: Lanes, c: Lanes) -> Lanes | None:
        return None if self.has_fma else emulated_fma(a, b, c)

    def lookup_row(self, columns: Sequence[Table], index: Bits) -> Iterator[Lanes] | None:
        if index.format.bits == 32 or index.type.count == 1:
            return None
        return _load_in_pairs(columns, index)

    def read_register(self, builder: ir.IRBuilder, name: str) -> ir.Value:
        stored = allocate(builder, INT32)
        call(builder, "llvm.x86.sse.stmxcsr", VOID, stored)
        return builder.zext(builder.load(stored), INT64)

    def write_register(self, builder: ir.IRBuilder, name: str, value: ir.Value) -> None:
        stored = allocate(builder, INT32)
        builder.store(builder.trunc(value, INT32), stored)
        call(builder, "llvm.x86.sse.ldmxcsr", VOID, stored)

    def ticks(self, builder: ir.IRBuilder) -> ir.Value:
        return call(builder, "llvm.readcyclecounter", INT64)

    def ticks_per_second(self, builder: ir.IRBuilder) -> ir.Value:
        return INT64(3 * 10**9)  # the nominal frequency, for which a rough figure will do

    def end_streaming(self, builder: ir.IRBuilder) -> None:
        call(builder, "llvm.x86.sse.sfence", VOID)


class Sse(X86):
    """It has 16 registers, and its 64-bit lanes have no signed shift and no conversion to float."""

    vector_bits = 128

    def interleaving(self, registers: int) -> int:
        return max(1, registers // 2)

    def give_sign(self, x: Lanes, sign: Lanes) -> Lanes:
        return (x.bits | (sign.bits & x.format.sign_mask)).as_float()

    def exceeds(self, x: Lanes, limit: float) -> Mask | None:
        """A branch reads sign bits, and one FMA gives the sign of limit**2 - x**2."""
        if x.type.count == 1 or not self.has_fma or limit**2 > x.format.max:
            return None
        return replace(abs(x) > limit, summary=has_sign_bit(fma(-x, x, limit**2)).registers)

    def is_between(self, x: Lanes, lowest: float, limit: float) -> Mask | None:
        """Only signed numbers can be compared, and for a short span their high words decide it."""
        if x.format.bits == 32 or x.type.count == 1:
            return None
        start, end = struct.unpack("2q", struct.pack("2d", lowest, limit))
        if (end - start) % 2**32:
            return None
        moved = _as_words(x.bits + (2**63 - start))
        is_past = moved >= ((end - start) >> 32) - 2**31
        return ~(_from_words(select(is_past, moved.like(-1), 0), x.bits) < 0)

    def to_float(self, n: Bits) -> Lanes | None:
        if n.format.bits == 32:
            return None
        shifter = n.as_float().like(n.format.shifter)
        return (shifter.bits + n).as_float() - shifter

    def split(self, x: Lanes, lowest: float) -> tuple[Lanes, Lanes] | None:
        if x.format.bits == 32:
            return None
        start = x.like(lowest).bits
        moved = x.bits + (x.like(1.0).bits - start)
        k = fields.exponent(moved.as_float())
        return k, ((moved & x.format.fraction_mask) + start).as_float()

    def bucket(self, n: Bits, places: int, within: range) -> Bits | None:
        """The high words decide it."""
        if n.format.bits == 32:
            return None
        return _from_words(tables.bucket(_as_words(n >> 32), places - 32, within), n)


class Avx2(Sse):
    vector_bits = 256
    pipeline_room: ClassVar[Mapping[Shape, int]] = {Shape(4, 2): 0, Shape(3, 2): 1, Shape(2, 2): 2}

    def one_of_two(self, table: Table, index: Bits) -> Lanes | None:
        """A blend costs two or three steps on Intel's, and takes a multiplier's turn on AMD's."""
        floats, single = index.as_float(), index.format.bits == 32
        if index.type.count * index.format.bits < 256:
            return None
        name = f"llvm.x86.avx.vpermilvar.{'ps' if single else 'pd'}.256"
        entries = table_register(table, index, index.type.count)
        order = index if single else index + index  # it reads bit 1
        return floats.holding(order.each(partial(index.scope.call, name, floats.type, entries)))

    def load_entries(self, table: Table, index: Bits) -> Lanes | None:
        width = index.type.count
        if width == 4 and index.format.bits == 32:
            return in_low_half(self.load_entries, table, index)
        if width * index.format.bits < 256 or len(table) > 4 * width:
            return None
        return in_parts(table, index, 8, _permute)


def in_low_half(
    load: Callable[[Table, Bits], Lanes | None], table: Table, index: Bits
) -> Lanes | None:
    """Only registers of 256 bits or more can be permuted at will, so borrow those."""
    shuffle, width = index.scope.shuffle, index.type.count
    wide = index.each(lambda r: shuffle(r, r.type(ir.Undefined), range(2 * width)))
    entries = load(table, index.holding(wide))
    if entries is None:
        return None
    return entries.holding(entries.each(lambda r: shuffle(r, r, range(width))))


def _as_words(n: Bits) -> Bits:
    """Each 64-bit lane as its two halves."""
    words = ir.VectorType(INT32, 2 * n.type.count)
    return Bits(n.scope, FLOAT32, n.each(lambda r: n.scope.builder.bitcast(r, words)))


def _from_words(words: Bits, like: Bits) -> Bits:
    return like.holding(words.each(lambda r: like.scope.builder.bitcast(r, like.type)))


def _permute(table: Sequence[float], index: Bits) -> Lanes:
    floats, scope, builder = index.as_float(), index.scope, index.scope.builder
    words, entries = ir.VectorType(INT32, 8), table_register(table, index, 8)

    def permute(source: ir.Value, order: ir.Value) -> ir.Value:
        return scope.call("llvm.x86.avx2.permd", words, source, order)

    def emit(register: ir.Value) -> ir.Value:
        if index.format.bits == 32:
            return builder.bitcast(permute(builder.bitcast(entries, words), register), floats.type)
        # Only 32-bit words can be permuted, so fetch the two halves of each entry apart.
        halves = builder.bitcast(entries, ir.VectorType(INT32, 16))
        order = builder.bitcast(register, words)
        if all(struct.pack("<d", entry)[:4] == bytes(4) for entry in table):  # no low halves
            high = permute(scope.shuffle(halves, halves, range(1, 16, 2)), order)
            moved = builder.shl(builder.bitcast(high, index.type), splat(index.type, 32))
            return builder.bitcast(moved, floats.type)
        order = scope.shuffle(order, order, (0, 0, 2, 2, 4, 4, 6, 6))
        low, high = (permute(scope.shuffle(halves, halves, range(h, 16, 2)), order) for h in (0, 1))
        return builder.bitcast(scope.shuffle(low, high, (0, 9, 2, 11, 4, 13, 6, 15)), floats.type)

    return floats.holding(index.each(emit))


def _load_in_pairs(columns: Sequence[Sequence[float]], index: Bits) -> Iterator[Lanes]:
    """Each lane loads two neighbours in its row, and one shuffle sorts each out from the other."""
    floats, scope, builder = index.as_float(), index.scope, index.scope.builder
    width, length = index.type.count, len(columns[0])
    pair = ir.VectorType(floats.type.element, 2).as_pointer()
    offsets = (index & (length - 1)) << 1
    starts = [members(builder, register) for register in offsets.registers]
    for first in range(0, len(columns), 2):
        both = columns[first : first + 2]
        array = global_table([*chain(*zip(both[0], both[-1], strict=True))], index)

        def load(lanes: Sequence[ir.Value], array: ir.Value = array) -> ir.Value:
            addresses = (builder.gep(array, [INT32(0), start]) for start in lanes)
            pairs = [builder.load(builder.bitcast(address, pair)) for address in addresses]
            return scope.regroup(pairs, width)[0]

        halves = [(load(lanes[::2]), load(lanes[1::2])) for lanes in starts]
        for side in range(len(both)):
            order = [side + lane + (width - 1) * (lane % 2) for lane in range(width)]
            yield floats.holding([scope.shuffle(even, odd, order) for even, odd in halves])
