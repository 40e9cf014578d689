"""Derivatives in which nothing cancels, so that float32 can be computed in float32."""

from math import inf, log, pi, sqrt
from typing import Any

from mathkern.catalogue.derivatives.tools import piecewise
from mathkern.operation import Formula

_LN2, _LN10, _DEGREE = log(2), log(10), pi / 180


def _arcsin(f: Any, x: Any) -> Any:
    return f.rsqrt((1 - x) * (1 + x))


def _direction(f: Any, x: Any, y: Any) -> tuple[Any, Any, Any]:
    """The unit vector and the length. At the origin they are 0 and 1."""
    length = f.hypot(x, y)
    length = f.where(length == 0, 1.0, length)
    return x / length, y / length, length


def _arctan2(f: Any, y: Any, x: Any, unit: float = 1) -> tuple[Any, Any]:
    cosine, sine, length = _direction(f, x, y)
    return cosine / unit / length, sine / -unit / length


def _power(f: Any, x: Any, y: Any) -> tuple[Formula, Formula]:
    """x**0 and 0**y are constants."""
    return (
        lambda: y * f.power(x, f.where((x == 0) & (y == 0), 0.0, y - 1)),
        lambda: f.power(x, y) * f.log(f.where((x == 0) & (y >= 0), 1.0, x)),
    )


def _rootn(f: Any, x: Any, n: Any) -> tuple[Any, None]:
    exponent = f.ones_like(x) / n
    return exponent * f.power(abs(x), exponent - 1), None


def _normal_density(f: Any, x: Any) -> Any:
    return f.exp(-0.5 * x * x) / sqrt(2 * pi)


def _log_ndtr(f: Any, x: Any) -> Any:
    """In the lower tail, the Gaussian cancels from the density and the probability."""
    return piecewise(
        f,
        x,
        x < 0,
        lambda x: sqrt(2 / pi) / f.erfcx(x * -sqrt(0.5)),
        lambda x: _normal_density(f, x) / f.ndtr(x),
        safe=0.0,
    )


def _logaddexp(f: Any, x: Any, y: Any, log_base: float = 1) -> tuple[Formula, Formula]:
    gap = f.where((x == y) & (abs(x) == inf), 0.0, x - y)
    return lambda: f.expit(gap * log_base), lambda: f.expit(gap * -log_base)


def _ratio(f: Any, x: Any, y: Any) -> Any:
    """x/y, and 0 where both are 0, as the entropy functions are."""
    return x / f.where((x == 0) & (y == 0), 1.0, y)


def _clamp(f: Any, x: Any, lo: Any, hi: Any) -> tuple[Any, Any, Any]:
    return (lo <= x) & (x <= hi), (x < lo) & (lo <= hi), (x > hi) | (lo > hi)


