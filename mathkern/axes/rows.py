"""The machine code of a walk. A kernel sees it as a `Row`, and makes passes over that."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from llvmlite import ir

from mathkern.axes import kernels, memory
from mathkern.axes.walks import AXIS, MOST_FOLDS, PARTIAL_BYTES, Call, Field, Variant, lane_count
from mathkern.compiler import flags, vectors
from mathkern.compiler.float_mode import default_float_mode
from mathkern.compiler.words import Code, Variable, Word, define
from mathkern.formats import FLOAT64, Format
from mathkern.lanes import Bits, Lanes, Mask, convert, halves, is_normal, select, storage
from mathkern.lanes.control import any_lane
from mathkern.lanes.scope import BOOL, INT64, Scope, allocate, broadcast
from mathkern.lanes.target import Target
from mathkern.lanes.values import Vector, float_type

State = tuple[Any, ...]
Value = TypeVar("Value", bound=Vector)


def rows_module(variant: Variant, target: Target) -> ir.Module:
    module = ir.Module(str(variant))
    define(module, target, partial(_enter, variant), "rows")
    return module


def _enter(variant: Variant, code: Code, call: Word) -> Word:
    with default_float_mode(code):
        raised = code.call(partial(_groups, variant), call)
    return raised


def _groups(variant: Variant, code: Code, call: Word) -> Word:
    raised = code.variable(0)
    with code.range(call[Call.FIRST_GROUP], call[Call.END_GROUP]) as group:
        getattr(kernels, variant.name)(Row(variant, call, group, raised))
    return raised


class Row:
    """One row, or a row in each lane. Where the row has ended, a lane holds -inf."""

    def __init__(self, variant: Variant, call: Word, group: Word, raised: Variable) -> None:
        self.variant, self._call, self._group, self._raised = variant, call, group, raised
        self._code, self._walk, self._folds = call.code, call[Call.WALK], 0
        self._scope = Scope(call.code.builder, call.code.target, lane_count(variant.dtype))
        starts = [call[Call.ARRAYS + k] for k in range(len(variant.contiguous))]
        self._starts = self._locate(starts, group, self._code.word(0), self._walk[Field.OUTER_AXES])
        self._rows = self._code.word(1)
        if not variant.along:
            self._rows = self._walk[Field.LANE] - group % self._walk[Field.AXES] * self._scope.count

    @property
    def can_keep(self) -> bool:
        """Whether the output holds intermediate results whole, and gives them back quickly."""
        return self.variant.format.bits > 16 and self.variant.contiguous[self.variant.inputs]

    def constant(self, value: float) -> Lanes:
        working = storage.working_format(self.variant.format)
        return self._broadcast(self._scope, float_type(working)(value), Lanes, working)

    def grid_bits(self, beside: Vector) -> Bits:
        return self._broadcast(beside.scope, self._walk[Field.GRID_BITS].value, Bits, FLOAT64)

    def spread(self, value: Lanes) -> Lanes:
        """What is known of the row, in the lanes that its elements come in."""
        if not self.variant.along:
            return value
        element = self._code.builder.extract_element(value.registers[0], INT64(0))
        return self._broadcast(self._scope, element, Lanes, value.format)

    def fold(
        self, start: State, lift: Callable[..., State], merge: Callable[[State, State], State]
    ) -> State:
        """Merge `lift(*inputs)` of all the elements. The order of merging must not matter."""
        held = _Held(start)
        with self._elements() as inputs:
            held.set(merge(held.get(), lift(*inputs)))
        state = held.get()
        while self.variant.along and state[0].scope.count > 1:
            state = merge(*zip(*map(_halves, state), strict=True))
        return self._with_other_threads(state, merge)

    def keep(self, value: Lanes) -> None:
        """Within a pass, put a value in the output for the next one."""
        self._store(self.variant.inputs, value)

    def kept(self) -> Lanes:
        return self._load(self.variant.inputs)

    def write_each(self, compute: Callable[[Lanes], Lanes], *causes: Lanes) -> None:
        """A result for each element. `causes` count as its arguments for the warnings."""
        spread = list(map(self.spread, causes))
        with self._elements() as (x,):
            result = self._rounded(compute(x))
            self._warn(result, [x, *spread])
            self._store(self.variant.inputs, result)

    def write(self, results: Sequence[Lanes], *causes: Lanes) -> None:
        """The row's results, as many as there are outputs for."""
        self._addresses, self._count = self._starts, self._rows
        rounded = list(map(self._rounded, results[: self.variant.outputs]))
        self._warn(rounded[0], causes)
        for k, result in enumerate(rounded):
            self._store(self.variant.inputs + k, result)

    @contextmanager
    def _elements(self) -> Iterator[list[Lanes]]:
        code, call, walk, along = self._code, self._call, self._walk, self.variant.along
        strides, stop = [walk[Field.RUN + 1 + k] for k in range(len(self._starts))], call[Call.STOP]
        with code.range(0, walk[Field.RUNS]) as run:
            starts = self._locate(self._starts, run, walk[Field.OUTER_AXES], walk[Field.INNER_AXES])
            with code.range(call[Call.START], stop, self._scope.count if along else 1) as index:
                self._addresses = [a + index * s for a, s in zip(starts, strides, strict=True)]
                self._count = stop - index if along else self._rows
                yield [self._load(k) for k in range(self.variant.inputs)]
        self._scope.amended = BOOL(False)  # what the pass noted means nothing outside it

    def _locate(self, starts: list[Word], index: Word, first: Word, count: Word) -> list[Word]:
        """The addresses at a flat index into some of the walk's axes."""
        code = self._code
        rest, addresses = code.variable(index), list(map(code.variable, starts))
        with code.range(first, first + count) as k:
            axis = self._walk.field(k * AXIS + Field.AXES)
            for array, address in enumerate(addresses):
                address.set(address + rest % axis[0] * axis[1 + array])
            rest.set(rest // axis[0])
        return [code.word(address.value) for address in addresses]

    def _stride(self, array: int) -> Word | None:
        return None if self.variant.contiguous[array] else self._walk[Field.LANE + 1 + array]

    def _load(self, array: int) -> Lanes:
        variant, padding = self.variant, self.constant(-math.inf)
        stored = storage.pack(padding, variant.dtype)
        loaded = memory.load(self._addresses[array], self._stride(array), self._count, stored)
        return storage.unpack(self._scope, loaded, variant.dtype, variant.format)  # type: ignore[return-value]

    def _store(self, array: int, value: Lanes) -> None:
        stored = storage.pack(value, self.variant.dtype)
        memory.store(self._addresses[array], self._stride(array), self._count, stored)

    def _rounded(self, value: Lanes) -> Lanes:
        format = self.variant.format
        value = convert(value, storage.working_format(format))
        return halves.nearest(value, format) if format.bits == 16 else value

    def _warn(self, result: Lanes, causes: Sequence[Lanes]) -> None:
        code, scope = self._code, result.scope
        with code.when(code.word(any_lane(~is_normal(result))), likely=False):
            inside = [vectors.first_lanes(self._count.min(scope.count), scope.count)]
            is_inside = Mask(scope, result.format, scope.regroup(inside, result.type.count))
            result = select(is_inside, result, 1.0)
            for symptom in flags.symptoms(kernels.WARNINGS[self.variant.name]):
                flags.examine(symptom, [result], lambda: causes, self._raised)

    def _with_other_threads(self, state: State, merge: Callable[[State, State], State]) -> State:
        """Neighbouring groups use different memory, since no thread is over one barrier ahead."""
        code, call, held = self._code, self._call, _Held(state)
        parts, turn = call[Call.PARTS], (self._group & 1) * MOST_FOLDS + self._folds
        self._folds += 1
        with code.when(parts > 1, likely=False):
            partials = call[Call.PARTIALS] + turn * parts * PARTIAL_BYTES
            registers = [register for value in state for register in value.registers]
            vectors.store_all(partials + call[Call.PART] * PARTIAL_BYTES, registers)
            call[Call.BARRIER]()
            held.set(_read(partials, state))
            with code.range(1, parts) as part:
                held.set(merge(held.get(), _read(partials + part * PARTIAL_BYTES, state)))
        return held.get()

    def _broadcast(
        self, scope: Scope, element: ir.Value, kind: type[Value], format: Format
    ) -> Value:
        width = scope.width(format.bits)
        register = broadcast(self._code.builder, element, width)
        return kind(scope, format, [register] * (scope.count // width))


class _Held:
    """Lanes that a loop can change."""

    def __init__(self, state: State) -> None:
        self._model, self._builder = state, state[0].scope.builder
        self._places = [[allocate(self._builder, r.type) for r in v.registers] for v in state]
        self.set(state)

    def set(self, state: State) -> None:
        for value, places in zip(state, self._places, strict=True):
            for register, place in zip(value.registers, places, strict=True):
                self._builder.store(register, place)

    def get(self) -> State:
        pairs = zip(self._model, self._places, strict=True)
        return tuple(v.holding(list(map(self._builder.load, places))) for v, places in pairs)


def _read(address: Word, model: State) -> State:
    size, count = vectors.bytes_in(model[0].type), len(model[0].registers)
    return tuple(
        value.holding([(address + (k * count + i) * size).load(value.type) for i in range(count)])
        for k, value in enumerate(model)
    )


def _halves(value: Vector) -> tuple[Vector, ...]:
    scope = Scope(value.scope.builder, value.scope.target, value.scope.count // 2)
    registers = scope.regroup(value.registers, scope.width(value.format.bits))
    half = len(registers) // 2
    return tuple(type(value)(scope, value.format, r) for r in (registers[:half], registers[half:]))
