"""Branches in a kernel. None of them lets one lane change another's result."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from llvmlite import ir

from mathkern.lanes.arithmetic import select
from mathkern.lanes.scope import BOOL, Scope
from mathkern.lanes.trees import Tree, add_incoming, leaves, map_leaves, phis
from mathkern.lanes.values import Lanes, Mask, Vector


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
    if unusual.scope.omits_rare_paths:
        mark_unusual(unusual)
        return ordinary
    return branch(among_live(unusual), general, ordinary, is_rare=True, warns=warns)


def branch(
    mask: Mask, compute: Callable[[], Tree], others: Tree | None, is_rare: bool, warns: bool = False
) -> Tree:
    """`compute()` in the mask's lanes, if it has any. The rest come from `others`, or are zero."""
    scope, builder = mask.scope, mask.scope.builder
    needed, before, so_far = any_lane(mask), builder.block, scope.amended
    with builder.if_then(needed, likely=False if is_rare else None):
        computed = compute()
        if others is None:
            others = map_leaves(lambda value: value.like(0), computed)
        else:
            computed = map_leaves(partial(select, mask), computed, others)
        after = builder.block
    within, scope.amended = scope.amended, builder.phi(BOOL)
    scope.amended.add_incoming(so_far, before)
    scope.amended.add_incoming(BOOL(True) if warns else within, after)

    def merge(taken: Vector, skipped: Vector) -> Vector:
        return add_incoming(phis(skipped, before), taken, after)

    return map_leaves(merge, computed, others)  # type: ignore[no-any-return]


def among_live(mask: Mask) -> Mask:
    """Without the lanes whose results will be thrown away, which need cause no work."""
    return mask if mask.scope.live is None else mask & mask.scope.live


def hasten(
    is_easy: Callable[[Lanes], Mask],
    quick: Callable[[Lanes], Lanes],
    general: Callable[[Lanes], Lanes],
    x: Lanes,
) -> Lanes:
    """`general(x)`. For an easy x, serial code branches to `quick(x)`, which has the same bits.

    The processor predicts the branch, so the steps that are skipped delay nothing.
    """
    if not x.scope.is_serial:
        return general(x)
    builder, amended, ends = x.scope.builder, x.scope.amended, []
    with builder.if_else(any_lane(is_easy(x))) as branches:
        for arm, path in zip(branches, (quick, general), strict=True):
            with arm:
                ends.append((path(x), builder.block))
                x.scope.amended = amended  # serial code gives no warnings, or has left by now
    return add_incoming(phis(*ends[0]), *ends[1])  # type: ignore[return-value]


def by_register(function: Callable[..., Tree], *operands: Any) -> Tree:
    """`function(*operands)`, one register after another instead of interleaved.

    A long rare path then spills less, and a branch inside it is taken for one register alone.
    """
    model = next(leaves(operands))
    scope, results = model.scope, []
    for i in range(len(model.registers)):
        part = replace(scope, count=model.type.count, live=None)
        results.append(
            function(*map_leaves(partial(_register, part, i), operands, keep_absent=False))
        )
        scope.amended = part.amended

    def join(*parts: Vector) -> Vector:
        registers = [register for part in parts for register in part.registers]
        return replace(parts[0], scope=scope, registers=registers)

    return map_leaves(join, *results, keep_absent=False)  # type: ignore[no-any-return]


def mark_unusual(unusual: Mask) -> None:
    """Say that these lanes may merit a warning, though their results need no amending."""
    scope = unusual.scope
    if scope.leave_if:
        scope.leave_if(any_lane(unusual))
    else:
        scope.amended = scope.builder.or_(scope.amended, any_lane(unusual))


def _register(scope: Scope, index: int, value: Vector) -> Vector:
    bare = replace(value, summary=()) if isinstance(value, Mask) else value
    return replace(bare, scope=scope, registers=[value.registers[index]])
