"""The Bessel functions of orders 0 and 1. Each recipe is made for both orders."""

from collections.abc import Callable
from functools import cache, partial, update_wrapper
from math import inf
from operator import methodcaller

from mpmath import mp

from mathkern.formats import FLOAT64, WIDE, Format
from mathkern.kernels.bessel_0_and_1 import (
    I_FIRST_NEAR,
    K_SERIES_END,
    TWO_OVER_PI,
    WAVE_START,
    Y_SERIES_END,
)
from mathkern.remez.arithmetic import Real
from mathkern.remez.problem import RealFunction
from recipes import Numbers, constant, polynomial, recipe
from recipes._arb import from_arb
from recipes._pieces import Interval, Tiling, piece

J = [from_arb(methodcaller("bessel_j", n)) for n in (0, 1)]
Y = [from_arb(methodcaller("bessel_y", n)) for n in (0, 1)]
SCALED_I = [from_arb(methodcaller("bessel_i", n, scaled=True)) for n in (0, 1)]
SCALED_K = [from_arb(methodcaller("bessel_k", n, scaled=True)) for n in (0, 1)]

_NEARLY_ZERO = mp.ldexp(1, -64)
"""A fit starts here if its function is only a limit at zero."""


def _in_both_orders(name: str) -> Callable[[Callable[[int, Format], Numbers]], None]:
    def declare(make: Callable[[int, Format], Numbers]) -> None:
        for n in (0, 1):
            of_order = update_wrapper(partial(make, n), make)
            globals()[name.format(n)] = recipe(FLOAT64, WIDE)(of_order)

    return declare


@recipe(FLOAT64)
def two_over_pi(format: Format) -> Numbers:
    return constant(2 / mp.pi, format, parts=2)


def _oscillating(f: RealFunction, layout: Tiling, degree: int, format: Format) -> Numbers:
    def size(x: Real) -> Real:
        return max(abs(f(x)), _NEARLY_ZERO) if x < 1 else mp.sqrt(2 / (mp.pi * x))

    def fit(_: int, interval: Interval) -> Numbers:
        if f(interval[0]) * f(interval[1]) >= 0:
            return piece(f, interval, degree, format, scale=size)
        with mp.workprec(100):
            zero = mp.findroot(f, interval)
        return piece(f, interval, degree, format, scale=size, centre=zero, centre_bits=None)

    return layout.table(fit)


@_in_both_orders("j{}")
def _j(n: int, format: Format) -> Numbers:
    """J(x)."""
    return _oscillating(
        J[n], Tiling(1.25, 0, 0, WAVE_START), {FLOAT64: 12, WIDE: 8}[format], format
    )


@_in_both_orders("y{}")
def _y(n: int, format: Format) -> Numbers:
    """Y(x)."""
    density = (228, 234)[n]  # which leaves no zero far from the middle of a wide piece
    layout = Tiling(density, 7.25, Y_SERIES_END, WAVE_START)
    return _oscillating(Y[n], layout, {FLOAT64: 13, WIDE: 9}[format], format)


@cache
def _envelope(n: int, z: Real) -> Real:
    """(J + iY)/sqrt(u), turned back by x - (2n + 1)*pi/4, where u = 2/(pi*x) and z = u**2."""
    x = TWO_OVER_PI / mp.sqrt(z)
    turn = mp.expj((2 * n + 1) * mp.pi / 4 - x)
    return mp.mpc(J[n](x), Y[n](x)) * turn / z**0.25


def _far_out(f: RealFunction, weight: RealFunction, terms: int, format: Format) -> Numbers:
    interval = _NEARLY_ZERO, (TWO_OVER_PI / mp.mpf(WAVE_START)) ** 2
    return polynomial(f, interval, range(terms), format, weight=weight)


@_in_both_orders("amplitude{}")
def _amplitude(n: int, format: Format) -> Numbers:
    """P in hypot(J, Y) = sqrt(u) * (1 + P(u**2)), with u = 2/(pi*x)."""
    terms = {FLOAT64: 9, WIDE: 5}[format]
    return _far_out(lambda z: abs(_envelope(n, z)) - 1, lambda z: 1, terms, format)


