"""Random problems for the fitter. Each must end in a true answer, or in a FitError with advice.

For a longer run than the tests': python tests/remez/fuzz.py FIRST_SEED COUNT
"""

import random
import re
import sys
import time
from itertools import groupby

import numpy as np
from mpmath import mp

from mathkern.remez import FitError, fit

FUNCTIONS = {
    "sin(x)": mp.sin,
    "2 + cos(x)": lambda x: 2 + mp.cos(x),
    "exp(x)": mp.exp,
    "exp(-x^2)": lambda x: mp.exp(-x * x),
    "1/(1 + x^2)": lambda x: 1 / (1 + x * x),
    "atan(x)": mp.atan,
    "tanh(x)": mp.tanh,
    "log(x + 9)": lambda x: mp.log(x + 9),
    "sqrt(x + 8)": lambda x: mp.sqrt(x + 8),
    "hypot(x, 1)": lambda x: mp.hypot(x, 1),
    "abs(x) + 1": lambda x: abs(x) + 1,
    "x^2 - x + 3": lambda x: x * x - x + 3,
    "tan(x)": mp.tan,
}
INTERVALS = [(-8, 8), (0, 1), (-1, 1), (1, 2), (2, 10), (-0.25, 3), (-5, -4.5), (0, 0.01)]
ADVICE = "try other|narrow|loosen|use the absolute|a free power|has a pole at|no coefficient left"


def problem(seed):
    draw = random.Random(seed)
    options = {
        "function": draw.choice(list(FUNCTIONS)),
        "interval": draw.choice(INTERVALS),
        "denominator": draw.choice([0, 0, 0, 1, 2, 2, 3, 4, 6]),
        "error": draw.choice(["absolute", "absolute", "relative"]),
        "dtype": draw.choice(["float32", "float64"]),
        "parity": draw.choice([None] * 8 + ["odd", "even"]),
    }
    if draw.random() < 0.15:
        return options | {"target": 10.0 ** -draw.randint(2, 9)}
    return options | {"degree": draw.randint(0, 7)}


def check(options):
    """The fit, held to an independent measure of its error, or the refusal."""
    try:
        result = fit(**options)
    except FitError as refusal:
        assert re.search(ADVICE, str(refusal)), refusal
        return refusal
    exact, (low, high) = FUNCTIONS[options["function"]], options["interval"]

    def error(x, value):
        return float((value - exact(x)) / (exact(x) if options["error"] == "relative" else 1))

    def at(terms, x):
        return mp.fsum(c * (x - result.centre) ** k for k, c in terms.items())

    with mp.workprec(300):
        points = {*np.linspace(low, high, 200), *result.curve[0][::4], *_peaks(*result.curve)}
        points = [mp.mpf(x) for x in sorted(points) if exact(mp.mpf(x))]
        errors = [error(x, at(result.coefficients, x) / at(result.denominator, x)) for x in points]
        floats = np.linspace(low, high, 41)[1:-1].astype(options["dtype"]).tolist()
        evaluated = max(abs(error(mp.mpf(x), result(x))) for x in floats if x)
    worst = max(map(abs, errors))
    assert abs(worst - result.rounded_error) <= 1e-3 * worst + 1e-30
    assert result.minimax_error <= result.rounded_error * (1 + 1e-6)
    assert evaluated <= 1.001 * result.evaluated_error <= 1.001 * options.get("target", np.inf)
    if not options["parity"] and "degree" in options and worst < 1.001 * result.minimax_error:
        signs = [error > 0 for error in errors if abs(error) > 0.98 * worst]
        assert len(list(groupby(signs))) >= _alternations(options, result)
    return result


def _peaks(points, errors):
    sizes = np.abs([0, *errors, 0])
    return np.array(points)[(sizes[1:-1] >= sizes[:-2]) & (sizes[1:-1] >= sizes[2:])]


def _alternations(options, result):
    """How many Chebyshev's theorem asks of the best fit."""
    above, below = options["degree"], options["denominator"]
    degrees = [
        max((k for k, c in terms.items() if c), default=-np.inf)
        for terms in (result.coefficients, result.denominator)
    ]
    defect = min(above - degrees[0], below - degrees[1])
    return above + below + 2 - defect - min(result.coefficients)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        start = time.process_time()
        try:
            outcome = check(problem(seed))
            verdict = f"refused: {outcome}" if isinstance(outcome, FitError) else "answered"
        except Exception as fault:
            verdict = f"FAULT: {fault!r}"
        print(seed, f"{time.process_time() - start:.1f} s", *problem(seed).values(), verdict)
