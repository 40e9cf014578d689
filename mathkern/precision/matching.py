"""Giving a few listed 16-bit inputs their listed results, without a branch.

16-bit inputs are so few that an array meets a listed one every few thousand elements. A perfect
hash into a register then costs less than a rare path.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from mathkern.lanes import Lanes, fma, lookup, select

_FEWEST_SLOTS = 8
"""Narrower registers look a table up lane by lane."""
_ATTEMPTS = 1 << 14


def substitute(
    x: Lanes,
    inputs: Sequence[float],
    outputs: Sequence[Sequence[float]],
    results: tuple[Lanes, ...],
) -> tuple[Lanes, ...] | None:
    """The results, but where x is one of the inputs, that row of the outputs.

    None if the inputs do not fit two registers.
    """
    if not inputs:
        return results
    width = x.type.count
    sizes = (width, 2 * width) if width >= _FEWEST_SLOTS else ()
    found = next(filter(None, (_perfect_hash(tuple(inputs), slots) for slots in sizes)), None)
    if found is None:
        return None
    factor, rows = found
    slot = fma(x, factor, factor).bits
    matched, *listed = (lookup([column[r] for r in rows], slot) for column in (inputs, *outputs))
    return tuple(select(x == matched, *pair) for pair in zip(listed, results, strict=True))


@cache
def _perfect_hash(inputs: tuple[float, ...], slots: int) -> tuple[float, list[int]] | None:
    """A factor that gives each input's (x + 1)*factor low bits of its own, and each slot's row."""
    if len(inputs) > slots:
        return None
    factors = (np.arange(1, _ATTEMPTS) * math.pi).astype(np.float32)
    with np.errstate(over="ignore"):
        sums = np.outer(factors, np.add(inputs, 1)).astype(np.float32)  # rounded once, as by fma
    taken = sums.view(np.uint32) % slots
    perfect = np.flatnonzero(np.diff(np.sort(taken)).all(axis=1))
    if not perfect.size:
        return None
    rows = np.zeros(slots, int)  # an empty slot repeats the first row
    rows[taken[perfect[0]]] = range(len(inputs))
    return float(factors[perfect[0]]), rows.tolist()
