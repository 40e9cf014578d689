"""Functions with several methods, of which none is rare. Nothing here changes a result."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from operator import or_

from mathkern.lanes.arithmetic import minimum, select
from mathkern.lanes.control import among_live, any_lane, branch
from mathkern.lanes.scope import BOOL, Scope, allocate
from mathkern.lanes.trees import Tree, leaves, map_leaves
from mathkern.lanes.values import Lanes, Mask, Operand, Vector

KEYS = 256
"""`sort_by` tells so many kinds of element apart."""

EFFORTS = 16
"""And `by_regime` so many within one regime."""


def by_regime(
    *regimes: tuple[Mask, Callable[[], Tree]],
    otherwise: Callable[[], Tree],
    effort: Operand | None = None,
) -> Tree:
    """In each lane, the result of the first method whose mask holds.

    A method runs only if some lane needs it. It sees the other lanes too, but they keep no loop
    going and open no rare path. With an `effort` from 0 to 15, which should grow with a lane's
    number of terms, this is also the kernel's `sort_by`.
    """
    masks, methods = zip(*regimes, strict=True)
    scope = masks[0].scope
    if effort is not None and scope.surveys:
        key: Lanes = select(masks[-1], (len(masks) - 1.0) * EFFORTS, len(masks) * float(EFFORTS))
        for number in reversed(range(len(masks) - 1)):
            key = select(masks[number], number * float(EFFORTS), key)
        sort_by(key + _held(key.like(effort), EFFORTS))

    def run(mask: Mask, method: Callable[[], Tree]) -> Tree:
        with scope.among(mask):
            return method()

    result, left = None, among_live(masks[0].like(True))
    for mask, method in zip((*masks, left), (*methods, otherwise), strict=True):
        chosen, left = left & mask, left & ~mask
        result = branch(chosen, partial(run, chosen, method), result, is_rare=False)
    return result  # type: ignore[return-value]


class _Surveyed(Exception):
    """Ends an expansion that was only to find this key."""

    def __init__(self, key: Lanes) -> None:
        self.key = key


def sort_by(key: Lanes) -> None:
    """Say that lanes with the same key, from 0 to 255, take the same path through what follows.

    The array loop of a kernel that `sorts` puts such elements into the same registers. Mixed
    inputs then cost the average of their regimes, and not the sum. The first call that is outside
    every branch and loop counts, and all that leads up to it is computed twice.
    """
    if key.scope.surveys:
        raise _Surveyed(_held(key, KEYS))


def key_of(scope: Scope, expand: Callable[[Scope], object]) -> Lanes:
    """Expand a kernel as far as its `sort_by`."""
    try:
        expand(replace(scope, omits_rare_paths=True, surveys=True))
    except _Surveyed as found:
        return found.key
    raise ValueError("a kernel that sorts needs a sort_by outside its branches")


def _held(x: Lanes, limit: int) -> Lanes:
    return select(x > 0, minimum(x, limit - 1.0), 0.0)


def hoisted(function: Callable[..., Tree], *arguments: Lanes) -> Tree:
    """`function(*arguments)`, which an array loop computes again only when the arguments change.

    So the work on a scalar argument leaves the loop. The function must use no other lanes, and it
    runs on all of them, whatever their regime.
    """
    scope, builder = arguments[0].scope, arguments[0].scope.builder
    if not scope.remembers:
        with scope.among(scope.live):
            return function(*arguments)

    def room_for(value: Vector) -> Vector:
        return value.holding([allocate(builder, r.type, r.type(None)) for r in value.registers])

    def recall(room: Vector) -> Vector:
        return room.holding([builder.load(pointer) for pointer in room.registers])

    bits = tuple(x.bits for x in arguments)
    last = map_leaves(room_for, bits)
    is_first, amended = allocate(builder, BOOL, BOOL(True)), allocate(builder, BOOL, BOOL(False))
    changed = reduce(or_, (new != recall(old) for new, old in zip(bits, last, strict=True)))
    so_far, scope.amended = scope.amended, BOOL(False)
    with builder.if_then(builder.or_(builder.load(is_first), any_lane(changed))), scope.among(None):
        result = function(*arguments)
        kept = map_leaves(room_for, result)
        for value, room in zip(leaves((bits, result)), leaves((last, kept)), strict=True):
            if room is not value:  # else it is absent
                for register, pointer in zip(value.registers, room.registers, strict=True):
                    builder.store(register, pointer)
        builder.store(BOOL(False), is_first)
        builder.store(scope.amended, amended)
    scope.amended = builder.or_(so_far, builder.load(amended))
    return map_leaves(recall, kept)  # type: ignore[no-any-return]
