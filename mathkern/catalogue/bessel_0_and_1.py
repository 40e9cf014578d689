"""The Bessel functions of orders 0 and 1."""

from math import inf
from typing import Any

from mathkern.catalogue.declaration import POSITIVE, UNIT, Function, in_scipy, is_not_zero, is_zero
from mathkern.operation import Formula, always


def _bessel(name: str, summary: str, exact: Formula, **facts: Any) -> Function:
    facts["rounded_in_float32"] = False
    return in_scipy(name, "bessel_0_and_1", summary, ((0, 30),), exact, **facts)


_Y: dict[str, Any] = {"float64_bound": 2, "unit": "that of the amplitude, hypot(J, Y)"}
_J = _Y | {"unit": f"{_Y['unit']}, once |x| reaches 1"}
_SINGULAR: dict[str, Any] = {"domain": POSITIVE, "pole": is_zero}
_ODD: dict[str, Any] = {"parity": "odd", "underflows": is_not_zero}

# fmt: off
DECLARED = (
    _bessel("j0", "Bessel function of the first kind, J₀", lambda mp, x: mp.besselj(0, x),
            c_name="j0", range=UNIT, parity="even", **_J),
    _bessel("j1", "Bessel function of the first kind, J₁", lambda mp, x: mp.besselj(1, x),
            c_name="j1", range=UNIT, ties=-1, **_ODD, **_J),
    _bessel("y0", "Bessel function of the second kind, Y₀", lambda mp, x: mp.bessely(0, x),
            c_name="y0", **_SINGULAR, **_Y),
    _bessel("y1", "Bessel function of the second kind, Y₁", lambda mp, x: mp.bessely(1, x),
            c_name="y1", **_SINGULAR, **_Y),
    _bessel("i0", "Modified Bessel function of the first kind, I₀", lambda mp, x: mp.besseli(0, x),
            range=(1, inf), parity="even"),
    _bessel("i1", "Modified Bessel function of the first kind, I₁", lambda mp, x: mp.besseli(1, x),
            ties=1, **_ODD),
    _bessel("i0e", "exp(-|x|) * i0(x)", lambda mp, x: mp.besseli(0, x) * mp.exp(-abs(x)),
            range=(0, 1), parity="even"),
    _bessel("i1e", "exp(-|x|) * i1(x)", lambda mp, x: mp.besseli(1, x) * mp.exp(-abs(x)),
            range=UNIT, ties=-1, **_ODD),
    _bessel("k0", "Modified Bessel function of the second kind, K₀", lambda mp, x: mp.besselk(0, x),
            range=POSITIVE, underflows=always, **_SINGULAR),
    _bessel("k1", "Modified Bessel function of the second kind, K₁", lambda mp, x: mp.besselk(1, x),
            range=POSITIVE, underflows=always, **_SINGULAR),
    _bessel("k0e", "exp(x) * k0(x)", lambda mp, x: mp.besselk(0, x) * mp.exp(x),
            range=POSITIVE, **_SINGULAR),
    _bessel("k1e", "exp(x) * k1(x)", lambda mp, x: mp.besselk(1, x) * mp.exp(x),
            range=POSITIVE, **_SINGULAR),
)
# fmt: on
