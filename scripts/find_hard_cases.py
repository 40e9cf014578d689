"""Sweep every input of the narrow formats that a function rounds correctly, for the hardest.

The float64 kernel picks out the results near a midpoint, and mpmath decides which are hard, so what
is found depends on the function alone. Run this when a function is added, and then
`generate_coefficients.py rounding`.
"""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numba
import numpy as np
from recipes.rounding import HARD_CASES, WIDER, is_hard, listed_formats

import mathkern
from mathkern.accuracy.floats import Array, from_bits, locate
from mathkern.catalogue import FUNCTIONS, ROUNDED_IN_16_BITS, Function
from mathkern.formats import FLOAT32, Format
from mathkern.remez.arithmetic import hex_float

BLOCK = 1 << 14
"""How many consecutive floats are evaluated at a time. They share a sign and stay in the cache."""

SLACK = 8
"""In ULP of the wider format: more than the reach of `is_hard` and the kernel's error together."""


@numba.njit
def _fill(first: int, x: Any) -> None:
    for i in range(x.size):
        x[i] = np.uint32(first + i).view(np.float32)


@numba.njit
def _count_straddling(y: Any, relative: float, scale: float) -> int:
    count = 0
    for i in range(y.size):
        slack = relative * max(abs(y[i]), scale)
        count += int(np.float32(y[i] - slack) < np.float32(y[i] + slack))
    return count


def suspects(function: Function, format: Format, blocks: range) -> Iterator[float]:
    """The inputs whose results are near a midpoint, in the blocks that start at these bits."""
    ufunc, relative = getattr(mathkern, function.name), SLACK * WIDER[format].epsilon
    x: Array = np.empty(BLOCK)
    results = tuple(np.empty(BLOCK) for _ in function.outputs)
    lowest, highest = function.domain
    for first in blocks:
        if format is FLOAT32:
            _fill(first, x)
            if not (lowest <= x[0] <= highest or lowest <= x[-1] <= highest):
                continue
        else:
            x[:] = from_bits(np.arange(first, first + BLOCK), format)
        scale = float(function.scale(x[1])) if function.scale else 0.0
        ufunc(x, out=results)
        for y in results:
            if format is not FLOAT32 or _count_straddling(y, relative, scale):
                slack = relative * np.maximum(abs(y), scale)
                below, above = (locate(y + s, format).nearest for s in (-slack, slack))
                yield from x[(below < above) & np.isfinite(x)].tolist()


def hard_cases(function: Function, format: Format) -> list[float]:
    """In ascending order. An odd or even function needs only its positive half swept."""
    end = format.sign_mask if function.parity else 2 * format.sign_mask
    with np.errstate(all="ignore"):
        found = set(suspects(function, format, range(0, end, BLOCK)))
    hard = {x for x in found if is_hard(function, format, x)}
    return sorted(hard | {-x for x in hard if function.parity})


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", metavar="FUNCTION", help="by default, all of them")
    args = parser.parse_args(argv)
    if unknown := sorted(set(args.functions) - set(ROUNDED_IN_16_BITS)):
        parser.error(f"{', '.join(unknown)}: choose from {', '.join(ROUNDED_IN_16_BITS)}")

    swept = json.loads(HARD_CASES.read_text("utf-8"))
    for name in args.functions or ROUNDED_IN_16_BITS:
        function = FUNCTIONS[name]
        found = {format.name: hard_cases(function, format) for format in listed_formats(function)}
        print(f"{name:10}", *(f"{len(xs):4} {format}" for format, xs in found.items()), flush=True)
        swept[name] = {format: " ".join(map(hex_float, xs)) for format, xs in found.items()}
        HARD_CASES.write_text(json.dumps(swept, indent=2) + "\n", "utf-8", newline="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
