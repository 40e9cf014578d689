"""Special functions from Arb, for the recipes that mpmath's would make a hundred times slower."""

from collections.abc import Callable
from functools import cache

from flint import arb, good
from mpmath import mp

from mathkern.remez.arithmetic import Real
from mathkern.remez.problem import RealFunction
from recipes import PRECISION


def from_arb(f: Callable[[arb], arb]) -> RealFunction:
    """A function of balls as one of mpmath's numbers."""

    @cache
    def value(x: Real) -> Real:
        ball = good(lambda: f(arb(mp.mpf(x))), prec=PRECISION)
        return mp.mpf(tuple(map(int, ball.mid().man_exp())))

    return value
