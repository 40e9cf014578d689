"""Bessel functions of real order: Debye's polynomials, the seeds, and the turning point."""

from collections.abc import Callable
from functools import cache
from math import factorial

import numpy as np
from flint import fmpq, fmpq_poly
from mpmath import mp

from mathkern.formats import FLOAT64, WIDE, Format
from mathkern.numerics.bessel.turning import AIRY_STEP
from mathkern.remez.arithmetic import Real
from recipes import (
    Numbers,
    columns,
    constant,
    even_series,
    odd_series,
    pair,
    polynomial,
    recipe,
)

AIRY_POINTS = 128

FIT_REACH = {"modified": 29.5, "ordinary": 330}
"""The largest x at which Debye's expansions fail: at order 0 for K, and at order 256 for Y."""

TOLERANCE = {FLOAT64: 2.0**-57, WIDE: 2.0**-34}
"""Smaller terms are left out of a fit."""

two_over_pi = pair(2 / mp.pi, "2/pi.", FLOAT64)
root_two_over_pi = pair(mp.sqrt(2 / mp.pi), "sqrt(2/pi).", FLOAT64)
root_half_pi = pair(mp.sqrt(mp.pi / 2), "sqrt(pi/2).", FLOAT64)
root_quarter_pi = pair(mp.sqrt(mp.pi / 4), "sqrt(pi/4).", FLOAT64)
half_pi_squared = pair(mp.pi**2 / 2, "pi**2/2.", FLOAT64)
log_two_less_euler = pair(mp.log(2) - mp.euler, "log(2) less Euler's constant.", FLOAT64)
minus_fifth = pair(-1 / mp.mpf(5), "-1/5.", FLOAT64)


def _real(x: fmpq) -> Real:
    return mp.mpf(int(x.p)) / int(x.q)


@recipe(FLOAT64, WIDE)
def debye(format: Format) -> Numbers:
    """P_k in Debye's polynomial U_k(p) = p**k * P_k(p**2), from k = 1."""
    p, u, rows = fmpq_poly([0, 1]), fmpq_poly([1]), []
    for k in range(1, {FLOAT64: 16, WIDE: 7}[format]):
        u = p**2 * (1 - p**2) * u.derivative() / 2 + ((1 - 5 * p**2) * u).integral() / 8
        rows.append([_real(c) for c in u.coeffs()[k::2]])
    return columns(rows, format)


@recipe(FLOAT64)
def slopes(format: Format) -> Numbers:
    """The floats nearest to j/15, and their arctangents as hi/lo pairs."""
    points = [j / 15 for j in range(16)]
    angles = [constant(mp.atan(slope), format, parts=2).values for slope in points]
    return Numbers(columns=[points, *zip(*angles, strict=True)])


@recipe(FLOAT64)
def arctan(format: Format) -> Numbers:
    """arctan(t) = t + t**3 * P(t**2), up to half the distance between the slopes."""
    return odd_series(mp.atan, 0.0334, 5, format)


@recipe(FLOAT64, WIDE)
def gamma_mean(format: Format) -> Numbers:
    """sqrt(gamma(1 + a)*gamma(1 - a)) = 1 + a**2 * P(a**2)."""
    terms = {FLOAT64: 14, WIDE: 8}[format]
    return even_series(lambda a: 1 / mp.sqrt(mp.sincpi(a)), 0.5, terms, format)


def _beyond(f: Callable[[Real], Real], at_zero: Real, terms: int, format: Format) -> Numbers:
    """P in f(a) = at_zero + a**2 * P(a**2), for |a| <= 1/2."""
    powers, fixed = range(2, 2 * terms + 1, 2), {0: at_zero}
    return polynomial(lambda a: f(a) if a else at_zero, (0, 0.5), powers, format, fixed=fixed)


@recipe(FLOAT64, WIDE)
def gamma_skew(format: Format) -> Numbers:
    """(lgamma(1 + a) - lgamma(1 - a))/(2a) = -euler + a**2 * P(a**2)."""

    def skew(a: Real) -> Real:
        return (mp.loggamma(1 + a) - mp.loggamma(1 - a)) / (2 * a)

    return _beyond(skew, -mp.euler, {FLOAT64: 14, WIDE: 8}[format], format)


@recipe(FLOAT64, WIDE)
def versine(format: Format) -> Numbers:
    """(1 - cos(pi*a))/a**2 = pi**2/2 + a**2 * P(a**2)."""
    at_zero, terms = mp.pi**2 / 2, {FLOAT64: 8, WIDE: 5}[format]
    return _beyond(lambda a: at_zero * mp.sincpi(a / 2) ** 2, at_zero, terms, format)


def _map(equation: str, format: Format) -> Numbers:
    """It is nearly a logarithm, in which the functions have no singularity."""
    low, high = mp.sqrt(2 / mp.mpf(FIT_REACH[equation])), mp.sqrt(2)
    offset = mp.sqrt(low * high)
    stretch = 2 / (1 / (low + offset) - 1 / (high + offset))
    return Numbers([float(offset), float(stretch), float(1 - stretch / (low + offset))])


@recipe(FLOAT64)
def modified_map(format: Format) -> Numbers:
    """The offset, stretch and shift in u = stretch/(sqrt(2/x) + offset) + shift, for |u| <= 1."""
    return _map("modified", format)


@recipe(FLOAT64)
def ordinary_map(format: Format) -> Numbers:
    """The same for the wider range of J and Y."""
    return _map("ordinary", format)


