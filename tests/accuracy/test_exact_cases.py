"""A representable value is returned itself. The expectations come from integer arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest

import mathkern as mk


def is_float(value, dtype):
    return (
        abs(value) <= float(np.finfo(dtype).max) and float(np.array(float(value), dtype)) == value
    )


def cases(name, dtype):
    """Tuples of the arguments and the result. Those that the type cannot hold are dropped later."""
    info, two = np.finfo(dtype), Fraction(2)
    exponents = range(info.minexp - info.nmant, info.maxexp)
    small = range(1, 300)
    multipliers = [n * 2**k + j for n in range(-30, 30) for k in range(0, 1020, 5) for j in (0, 1)]
    match name:
        case "exp2" | "log2":
            pairs = [(k, two**k) for k in exponents]
            return pairs if name == "exp2" else [pair[::-1] for pair in pairs]
        case "exp10" | "log10":
            return [(k, 10**k) if name == "exp10" else (10**k, k) for k in range(23)]
        case "cbrt":
            roots = [sign * n * two**k for n in small for k in (-49, -3, 0, 30) for sign in (1, -1)]
            return [(root**3, root) for root in [*roots, *(two**k for k in exponents)]]
        case "rsqrt":
            return [(two ** (2 * k), two**-k) for k in exponents]
        case "hypot":
            sides = [(m * m - n * n, 2 * m * n, m * m + n * n) for m in small for n in (1, 2, 7)]
            scales = [two**k for k in (exponents[0], -30, 0, exponents[-18])]
            return [tuple(side * s for side in triple) for triple in sides for s in scales]
        case "power":
            whole = [(b, n, Fraction(b) ** n) for b in range(-40, 41) for n in range(-9, 35) if b]
            roots = [(b**d, Fraction(n, d), b**n) for b in small for d in (2, 4, 8) for n in (1, 3)]
            return whole + roots + [(2, k, two**k) for k in exponents]
        case "gamma":
            return [(n + 1, math.factorial(n)) for n in range(25)]
        case "tanpi":
            return [(Fraction(n, 4), 2 - n % 4) for n in range(-999, 1000, 2)]
        case "sindg" | "cosdg":
            halves = {0: 0, 1: 1, 3: 2, 5: 1, 6: 0, 7: -1, 9: -2, 11: -1}
            lead = 3 if name == "cosdg" else 0
            steps = [(n, (n + lead) % 12) for n in multipliers]
            return [(30 * n, Fraction(halves[step], 2)) for n, step in steps if step in halves]
        case "tandg":
            return [(45 * n, 2 - n % 4) for n in multipliers if n % 2]
        case "logit":
            return [(0.5, 0)]


@pytest.mark.parametrize(
    "name",
    [
        "exp2",
        "log2",
        "exp10",
        "log10",
        "cbrt",
        "rsqrt",
        "hypot",
        "power",
        "gamma",
        "tanpi",
        "sindg",
        "cosdg",
        "tandg",
        "logit",
    ],
)
def test_representable_results_are_exact(name, dtype):
    kept = [case for case in cases(name, dtype) if all(is_float(v, dtype) for v in case)]
    *arguments, expected = np.array(kept, float).astype(dtype).T
    np.testing.assert_array_equal(getattr(mk, name)(*arguments), expected)
