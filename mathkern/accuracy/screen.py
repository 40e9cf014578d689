"""The sweep's inner loop: measure the plain cases, and pick out the rest for the judge."""

from typing import Any

import numba
import numpy as np

from mathkern.accuracy.floats import Array
from mathkern.accuracy.runs import RELATIVE_ERROR, RUN

WORST, TOTAL, MEASURED, MISROUNDED, BEYOND, UNMONOTONIC = COLUMNS = range(6)
"""Of the statistics, which have a row for each run."""

# Places on the line of float32 are integers here, with 29 bits of fraction as a float64 has.
ULP = 1 << 29
_DOUBT = int(RELATIVE_ERROR * 2**24 * ULP)
_REBIAS, _INFINITY = (1023 - 127) << 52, 255 << 52
_HUGE = 1 << 52
"""Errors stop here, so that a run's total fits."""


@numba.njit(inline="always")
def _place(size: Any) -> Any:
    normal = min(np.float64(size).view(np.int64) - _REBIAS, _INFINITY)
    # Adding the smallest normal float32 lines a subnormal one up with its last place.
    subnormal = np.float64(size + 2.0**-126).view(np.int64) - _REBIAS - (1 << 52)
    return subnormal if size < 2.0**-126 else normal


@numba.njit(error_model="numpy")
def screen(
    results: Array,
    values: Array,
    sign: float,
    limits: tuple[float, float, int],
    scales: Array,
    previous: Array,
    statistics: Array,
    suspects: Array,
) -> None:
    """Compare float32 results with `sign` times float64 values.

    `limits` are the ends of the range, and the largest error that is within the bound. `scales` has
    one for each run. `previous` holds the result and value before the first, and is left with the
    last.
    """
    low, high, bound = limits
    for run in range(len(statistics)):
        start, scale = run * RUN, scales[run]
        ys, vs, flags = results[start:], values[start:], suspects[start:]
        worst = -1
        total = measured = misrounded = beyond = 0
        for i in range(RUN):
            y, v = np.float64(ys[i]), vs[i] * sign
            opposed = (y.view(np.int64) ^ np.float64(v).view(np.int64)) < 0
            a, b = _place(abs(y)), _place(abs(v))
            apart = min(a + b if opposed else abs(a - b), _HUGE)
            doubtful: Any = abs(apart - ULP // 2) <= _DOUBT
            error: Any = apart
            if scale > 0:
                exponent = np.float64(max(abs(v), scale)).view(np.int64) & (0x7FF << 52)
                per_ulp = np.int64((2 * 1023 + 52 << 52) - exponent).view(np.float64)
                scaled = abs(y - v) * per_ulp
                error = np.int64(scaled) if (scaled < _HUGE) & (b < _INFINITY) else apart
            doubtful |= (abs(error - bound) <= _DOUBT) | (y < low) | (y > high)
            doubtful |= opposed & (y == 0)
            plain = (y == y) & (v == v) & (not doubtful)
            flags[i] = not (plain | ((y != y) & (v != v)))
            worst = max(worst, error if plain else -1)
            total += error if plain else 0
            measured += plain
            misrounded += plain & (apart > ULP // 2)
            beyond += plain & (error > bound)
        against = np.int64((ys[0] - previous[0]) * (vs[0] * sign - previous[1]) < 0)
        for i in range(RUN - 1):
            against += np.float64(ys[i + 1] - ys[i]) * (vs[i + 1] - vs[i]) * sign < 0
        previous[0], previous[1] = ys[RUN - 1], vs[RUN - 1] * sign
        statistics[run] = worst, total, measured, misrounded, beyond, against
