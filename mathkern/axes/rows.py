"""The machine code of a walk. A kernel sees a `RowGroup`, and makes passes over it."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

from llvmlite import ir

from mathkern.axes import kernels
from mathkern.axes.walks import AXIS, UNFINISHED, RowVariant, Walk
from mathkern.compiler import flags, vectors
from mathkern.compiler.float_mode import default_float_mode
from mathkern.compiler.words import Code, Word, module_of
from mathkern.formats import FLOAT64, FORMATS, Format
from mathkern.lanes import Bits, Lanes, convert, halves, is_normal, storage
from mathkern.lanes.arithmetic import Value
from mathkern.lanes.control import any_lane
from mathkern.lanes.scope import INT64, Scope, allocate, broadcast
from mathkern.lanes.target import Target
from mathkern.lanes.trees import Tree, leaves, map_leaves
from mathkern.lanes.values import Vector, float_type
from mathkern.ufuncs import capi
from mathkern.ufuncs.codegen.team import share


def rows_module(variant: RowVariant, target: Target) -> ir.Module:
    return module_of(target, rows=partial(_enter, variant))


def _enter(variant: RowVariant, code: Code, call: Word) -> Word:
    elements = call[Walk.GROUPS] * call[Walk.PARTS] * call[Walk.PART_ELEMENTS]
    with default_float_mode(code):
        task = code.address(partial(_parts, variant))
        raised = code.call(share, call[Walk.POOL], task, call, elements)
    return raised


def _parts(variant: RowVariant, code: Code, call: Word, start: Word, stop: Word) -> Word:
    """The threads count in elements. Each takes the parts that begin within its range."""
    size, raised = call[Walk.PART_ELEMENTS], code.variable(0)
    with code.range((start + size - 1) // size, (stop + size - 1) // size) as index:
        raised.set(raised | code.call(partial(_part, variant), call, index))
    return raised


def _part(variant: RowVariant, code: Code, call: Word, index: Word) -> Word:
    rows = RowGroup(variant, call, index // call[Walk.PARTS], index % call[Walk.PARTS])
    getattr(kernels, variant.name)(rows)
    return rows.raised


class RowGroup:
    """Between passes, each lane belongs to one row.

    A pass calls back with elements, and then with `known`: values for each row, moved into the
    lanes that its elements come in.
    """

    def __init__(self, variant: RowVariant, call: Word, group: Word, part: Word) -> None:
        self.variant, self._call, self._group, self._part = variant, call, group, part
        self._code, self._format, self._folds = call.code, FORMATS[variant.dtype.name], 0
        self._arrays, self.raised = range(len(variant.contiguous)), call.code.variable(0)
        self._scope = Scope(call.code.builder, call.code.target, variant.lanes)
        starts = [_data(call[Walk.ARRAYS + k]) for k in self._arrays]
        self._starts = self._locate(starts, group, 0, call[Walk.OUTER_AXES])
        before = group % call[Walk.AXES] * call[Walk.GROUP_ROWS]
        self._rows = (call[Walk.ROWS] - before).min(call[Walk.GROUP_ROWS])
        self._stepped = Walk.RUN if variant.along else Walk.ROWS
        self.can_keep = self._format.bits > 16 and variant.contiguous[variant.inputs]
        """Whether the output holds intermediate results whole, and gives them back quickly."""

    def constant(self, value: float, scope: Scope | None = None) -> Lanes:
        working = storage.working_format(self._format)
        return _filled(Lanes, working, scope or self._scope, float_type(working)(value))

    def grid_bits(self) -> Bits:
        return _filled(Bits, FLOAT64, self._scope, self._call[Walk.GRID_BITS].value)

    def fold(
        self, start: Tree, lift: Callable[..., Tree], merge: Callable[..., Tree], known: Any = ()
    ) -> Tree:
        """Merge `lift(*elements, *known)` over each row. The order of merging must not matter."""
        code, call, totals, facts = self._code, self._call, _Place(start), _Place(known)
        parts, size = call[Walk.PARTS], self.variant.partial_bytes
        is_due = call[Walk.PASS] == self._folds
        padding = (-math.inf, 0.0) if self.variant.along else (None, None)  # elements, weights
        with code.when((parts == 1) | is_due), self._each_row() as row:
            held, row_facts = _Place(totals.get(self._step, row)), facts.get(self._step, row)
            with self._each_step(row):
                elements = map(self._load, range(self.variant.inputs), padding)
                held.set(merge(held.get(), lift(*elements, *row_facts)))
            state = held.get()
            while row is not None and next(leaves(state)).scope.count > 1:
                state = merge(*(map_leaves(partial(_half, k), state) for k in (0, 1)))
            totals.set(state, row)
        with code.when(parts > 1, likely=False):
            first = (self._folds * call[Walk.GROUPS] + self._group) * parts
            partials = _data(call[Walk.PARTIALS]) + first * size
            with code.when(is_due):
                _Place(start, partials + self._part * size).set(totals.get())
                code.leave(UNFINISHED)
            with code.range(0, parts) as part:
                totals.set(merge(totals.get(), _Place(start, partials + part * size).get()))
        self._folds += 1
        return totals.get()  # type: ignore[no-any-return]

    def keep(self, value: Lanes) -> None:
        """Within a pass, put a value in the output for the next one."""
        self._store(self.variant.inputs, value)

    def kept(self) -> Lanes:
        return self._load(self.variant.inputs)

    def write_each(self, compute: Callable[..., Lanes], known: Any, *causes: Lanes) -> None:
        """Write `compute(element, *known)`. `causes` count as its arguments for the warnings."""
        facts = _Place((known, causes))
        with self._each_row() as row:
            row_facts, row_causes = facts.get(self._step, row)
            with self._each_step(row):
                result = self._rounded(compute(self._load(0), *row_facts))
                self._warn(result, lambda: [self._load(0), *row_causes])
                self._store(self.variant.inputs, result)

    def write(self, results: Sequence[Lanes], *causes: Lanes) -> None:
        """Write the rows' results, as many as there are outputs for."""
        self._addresses, self._count, self._stepped = self._starts, self._rows, Walk.ROWS
        rounded = list(map(self._rounded, results))
        self._warn(rounded[0], lambda: causes)
        for k, result in zip(self._arrays[self.variant.inputs :], rounded, strict=False):
            self._store(k, result)

    @contextmanager
    def _each_row(self) -> Iterator[Word | None]:
        """The number of each row, or None where one step takes an element from them all."""
        self._step = Scope(self._code.builder, self._code.target, self.variant.step)
        with self._code.range(0, self._rows) if self.variant.along else nullcontext() as row:
            yield row

    @contextmanager
    def _each_step(self, row: Word | None) -> Iterator[None]:
        code, call, along = self._code, self._call, self.variant.along
        first = self._part * call[Walk.PART_LENGTH]
        stop = (first + call[Walk.PART_LENGTH]).min(call[Walk.RUN])
        origins = self._starts if row is None else self._moved(self._starts, Walk.ROWS, row)
        strides = [
            self.variant.dtype.itemsize if along and is_contiguous else self._stride_on(Walk.RUN, k)
            for k, is_contiguous in enumerate(self.variant.contiguous)
        ]
        with code.range(0, call[Walk.RUNS]) as run:
            starts = self._locate(origins, run, call[Walk.OUTER_AXES], call[Walk.INNER_AXES])
            with code.range(first, stop, self.variant.step if along else 1) as index:
                self._addresses = [a + index * s for a, s in zip(starts, strides, strict=True)]
                self._count = stop - index if along else self._rows
                yield

    def _moved(self, addresses: Sequence[Word], axis: Word | int, steps: Word) -> list[Word]:
        return [address + steps * self._stride_on(axis, k) for k, address in enumerate(addresses)]

    def _stride_on(self, axis: Word | int, array: int) -> Word:
        """In the record, the strides follow the axis's length."""
        return self._call[axis + 1 + array]

    def _locate(self, starts: list[Word], index: Word, first: Word | int, axes: Word) -> list[Word]:
        """The addresses at a flat index into some of the walk's axes."""
        code = self._code
        rest, addresses = code.variable(index), list(map(code.variable, starts))
        with code.range(first, first + axes) as k:
            axis = Walk.AXES + k * AXIS
            moved = self._moved(addresses, axis, rest % self._call[axis])
            for address, value in zip(addresses, moved, strict=True):
                address.set(value)
            rest.set(rest // self._call[axis])
        return [code.word(address.value) for address in addresses]

    def _load(self, array: int, padding: float | None = None) -> Lanes:
        """Lanes with no element repeat the first, or hold the padding."""
        scope, dtype = self._step, self.variant.dtype
        vector = ir.VectorType(storage.element_type(dtype), scope.count)
        spare = None if padding is None else self._packed(self.constant(padding, scope))
        address, stride = self._addresses[array], self._stride(array)
        loaded = vectors.load_up_to(address, vector, self._count, stride, spare)
        return storage.unpack(scope, [loaded], dtype, self._format)  # type: ignore[return-value]

    def _store(self, array: int, value: Lanes) -> None:
        address, stride = self._addresses[array], self._stride(array)
        vectors.store_up_to(address, self._packed(value), self._count, stride)

    def _packed(self, value: Lanes) -> ir.Value:
        return value.scope.regroup(storage.pack(value, self.variant.dtype), value.scope.count)[0]

    def _stride(self, array: int) -> Word | None:
        return None if self.variant.contiguous[array] else self._stride_on(self._stepped, array)

    def _rounded(self, value: Lanes) -> Lanes:
        value = convert(value, storage.working_format(self._format))
        return halves.nearest(value, self._format) if self._format.bits == 16 else value

    def _warn(self, result: Lanes, causes: Callable[[], Sequence[Lanes]]) -> None:
        with self._code.when(self._code.word(any_lane(~is_normal(result))), likely=False):
            for symptom in flags.symptoms(kernels.WARNINGS[self.variant.name]):
                flags.examine(symptom, [result], causes, self.raised)


class _Place:
    """Memory for a tree of lanes: at an address, or else on the stack and with these values."""

    def __init__(self, model: Any, address: Word | None = None) -> None:
        self._model, self._pointers = model, []
        for value in leaves(model):
            stored = ir.ArrayType(value.type, len(value.registers))
            if address is None:
                self._pointers.append(allocate(value.scope.builder, stored))
            else:
                self._pointers.append(address.pointer(stored))
                address += value.scope.count * value.format.bits // 8
        if address is None:
            self.set(model)

    def set(self, tree: Any, lane: Word | None = None) -> None:
        """Every lane, or one from a tree of single lanes."""
        for value, pointer in zip(leaves(tree), self._pointers, strict=True):
            for k, register in enumerate(value.registers):
                entry = _entry(value, pointer, value.type, INT64(k) if lane is None else lane.value)
                value.scope.builder.store(register, entry, align=1)

    def get(self, scope: Scope | None = None, lane: Word | None = None) -> Any:
        """Every lane, or one lane in all those of a scope."""
        pointers = iter(self._pointers)

        def read(value: Vector) -> Vector:
            load, pointer = partial(value.scope.builder.load, align=1), next(pointers)
            if scope and lane is not None:
                element = load(_entry(value, pointer, value.type.element, lane.value))
                return _filled(type(value), value.format, scope, element)
            indices = map(INT64, range(len(value.registers)))
            registers = [load(_entry(value, pointer, value.type, k)) for k in indices]
            return type(value)(scope or value.scope, value.format, registers)

        return map_leaves(read, self._model, keep_absent=False)


def _entry(value: Vector, pointer: ir.Value, stored: ir.Type, index: ir.Value) -> ir.Value:
    builder = value.scope.builder
    return builder.gep(builder.bitcast(pointer, stored.as_pointer()), [index])


def _half(which: int, value: Value) -> Value:
    scope = replace(value.scope, count=value.scope.count // 2)
    half = scope.regroup(value.registers, scope.count)[which]
    return type(value)(scope, value.format, scope.regroup([half], scope.width(value.format.bits)))


def _filled(kind: type[Value], format: Format, scope: Scope, element: ir.Value) -> Value:
    width = scope.width(format.bits)
    return kind(scope, format, [broadcast(scope.builder, element, width)] * (scope.count // width))


def _data(array: Word) -> Word:
    return (array + capi.HEAD)[capi.Array.DATA]
