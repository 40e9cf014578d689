"""The inverses of the incomplete beta function, and the quantiles of the t and F distributions.

All solve for the odds x/(1 - x), held as a mantissa and an exponent. In the logarithm of the odds
the density is log-concave for any shapes, and so are both tails.

    the guess   Paulson's cube-root normal approximation, or a power law in a tail
    far off     a step that is exact if the tail's logarithm is linear or exponential
    nearby      the density's Taylor series, integrated and inverted, which ends the search

The guess is mostly nearby, so that one tail is all that is computed.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from mathkern.formats import WIDE
from mathkern.kernels.exponential import expm1
from mathkern.kernels.incomplete_beta import is_fraction, is_shape, iterative, or_easy
from mathkern.kernels.inverse_error import ndtri
from mathkern.lanes import (
    Lanes,
    Mask,
    amend,
    by_regime,
    clamp,
    convert,
    copysign,
    decompose,
    floor,
    fma,
    iterate,
    maximum,
    minimum,
    scale,
    select,
    sort_by,
    split,
    split_any,
    sqrt,
)
from mathkern.numerics.beta_arguments import LARGEST_SHAPE, Point, Shapes
from mathkern.numerics.exponential import exp_parts
from mathkern.numerics.hilo import HiLo, ordered_fma, ordered_sum, select_pair
from mathkern.numerics.incomplete_beta import Route, beta_tail, route
from mathkern.numerics.logarithm import log_quotient, short_log1p
from mathkern.numerics.polynomial import horner

_MOST_STEPS = 24
"""Twice what any of a million extreme arguments needed."""

_SATURATED = 3200
"""Where the odds are beyond 2 to this power, every quantile has overflowed or underflowed."""

_NORMAL_FROM = 2.0**78
"""From this value of a*b/(a + b), the quantile is normal to the last bit."""

_LEAST_CUBE_ROOT_SHAPE = 0.4
"""Paulson's approximation fails from a shape of 1/9, and is poor some way before."""

_NO_ODDS = 2.0**-500
"""What it gives where it fails. No shapes up to `LARGEST_SHAPE` give so little otherwise."""


@iterative
def betaincinv(a: Lanes, b: Lanes, p: Lanes) -> Lanes:
    """A guess, steps on the tail's logarithm while it is far off, and a series to finish."""
    return _beta_quantile(a, b, p, is_upper=False)


@iterative
def betainccinv(a: Lanes, b: Lanes, p: Lanes) -> Lanes:
    """As betaincinv. The probability is not subtracted from 1."""
    return _beta_quantile(a, b, p, is_upper=True)


@iterative
def stdtrit(df: Lanes, p: Lanes) -> Lanes:
    """±sqrt(df*odds), from the odds at which betaincc(1/2, df/2, x) is twice the lesser tail."""
    is_inside = (df > 0) & is_fraction(p) & (p != 0.5)
    freedom = select(is_inside, minimum(df, LARGEST_SHAPE), 1.0)
    tails = select(is_inside, minimum(p, 1 - p) * 2, 0.5)
    odds = _solve(Shapes.of(df.like(1.0), freedom, 0.5), tails, is_upper=True)
    k, mantissa = decompose(freedom)
    half = floor((odds.k + k) * 0.5)
    square = odds.mantissa() * scale(mantissa, fma(half, -2.0, odds.k + k))
    result = copysign(scale(square.sqrt().rounded(), half), p - 0.5)

    def limit() -> Lanes:
        is_valid = (df > 0) & (p >= 0) & (p <= 1)
        return select(is_valid, select(p == 0.5, 0.0, (p - 0.5) * math.inf), math.nan)

    return amend(result, ~is_inside, limit)


@iterative
def fdtri(dfn: Lanes, dfd: Lanes, p: Lanes) -> Lanes:
    """odds*dfd/dfn, from the odds at which betainc(dfn/2, dfd/2, x) is p."""
    are_shapes = is_shape(dfn) & is_shape(dfd)
    is_inside = are_shapes & is_fraction(p)
    top, bottom, tail = or_easy(
        is_inside, minimum(dfn, LARGEST_SHAPE), minimum(dfd, LARGEST_SHAPE), p
    )
    odds = _solve(Shapes.of(top, bottom, 0.5), tail, is_upper=False)
    (j, top), (k, bottom) = decompose(top), decompose(bottom)
    result = scale((odds.mantissa() * bottom / top).rounded(), odds.k + k - j)

    def limit() -> Lanes:
        return select(are_shapes, select(p == 0, 0.0, select(p == 1, math.inf, math.nan)), math.nan)

    return amend(result, ~is_inside, limit)


