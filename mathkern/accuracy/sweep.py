"""Every one of the 2**32 float32 inputs of a function."""

from collections.abc import Iterable, Sequence

import numpy as np

from mathkern.accuracy import reference, screen
from mathkern.accuracy.floats import Array, from_bits
from mathkern.accuracy.judge import count_asymmetry, judge
from mathkern.accuracy.runs import RUN, Runs
from mathkern.accuracy.subject import Subject
from mathkern.accuracy.tally import ErrorTally
from mathkern.formats import FLOAT32

BINADES = range(256)
"""By their exponent field: 127 is [1, 2) and its negative, and 255 has infinities and NaNs."""

_BINADE = 1 << FLOAT32.fraction_bits
_RUNS = _BINADE // RUN
_BLOCK = 64
"""Runs at a time: all the arrays of a block stay in the second-level cache."""
_MOST_SUSPECTS = 1 << 19
"""The judge asks mpmath about a share of each batch, and half of j1's subnormals are suspects."""


def can_sweep(subject: Subject) -> bool:
    return subject.format == FLOAT32 and subject.function.inputs == "f"


def sweep(subjects: Sequence[Subject], binades: Iterable[int] = BINADES) -> list[ErrorTally]:
    """A tally for each subject. They are forms of one function, and share its reference."""
    # Once glibc has freed a large array, it stops handing each block's pages back to the system.
    np.empty(16 << 20, np.uint8)
    tallies = [ErrorTally() for _ in subjects]
    for binade in binades:
        with np.errstate(all="ignore"):
            for tally, found in zip(tallies, _sweep_binade(subjects, binade), strict=True):
                tally.add(found)
    return tallies


def _sweep_binade(subjects: Sequence[Subject], binade: int) -> list[ErrorTally]:
    function = subjects[0].function
    firsts = [binade * _BINADE, binade * _BINADE + FLOAT32.sign_mask]
    references = [Runs(function, first, _RUNS) for first in firsts[: 1 if function.parity else 2]]
    signs = [1.0, -1.0 if function.parity == "odd" else 1.0]
    halves = [[_Half(s, *half) for half in zip(firsts, signs, strict=True)] for s in subjects]
    tallies = [ErrorTally() for _ in subjects]
    flip = np.uint32(FLOAT32.sign_mask if function.parity == "odd" else 0)
    bits = [np.arange(first, first + _BLOCK * RUN, dtype=np.uint32) for first in firsts]
    inputs = [block.view(np.float32) for block in bits]
    for start in range(0, _RUNS, _BLOCK):
        runs = slice(start, start + _BLOCK)
        values = [reference.values(runs) for reference in references]
        for subject, (positive, negative), tally in zip(subjects, halves, tallies, strict=True):
            right, left = subject(inputs[0]), subject(inputs[1])
            positive.take(runs, inputs[0], right, values[0])
            negative.take(runs, inputs[1], left, values[-1])
            right_bits, left_bits = right[0].view(np.uint32), left[0].view(np.uint32)
            if function.parity and (right_bits ^ flip != left_bits).any():  # perhaps only in NaNs
                tally.add(count_asymmetry(subject, inputs[:1], right[0]))
        for block in bits:
            block += _BLOCK * RUN
    for tally, pair in zip(tallies, halves, strict=True):
        for half in pair:
            tally.add(half.finish())
    return tallies


class _Half:
    """One subject's results on one sign of a binade."""

    def __init__(self, subject: Subject, first: int, sign: float) -> None:
        self.subject, self.first, self.sign = subject, first, sign
        before = from_bits(np.array([first - (first % FLOAT32.sign_mask > 0)]), FLOAT32)
        values = reference.evaluate(subject.function, FLOAT32, np.float64, before)
        self.previous = np.column_stack([np.ravel(subject(before)), np.ravel(values)])
        # A run takes the scale of its last input. An amplitude falls, so that is the strictest.
        self.scales = subject.scale(from_bits(first + np.arange(RUN - 1, _BINADE, RUN), FLOAT32))
        bound = int((subject.scaled_bound if self.scales.any() else subject.bound) * screen.ULP)
        self.limits = (*subject.range, bound)
        self.statistics = np.empty((len(values), _RUNS, len(screen.COLUMNS)), np.int64)
        self.flags = np.empty(_BLOCK * RUN, bool)
        self.suspects: list[tuple[int, Array]] = []
        self.tally = ErrorTally()

    def take(self, runs: slice, x: Array, results: list[Array], values: list[Array]) -> None:
        for output, (result, value) in enumerate(zip(results, values, strict=True)):
            previous, statistics = self.previous[output], self.statistics[output, runs]
            facts = self.sign, self.limits, self.scales[runs]
            screen.screen(result, value, *facts, previous, statistics, self.flags)
            if self.flags.any():
                self.suspects.append((output, x[self.flags]))
        if sum(len(x) for _, x in self.suspects) > _MOST_SUSPECTS:
            self._judge_suspects()

    def _judge_suspects(self) -> None:
        for output in {output for output, _ in self.suspects}:
            x = np.concatenate([x for which, x in self.suspects if which == output])
            found = judge(self.subject, [x], only=output)[0]
            found.inputs = found.unmonotonic = 0
            self.tally.add(found)
        self.suspects.clear()

    def finish(self) -> ErrorTally:
        self._judge_suspects()
        worst = self.statistics[..., screen.WORST].max(axis=0)
        sums = self.statistics.sum(axis=(0, 1), dtype=np.float64)
        starts = self.first + RUN * np.arange(_RUNS)
        # The screen keeps no input. The judge finds the worst in its run, and confirms it.
        run = from_bits(starts[np.argmax(worst)] + np.arange(RUN), FLOAT32)
        closer = judge(self.subject, [run])[0]
        found = ErrorTally(
            inputs=_BINADE,
            measured=int(sums[screen.MEASURED]),
            total_error=sums[screen.TOTAL] / screen.ULP,
            misrounded=int(sums[screen.MISROUNDED]),
            beyond_bound=int(sums[screen.BEYOND]),
            unmonotonic=int(sums[screen.UNMONOTONIC]),
            worst=closer.worst,
            worst_scaled=closer.worst_scaled,
            faults=closer.faults[:1],
        )
        found.plot(from_bits(starts, FLOAT32), np.where(worst < 0, -1, worst / screen.ULP))
        self.tally.add(found)
        return self.tally
