"""Moving vectors to and from memory: whole, in part, or past the caches."""

from collections.abc import Iterator, Sequence

from llvmlite import ir

from mathkern.compiler.words import Code, Word
from mathkern.lanes.scope import INT32, VOID, allocate, broadcast, call, shuffle


def bytes_in(vector: ir.VectorType) -> int:
    return int(vector.count * int(vector.element.intrinsic_name[1:]) // 8)


def load_repeated(address: Word, vector: ir.VectorType, parts: int) -> ir.Value:
    """Fill a vector with one number, which has two parts if it is complex."""
    one = address.load(ir.VectorType(vector.element, parts))
    return shuffle(address.code.builder, one, one, [lane % parts for lane in range(vector.count)])


def load_first(address: Word, vector: ir.VectorType, count: Word, parts: int = 1) -> ir.Value:
    """Load `count` numbers, and repeat the first in the other lanes, which so add no warning."""
    code, builder = address.code, address.code.builder
    padding = load_repeated(address, vector, parts)
    loaded = allocate(builder, vector)
    builder.store(padding, loaded)
    # One element is often the last call's result, which a masked access would have to wait for.
    with code.when(count > 1):
        wanted = _first_lanes(count * parts, vector.count)
        operands = address.pointer(vector), INT32(1), wanted, padding
        builder.store(call(code.builder, _masked("load", vector), vector, *operands), loaded)
    return builder.load(loaded)


def store_first(address: Word, value: ir.Value, count: Word) -> None:
    code, vector = address.code, value.type
    with code.either(count > 1) as (several, one):
        with several:
            operands = value, address.pointer(vector), INT32(1), _first_lanes(count, vector.count)
            call(code.builder, _masked("store", vector), VOID, *operands)
        with one:
            address.store(code.builder.extract_element(value, INT32(0)))


def load_up_to(
    address: Word, vector: ir.VectorType, count: Word, stride: Word | None, spare: ir.Value = None
) -> ir.Value:
    """`load_first` for any count and stride. The other lanes come from `spare`, if it is given."""
    code, builder = address.code, address.code.builder
    loaded, is_whole = allocate(builder, vector), (count >= vector.count) & (stride is None)
    with code.either(is_whole, likely=True) as (whole, piecemeal):
        with whole:
            builder.store(address.load(vector), loaded)
        with piecemeal:
            value = load_first(address, vector, count) if stride is None else vector(ir.Undefined)
            for lane, place in _places(address, vector, count, stride):
                value = builder.insert_element(value, place.load(vector.element), lane)
            if spare is not None:
                wanted = _first_lanes(count.min(vector.count), vector.count)
                value = builder.select(wanted, value, spare)
            builder.store(value, loaded)
    return builder.load(loaded)


def store_up_to(address: Word, value: ir.Value, count: Word, stride: Word | None) -> None:
    """`store_first` for any count and stride."""
    for lane, place in _places(address, value.type, count, stride):
        place.store(address.code.builder.extract_element(value, lane))
    if stride is None:
        with address.code.either(count >= value.type.count, likely=True) as (whole, piecemeal):
            with whole:
                address.store(value)
            with piecemeal:
                store_first(address, value, count)


def _places(
    address: Word, vector: ir.VectorType, count: Word, stride: Word | None
) -> Iterator[tuple[ir.Value, Word]]:
    """Of strided lanes. Those past the count share lane 0's, which comes last and so prevails."""
    if stride is not None:
        for lane in reversed(range(vector.count)):
            yield INT32(lane), address + (count > lane).choose(lane * stride, 0)


def load_all(address: Word, vector: ir.VectorType, count: int) -> list[ir.Value]:
    return [(address + index * bytes_in(vector)).load(vector) for index in range(count)]


def store_all(address: Word, values: Sequence[ir.Value]) -> None:
    for index, value in enumerate(values):
        (address + index * bytes_in(value.type)).store(value)


def store_or_stream(address: Word, values: Sequence[ir.Value], streams: Word) -> None:
    """Aligned vectors can stream past the caches. `Target.end_streaming` shows them to others."""
    code, size = address.code, bytes_in(values[0].type)
    nontemporal = code.builder.module.add_metadata([INT32(1)])
    with code.either(streams, likely=False) as (past_caches, as_usual):
        with past_caches:
            barrier(code)  # or LLVM merges these with the ordinary stores
            for index, value in enumerate(values):
                (address + index * size).store(value, size).set_metadata("nontemporal", nontemporal)
            barrier(code)
        with as_usual:
            store_all(address, values)


def barrier(code: Code) -> None:
    """Keep the compiler from moving or reusing memory accesses across here. It emits nothing."""
    code.builder.fence("seq_cst", "singlethread")


def _first_lanes(count: Word, lanes: int) -> ir.Value:
    builder = count.code.builder
    counts = broadcast(builder, builder.trunc(count.value, INT32), lanes)
    return builder.icmp_signed("<", counts.type(list(range(lanes))), counts)


def _masked(access: str, vector: ir.VectorType) -> str:
    """The name of LLVM's masked load or store."""
    return f"llvm.masked.{access}.v{vector.count}{vector.element.intrinsic_name}.p0"
