"""Loading and storing the first `count` lanes of some registers, which may lie a stride apart."""

from collections.abc import Iterator, Sequence

from llvmlite import ir

from mathkern.compiler import vectors
from mathkern.compiler.words import Word
from mathkern.lanes.scope import INT32, INT64, VOID, allocate, broadcast, call


def load(
    address: Word, stride: Word | None, count: Word, padding: Sequence[ir.Value]
) -> list[ir.Value]:
    """With no stride, the elements are neighbours. The other lanes come from `padding`."""
    builder, vector = address.code.builder, padding[0].type
    places = [allocate(builder, vector) for _ in padding]
    for k, start, pointers, mask in _accesses(address, stride, count, padding):
        if mask is None:
            loaded = start.load(vector)
        else:
            name = vectors.masked("load" if stride is None else "gather", vector)
            loaded = call(builder, name, vector, pointers, INT32(1), mask, padding[k])
        builder.store(loaded, places[k])
    return list(map(builder.load, places))


def store(address: Word, stride: Word | None, count: Word, values: Sequence[ir.Value]) -> None:
    for k, start, pointers, mask in _accesses(address, stride, count, values):
        if mask is None:
            start.store(values[k])
        else:
            name = vectors.masked("store" if stride is None else "scatter", values[k].type)
            call(address.code.builder, name, VOID, values[k], pointers, INT32(1), mask)


def _accesses(
    address: Word, stride: Word | None, count: Word, registers: Sequence[ir.Value]
) -> Iterator[tuple[int, Word, ir.Value, ir.Value | None]]:
    """Each register's number, address, pointers and mask, in each branch of the emitted code."""
    code, vector = address.code, registers[0].type
    builder, width, size = code.builder, vector.count, vectors.bytes_in(vector)
    total = width * len(registers)

    def masked() -> Iterator[tuple[int, Word, ir.Value, ir.Value]]:
        for k in range(len(registers)):
            start = address + (k * size if stride is None else stride * k * width)
            pointers = start.pointer(vector)
            if stride is not None:
                lanes = ir.VectorType(INT64, width)(list(range(width)))
                offsets = builder.mul(broadcast(builder, stride.value, width), lanes)
                words = builder.add(broadcast(builder, start.value, width), offsets)
                pointers = builder.inttoptr(words, ir.VectorType(ir.PointerType(), width))
            yield k, start, pointers, vectors.first_lanes(count.min(total) - k * width, width)

    if stride is not None:
        yield from masked()
        return
    with code.either(count >= total, likely=True) as (whole, partial):
        with whole:
            yield from ((k, address + k * size, None, None) for k in range(len(registers)))
        with partial:
            yield from masked()
