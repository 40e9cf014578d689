"""Loops in a kernel. Each has a limit on its trips, and no lane changes another's result."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce

from llvmlite import ir

from mathkern.lanes.arithmetic import maximum, minimum, select, to_integer
from mathkern.lanes.control import among_live, any_lane
from mathkern.lanes.scope import BOOL, INT32, Scope, broadcast
from mathkern.lanes.tables import Table, global_table
from mathkern.lanes.trees import Tree, add_incoming, facts, leaves, map_leaves, phis
from mathkern.lanes.values import Lanes, Mask, float_type


def iterate(
    state: Tree, unfinished: Callable[[Tree], Mask], step: Callable[[Tree], Tree], most: int
) -> Tree:
    """Apply `step` to each lane while that lane is unfinished, and `most` times at most."""
    scope = next(leaves(state)).scope

    def test(left: ir.Value, current: Tree) -> tuple[ir.Value, Mask]:
        active = among_live(unfinished(current))
        return scope.builder.and_(_is_positive(scope, left), any_lane(active)), active

    return _loop(scope, INT32(most), state, test, lambda _, current: step(current))


@dataclass(frozen=True)
class Counter:
    """The number k of a term. It is the same in every lane."""

    model: Lanes
    number: ir.Value

    @property
    def value(self) -> Lanes:
        builder = self.model.scope.builder
        return self._spread(builder.sitofp(self.number, float_type(self.model.format)))

    def entry(self, table: Table) -> Lanes:
        """table[k - 1], by one load. The table must have as many entries as there can be terms."""
        builder = self.model.scope.builder
        place = [INT32(0), builder.sub(self.number, INT32(1))]
        return self._spread(builder.load(builder.gep(global_table(table, self.model.bits), place)))

    def _spread(self, element: ir.Value) -> Lanes:
        register = broadcast(self.model.scope.builder, element, self.model.type.count)
        return self.model.holding([register] * len(self.model.registers))


def count_down(state: Tree, terms: Lanes, step: Callable[[Counter, Tree], Tree], most: int) -> Tree:
    """Apply `step` to each lane for k = terms, ..., 2, 1, as a sum from its small end needs.

    `terms` is rounded down, and held to `most`. A lane joins in when the count reaches its own.
    """
    scope = terms.scope
    terms = select(among_live(terms >= 1), minimum(terms, most), 0.0)

    def test(left: ir.Value, _: Tree) -> tuple[ir.Value, Mask]:
        return _is_positive(scope, left), Counter(terms, left).value <= terms

    return _loop(scope, _largest(terms), state, test, lambda k, s: step(Counter(terms, k), s))


def _loop(
    scope: Scope,
    trips: ir.Value,
    state: Tree,
    test: Callable[[ir.Value, Tree], tuple[ir.Value, Mask]],
    step: Callable[[ir.Value, Tree], Tree],
) -> Tree:
    """`test` says whether to go on, and in which lanes. Both are told how many trips are left."""
    builder, before, so_far = scope.builder, scope.builder.block, scope.amended
    blocks_before = len(builder.function.blocks)
    head, body, done = (builder.append_basic_block(name) for name in ("test", "step", "done"))
    builder.position_at_end(head)
    left, amended = builder.phi(INT32), builder.phi(BOOL)
    current: Tree = map_leaves(lambda value: phis(value, before), state)
    scope.amended = amended
    with scope.among(scope.live):
        goes_on, active = test(left, current)
    at_exit = scope.amended
    builder.cbranch(goes_on, body, done)
    builder.position_at_end(body)
    with scope.among(active):
        stepped = map_leaves(partial(select, active), step(left, current), current)

    if facts(stepped) != facts(current):  # the step relied on one that it does not keep true
        del builder.function.blocks[blocks_before:]
        builder.position_at_end(before)
        scope.amended = so_far
        weaker = map_leaves(lambda _, first: first.holding(first.registers), stepped, state)
        return _loop(scope, trips, weaker, test, step)  # type: ignore[no-any-return]

    map_leaves(lambda merged, value: add_incoming(merged, value, builder.block), current, stepped)
    fewer = builder.sub(left, INT32(1))
    for phi, first, later in ((left, trips, fewer), (amended, so_far, scope.amended)):
        phi.add_incoming(first, before)
        phi.add_incoming(later, builder.block)
    builder.branch(head)
    builder.position_at_end(before)
    builder.branch(head)
    builder.position_at_end(done)
    scope.amended = at_exit
    return current


def _is_positive(scope: Scope, n: ir.Value) -> ir.Value:
    return scope.builder.icmp_signed(">", n, INT32(0))


def _largest(x: Lanes) -> ir.Value:
    """The largest lane to the nearest integer, as a scalar."""
    scope = x.scope
    (register,) = to_integer(reduce(maximum, (x.holding([r]) for r in x.registers))).registers
    count, element = register.type.count, register.type.element
    if count == 1:
        return scope.builder.trunc(scope.builder.extract_element(register, INT32(0)), INT32)
    name = f"llvm.vector.reduce.smax.v{count}{element.intrinsic_name}"
    return scope.builder.trunc(scope.call(name, element, register), INT32)
