"""The functions of a complex number."""

from typing import Any

from mathkern.catalogue.declaration import Function, Interval, is_not_zero
from mathkern.operation import Formula, always


def _off_real_axis(x: Any, y: Any) -> Any:
    return y != 0


def _off_both_axes(x: Any, y: Any) -> Any:
    return (x != 0) & (y != 0)


def _complex(
    name: str, family: str, ordinary: tuple[Interval, Interval], exact: Formula, **facts: Any
) -> Function:
    """A function of x + iy, declared as one of two floats with two results, and named as in C."""

    def parts(mp: Any, x: Any, y: Any) -> tuple[Any, Any]:
        value = exact(mp, mp.mpc(x, y))
        return value.real, value.imag

    summary, family = f"{name} of a complex number", f"complex_{family}"
    facts |= {"signature": "ff->ff", "complex_signature": "c->c", "bound": 3.0}
    return Function(f"c{name}", family, summary, ordinary, parts, **facts)


_TEN, _HUNDRED = (-10, 10), (-100, 100)
_SQUARE, _TALL, _WIDE = (_TEN, _TEN), ((-5, 5), _HUNDRED), (_HUNDRED, (-5, 5))
_CUT: dict[str, Any] = {"pole": always, "underflows": (_off_both_axes, _off_real_axis)}
_ODD: dict[str, Any] = {"parity": "odd", "underflows": (is_not_zero, _off_real_axis)}
_EVEN: dict[str, Any] = {"parity": "even", "underflows": (always, _off_both_axes)}

# fmt: off
DECLARED = (
    _complex("exp", "exponential", _TALL, lambda mp, z: mp.exp(z),
             underflows=(always, _off_real_axis)),
    _complex("sin", "exponential", _WIDE, lambda mp, z: mp.sin(z), **_ODD),
    _complex("cos", "exponential", _WIDE, lambda mp, z: mp.cos(z), **_EVEN),
    _complex("tan", "exponential", _WIDE, lambda mp, z: mp.tan(z), **_ODD),
    _complex("sinh", "exponential", _TALL, lambda mp, z: mp.sinh(z), **_ODD),
    _complex("cosh", "exponential", _TALL, lambda mp, z: mp.cosh(z), **_EVEN),
    _complex("tanh", "exponential", _TALL, lambda mp, z: mp.tanh(z), **_ODD),
    _complex("log", "logarithm", _SQUARE, lambda mp, z: mp.log(z), **_CUT),
    _complex("log2", "logarithm", _SQUARE, lambda mp, z: mp.log(z) / mp.ln2, **_CUT),
    _complex("log10", "logarithm", _SQUARE, lambda mp, z: mp.log(z) / mp.ln10, **_CUT),
    _complex("log1p", "logarithm", _SQUARE, lambda mp, z: mp.log(mp.fadd(1, z, exact=True)),
             pole=always, underflows=(lambda x, y: (x != -1) & (y != 0), _off_real_axis)),
    _complex("sqrt", "logarithm", _SQUARE, lambda mp, z: mp.sqrt(z), underflows=_off_real_axis),
)
# fmt: on
