"""The warnings that results call for. This is the only place that decides them."""

from collections.abc import Sequence
from functools import reduce
from operator import and_, or_

from mathkern.catalogue import Function
from mathkern.lanes import Bits, Lanes, Mask, is_finite, is_infinite, is_nan, is_normal
from mathkern.ufuncs.abi import Flag


def suspect(function: Function, results: Sequence[Lanes]) -> Mask:
    """A cheap test that holds in every lane that merits a warning."""
    harmless = is_normal if function.underflows else is_finite
    return reduce(or_, (~harmless(result) for result in results))


def merited(
    function: Function, arguments: Sequence[Lanes | Bits], results: Sequence[Lanes]
) -> dict[Flag, Mask]:
    """The lanes that raise each flag."""
    floats = [argument for argument in arguments if isinstance(argument, Lanes)]
    numbers = reduce(and_, (~is_nan(x) for x in floats))
    finite = reduce(and_, map(is_finite, floats))
    infinite = finite & reduce(or_, map(is_infinite, results))
    lanes = {Flag.INVALID: numbers & reduce(or_, map(is_nan, results)), Flag.OVERFLOW: infinite}
    if function.pole:
        pole = function.pole(*arguments)
        lanes |= {Flag.DIVIDE: infinite & pole, Flag.OVERFLOW: infinite & ~pole}
    if function.underflows:
        zero = reduce(or_, (result == 0 for result in results))
        lanes[Flag.UNDERFLOW] = finite & zero & function.underflows(*arguments)
    return lanes
