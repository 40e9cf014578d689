"""Table look-ups: by permuting registers where the table fits in a few, and else by loads."""

import hashlib
import struct
from collections.abc import Sequence

from llvmlite import ir

from mathkern.formats import FLOAT32
from mathkern.lanes.arithmetic import clamp, select
from mathkern.lanes.scope import BOOL, INT32, splat
from mathkern.lanes.values import Bits, Lanes, float_type


def lookup(table: Sequence[float], index: Bits) -> Lanes:
    """table[index % len(table)], for a length that is a power of two."""
    if len(table) & (len(table) - 1):
        raise ValueError(f"a table's length must be a power of two, not {len(table)}")
    if len(set(table)) == 1 and table[0] != 0:
        return index.as_float().like(table[0])
    target, width = index.scope.target, index.type.count
    register_bits = width * index.format.bits
    if target.has_avx512 and register_bits >= 256 and len(table) <= 8 * width:
        return _permute(table, index, 2 * width)
    if target.has("avx2") and register_bits == 256 and len(table) <= 4 * width:
        return _permute(table, index, 8)
    return (_load_on_gpu if target.is_gpu else _load)(table, index)


def bucket(n: Bits, places: int, count: int) -> Bits:
    """n / 2**places, rounded down and held in range(count), as an index for `lookup`."""
    if n.format.bits == 32 or not n.scope.target.lacks_wide_integers:
        return clamp(n.shift_signed(places), 0, count - 1)
    # The high words decide it, and have the instructions that 64-bit lanes lack.
    builder, words = n.scope.builder, ir.VectorType(INT32, 2 * n.type.count)
    high = Bits(n.scope, FLOAT32, (n >> 32).each(lambda r: builder.bitcast(r, words)))
    return n.holding(bucket(high, places - 32, count).each(lambda r: builder.bitcast(r, n.type)))


def _permute(table: Sequence[float], index: Bits, reach: int) -> Lanes:
    """`reach` is how many entries one step of this target can choose from."""
    if len(table) > reach:
        half = len(table) // 2
        in_upper_half = (index << (index.format.bits - half.bit_length())) < 0
        return select(
            in_upper_half,
            _permute(table[half:], index, reach),
            _permute(table[:half], index, reach),
        )
    emit = _permute_avx512 if index.scope.target.has_avx512 else _permute_avx2
    return emit(table, index)


def _register(table: Sequence[float], index: Bits, length: int) -> ir.Value:
    entries = [table[i % len(table)] for i in range(length)]
    return ir.Constant(ir.VectorType(float_type(index.format), length), entries)


def _permute_avx512(table: Sequence[float], index: Bits) -> Lanes:
    floats, width, scope = index.as_float(), index.type.count, index.scope
    single, bits = index.format.bits == 32, width * index.format.bits
    low = _register(table, index, width)
    if len(table) > width:
        name = f"llvm.x86.avx512.vpermi2var.{'ps' if single else 'pd'}.{bits}"
        high = _register(table[width:], index, width)
        return floats.holding(index.each(lambda i: scope.call(name, floats.type, low, i, high)))
    name = f"llvm.x86.avx512.permvar.{'sf' if single else 'df'}.{bits}"
    name = "llvm.x86.avx2.permps" if single and bits == 256 else name
    return floats.holding(index.each(lambda i: scope.call(name, floats.type, low, i)))


def _permute_avx2(table: Sequence[float], index: Bits) -> Lanes:
    floats, scope, builder = index.as_float(), index.scope, index.scope.builder
    words, entries = ir.VectorType(INT32, 8), _register(table, index, 8)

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


def _load(table: Sequence[float], index: Bits) -> Lanes:
    floats, scope, builder = index.as_float(), index.scope, index.scope.builder
    array = global_table(table, index)

    def emit(register: ir.Value) -> ir.Value:
        result = floats.type(ir.Undefined)
        for lane in map(INT32, range(index.type.count)):
            address = builder.gep(array, [INT32(0), builder.extract_element(register, lane)])
            result = builder.insert_element(result, builder.load(address), lane)
        return result

    def gather(register: ir.Value) -> ir.Value:
        name = f"llvm.x86.avx512.mask.gather.{'dps' if index.format.bits == 32 else 'qpd'}.512"
        every_lane = splat(ir.VectorType(BOOL, index.type.count), True)
        base, step = builder.bitcast(array, INT32.as_pointer()), INT32(index.format.bits // 8)
        return scope.call(name, floats.type, floats.type(None), base, register, every_lane, step)

    full = index.type.count * index.format.bits == 512
    return floats.holding((index & (len(table) - 1)).each(gather if full else emit))


def _load_on_gpu(table: Sequence[float], index: Bits) -> Lanes:
    """All tables of a type share one array, so that look-ups by one index share their address."""
    floats, builder, length = index.as_float(), index.scope.builder, len(table)
    element, name = floats.type.element, f"mathkern_tables{index.format.bits}"
    if name not in builder.module.globals:
        array = ir.GlobalVariable(builder.module, element, name, addrspace=1)  # global memory
        array.global_constant, array.linkage, array.align = True, "internal", 128
    array, wanted = builder.module.globals[name], [element(value) for value in table]
    entries = list(array.initializer.constant) if array.initializer else []
    entries += [element(0)] * (-len(entries) % length)  # a short table stays in one cache line
    starts = range(0, len(entries), length)
    start = next((s for s in starts if entries[s : s + length] == wanted), len(entries))
    entries[start : start + length] = wanted
    array.initializer = ir.Constant.literal_array(entries)
    array.value_type = array.initializer.type

    def emit(register: ir.Value) -> ir.Value:
        row = builder.gep(array, [builder.extract_element(register, INT32(0))])
        entry = builder.load(builder.gep(row, [INT32(start)]))
        return builder.insert_element(floats.type(ir.Undefined), entry, INT32(0))

    return floats.holding((index & (length - 1)).each(emit))


def global_table(table: Sequence[float], index: Bits) -> ir.GlobalVariable:
    module = index.scope.builder.module
    entries = ir.Constant.literal_array([float_type(index.format)(value) for value in table])
    name = "mathkern_table_" + hashlib.sha256(str(entries).encode()).hexdigest()[:16]
    if name not in module.globals:
        array = ir.GlobalVariable(module, entries.type, name)
        array.initializer, array.global_constant, array.linkage = entries, True, "internal"
        array.align = 64
    return module.globals[name]