SLOPES: dict[str, Formula] = {
    "exp": lambda f, x: f.exp(x),
    "exp2": lambda f, x: _LN2 * f.exp2(x),
    "exp10": lambda f, x: _LN10 * f.exp10(x),
    "expm1": lambda f, x: f.exp(x),
    "exp2m1": lambda f, x: _LN2 * f.exp2(x),
    "exp10m1": lambda f, x: _LN10 * f.exp10(x),

    "log": lambda f, x: x**-1,
    "log2": lambda f, x: 1 / _LN2 / x,
    "log10": lambda f, x: 1 / _LN10 / x,
    "log1p": lambda f, x: (1 + x) ** -1,
    "log2p1": lambda f, x: 1 / _LN2 / (1 + x),
    "log10p1": lambda f, x: 1 / _LN10 / (1 + x),

    "sin": lambda f, x: f.cos(x),
    "cos": lambda f, x: -f.sin(x),
    "tan": lambda f, x: f.cos(x) ** -2,
    "sincos": lambda f, x: (f.cos(x), -f.sin(x)),
    "sinpi": lambda f, x: pi * f.cospi(x),
    "cospi": lambda f, x: -pi * f.sinpi(x),
    "tanpi": lambda f, x: pi * f.cospi(x) ** -2,

    "arcsin": _arcsin,
    "arccos": lambda f, x: -_arcsin(f, x),
    "arctan": lambda f, x: 1 / (1 + x * x),
    "arctan2": _arctan2,
    "asinpi": lambda f, x: _arcsin(f, x) / pi,
    "acospi": lambda f, x: _arcsin(f, x) / -pi,
    "atanpi": lambda f, x: 1 / pi / (1 + x * x),
    "atan2pi": lambda f, y, x: _arctan2(f, y, x, pi),

    "sinh": lambda f, x: f.cosh(x),
    "cosh": lambda f, x: f.sinh(x),
    "tanh": lambda f, x: 4 * f.expit(2 * x) * f.expit(-2 * x),
    "arcsinh": lambda f, x: 1 / f.hypot(x, 1),
    "arccosh": lambda f, x: f.rsqrt(x - 1) * f.rsqrt(x + 1),
    "arctanh": lambda f, x: 1 / ((1 - x) * (1 + x)),

    "power": _power,
    "powr": _power,
    "pown": lambda f, x, n: (n * f.pown(x, n - 1 * (n != 0)), None),
    "rootn": _rootn,
    "compoundn": lambda f, x, n: (n * f.compoundn(x, n - 1 * (n != 0)), None),
    "cbrt": lambda f, x: f.cbrt(x) ** -2 / 3,
    "hypot": lambda f, x, y: _direction(f, x, y)[:2],
    "rsqrt": lambda f, x: -0.5 * f.rsqrt(x) / x,

    "degrees": lambda f, x: 1 / _DEGREE,
    "radians": lambda f, x: _DEGREE,
    "sindg": lambda f, x: _DEGREE * f.cosdg(x),
    "cosdg": lambda f, x: -_DEGREE * f.sindg(x),
    "tandg": lambda f, x: _DEGREE * f.cosdg(x) ** -2,

    "erf": lambda f, x: 2 / sqrt(pi) * f.exp(-x * x),
    "erfc": lambda f, x: -2 / sqrt(pi) * f.exp(-x * x),
    "ndtr": _normal_density,
    "log_ndtr": _log_ndtr,
    "erfinv": lambda f, x: sqrt(pi) / 2 * f.exp(f.erfinv(x) ** 2),
    "erfcinv": lambda f, x: -sqrt(pi) / 2 * f.exp(f.erfcinv(x) ** 2),
    "ndtri": lambda f, p: sqrt(2 * pi) * f.exp(f.ndtri(p) ** 2 / 2),
    "ndtri_exp": lambda f, x: 1 / _log_ndtr(f, f.ndtri_exp(x)),

    "gamma": lambda f, x: f.gamma(x) * f.digamma(x),
    "lgamma": lambda f, x: f.digamma(x),
    "digamma": lambda f, x: f.polygamma(1, x),

    "logaddexp": _logaddexp,
    "logaddexp2": lambda f, x, y: _logaddexp(f, x, y, _LN2),
    "softplus": lambda f, x: f.expit(x),
    "expit": lambda f, x: f.expit(x) * f.expit(-x),
    "log_expit": lambda f, x: f.expit(-x),
    "logit": lambda f, p: 1 / (p * (1 - p)),

    "xlogy": lambda f, x, y: (lambda: f.log(y), lambda: _ratio(f, x, y)),
    "xlog1py": lambda f, x, y: (lambda: f.log1p(y), lambda: _ratio(f, x, 1 + y)),
    "entr": lambda f, x: -1 - f.log(x),
    "rel_entr": lambda f, x, y: (lambda: f.log(x) - f.log(y) + 1, lambda: -_ratio(f, x, y)),

    "exp1": lambda f, x: -f.exp(-x) / x,
    "expi": lambda f, x: (root := f.exp(x / 2)) / x * root,  # exp(x) would overflow too soon

    "fma": lambda f, x, y, z: (y, x, 1),
    "fmod": lambda f, x, y: (1, lambda: f.round((f.fmod(x, y) - x) / y)),
    "remainder": lambda f, x, y: (1, lambda: -f.floor_divide(x, y)),
    "floor_divide": lambda f, x, y: (0, 0),
    "frexp": lambda f, x: (f.ldexp(f.ones_like(x), -f.frexp(x)[1]), None),
    "ldexp": lambda f, x, n: (f.ldexp(f.ones_like(x), n), None),
    "modf": lambda f, x: (1, 0),
    "round_away": lambda f, x: 0,
    "isnormal": lambda f, x: None,

    "clamp": _clamp,
    "saturate": lambda f, x: (x >= 0) & (x <= 1),
    "step": lambda f, edge, x: (0, 0),
    "mix": lambda f, x, y, a: (lambda: 1 - a, a, lambda: y - x),
    "frac": lambda f, x: 1,
}  # fmt: skip
