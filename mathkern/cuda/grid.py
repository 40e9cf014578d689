"""The GPU kernel of a `GridVariant`: each block loads a tile, computes it and stores it."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial, reduce

import numpy as np
from llvmlite import ir

import mathkern
from mathkern.compiler.backend import assembly
from mathkern.compiler.expansion import kernel_of
from mathkern.compiler.words import Code, Word
from mathkern.cuda.expansion import cast, evaluate, join, word
from mathkern.cuda.sorting import SHARED, evaluate_sorted, fits
from mathkern.cuda.variants import TABLE_BYTES, VECTOR_BYTES, GridVariant
from mathkern.formats import parts_of
from mathkern.lanes.scope import INT32, INT64, VOID, Scope, aggregate, begin_function, members
from mathkern.lanes.targets.nvptx import AMPERE, GPU

GLOBAL = 1  # NVPTX's address space

Columns = list[list[ir.Value]]
"""A thread's elements of several operands."""


def kernel_ptx(variant: GridVariant) -> str:
    """Its entry point is `mathkern_<function>`."""
    grid = _Grid(variant)
    if variant.tabulated:
        grid.look_up_tiles()
    else:
        grid.run_tile(grid.special("ctaid") * variant.tiling.size, grid.compute)
    grid.builder.ret_void()
    ptx = assembly(grid.builder.module, grid.scope.target)
    if variant.tabulated:  # so many threads fit only if the driver knows to spare registers
        ptx = ptx.replace("\n)\n{", f"\n)\n.maxntid {variant.tiling.threads}\n{{", 1)
    return ptx


def shortcuts(variant: GridVariant) -> str:
    """The values that `GridVariant.last` can take, as text for the cache."""
    return " ".join(map(str, kernel_of(variant.loop).shortcuts))


