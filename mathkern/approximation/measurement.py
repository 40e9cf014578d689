"""Measuring a fitted ufunc against the function itself, on inputs that the fit has not seen."""

import math
from dataclasses import dataclass

import numpy as np

from mathkern.approximation.record import Approximation, Error, Target
from mathkern.approximation.sampling import Samples
from mathkern.formats import FLOAT32, FLOAT64, Format
from mathkern.remez.arithmetic import Floats

_FRESH = 384
_RANKED = 1 << 16


@dataclass(frozen=True)
class Misses:
    """By input, the size of the function, and the error of the ufunc."""

    format: Format
    x: Floats
    size: Floats
    ulps: Floats
    absolute: Floats

    @staticmethod
    def of(ufunc: np.ufunc, samples: Samples, ends: list[float], format: Format) -> "Misses":
        """At every sample that is a float of this format."""
        x = np.array(samples.between(*ends))
        x = x[x.astype(format.dtype) == x]
        values = np.array(samples(x.tolist()), object)
        in_range = abs(values.astype(float)) <= format.max
        x, values = x[in_range], values[in_range]
        size = abs(values.astype(float))
        ulp = np.ldexp(format.epsilon / 2, np.frexp(np.maximum(size, format.min_normal))[1])
        ulps = (values - ufunc(x.astype(format.dtype)).astype(object)) / ulp.astype(object)
        ulps = np.nan_to_num(abs(ulps.astype(float)), nan=np.inf)
        return Misses(format, x, size, ulps, ulps * ulp)

    def beyond(self, target: Target) -> Floats:
        """The inputs whose error the target does not allow."""
        looser = np.maximum(target.relative * self.size, target.absolute)
        return self.x[(self.ulps > target.ulps) & (self.absolute > looser)]

    @property
    def error(self) -> Error:
        if not len(self.x):
            return Error(ulps=0.0, at=0.0, absolute=0.0, inputs=0, relative=0.0)
        relative = np.nan_to_num(self.absolute / np.maximum(self.size, self.format.min_normal))
        at, absolute = float(self.x[self.ulps.argmax()]), float(max(self.absolute))
        return Error(float(max(self.ulps)), at, absolute, len(self.x), float(max(relative)))


@np.errstate(over="ignore")
def reached(misses: list[Misses], asked: Target, margin: float) -> Target:
    """A target that covers these errors, with a margin for the inputs that were not tried.

    It is relative unless asked otherwise, or where that error is far worse than for large values.
    """
    size, absolute = (
        np.concatenate([getattr(each, name)[each.ulps > 0.9 * asked.ulps] for each in misses])
        for name in ("size", "absolute")
    )
    ratios = absolute / np.maximum(size, FLOAT64.min_subnormal)
    largest = max(max(each.size, default=0) for each in misses)
    of_large_values = max(ratios[size > largest / 16], default=FLOAT64.epsilon)
    if of_large_values > 1 / 4 or (asked.absolute and not asked.relative):
        most_relative = 0.0
    else:
        most_relative = math.inf if all(ratios <= 1024 * of_large_values) else 16 * of_large_values
    rest = max(absolute[ratios > most_relative], default=0)
    relative = max(ratios[absolute > rest], default=0)
    return Target(asked.ulps, *(float(f"{margin * each:.1e}") for each in (relative, rest)))


def fresh_inputs(ufunc: np.ufunc, fit: Approximation, format: Format, seed: int) -> list[float]:
    """As many from each piece, with their edges and floats in the binades around their centres.

    float32 inputs are also ranked by how far their results are from float64's.
    """
    pieces, (low, high) = fit.pieces[fit.computed_in(format).name], fit.ends[format.name]
    if low > high:
        return []
    random = np.random.default_rng(seed)
    edges = np.array([*(piece.start for piece in pieces), high]).clip(-format.max, format.max)
    index = random.integers(len(pieces), size=_RANKED)
    starts, widths = edges[index], np.diff(edges)[index]
    spread = starts + widths * random.random(_RANKED)
    few = slice(_FRESH // 8)
    offsets = np.ldexp(spread - starts, -random.integers(format.precision, size=_RANKED))[few]
    centres = np.array([piece.centre for piece in pieces])[index[few]]
    points = [spread[:_FRESH], starts[few], centres + offsets, centres - offsets]
    if format is FLOAT32:
        x = spread.astype(np.float32)
        y = ufunc(x)
        scores = np.nan_to_num(abs(y - ufunc(x.astype(float))) / np.spacing(abs(y)))
        points = [x[np.argsort(scores, kind="stable")[-_FRESH // 8 :]], *(x[few] for x in points)]
    x = np.concatenate(points).astype(format.dtype).astype(float)
    return [*x[(low <= x) & (x <= high) & ((abs(x) >= FLOAT64.min_normal) | (x == 0))].tolist()]