def _beta_quantile(a: Lanes, b: Lanes, p: Lanes, is_upper: bool) -> Lanes:
    is_inside = is_shape(a) & is_shape(b) & is_fraction(p)
    *shapes, tail = or_easy(is_inside, a, b, p)
    # A shape beyond the largest only scales the odds.
    j, k = (maximum(decompose(shape)[0] - math.log2(LARGEST_SHAPE), 0.0) for shape in shapes)
    odds = _solve(Shapes.of(scale(shapes[0], -j), scale(shapes[1], -k)), tail, is_upper)
    n = odds.k + j - k
    top = odds.mantissa().normalize()
    held = clamp(n, -200.0, 200.0)  # farther out, the lesser term of the sum is lost
    result = scale((top / (top + scale(a.like(1.0), -held))).rounded(), minimum(n - held, 0.0))

    def limit() -> Lanes:
        is_end = (a > 0) & (b > 0) & ((p == 0) | (p == 1))
        return select(is_end, 1 - p if is_upper else abs(p), math.nan)

    return amend(result, ~is_inside, limit)


@dataclass(frozen=True)
class _Odds:
    """2**k * head * (1 + excess), with a head near 1. Only the last step gives an excess."""

    k: Lanes
    head: Lanes
    excess: Lanes
    is_final: Mask

    def mantissa(self) -> HiLo:
        return ordered_fma(self.head, self.excess, self.head)

    def moved(self, step: Lanes) -> _Odds:
        """Times about exp(step). It is final if it was saturated and stays so."""
        growth = exp_parts(convert(clamp(step, -2.0 * _SATURATED, 2.0 * _SATURATED), WIDE))
        k, head = split(self.head * convert(growth.rounded_mantissa(), step.format), 1.0)
        k = k + self.k + convert(floor(growth.step.n), step.format)
        held = clamp(k, -_SATURATED, _SATURATED)
        return _Odds(held, head, self.excess, (held == self.k) & (held != k))


def _solve(shapes: Shapes, p: Lanes, is_upper: bool) -> _Odds:
    """The odds at which the lower tail is p, or the upper one."""
    is_small = p < 0.5
    is_small_upper, small = is_small if is_upper else ~is_small, minimum(p, 1 - p)
    first = _guess(shapes, small, is_small_upper)

    def improve(odds: _Odds) -> _Odds:
        point = Point.of_odds(shapes, HiLo.of(odds.head), p.like(1.0), odds.k)
        tail = beta_tail(shapes, point)
        is_same = select(tail.is_upper, is_small_upper, ~is_small_upper)
        target = select_pair(is_same, HiLo.of(small), ordered_sum(1.0, -small))
        log_ratio = tail.exponent + log_quotient(tail.factor, target.hi)
        gap = -log_ratio.plus_small(-target.lo / target.hi).rounded()
        slope = select(tail.is_upper, -tail.density, tail.density) / tail.factor.rounded()
        offset, x = point.offset.hi, point.x.hi
        newton = expm1(clamp(gap, -2.0, 2.0)) / slope
        is_near = _is_within_reach(newton, offset, shapes.b * x)
        is_lost = abs(gap) < gap.format.epsilon / 2  # in the tail's own rounding errors

        def finish() -> _Odds:
            excess = select(is_near, _last_step(newton, offset, shapes.b * x, x), 0.0)
            return _Odds(odds.k, odds.head, excess, is_near | is_lost)

        return by_regime(
            (is_near | is_lost, finish),
            otherwise=lambda: odds.moved(_far_step(gap / slope, offset - slope)),
        )

    return iterate(first, lambda odds: ~odds.is_final, improve, _MOST_STEPS)


def _is_within_reach(e: Lanes, offset: Lanes, bx: Lanes) -> Mask:
    """Whether `_last_step` has terms enough.

    Sixteen serve the pole at -1 up to |e| = 0.1, the factor exp(offset*e) up to exp(0.29), and the
    bell, whose variance is about 1/(b*x), up to 0.16 deviations.
    """
    return e * e * fma(offset, offset * 12, fma(bx, 40.0, 100.0)) <= 1


