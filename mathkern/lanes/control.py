"""The only branches in a kernel. None of them lets one lane change another's result."""

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass, replace
from functools import partial, reduce
from typing import Any, TypeVar

from llvmlite import ir

from mathkern.lanes.arithmetic import select
from mathkern.lanes.scope import BOOL, Scope
from mathkern.lanes.values import Lanes, Mask, Vector

Tree = TypeVar("Tree")
"""Lanes, bits or a mask, or tuples and dataclasses of them."""


def any_lane(mask: Mask) -> ir.Value:
    """An `i1` that is true if any lane is."""
    builder = mask.scope.builder
    packed = ir.IntType(mask.type.count)
    merged = builder.bitcast(reduce(builder.or_, mask.witnesses), packed)
    return builder.icmp_unsigned("!=", merged, packed(0))


def amend(ordinary: Tree, unusual: Mask, general: Callable[[], Tree], warns: bool = True) -> Tree:
    """`ordinary`, with the unusual lanes taken from `general()`, which runs only if there are any.

    The general path sees every lane, but ordinary lanes keep their bits whatever it makes of them.
    Without `warns`, only the lanes that are unusual to that path in turn may merit a warning.
    """
    scope, builder = unusual.scope, unusual.scope.builder
    if scope.omits_rare_paths:
        mark_unusual(unusual)
        return ordinary
    needed, before, so_far = any_lane(unusual), builder.block, scope.amended
    with builder.if_then(needed, likely=False):
        mended = _map(partial(select, unusual), general(), ordinary)
        after = builder.block
    within, scope.amended = scope.amended, builder.phi(BOOL)
    scope.amended.add_incoming(so_far, before)
    scope.amended.add_incoming(BOOL(True) if warns else within, after)

    def merge(rare: Vector, usual: Vector) -> Vector:
        merged = _phis(usual, before)
        _add_incoming(merged, rare, after)
        return merged

    return _map(merge, mended, ordinary)  # type: ignore[no-any-return]


def hasten(
    x: Lanes, is_easy: Callable[[], Mask], quick: Callable[[], Lanes], general: Callable[[], Lanes]
) -> Lanes:
    """`general()`. Serial code branches to `quick()` for an easy x, which must give the same bits.

    The processor predicts the branch, so the steps that are skipped delay nothing.
    """
    if not x.scope.is_serial:
        return general()
    builder, amended, ends = x.scope.builder, x.scope.amended, []
    with builder.if_else(any_lane(is_easy())) as branches:
        for branch, path in zip(branches, (quick, general), strict=True):
            with branch:
                ends.append((path(), builder.block))
                x.scope.amended = amended  # compiled code gives no warnings
    result = _phis(*ends[0])
    _add_incoming(result, *ends[1])
    return result  # type: ignore[return-value]


def by_register(function: Callable[..., Tree], *operands: Any) -> Tree:
    """`function(*operands)`, one register after another instead of interleaved.

    A long rare path then spills less, and a branch inside it is taken for one register alone.
    """
    model = next(_leaves(operands))
    scope, results = model.scope, []
    for i in range(len(model.registers)):
        part = replace(scope, count=model.type.count)
        results.append(function(*_map(partial(_register, part, i), operands, keep_absent=False)))
        scope.amended = part.amended

    def join(*parts: Vector) -> Vector:
        registers = [register for part in parts for register in part.registers]
        return replace(parts[0], scope=scope, registers=registers)

    return _map(join, *results, keep_absent=False)  # type: ignore[no-any-return]


def mark_unusual(unusual: Mask) -> None:
    """Say that these lanes may merit a warning, though their results need no amending."""
    scope = unusual.scope
    scope.amended = scope.builder.or_(scope.amended, any_lane(unusual))


def iterate(state: Tree, unfinished: Callable[[Tree], Mask], step: Callable[[Tree], Tree]) -> Tree:
    """Apply `step` to each lane for as long as that lane is unfinished."""
    scope = next(_leaves(state)).scope
    builder, amended = scope.builder, scope.amended
    before = builder.block
    test, body, done = (builder.append_basic_block(name) for name in ("test", "step", "done"))
    builder.branch(test)
    builder.position_at_end(test)
    current = _map(lambda value: _phis(value, before), state, keep_absent=False)
    active = unfinished(current)
    builder.cbranch(any_lane(active), body, done)
    builder.position_at_end(body)
    stepped = _map(lambda new, old: select(active, new, old), step(current), current)
    for phis, value in zip(_leaves(current), _leaves(stepped), strict=True):
        _add_incoming(phis, value, builder.block)
    builder.branch(test)
    builder.position_at_end(done)
    scope.amended = amended
    return current  # type: ignore[no-any-return]


def _register(scope: Scope, index: int, value: Vector) -> Vector:
    bare = replace(value, summary=()) if isinstance(value, Mask) else value
    return replace(bare, scope=scope, registers=[value.registers[index]])


def _phis(value: Vector, block: ir.Block) -> Vector:
    phis = value.holding([value.scope.builder.phi(value.type) for _ in value.registers])
    _add_incoming(phis, value, block)
    return phis


def _add_incoming(phis: Vector, value: Vector, block: ir.Block) -> None:
    for phi, register in zip(phis.registers, value.registers, strict=True):
        phi.add_incoming(register, block)


def _children(tree: Any) -> list[Any]:
    return [getattr(tree, f.name) for f in fields(tree)] if is_dataclass(tree) else list(tree)


def _leaves(tree: Any) -> Iterator[Vector]:
    if isinstance(tree, Vector):
        yield tree
    elif isinstance(tree, tuple) or is_dataclass(tree):
        for child in _children(tree):
            yield from _leaves(child)


def _map(operation: Callable[..., Vector], *trees: Any, keep_absent: bool = True) -> Any:
    """Apply `operation` to the matching leaves of trees that have one shape."""
    model = trees[-1]
    if isinstance(model, Vector):
        absent = keep_absent and all(isinstance(t, Lanes) and t.absent for t in trees)
        return model if absent else operation(*trees)
    if isinstance(model, bool):  # a fact about lanes, true of the whole if true of each part
        return all(trees)
    groups = zip(*map(_children, trees), strict=True)
    children = [_map(operation, *group, keep_absent=keep_absent) for group in groups]
    return tuple(children) if isinstance(model, tuple) else type(model)(*children)
