"""Derivatives whose terms cancel. Where float64 would lose over four digits, a series serves."""

from math import factorial, pi, prod, sqrt
from typing import Any

from mathkern.catalogue.derivatives.tools import Lacking, piecewise, polynomial
from mathkern.operation import Formula

_ORDER = Lacking("its order")

_GAUSSIAN_TAIL = 30.0
"""Here 2*x*erfcx(x) cancels to 1/1800 of its size, and six terms of the series leave 4e-15."""
_ODD_FACTORIALS = [0, *(prod(range(1, 2 * k, 2)) for k in range(1, 7))]

_EXPREL_NEAR = 1 / 16
"""Here eight terms of the series leave 1e-15."""
_EXPREL_SERIES = [(k + 1) / factorial(k + 2) for k in range(8)]
_LARGEST_EXPONENT = 709.0

_BESSEL_TINY = 1e-8
"""Below it, J1(x)/x and I1(x)/x are 1/2 to the last bit."""

_I1_FINITE = 713.987
"""I0 and I1 overflow just beyond, and their difference must not be NaN."""

_SHORT_STEP = 1e-3
"""Over this share of x, Gauss's rule of two points integrates trigamma to 3e-14."""


def _erfcx(f: Any, x: Any) -> Any:
    return (2 / sqrt(pi)) * piecewise(
        f,
        x,
        x > _GAUSSIAN_TAIL,
        lambda x: polynomial(-0.5 / x / x, _ODD_FACTORIALS),
        lambda x: sqrt(pi) * x * f.erfcx(x) - 1,
        safe=1.0,
    )


def _dawsn(f: Any, x: Any) -> Any:
    return piecewise(
        f,
        x,
        abs(x) > _GAUSSIAN_TAIL,
        lambda x: -polynomial(0.5 / x / x, _ODD_FACTORIALS),
        lambda x: 1 - 2 * x * f.dawsn(x),
        safe=1.0,
    )


def _voigt_profile(f: Any, x: Any, sigma: Any, gamma: Any) -> tuple[Any, Any, Any]:
    """It is Re G(x + i*gamma), where G is a scaled wofz, and it spreads in sigma**2/2 as heat does.

    Far out, G(z) is i/(πz) times the sum of (2k - 1)!! * (sigma/z)**2k.
    """
    is_far = f.hypot(x, gamma) > sqrt(2) * _GAUSSIAN_TAIL * sigma
    point, width = x + 1j * gamma, f.where(is_far, 1.0, sigma)

    z = f.where(is_far, 0.0, point)
    value = f.wofz(z / (sqrt(2) * width)) / (sqrt(2 * pi) * width)
    slope = (1j / pi - z * value) / width**2
    bend = -(value + z * slope) / width**2

    z, terms = f.where(is_far, point, 1.0), _ODD_FACTORIALS[1:]
    u, lead = (sigma / z) ** 2, 1j / pi / z / z
    slope = f.where(is_far, -lead * polynomial(u, terms), slope)
    far_bend = lead / z * polynomial(u, [2 * k * term for k, term in enumerate(terms, 1)])
    return slope.real, sigma * f.where(is_far, far_bend, bend).real, -slope.imag


def _exprel(f: Any, x: Any) -> Any:
    return piecewise(
        f,
        x,
        abs(x) < _EXPREL_NEAR,
        lambda x: polynomial(x, _EXPREL_SERIES),
        lambda x: (f.exp(x) - f.exprel(f.clip(x, None, _LARGEST_EXPONENT))) / x,
        safe=1.0,
    )


def digamma_rise(f: Any, x: Any, step: Any) -> Any:
    """digamma(x + step) - digamma(x)."""
    nodes = 0.5 - sqrt(1 / 12), 0.5 + sqrt(1 / 12)
    is_short = abs(step) < _SHORT_STEP * x
    start, short = f.where(is_short, x, 1.0), f.where(is_short, step, 0.0)
    integral = short / 2 * sum(f.polygamma(1, start + node * short) for node in nodes)
    return f.where(is_short, integral, f.digamma(x + step) - f.digamma(x))


def _betaln(f: Any, a: Any, b: Any, factor: Any = 1) -> tuple[Formula, Formula]:
    return lambda: -factor * digamma_rise(f, a, b), lambda: -factor * digamma_rise(f, b, a)


def _binom(f: Any, n: Any, k: Any) -> tuple[Formula, Formula]:
    value = f.binom(n, k)
    return (
        lambda: value * digamma_rise(f, n - k + 1, k),
        lambda: value * digamma_rise(f, k + 1, n - 2 * k),
    )


