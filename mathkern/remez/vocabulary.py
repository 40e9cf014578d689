"""The names that a formula may use, which follow the catalogue, and limits that keep it quick."""

from collections.abc import Callable

import mpmath
from mpmath import mp

from mathkern import catalogue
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


def _declared(function: catalogue.Function) -> Callable[..., Real]:
    """The catalogue's exact value, which is meant only for arguments in the domain."""
    low, high = function.domain
    is_quick = function.grows_slowly or function.name in ("sqrt", "arctan", "arctan2", "hypot")
    exponent = _MAX_EXPONENT if is_quick else _MAX_ARGUMENT_EXPONENT

    def value(*arguments: Real) -> Real:
        whole = (x for x, kind in zip(arguments, function.inputs, strict=True) if kind == "i")
        if not low <= arguments[0] <= high or not all(map(mp.isint, whole)):
            raise ValueError("outside the domain")
        return mp.convert(function.exact(mpmath, *(bounded(x, exponent) for x in arguments)))

    return value


def _reducing(function: Callable[[Real], Real]) -> Callable[[Real], Real]:
    return lambda x: function(bounded(x, _MAX_ARGUMENT_EXPONENT))


CONSTANTS = {"pi": mp.pi, "e": mp.e}

_DECLARED = {
    name: function
    for function in catalogue.UFUNCS.values()
    for name in (function.name, *function.aliases)
    if function.outputs == "f"
}
_MPMATHS = "cot sec csc coth sech csch floor ceil sigmoid"

FUNCTIONS: dict[str, Callable[..., Real]] = {
    **{name: _reducing(getattr(mp, name)) for name in _MPMATHS.split()},
    **{name: _declared(function) for name, function in _DECLARED.items()},
    **{"abs": abs, "fabs": abs, "sign": mp.sign, "min": min, "max": max},
}
ARITY = {name: len(function.inputs) for name, function in _DECLARED.items()} | {"min": 2, "max": 2}
