"""Polynomials, with coefficients given from the lowest power up."""

from collections.abc import Callable, Iterable, Sequence

from mathkern.lanes import Lanes, Operand, fma
from mathkern.numerics.hilo import HiLo, as_pair, exact_fma


def horner(x: Lanes, coefficients: Sequence[Operand]) -> Lanes:
    """The fewest operations and the least error, in one chain."""
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = fma(total, x, coefficient)
    return total


def compensated_horner(
    x: Lanes,
    start: Lanes | HiLo,
    coefficients: Iterable[HiLo],
    step: Callable[[Lanes, Lanes, Lanes], HiLo] = exact_fma,
) -> HiLo:
    """Go on with Horner's rule from `start`, through pairs, and keep each step's rounding error."""
    hi, lo = as_pair(start).hi, as_pair(start).lo
    for coefficient in coefficients:
        total = step(hi, x, coefficient.hi)
        hi, lo = total.hi, fma(lo, x, total.lo + coefficient.lo)
    return HiLo(hi, lo)


def estrin(x: Lanes, coefficients: Sequence[Operand]) -> Lanes:
    """Half the chain for one more multiply: pair the terms, then use Horner's rule in x**2.

    That pays from seven terms up, and only where the polynomial is on the critical path.
    """
    if len(coefficients) < 7:
        return horner(x, coefficients)
    pairs = [horner(x, coefficients[i : i + 2]) for i in range(0, len(coefficients), 2)]
    return horner(x * x, pairs)


def padded_square(x: Lanes) -> Lanes:
    """x**2 plus far less than an ULP of 1, so that a tiny x leads to no slow underflow."""
    return fma(x, x, x.format.epsilon**3)
