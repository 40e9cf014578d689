"""The incomplete beta function, and the t and F distributions.

    betainc(a, b, x)    the lower tail
    fdtr(dfn, dfd, f)   a = dfn/2, b = dfd/2, x/(1 - x) = f*dfn/dfd
    stdtr(df, t)        a = 1/2, b = df/2, x/(1 - x) = t**2/df, and half of either tail

`numerics/incomplete_beta.py` has the regions and their methods. It gives one tail, as an exponent
and a factor, so the other tail and both logarithms follow without loss.
"""

import math
from dataclasses import replace

from mathkern.kernels.declaration import kernel
from mathkern.lanes import (
    Lanes,
    Mask,
    amend,
    decompose,
    flip_sign,
    fma,
    is_between,
    is_nan,
    is_regular,
    minimum,
    select,
)
from mathkern.numerics.beta_arguments import LARGEST_SHAPE, Point, Shapes
from mathkern.numerics.hilo import exact_product, exact_sum, select_pair
from mathkern.numerics.incomplete_beta import beta_tail
from mathkern.numerics.tails import Tail

iterative = kernel(registers=2, widens=True, sorts=True)


@iterative
def betainc(a: Lanes, b: Lanes, x: Lanes) -> Lanes:
    """A power series beside an end, an expansion about erfc for large shapes, else a fraction."""
    tail, is_inside = _tail_at(a, b, x)
    return amend(tail.probability(upper=False), ~is_inside, lambda: _limit(a, b, x))


@iterative
def betaincc(a: Lanes, b: Lanes, x: Lanes) -> Lanes:
    """As betainc. Whichever tail is small is computed, and the other is 1 less that."""
    tail, is_inside = _tail_at(a, b, x)
    return amend(tail.probability(upper=True), ~is_inside, lambda: 1 - _limit(a, b, x))


@iterative
def log_betainc(a: Lanes, b: Lanes, x: Lanes) -> Lanes:
    """As betainc, but a small tail's exponent is never exponentiated."""
    tail, is_inside = _tail_at(a, b, x)
    result = tail.log_probability(upper=False)
    return amend(result, ~is_inside, lambda: _log_of_limit(_limit(a, b, x)))


@iterative
def log_betaincc(a: Lanes, b: Lanes, x: Lanes) -> Lanes:
    """As betaincc, but a small tail's exponent is never exponentiated."""
    tail, is_inside = _tail_at(a, b, x)
    result = tail.log_probability(upper=True)
    return amend(result, ~is_inside, lambda: _log_of_limit(1 - _limit(a, b, x)))


@iterative
def stdtr(df: Lanes, t: Lanes) -> Lanes:
    """Half of betaincc(1/2, df/2, x), or 1 less that, where x/(1 - x) = t**2/df is not rounded."""
    is_inside = (df > 0) & is_regular(t)
    freedom = select(is_inside, minimum(df, LARGEST_SHAPE), 1.0)
    shapes = Shapes.of(df.like(1.0), freedom, 0.5)
    (j, top), (k, bottom) = decompose(select(is_inside, t, 4.0)), decompose(freedom)
    tail = beta_tail(shapes, Point.of_odds(shapes, exact_product(top, top), bottom, j + j - k))
    start: Lanes = select(tail.is_upper, select(t > 0, 1.0, 0.0), 0.5)
    result = fma(tail.value(), flip_sign(select(tail.is_upper, -0.5, 0.5), t), start)

    def limit() -> Lanes:
        end: Lanes = select(t == 0, 0.5, select(t > 0, 1.0, 0.0))
        return select((df > 0) & ~is_nan(t), end, math.nan)

    return amend(result, ~is_inside, limit)


@iterative
def fdtr(dfn: Lanes, dfd: Lanes, f: Lanes) -> Lanes:
    """betainc(dfn/2, dfd/2, x), where x/(1 - x) = f*dfn/dfd is not rounded."""
    tail, is_inside = _f_tail(dfn, dfd, f)
    return amend(tail.probability(upper=False), ~is_inside, lambda: _f_limit(dfn, dfd, f))


@iterative
def fdtrc(dfn: Lanes, dfd: Lanes, f: Lanes) -> Lanes:
    """betaincc(dfn/2, dfd/2, x), where x/(1 - x) = f*dfn/dfd is not rounded."""
    tail, is_inside = _f_tail(dfn, dfd, f)
    return amend(tail.probability(upper=True), ~is_inside, lambda: 1 - _f_limit(dfn, dfd, f))


def is_shape(a: Lanes) -> Mask:
    return is_between(a, a.format.min_subnormal, math.inf)


def is_fraction(x: Lanes) -> Mask:
    return is_between(x, x.format.min_subnormal, 1.0)


def or_easy(is_inside: Mask, a: Lanes, b: Lanes, x: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Other lanes get arguments whose fraction ends at once."""
    return select(is_inside, a, 1.0), select(is_inside, b, 1.0), select(is_inside, x, 0.5)


def _tail_at(a: Lanes, b: Lanes, x: Lanes) -> tuple[Tail, Mask]:
    is_inside = is_shape(a) & is_shape(b) & is_fraction(x)
    a, b, x = or_easy(is_inside, a, b, x)
    shapes = Shapes.of(a, b)
    return beta_tail(shapes, Point.at(shapes, x)), is_inside


def _limit(a: Lanes, b: Lanes, x: Lanes) -> Lanes:
    """At an end, or where a shape of 0 or infinity has put all the weight at an end."""
    is_at_zero, is_at_one = (a == 0) | (b == math.inf), (b == 0) | (a == math.inf)
    is_valid = (a >= 0) & (b >= 0) & (x >= 0) & (x <= 1) & ~(is_at_zero & is_at_one)
    return select(is_valid, select((x == 1) | (is_at_zero & (x > 0)), 1.0, 0.0), math.nan)


def _log_of_limit(limit: Lanes) -> Lanes:
    return select(limit == 0, -math.inf, limit - 1)


def _f_tail(dfn: Lanes, dfd: Lanes, f: Lanes) -> tuple[Tail, Mask]:
    is_inside = is_shape(dfn) & is_shape(dfd) & is_shape(f)
    dfn, dfd = (select(is_inside, minimum(df, LARGEST_SHAPE), 2.0) for df in (dfn, dfd))
    f, shapes = select(is_inside, f, 1.0), Shapes.of(dfn, dfd, 0.5)
    (i, ratio), (j, top), (k, bottom) = decompose(f), decompose(dfn), decompose(dfd)
    point = Point.of_odds(shapes, exact_product(ratio, top), bottom, i + j - k)
    # Beside the mean of huge shapes, the offset's terms cancel. These factors do not.
    near = point.y * shapes.a * exact_sum(-f, 1.0)
    point = replace(point, offset=select_pair(f < 2, near, point.offset))
    return beta_tail(shapes, point), is_inside


def _f_limit(dfn: Lanes, dfd: Lanes, f: Lanes) -> Lanes:
    is_start = is_shape(dfn) & is_shape(dfd) & (f == 0)
    is_end = (dfn > 0) & (dfd > 0) & (f == math.inf)
    return select(is_start, 0.0, select(is_end, 1.0, math.nan))
