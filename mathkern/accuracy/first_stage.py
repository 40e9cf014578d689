"""The unrounded error of a correctly rounded function's first stage, against its derived bound."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import mpmath
import numpy as np

from mathkern.accuracy.arguments import Arguments
from mathkern.accuracy.floats import Array
from mathkern.accuracy.inputs import Sampler
from mathkern.accuracy.search import Leaders
from mathkern.catalogue import Function
from mathkern.compiler.host import host
from mathkern.compiler.operands import Loop
from mathkern.compiler.standalone import compile_loop
from mathkern.formats import FLOAT64
from mathkern.kernels.declaration import Kernel
from mathkern.lanes import Lanes, select
from mathkern.numerics.hilo import ordered_sum
from mathkern.precision import find_methods

_CLIMBS = 5


@dataclass(frozen=True)
class Unrounded:
    """At `arguments`, the function is (hi + lo) * 2**exponent within the relative `bound`."""

    hi: Array
    lo: Array
    exponent: Array
    bound: Array
    arguments: Arguments

    def is_doubtful(self) -> Array:
        """Whether a midpoint lies within the bound, for results that are normal."""
        gap = np.abs(np.nextafter(self.hi, np.copysign(np.inf, self.lo)) - self.hi)
        return gap / 2 - np.abs(self.lo) <= np.abs(self.hi) * self.bound


@cache
def first_stage(function: Function) -> Callable[..., Unrounded]:
    """For a function with one result. It clamps arguments, but scales only those that need it."""
    (method,) = find_methods(function)

    def body(*given: Lanes) -> tuple[Lanes, ...]:
        arguments = method.folded(*given)
        tamed, shift = method.tame(*arguments)
        unusual = method.first_stage(*arguments).unusual
        is_tamed = shift == 0 if unusual is None else (shift == 0) | unusual
        arguments = tuple(select(is_tamed, *pair) for pair in zip(tamed, arguments, strict=True))
        estimate, like = method.first_stage(*arguments), given[0].like
        value = ordered_sum(estimate.value.hi, estimate.value.lo)
        exponent = 0.0 if estimate.exponent is None else estimate.exponent
        return value.hi, value.lo, like(exponent), like(estimate.error), *arguments

    signature = f"{function.inputs}->ffff{function.inputs}"
    exposed = replace(function, signature=signature, define=lambda: Kernel(body, registers=1))
    run = compile_loop(Loop.of(exposed, FLOAT64), host())

    def call(*arguments: Array) -> Unrounded:
        hi, lo, exponent, bound, *used = run(*arguments)[0]
        return Unrounded(hi, lo, exponent, bound, used)

    return call


def shares_of_bound(function: Function, arguments: Arguments) -> Array:
    """Each error over its bound, by mpmath. It is 0 where the result is a special value."""
    found, (low, high) = first_stage(function)(*arguments), function.domain
    x = found.arguments[0]
    is_plain = np.all([np.isfinite(part) & (part != 0) for part in (found.hi, *found.arguments)], 0)
    shares = np.zeros(len(x))
    with mpmath.workprec(160):
        for i in np.flatnonzero(is_plain & (x > low) & (x < high)):
            exact = function.exact(mpmath, *(mpmath.mpf(each[i]) for each in found.arguments))
            value = mpmath.ldexp(mpmath.mpf(found.hi[i]) + found.lo[i], int(found.exponent[i]))
            shares[i] = abs(exact / value - 1) / found.bound[i]
    return shares


def worst_share(function: Function, count: int = 40_000) -> float:
    """The largest that a search finds: half of the inputs are drawn, half aimed at their worst."""
    sampler = Sampler(function, FLOAT64)
    leaders, drawn = Leaders(sampler), sampler.draw(count // 2)
    leaders.add(drawn, shares_of_bound(function, drawn))
    for _ in range(_CLIMBS):
        moved = leaders.neighbours(count // (2 * _CLIMBS))
        leaders.add(moved, shares_of_bound(function, moved))
    return float(leaders.scores.max())