def _chebyshev(count: int, low: Real, high: Real) -> tuple[list[Real], np.ndarray, np.ndarray]:
    """Nodes, and the matrices from values there to Chebyshev coefficients, and on to powers."""
    angles = [mp.pi * (2 * j + 1) / (2 * count) for j in range(count)]
    weights = [[mp.cos(k * t) * (2 if k else 1) / count for t in angles] for k in range(count)]
    middle, half = mp.mpf(low + high) / 2, mp.mpf(high - low) / 2
    powers = np.zeros((count, count + 1), object)
    powers[0, 0], powers[1, :2] = 1, (-middle / half, 1 / half)
    for k in range(2, count):
        powers[k] = 2 * (np.roll(powers[k - 1], 1) - powers[k - 1] * middle) / half - powers[k - 2]
    return [middle + half * mp.cos(t) for t in angles], np.array(weights), powers[:, :count]


@cache
def _excess(equation: str, b: Real, u: Real) -> Real:
    """(F - 1)*x/(2b), or the same of P + iQ, where b = a**2 - 1/4."""
    offset, stretch, shift = _map(equation, FLOAT64).values
    x, a = 2 / (stretch / (u - shift) - offset) ** 2, mp.sqrt(b + 0.25)
    z = 2 * x if equation == "modified" else -2j * x
    with mp.workprec(96):
        factor = z ** (a + 0.5) * mp.hyperu(a + 0.5, 2 * a + 1, z)
    return (factor - 1) * x / (2 * b)


def _surface(equation: str, part: Callable[[Real], Real], format: Format) -> Numbers:
    """A polynomial in u for each power of b, by interpolation at Chebyshev's points."""
    bs, from_b, b_powers = _chebyshev(11, -0.25, 0.75)
    us, from_u, u_powers = _chebyshev(36, -1, 1)
    values = np.array([[part(_excess(equation, b, u)) for u in us] for b in bs])
    series = from_b @ values @ from_u.T
    is_large = abs(series) > TOLERANCE[format]
    # Keep all that lies before a large term, in either direction, so that powers need no more.
    is_kept = np.maximum.accumulate(np.maximum.accumulate(is_large[::-1, ::-1]), axis=1)[::-1, ::-1]
    if is_kept[-1].any() or is_kept[:, -1].any():
        raise ValueError("the fit needs more points")
    rows = b_powers.T @ np.where(is_kept, series, 0) @ u_powers
    kept = (row[mask] for row, mask in zip(rows, is_kept, strict=True) if mask.any())
    return Numbers(columns=columns(kept, format).columns, error=float(abs(series[~is_kept]).sum()))


@recipe(FLOAT64, WIDE)
def fit_f(format: Format) -> Numbers:
    """(F - 1)*x/(2b), where K = sqrt(pi/2x)*exp(-x)*F at the order a, and b = a**2 - 1/4."""
    return _surface("modified", mp.re, format)


@recipe(FLOAT64, WIDE)
def fit_p(format: Format) -> Numbers:
    """(P - 1)*x/(2b), with Hankel's P."""
    return _surface("ordinary", mp.re, format)


@recipe(FLOAT64, WIDE)
def fit_q(format: Format) -> Numbers:
    """Q*x/(2b), with Hankel's Q."""
    return _surface("ordinary", mp.im, format)


@recipe(FLOAT64)
def turning(format: Format) -> Numbers:
    """z - y + y**2/5, a series in y for each power of 1/v**2.

    It solves z*z'**2 - {z, y}/(2v)**2 = (1 - exp(-2y))/2, where {z, y} is Schwarz's derivative.
    """
    lengths, depth = (17, 12, 8, 3), 24

    def times(a: list[fmpq_poly], b: list[fmpq_poly]) -> list[fmpq_poly]:
        sums = (sum((a[i] * b[j - i] for i in range(j + 1)), fmpq_poly()) for j in range(len(a)))
        return [fmpq_poly(total.coeffs()[:depth]) for total in sums]

    target = fmpq_poly([0, *(fmpq((-2) ** (k - 1), factorial(k)) for k in range(1, depth))])
    z = [fmpq_poly([0, 1]), *(fmpq_poly() for _ in lengths[1:])]
    for _ in range(depth + len(lengths)):  # each round settles one more term of every series
        first = [s.derivative() for s in z]
        second = [s.derivative() for s in first]
        third = [s.derivative() for s in second]
        square = times(first, first)
        sides = times(z, square)
        sides[0] -= target
        bends = zip(times(third, first), times(second, second), strict=True)
        schwarz = [fmpq_poly(), *(a / 4 - b * fmpq(3, 8) for a, b in bends)]
        residuals = (a - b for a, b in zip(times(sides, square), schwarz, strict=False))
        # Adding y**k to z adds (2k + 1)*y**k to the left side, and higher powers.
        steps = ([c / (2 * k + 1) for k, c in enumerate(r.coeffs())] for r in residuals)
        z = [row - fmpq_poly(step) for row, step in zip(z, steps, strict=True)]
    z[0] -= fmpq_poly([0, 1, fmpq(-1, 5)])
    return columns((map(_real, s.coeffs()[:n]) for s, n in zip(z, lengths, strict=True)), format)


def _airy(f: Callable[..., Real], format: Format) -> Numbers:
    half = AIRY_POINTS // 2
    points = [AIRY_STEP * ((j + half) % AIRY_POINTS - half) for j in range(AIRY_POINTS)]
    rows = [(*constant(f(t), format, parts=2).values, f(t, derivative=1)) for t in points]
    return columns(zip(*rows, strict=True), format)


@recipe(FLOAT64)
def ai(format: Format) -> Numbers:
    """Ai(j/4) as a hi/lo pair, and its slope, in row j % 128."""
    return _airy(mp.airyai, format)


@recipe(FLOAT64)
def bi(format: Format) -> Numbers:
    """The same of Bi."""
    return _airy(mp.airybi, format)
