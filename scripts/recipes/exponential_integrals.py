"""The exponential integrals, less their exponentials and their singular parts."""

from functools import cache

from mpmath import mp

from mathkern.formats import FLOAT64, WIDE, Format
from mathkern.kernels.exponential_integrals import SERIES_END
from mathkern.remez.arithmetic import Real
from mathkern.remez.problem import RealFunction
from recipes import Numbers, constant, polynomial, recipe
from recipes._arb import from_arb
from recipes._pieces import Tiling, piece

_scaled_ei = from_arb(lambda x: x.ei() * (-x).exp())


@recipe(FLOAT64)
def euler(format: Format) -> Numbers:
    return constant(+mp.euler, format, parts=2)


@cache
def _root() -> Real:
    return mp.findroot(mp.ei, 0.3725)


@recipe(FLOAT64)
def root(format: Format) -> Numbers:
    """The root of Ei."""
    return constant(_root(), format, parts=3)


@recipe(FLOAT64, WIDE)
def series(format: Format) -> Numbers:
    """P in Ei(x) = gamma + log|x| + x + x**2 * P(x)."""
    return polynomial(
        lambda x: x * mp.hyp2f2(1, 1, 2, 2, x),
        (-SERIES_END, SERIES_END),
        range(2, {FLOAT64: 11, WIDE: 7}[format]),
        format,
        fixed={1: 1},
        error="absolute",
    )


def _table(f: RealFunction, layout: Tiling, degree: int, format: Format) -> Numbers:
    """f tends to 1, and is tabulated in terms of q = 1/sqrt(x)."""

    def of_root(q: Real) -> Real:
        return f(q**-2) if q else mp.one

    return layout.table(lambda _, span: piece(of_root, span, degree, format, scale=of_root))


@recipe(FLOAT64, WIDE)
def exp1(format: Format) -> Numbers:
    """x*exp(x)*E1(x), in terms of 1/sqrt(x)."""
    layout = Tiling(12.5, 0, 0, SERIES_END**-0.5, taper=2.4375)
    return _table(lambda x: -x * _scaled_ei(-x), layout, {FLOAT64: 11, WIDE: 6}[format], format)


@recipe(FLOAT64, WIDE)
def expi(format: Format) -> Numbers:
    """x**2 * exp(-x)*Ei(x)/(x - root), in terms of 1/sqrt(x)."""
    layout = Tiling(29, 0, 0, SERIES_END**-0.5, taper=6.75, pieces=32)
    degree = {FLOAT64: 13, WIDE: 7}[format]
    return _table(lambda x: x * x * _scaled_ei(x) / (x - _root()), layout, degree, format)
