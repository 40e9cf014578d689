"""Cutting the interval into cells, until on each a polynomial agrees with every sample.

A cell that fails is cut where the function changes sign or breaks, and else in the middle. One
that fails only by the function's noise is kept, and records that noise.
"""

import math
from collections import deque
from dataclasses import replace
from itertools import pairwise

import numpy as np
from flint import arb_poly

from mathkern.approximation import breaks
from mathkern.approximation.cells import DEGREE, LEAST, SHARE, Cell
from mathkern.approximation.record import DEFAULT, Target
from mathkern.approximation.sampling import Care, Samples
from mathkern.formats import FLOAT64
from mathkern.remez.errors import FitError
from mathkern.remez.values import cut

MAX_CELLS = 1024
MAX_SAMPLES = 50_000

_SCATTERED = 512
_RUNGS = np.ldexp(1.375, np.arange(FLOAT64.min_exponent, FLOAT64.max_exponent))
"""A point in every binade."""
_BINADES = 128
"""How far cells may go toward 0 or infinity."""
_NEAR_UNDERFLOW = 2.0**-900
"""In x**4 * np.exp(-x), a factor is subnormal and noisy long before the result is."""
_PATIENCE = 8192
"""After so many samples, jumps of up to 1e-6 count as noise unless a target was given."""


