"""The names that a formula may use, and the limits that keep its evaluation quick."""

from collections.abc import Callable

from mpmath import mp

from mathkern.remez.arithmetic import Real
from mathkern.remez.errors import FitError

_MAX_EXPONENT = 1 << 20
"""Of any intermediate value. erfc(x) * exp(x**2) needs far more than a float's range."""
_MAX_ARGUMENT_EXPONENT = 1024
"""Of an exponent, or an argument that a function must reduce: the cost grows with it."""


def bounded(value: Real, exponent: int = _MAX_EXPONENT) -> Real:
    """`value` if it is real and not huge. What is tiny beyond all use becomes 0."""
    if value.imag:
        raise ValueError("not a real number")
    if mp.isfinite(value) and mp.mag(value) > exponent:
        raise FitError(f"a value in the expression is too large (above 2^{exponent})")
    return mp.zero if mp.mag(value) < -_MAX_EXPONENT else value.real


def power(base: Real, exponent: Real) -> Real:
    return mp.power(base, bounded(exponent, _MAX_ARGUMENT_EXPONENT))


def _reducing(function: Callable[[Real], Real]) -> Callable[[Real], Real]:
    return lambda x: function(bounded(x, _MAX_ARGUMENT_EXPONENT))


CONSTANTS = {"pi": mp.pi, "e": mp.e}

_REDUCING = {
    name: getattr(mp, name)
    for names in (
        "exp expm1 sin cos tan cot sec csc sinpi cospi sinh cosh tanh coth sech csch",
        "erf erfc gamma digamma j0 j1 floor ceil",
    )
    for name in names.split()
} | {
    "exp2": lambda x: power(2, x),
    "exp10": lambda x: power(10, x),
    "tanpi": lambda x: mp.sinpi(x) / mp.cospi(x),
    "lgamma": lambda x: mp.loggamma(x).real,
    "tgamma": mp.gamma,
    "ndtr": mp.ncdf,
    "i0": lambda x: mp.besseli(0, x),
    "i1": lambda x: mp.besseli(1, x),
    "expit": mp.sigmoid,
    "sigmoid": mp.sigmoid,
    "softplus": lambda x: mp.log1p(mp.exp(x)),
}
_INVERSES = ("sin", "cos", "tan", "sinh", "cosh", "tanh")

FUNCTIONS: dict[str, Callable[..., Real]] = {
    **{name: _reducing(function) for name, function in _REDUCING.items()},
    **{prefix + name: getattr(mp, "a" + name) for name in _INVERSES for prefix in ("a", "arc")},
    **{name: getattr(mp, name) for name in ("ln", "log10", "log1p", "sqrt", "erfinv", "sign")},
    "log": mp.ln,
    "log2": lambda x: mp.log(x, 2),
    "logit": lambda x: mp.log(x / (1 - x)),
    "cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)),
    "rsqrt": lambda x: 1 / mp.sqrt(x),
    "abs": abs,
    "fabs": abs,
    "pow": power,
    "power": power,
    "atan2": mp.atan2,
    "arctan2": mp.atan2,
    "hypot": mp.hypot,
    "min": min,
    "max": max,
}
ARITY = dict.fromkeys(("pow", "power", "atan2", "arctan2", "hypot", "min", "max"), 2)