class _Grid:
    def __init__(self, variant: GridVariant) -> None:
        self.variant, self.tiling, self.sizes = variant, variant.tiling, variant.sizes
        self.outputs = range(len(variant.loop.inputs), len(variant.stored))
        self.inputs = [k for k in self.sizes if k not in self.outputs]

        name, takes = f"mathkern_{variant.loop.function.name}", [INT64] * variant.parameters
        self.builder = builder = begin_function(ir.Module(str(variant.loop)), name, VOID, takes)
        builder.function.calling_convention = "ptx_kernel"
        self.scope = Scope(builder, AMPERE if variant.ampere else GPU, 1)
        self.code = Code(builder, self.scope.target)

        parameters = list(builder.function.args)
        for k in reversed(variant.long_scalars):
            parameters[k] = join(builder, parameters[k], parameters.pop())
        self.operands = parameters[: len(variant.stored)]
        self.count, self.in_vectors, *self.layout = parameters[len(variant.stored) :]
        self.thread = self.special("tid")
        self.loaded = {
            k: builder.alloca(ir.VectorType(word(self.sizes[k]), self.tiling.elements))
            for k in self.inputs
        }

    def special(self, register: str) -> Word:
        return self.code.word(self.scope.call(f"llvm.nvvm.read.ptx.sreg.{register}.x", INT32))

    def run_tile(self, start: Word, compute: Callable[[Columns], Columns]) -> None:
        """A thread loads all its elements before it stores any, so an output may be an input."""
        self.access(start, self.inputs, self.load)
        held = [self.builder.load(self.loaded[k]) for k in self.inputs]
        results = compute([members(self.builder, vector) for vector in held])
        self.access(start, self.outputs, partial(self.store, results))

    def access(self, start: Word, operands: Sequence[int], move: Callable[..., None]) -> None:
        """Call `move(operand, elements, pointer, alignment)` for all of this thread's elements."""

        def walk(in_vectors: bool) -> None:
            width = self.variant.width if in_vectors else 1
            first = start + self.thread * width
            for element in range(0, self.tiling.elements, width):
                index = first + element * self.tiling.threads
                with nullcontext() if in_vectors else self.code.when(index < self.count):
                    for k in operands:
                        place = self.pointer(k, index, width), self.alignment(k, in_vectors)
                        move(k, range(element, element + width), *place)

        if not self.variant.vectors:
            return walk(in_vectors=False)
        with self.code.either(start < self.in_vectors, likely=True) as (whole, ragged):
            with whole:
                walk(in_vectors=True)
            with ragged:
                walk(in_vectors=False)

    def alignment(self, operand: int, in_vectors: bool) -> int:
        """A complex array may be a view of floats, and so aligned only as they are."""
        if in_vectors and operand not in self.variant.repeated:
            return self.sizes[operand] * self.variant.width
        return parts_of(np.dtype(self.variant.stored[operand]))[0].itemsize

    def pointer(self, operand: int, index: Word, width: int) -> ir.Value:
        builder, size = self.builder, self.sizes[operand]
        offset = self.offset(operand, index.value) if self.variant.rank else (index * size).value
        base = builder.inttoptr(self.operands[operand], word(1).as_pointer(GLOBAL))
        vector = ir.VectorType(word(size), 1 if operand in self.variant.repeated else width)
        return builder.bitcast(builder.gep(base, [offset]), vector.as_pointer(GLOBAL))

    def offset(self, operand: int, index: ir.Value) -> ir.Value:
        """In bytes. LLVM works the coordinates out once for all operands."""
        builder, rank, bits = self.builder, self.variant.rank, self.variant.index_bits
        single, double = ir.IntType(bits), ir.IntType(2 * bits)
        index, *layout = (builder.trunc(value, single) for value in (index, *self.layout))
        coordinates = []
        for _ in range(rank - 1):
            length, multiplier, shift, *layout = layout
            product = builder.mul(builder.zext(index, double), builder.zext(multiplier, double))
            outer = builder.lshr(builder.trunc(builder.lshr(product, double(bits)), single), shift)
            coordinates.append(builder.sub(index, builder.mul(outer, length)))
            index = outer
        strides = layout[rank * list(self.sizes).index(operand) :]
        terms = map(builder.mul, [*coordinates, index], strides)
        return builder.sext(reduce(builder.add, terms), INT64)

    def load(self, operand: int, elements: range, pointer: ir.Value, alignment: int) -> None:
        vector = self.builder.load(pointer, align=alignment)
        held = self.builder.load(self.loaded[operand])
        for lane, element in enumerate(elements):
            value = self.builder.extract_element(vector, INT32(lane % vector.type.count))
            held = self.builder.insert_element(held, value, INT32(element))
        self.builder.store(held, self.loaded[operand])

    def store(
        self, results: Columns, operand: int, elements: range, pointer: ir.Value, alignment: int
    ) -> None:
        column = results[self.outputs.index(operand)]
        vector = aggregate(self.builder, pointer.type.pointee, (column[k] for k in elements))
        self.builder.store(vector, pointer, align=alignment)

    def compute(self, loaded: Columns) -> Columns:
        builder, variant, dtypes = self.builder, self.variant, self.variant.loop.dtypes
        arrays = dict(zip(self.inputs, loaded, strict=True))
        inputs = [
            [cast(builder, value, np.dtype(variant.stored[k]), dtype) for value in arrays[k]]
            if k in arrays
            else [builder.trunc(self.operands[k], word(dtype.itemsize))]
            for k, dtype in enumerate(variant.loop.inputs)
        ]
        if kernel_of(variant.loop).sorts and fits(variant.loop, self.tiling):
            results = evaluate_sorted(variant.loop, self.tiling, self.thread, inputs)
        else:
            results = self.evaluate_in_turn(inputs)
        return [
            [cast(builder, value, dtypes[k], np.dtype(variant.stored[k])) for value in column]
            for k, column in zip(self.outputs, results, strict=True)
        ]

    def evaluate_in_turn(self, inputs: Columns) -> Columns:
        """Each input is this thread's elements, or one scalar."""
        variant, lanes = self.variant, self.tiling.lanes
        results: Columns = [[] for _ in self.outputs]
        for first in range(0, self.tiling.elements, lanes):
            group = [x * lanes if len(x) == 1 else x[first : first + lanes] for x in inputs]
            outputs = evaluate(replace(self.scope, count=lanes), variant.loop, group, variant.last)
            for column, values in zip(results, outputs, strict=True):
                column += values
        return results

    def look_up_tiles(self) -> None:
        """Copy the table to shared memory, then take every tile that falls to this block."""
        builder, threads = self.builder, self.tiling.threads
        vector = ir.VectorType(INT32, VECTOR_BYTES // 4)
        table = self.declare("results", word(1), TABLE_BYTES, GLOBAL)
        table.initializer = table.value_type(bytearray(self.tabulate()))
        table.global_constant, table.linkage = True, "internal"
        shared = self.declare("shared", word(2), 0, SHARED)
        source, copy = (builder.bitcast(t, vector.as_pointer(t.addrspace)) for t in (table, shared))
        firsts = range(0, TABLE_BYTES // VECTOR_BYTES, threads)
        rows = [[(self.thread + first).value] for first in firsts]
        for row, entries in [(row, builder.load(builder.gep(source, row))) for row in rows]:
            builder.store(entries, builder.gep(copy, row))
        self.scope.call("llvm.nvvm.barrier0", VOID)

        def look_up(loaded: Columns) -> Columns:
            places = ([INT32(0), builder.zext(bits, INT32)] for bits in loaded[0])
            return [[builder.load(builder.gep(shared, place)) for place in places]]

        first, step = (self.special(name) * self.tiling.size for name in ("ctaid", "nctaid"))
        with self.code.range(first, self.count, step) as start:
            self.run_tile(start, look_up)

    def declare(self, name: str, element: ir.Type, count: int, space: int) -> ir.GlobalVariable:
        array = ir.GlobalVariable(self.builder.module, ir.ArrayType(element, count), name, space)
        array.align = VECTOR_BYTES
        return array

    def tabulate(self) -> bytes:
        every_input = np.arange(1 << 16, dtype=np.uint16).view(self.variant.loop.dtypes[0])
        with np.errstate(all="ignore"):
            return bytes(getattr(mathkern, self.variant.loop.function.name)(every_input).tobytes())