def _last_step(area: Lanes, offset: Lanes, bx: Lanes, x: Lanes) -> Lanes:
    """The e at which f, integrated from 0, reaches a small area.

    f is the density at odds*(1 + e), with f(0) = 1. Its Taylor coefficients follow from
    (1 + e)*(1 + x*e)*f' = (offset - 1 - (b + 1)*x*e)*f.
    """
    terms, newtons = (16, 3) if area.format.compensated else (9, 2)
    series, rate = [area.like(1.0), offset - 1], -1 - x
    for n in range(1, terms - 1):
        following = fma(fma(rate, n, series[1]), series[-1], fma(x, -n, -bx) * series[-2])
        series.append(following * (1 / (n + 1)))
    integral = [coefficient * (1 / (n + 1)) for n, coefficient in enumerate(series)]
    e = area / fma(area, integral[1], 1.0)
    for done in range(newtons):  # each of Newton's steps takes only the terms that it can use
        length = terms * (done + 1) // newtons
        residual = fma(e * e, horner(e, integral[1:length]), e - area)
        e = e - residual / horner(e, series[: min(length, terms // 2 + 1)])
    return e


def _far_step(newton: Lanes, bend: Lanes) -> Lanes:
    """The root of a function whose slope grows as exp(bend*step), given Newton's step to it."""
    newton = clamp(newton, -4.0 * _SATURATED, 4.0 * _SATURATED)
    product = newton * bend
    step = _rough_log(clamp(1 + product, 2.0**-6, 2.0**1000)) / bend
    # Below -1 the model has no root. Newton's step is then too short, since the tail is concave.
    return select((abs(product) < 2.0**-20) | (product < -4), newton, step)


def _rough_log(x: Lanes) -> Lanes:
    """To 20 bits, for positive finite x."""
    k, m = split_any(x, 0.75)
    return fma(k, math.log(2), short_log1p(m - 1))


def _likely_route(shapes: Shapes, tail: Lanes) -> Route:
    """For a lower tail. This is only for sorting, so Pólya's normal quantile will do."""
    z = -sqrt(abs(_rough_log(4 * tail * (1 - tail))) * (math.pi / 2))
    odds = _cube_root(shapes.a, shapes.b, z)
    y = 1 / (1 + odds)
    offset = y * fma(-shapes.b, odds, shapes.a)
    return route(shapes, Point(HiLo.of(odds * y), HiLo.of(y), HiLo.of(offset), y.like(0.0)))


def _guess(shapes: Shapes, tail: Lanes, is_upper: Mask) -> _Odds:
    turned = shapes.swapped(is_upper)
    sort_by(_likely_route(turned, tail).key)
    z, h, zero = ndtri(tail), shapes.harmonic(), tail.like(0.0)
    central, far = _cube_root(turned.a, turned.b, z), _power_law(turned.a, turned.b, tail)
    is_central = (_rough_log(central) > far) & (central > _NO_ODDS)
    k, head = split(select(is_central, select(is_upper, 1 / central, central), 1.0), 1.0)
    step = select(is_central, 0.0, select(is_upper, -far, far))
    guess = _Odds(k, head, zero, is_upper.like(False)).moved(step)

    def normal() -> _Odds:
        (j, top), (k, bottom) = decompose(shapes.a), decompose(shapes.b)
        return _Odds(j - k, top / bottom, select(is_upper, -z, z) / sqrt(h), is_upper.like(True))

    is_centre = (shapes.a == shapes.b) & (z == 0)
    return amend(guess, (h > _NORMAL_FROM) | is_centre, normal, warns=False)


def _cube_root(a: Lanes, b: Lanes, z: Lanes) -> Lanes:
    """The odds, if the cube roots of both gamma variates were normal. z is not positive."""
    top, bottom = maximum(a, _LEAST_CUBE_ROOT_SHAPE), maximum(b, _LEAST_CUBE_ROOT_SHAPE)
    u, v = (1 / 9) / top, (1 / 9) / bottom
    room = fma(1 - u, 1 - u, -u * z * z)
    root = room / fma(1 - u, 1 - v, -z * sqrt(fma(u * (1 - v), 1 - v, v * room)))
    is_valid = (room > 2.0**-10) & (a >= _LEAST_CUBE_ROOT_SHAPE / 2)
    return select(is_valid, root * root * root * top * (v * 9), _NO_ODDS)


def _power_law(a: Lanes, b: Lanes, tail: Lanes) -> Lanes:
    """The logarithm of the odds, if the tail were odds**a/(a*beta(a, b)), which it is below.

    Gosper's form of Stirling's formula, with a + 1/6 under the root, serves for every shape.
    """
    ratio = clamp(a / b, 2.0**-20, 2.0**1000)
    log = _rough_log(1 + ratio)
    log_roots = _rough_log((a + 1 / 6) * (b + 1 / 6) / (a + b + 1 / 6) * (2 * math.pi)) * 0.5
    log_mean = _rough_log(a) - _rough_log(a + b)
    return (_rough_log(tail) + log_roots + log) / a - log / ratio + log_mean
