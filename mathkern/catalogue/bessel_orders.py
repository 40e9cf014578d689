"""Bessel functions of any real order."""

from typing import Any

from mathkern.catalogue.declaration import POSITIVE, Function, shaped
from mathkern.operation import Formula

_BEYOND = "beyond order 1000 it grows in proportion to the order"
_OSCILLATING = (
    "that of hypot(J, Y) where they oscillate, and of the terms that cancel for a negative order; "
    + _BEYOND
)
_CANCELLING = f"that of the terms that cancel for a negative order; {_BEYOND}"
_PLAIN = f"that of the result; {_BEYOND}"


def _function(name: str, summary: str, exact: Formula, unit: str, **facts: Any) -> Function:
    facts |= {"pole": lambda v, x: x == 0, "underflows": lambda v, x: x != 0}
    return shaped("bessel_orders", name, summary, ((0, 50), (0.1, 100)), exact, unit=unit, **facts)


def _hankel(name: str, sign: str) -> Function:
    def parts(mp: Any, v: Any, x: Any) -> tuple[Any, Any]:
        value = getattr(mp, name)(v, x)
        return value.real, value.imag

    summary = f"Hankel function J {sign} iY, of a real order and a real x"
    return _function(
        name, summary, parts, _OSCILLATING, signature="ff->ff", complex_signature="ff->c"
    )


DECLARED = (
    _function("jv", "Bessel function J of a real order",
              lambda mp, v, x: mp.besselj(v, x), _OSCILLATING, aliases=("jn",)),
    _function("yv", "Bessel function Y of a real order",
              lambda mp, v, x: mp.bessely(v, x), _OSCILLATING, aliases=("yn",)),
    _function("iv", "Modified Bessel function I of a real order",
              lambda mp, v, x: mp.besseli(v, x), _CANCELLING),
    _function("ive", "iv(v, x) * exp(-|x|)",
              lambda mp, v, x: mp.besseli(v, x) * mp.exp(-abs(x)), _CANCELLING),
    _function("kv", "Modified Bessel function K of a real order",
              lambda mp, v, x: mp.besselk(v, x), _PLAIN, range=POSITIVE, aliases=("kn",)),
    _function("kve", "kv(v, x) * exp(x)",
              lambda mp, v, x: mp.besselk(v, x) * mp.exp(x), _PLAIN, range=POSITIVE),
    _hankel("hankel1", "+"),
    _hankel("hankel2", "-"),
)  # fmt: skip