@_in_both_orders("phase{}")
def _phase(n: int, format: Format) -> Numbers:
    """P in arg(J + iY) = x - (2n + 1)*pi/4 + u*P(u**2), with u = 2/(pi*x)."""
    terms = {FLOAT64: 9, WIDE: 4}[format]
    return _far_out(lambda z: mp.arg(_envelope(n, z)) / mp.sqrt(z), mp.sqrt, terms, format)


def _series(
    n: int, singular: RealFunction, regular: RealFunction, end: float, terms: int, format: Format
) -> Numbers:
    """`regular` is the factor of the logarithm in `singular`."""

    def a(z: Real) -> Real:
        return regular(mp.sqrt(z)) / mp.sqrt(z) if n else (regular(mp.sqrt(z)) + 1) / z

    def b(z: Real) -> Real:
        x = mp.sqrt(z)
        rest = singular(x) - mp.log(x) * regular(x)
        return (rest - 1 / x) / x if n else rest

    interval = _NEARLY_ZERO, mp.mpf(end) ** 2
    first = polynomial(a, interval, range(terms), format, weight=lambda z: z)
    second = polynomial(b, interval, range(terms + 1 - n), format, weight=lambda z: z**n)
    error = max(fit.error or 0.0 for fit in (first, second))
    return Numbers(columns=[first.values, second.values], facts=first.facts, error=error)


@_in_both_orders("y{}_series")
def _y_series(n: int, format: Format) -> Numbers:
    """a and b, in z = x**2. -pi/2*Y0 = log(x)*(z*a - 1) + b; -pi/2*Y1 = 1/x + x*(log(x)*a + b)."""
    terms = {FLOAT64: 8, WIDE: 6}[format]
    return _series(
        n, lambda x: -mp.pi / 2 * Y[n](x), lambda x: -J[n](x), Y_SERIES_END, terms, format
    )


@_in_both_orders("k{}_series")
def _k_series(n: int, format: Format) -> Numbers:
    """a and b, in z = x**2. K0 = log(x)*(z*a - 1) + b, and K1 = 1/x + x*(log(x)*a + b)."""

    def regular(x: Real) -> Real:
        return (2 * n - 1) * SCALED_I[n](x) * mp.exp(x)

    terms = {FLOAT64: 5, WIDE: 3}[format]
    return _series(n, lambda x: SCALED_K[n](x) / mp.exp(x), regular, K_SERIES_END, terms, format)


@_in_both_orders("i{}")
def _i(n: int, format: Format) -> Numbers:
    """Near zero, exp(-x)*I(x)/x**n. Far out, exp(-x)*I(x)/q in terms of q = 1/sqrt(x)."""
    degree = {FLOAT64: 13, WIDE: 7}[format]

    def near(x: Real) -> Real:
        return SCALED_I[n](x) / x**n if x else mp.one / (n + 1)

    def far(q: Real) -> Real:
        return SCALED_I[n](q**-2) / q if q else 1 / mp.sqrt(2 * mp.pi)

    def fit(number: int, interval: Interval) -> Numbers:
        if number >= I_FIRST_NEAR:
            return piece(near, interval, degree, format, scale=near)
        low, high = (1 / mp.sqrt(x) for x in reversed(interval))
        return piece(far, (low, high), degree, format, scale=far)

    return Tiling(61.75, 4, 0, inf).table(fit)


@_in_both_orders("k{}")
def _k(n: int, format: Format) -> Numbers:
    """exp(x)*K(x)/q, in terms of q = 1/sqrt(x)."""
    degree = {FLOAT64: 10, WIDE: 5}[format]

    def f(q: Real) -> Real:
        return SCALED_K[n](q**-2) / q if q else mp.sqrt(mp.pi / 2)

    layout = Tiling(11.5, 0, 0, K_SERIES_END**-0.5, taper=1.9375)
    return layout.table(lambda _, interval: piece(f, interval, degree, format, scale=f))
