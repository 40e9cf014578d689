"""Polynomials, with coefficients given from the lowest power up."""

from collections.abc import Sequence

from mathkern.lanes import Lanes, Operand, fma


def horner(x: Lanes, coefficients: Sequence[Operand]) -> Lanes:
    """The fewest operations and the least error, in one chain."""
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = fma(total, x, coefficient)
    return total


def estrin(x: Lanes, coefficients: Sequence[Operand], levels: int = 1) -> Lanes:
    """A shorter chain: each level pairs the terms and squares x, and Horner's rule finishes.

    The constant term joins last, so that it is rounded only once, as in Horner's rule.
    """
    return fma(_paired(x, coefficients[1:], levels), x, coefficients[0])


def _paired(x: Lanes, terms: Sequence[Operand], levels: int) -> Lanes:
    if levels == 0 or len(terms) <= 2:
        return horner(x, terms)
    return _paired(
        x * x, [horner(x, terms[i : i + 2]) for i in range(0, len(terms), 2)], levels - 1
    )