def _poch(f: Any, x: Any, m: Any) -> tuple[Formula, Formula]:
    value = f.poch(x, m)
    return lambda: value * digamma_rise(f, x, m), lambda: value * f.digamma(x + m)


def _over_x(f: Any, bessel: Formula, x: Any) -> Any:
    """For J1 or I1."""
    is_tiny = abs(x) < _BESSEL_TINY
    x = f.where(is_tiny, 1.0, x)
    return f.where(is_tiny, 0.5, bessel(x) / x)


def _scaled(f: Any, v: Any, x: Any, value: Any, slope: Any, growth: Any) -> Any:
    """The derivative of a Bessel function times exp(-growth*x), for a growth of 1 or -1.

    `value` and `slope` are the function and its own derivative, both scaled. They cancel to 1/(2x)
    of their size, so far out the derivative of the logarithm comes from Hankel's expansion. The
    first term left out is (mu - 1)*(mu - 25)/(64*x**3) of the whole.
    """
    mu = 4 * v * v
    is_far = abs(x) ** 3 > 1e10 * (mu + 5) ** 2
    u = 1 / f.where(is_far, x, 1.0)
    far = value * u * ((mu - 1) / 8 * u * (growth + u) - 0.5)
    return f.where(is_far, far, slope - growth * value)


def _i1e(f: Any, x: Any) -> Any:
    ratio = _over_x(f, f.i1e, x) * f.exp(f.where(abs(x) < _BESSEL_TINY, -abs(x), 0.0))
    return _scaled(f, 1, x, f.i1e(x), f.i0e(x) - ratio, f.sign(x))


def _k1e(f: Any, x: Any) -> Any:
    value = f.k1e(x)
    return _scaled(f, 1, x, value, -f.k0e(x) - value / x, -1)


def _neighbours(bessel: Formula, v: Any, x: Any, sign: int) -> Any:
    return bessel(v - 1, x) / 2 + sign / 2 * bessel(v + 1, x)


def _ive(f: Any, v: Any, x: Any) -> Any:
    return _scaled(f, v, x, f.ive(v, x), _neighbours(f.ive, v, x, 1), f.sign(x))


def _kve(f: Any, v: Any, x: Any) -> Any:
    return _scaled(f, v, x, f.kve(v, x), -_neighbours(f.kve, v, x, 1), -1)


SLOPES: dict[str, Formula] = {
    "erfcx": _erfcx,
    "dawsn": _dawsn,
    "exprel": _exprel,
    "voigt_profile": _voigt_profile,
    "wofz": lambda f, z: 2j / sqrt(pi) - 2 * z * f.wofz(z),  # which serves voigt_profile alone

    "beta": lambda f, a, b: _betaln(f, a, b, f.beta(a, b)),
    "betaln": _betaln,
    "binom": _binom,
    "poch": _poch,
    "zeta": lambda f, s, q: (Lacking("s"), -s * f.zeta(s + 1, q)),
    "polygamma": lambda f, n, x: (_ORDER, f.polygamma(n + 1, x)),

    "j0": lambda f, x: -f.j1(x),
    "j1": lambda f, x: f.j0(x) - _over_x(f, f.j1, x),
    "y0": lambda f, x: -f.y1(x),
    "y1": lambda f, x: f.y0(x) - f.y1(x) / x,
    "i0": lambda f, x: f.i1(x),
    "i1": lambda f, x: f.i0(x) - _over_x(f, f.i1, f.clip(x, -_I1_FINITE, _I1_FINITE)),
    "k0": lambda f, x: -f.k1(x),
    "k1": lambda f, x: -f.k0(x) - f.k1(x) / x,
    "i0e": lambda f, x: _scaled(f, 0, x, f.i0e(x), f.i1e(x), f.sign(x)),
    "i1e": _i1e,
    "k0e": lambda f, x: _scaled(f, 0, x, f.k0e(x), -f.k1e(x), -1),
    "k1e": _k1e,

    "jv": lambda f, v, x: (_ORDER, _neighbours(f.jv, v, x, -1)),
    "yv": lambda f, v, x: (_ORDER, _neighbours(f.yv, v, x, -1)),
    "iv": lambda f, v, x: (_ORDER, _neighbours(f.iv, v, x, 1)),
    "kv": lambda f, v, x: (_ORDER, -_neighbours(f.kv, v, x, 1)),
    "ive": lambda f, v, x: (_ORDER, _ive(f, v, x)),
    "kve": lambda f, v, x: (_ORDER, _kve(f, v, x)),
}  # fmt: skip
