"""The functions of a complex number."""

from typing import Any

from mathkern.catalogue.declaration import Function, Interval, is_not_zero
from mathkern.operation import Formula, always


def _off_real_axis(x: Any, y: Any) -> Any:
    return y != 0


def _off_both_axes(x: Any, y: Any) -> Any:
    return (x != 0) & (y != 0)


def _complex(
    name: str, family: str, ordinary: tuple[Interval, ...], exact: Formula, **facts: Any
) -> tuple[str, Function]:
    """A ufunc's name, and its function of x + iy: of two floats, with two results and C's name."""

    def parts(mp: Any, *floats: Any) -> tuple[Any, Any]:
        # mpmath's errors are small beside 1 or the larger part, and either part may be far smaller.
        with mp.extraprec(3 * max((abs(mp.mag(x)) for x in floats if x), default=0)):
            value = exact(mp, *map(mp.mpc, floats[::2], floats[1::2]))
        return value.real, value.imag

    operands = f"{'c' * (len(ordinary) // 2)}->c"
    facts = {"signature": operands.replace("c", "ff"), "bound": 3.0, **facts}
    c_name = "c" + name.replace("arc", "a").replace("power", "pow")
    summary, family = f"{name} of a complex number", f"complex_{family}"
    return name, Function(
        c_name, family, summary, ordinary, parts, complex_signature=operands, **facts
    )


_TEN, _HUNDRED = (-10, 10), (-100, 100)
_SQUARE, _TALL, _WIDE = (_TEN, _TEN), ((-5, 5), _HUNDRED), (_HUNDRED, (-5, 5))
_SMALL = (-3, 3), (-3, 3)
_CUT: dict[str, Any] = {"pole": always, "underflows": (_off_both_axes, _off_real_axis)}
_ODD: dict[str, Any] = {"parity": "odd", "underflows": (is_not_zero, _off_real_axis)}
_EVEN: dict[str, Any] = {"parity": "even", "underflows": (always, _off_both_axes)}

# fmt: off
BY_UFUNC = dict([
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
    _complex("exp2", "powers", _TALL, lambda mp, z: mp.exp(z * mp.ln2),
             underflows=(always, _off_real_axis)),
    _complex("expm1", "expm1", _TALL, lambda mp, z: mp.expm1(z),
             underflows=(lambda x, y: (x != 0) | (y != 0), _off_real_axis)),
    _complex("power", "powers", (*_SQUARE, (-5, 5), (-5, 5)), lambda mp, z, w: mp.power(z, w),
             bound=4.0, unit="that of the modulus, for exponents up to 100 in size"),
    _complex("arcsin", "inverse", _SMALL, lambda mp, z: mp.asin(z), **_ODD),
    _complex("arccos", "inverse", _SMALL, lambda mp, z: mp.acos(z), underflows=_off_real_axis),
    _complex("arctan", "inverse", _SMALL, lambda mp, z: mp.atan(z), pole=always, **_ODD),
    _complex("arcsinh", "inverse", _SMALL, lambda mp, z: mp.asinh(z), **_ODD),
    _complex("arccosh", "inverse", _SMALL, lambda mp, z: mp.acosh(z), underflows=_off_real_axis),
    _complex("arctanh", "inverse", _SMALL, lambda mp, z: mp.atanh(z), pole=always, **_ODD),
])
# fmt: on

DECLARED = tuple(BY_UFUNC.values())