class Survey:
    def __init__(self, samples: Samples, interval: tuple[float, float], target: Target | None):
        """With no target, a precise function gets 2 ULP, and another what its noise allows."""
        self.samples, self.interval = samples, interval
        self.target = target or DEFAULT
        self.is_lenient = not target and not samples.is_precise
        low, high = interval
        rungs = np.concatenate([-_RUNGS, _RUNGS])
        samples.add(rungs[(low <= rungs) & (rungs <= high)].tolist())
        self.size = float(max(abs(np.array(samples(samples.points), float)), default=0))
        """About the function's largest value."""
        low, high = (self._level_from(end) if math.isinf(end) else end for end in interval)
        self.varying = low, high
        shares = (np.arange(_SCATTERED) + 1 / math.e) / _SCATTERED
        values = samples((low * (1 - shares) + high * shares).clip(low, high).tolist())
        self.size = max(self.size, max(abs(np.array(values, float))))
        steps = np.ldexp(high / 2 - low / 2, -np.arange(9, FLOAT64.precision))
        samples.add([*(low + steps).tolist(), *(high - steps).tolist()])
        self._forgive(min(self.size, 1) * _NEAR_UNDERFLOW)
        for side, end in ((-1, low), (1, high)):
            if low <= 0 <= high and end and samples.order(0.0, side) % 1:  # as sqrt(x) has
                self._forgive(abs(float(samples([end / 256])[0])))

    @property
    def loudest(self) -> float:
        """The most noise that is put up with."""
        return max(self.size / 16, 4 * self.target.absolute)

    def cells(self) -> list[Cell]:
        low, high = self.varying
        cells: list[Cell] = []
        pending = deque((*ends, math.inf) for ends in self._signed_parts())
        while pending:
            first, last, parents_miss = pending.popleft()
            cell, x, agrees = self._examine(first, last)
            is_last_try = (
                len(self.samples.points) > MAX_SAMPLES
                or len(cells) + len(pending) > MAX_CELLS
                or (cell.touches_origin and last - first < self.samples.scale * 2.0**-_BINADES)
            )
            is_noisy = not agrees and self._is_noise(cell, x, parents_miss, is_last_try)
            if is_noisy:
                cell.record_noise(x)
            starts = [] if is_last_try else self._crossings(cell)
            if not starts and (is_noisy or (agrees and cell.dip() is None)):
                cells.append(cell)
            elif is_last_try:
                raise too_rough(first, last, self.varying)
            else:
                parts = _split(first, last, starts or [self._break(cell)])
                pending += ((*ends, cell.miss(x)) for ends in parts)
        if self.interval[0] < low:
            cells.append(self.constant(-FLOAT64.max, math.nextafter(low, -math.inf), low))
        if self.interval[1] > high:
            cells.append(self.constant(math.nextafter(high, math.inf), FLOAT64.max, high))
        return sorted(cells, key=lambda cell: cell.first)

    def add(self, points: list[float]) -> None:
        """Sample these points too. Only toward 0 and infinity may the function fail on them."""
        (low, high), tiny = self.varying, self.samples.scale * 2.0**-30
        self.samples.add(points)
        self.samples([x for x in points if low <= x <= high and abs(x) > tiny])

    def constant(self, first: float, last: float, at: float) -> Cell:
        """A cell on which the function keeps the value that it has at one point."""
        cell = Cell(self.samples, self.target, at, at)
        cell.first, cell.last = first, last
        return cell

    def _examine(self, first: float, last: float) -> tuple[Cell, float, bool]:
        """A cell, its worst sample, and whether that is close enough.

        A sample that is far off may only have lost its bits to cancellation, and so may the rest.
        """
        cell = Cell(self.samples, self.target, first, last)
        x, excess = cell.worst()
        points = self.samples.between(first, last)
        if excess > 1 and self.samples.verify([x]):
            if not self.samples.verify(points, Care.WIDER):
                self.samples.verify(points)
            return self._examine(first, last)
        if excess > 1 and all(cell.size_at(each) < 0.9 * self.target.absolute for each in points):
            cell.polynomial, excess = arb_poly([]), 0  # Following noise would only add to it.
        return cell, x, excess <= 1

    def _signed_parts(self) -> list[tuple[float, float]]:
        """The negative floats and the positive ones. 0 joins a side that it continues, if any."""
        low, high = self.varying
        if not low <= 0 <= high:
            return [(low, high)]
        if high and not self.samples.jumps(0.0, 1):
            starts = [0.0]
        elif low and not self.samples.jumps(0.0, -1):
            starts = [LEAST]
        else:
            starts = [0.0, LEAST]
        return _split(low, high, [start for start in starts if low < start <= high])

    def _level_from(self, end: float) -> float:
        """A point beyond which the function stays at its limit, on the way to an infinite end."""
        low, high = self.interval
        start = max(1.0, low if end > 0 else -high) * 2
        rungs = self.samples.add(np.copysign(_RUNGS[start < _RUNGS], end).tolist())
        self.samples.verify(rungs[-1:])
        values = np.array(self.samples(rungs), float)
        for _ in range(2):  # the second time, with the function's rounding errors forgiven
            slack = self.target.least(abs(values[-1:])) / (SHARE if self.samples.is_precise else 1)
            level = max(np.flatnonzero(abs(values - values[-1:]) > slack) + 1, default=0)
            if level < min(len(rungs) - 2, _BINADES):
                return rungs[level]
            self._forgive(self.size)
        raise FitError(
            f"the function does not level off toward x = {end}; give a finite end, or an absolute "
            "target if it falls to 0"
        )

    def _forgive(self, size: float) -> None:
        """With no target to meet, allow everywhere the rounding error of a value of this size."""
        if self.is_lenient:
            absolute = max(self.target.absolute, size * FLOAT64.epsilon)
            self.target = replace(self.target, absolute=absolute)

    def _is_noise(self, cell: Cell, x: float, parents_miss: float, is_last_try: bool) -> bool:
        """Noise, unlike the error of a polynomial, is no smaller on a far narrower cell."""
        if self.samples.is_precise:
            return False
        miss, size = cell.miss(x), cell.size_at(x)
        if miss <= 2 * DEFAULT.least(size):  # as the rounding of the values themselves explains
            return True
        if miss > self.loudest:  # Or it oscillates, and then is smooth on a far finer scale.
            if self._is_noisy_beside(cell, x, 2.0**-30):
                raise too_noisy(x, miss)
            return False
        # An integrator or a solver jumps a little wherever it takes another step. Halving gains
        # next to nothing there, and finding each jump would cost hundreds of values.
        slight, gain = (1e-6, 16) if len(self.samples.points) > _PATIENCE else (1e-8, 4)
        is_slight = self.is_lenient and parents_miss / gain < miss <= size * slight
        return is_last_try or is_slight or self._is_noisy_beside(cell, x, 1 / 256)

    def _is_noisy_beside(self, cell: Cell, x: float, share: float) -> bool:
        """On two narrow cells, since one may hold a lone jump."""
        width = cell.last - cell.first
        step = width * share * (1 if x - cell.first < width / 2 else -1)
        # Where it may cost the target, halving goes on for a smaller gain.
        has_room = cell.miss(x) < self.target.least(cell.size_at(x)) / 4
        least = cell.miss(x) / (8 if self.is_lenient or has_room else 3)
        return all(
            Cell(self.samples, self.target, min(ends), max(ends), DEGREE // 3).largest_miss > least
            for ends in pairwise([x + step / 4, x + step, x + 2 * step])
        )

    def _crossings(self, cell: Cell) -> list[float]:
        """The changes of sign, but for those that an absolute error or the noise covers."""
        points = np.array(self.samples.between(cell.first, cell.last))
        values = np.array(self.samples(points.tolist()), float)
        matters = ~self.target.is_absolute_at(abs(values))
        matters &= abs(values) > 64 * cell.noise.absolute
        points, values = points[matters], values[matters]
        return [
            self._unless_pole(breaks.crossing(self.samples, *points[i : i + 2].tolist()))
            for i in np.flatnonzero(np.diff(values < 0))
        ]

    def _break(self, cell: Cell) -> float:
        """Where to cut: at a double zero, at a kink or a jump, beside an end, or in the middle."""
        first, last, nodes, dip = cell.first, cell.last, cell.nodes, cell.dip()
        start, stop = bool(cell.orders[0]), DEGREE - bool(cell.orders[1])  # past zeros at the ends
        if dip is not None and start < dip < stop:
            return breaks.touch(self.samples, nodes[max(dip - 2, start)], nodes[min(dip + 2, stop)])
        if len(nodes) > DEGREE and (found := breaks.lone_break(self.samples, nodes, cell.values)):
            return self._unless_pole(found)
        if abs(first) > LEAST and self.samples.jumps(first, 1):
            return math.nextafter(first, last)
        if abs(last) > LEAST and self.samples.jumps(last, -1):
            return last
        middle = (first + last) / 2 if cell.touches_origin else cut(first, last)
        return max(middle, math.nextafter(first, last))

    def _unless_pole(self, x: float) -> float:
        if abs(float(self.samples([x])[0])) > 64 * self.size:
            self.samples.require_bounded(x, 1)
        return x


def _split(first: float, last: float, starts: list[float]) -> list[tuple[float, float]]:
    lasts = [math.nextafter(start, -math.inf) for start in starts]
    return list(zip([first, *starts], [*lasts, last], strict=True))


def too_noisy(x: float, miss: float) -> FitError:
    return FitError(
        f"the function is too noisy near x = {x:.8g}, where its values scatter by about "
        f"{miss:.1g}; keep that place out of the interval, or give an absolute target above that"
    )


def too_rough(first: float, last: float, interval: tuple[float, float]) -> FitError:
    low, high = interval
    if last - first < (high - low) * 2**-20:
        where = first if abs(first) > (high - low) * 2**-40 or not low <= 0 <= high else 0
        cause = f"is not smooth near x = {where:.8g}, or spans too many binades there"
    else:
        cause = f"turns or grows too much, as it does near x = {first:.4g}"
    return FitError(f"the function {cause}; narrow the interval, or give an absolute target")
