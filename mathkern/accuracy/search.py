"""Look for a function's worst inputs where there are too many to try them all."""

import numpy as np

from mathkern.accuracy.arguments import Arguments, join
from mathkern.accuracy.families import guide
from mathkern.accuracy.floats import Array, from_bits
from mathkern.accuracy.inputs import Sampler, fixed_inputs
from mathkern.accuracy.judge import count_asymmetry, judge
from mathkern.accuracy.subject import Subject
from mathkern.accuracy.tally import ErrorTally

QUICK = 200_000
_BATCH = 1 << 16
_CLIMBERS = 64
_CLIMBS = 8


def is_exhaustive(subject: Subject) -> bool:
    return subject.format.bits == 16 and subject.function.inputs == "f"


def search(subject: Subject, count: int = QUICK, seed: int = 0) -> ErrorTally:
    """Try the fixed inputs and `count` drawn ones, then more near the worst of them.

    The mean and the share that is correctly rounded leave that climb out, as it would bias them.
    """
    function, format = subject.function, subject.format
    tally, sampler = ErrorTally(), Sampler(function, format, seed)
    leaders = Leaders(sampler)

    def attempt(arguments: Arguments, climbing: bool = False) -> None:
        if not len(arguments[0]):
            return
        results = subject(*arguments)
        found, errors = judge(subject, arguments, results)
        if climbing:
            found.measured, found.misrounded, found.total_error = 0, 0, 0.0
        tally.add(found)
        tally.add(count_asymmetry(subject, arguments, results[0]))
        leaders.add(arguments, errors)

    if is_exhaustive(subject):
        attempt([from_bits(np.arange(1 << 16), format)])
        return tally
    count //= guide(function).cost
    fixed = fixed_inputs(function, format)
    for start in range(0, len(fixed[0]), _BATCH):
        attempt(sampler.confine([x[start : start + _BATCH] for x in fixed]))
    for start in range(0, count, _BATCH):
        attempt(sampler.confine(sampler.draw(min(_BATCH, count - start))))
    # A correctly rounded function's worst inputs lead to midpoints, and mpmath must judge them all.
    near_worst = count // (200 if subject.correctly_rounded else 4)
    climbs = max(_CLIMBS, near_worst // _BATCH)
    for _ in range(climbs):
        attempt(sampler.confine(leaders.neighbours(near_worst // climbs + 1)), climbing=True)
    return tally


class Leaders:
    """The inputs that have erred most so far. A search climbs from them."""

    def __init__(self, sampler: Sampler) -> None:
        self.sampler, self.scores = sampler, np.empty(0)
        self.arguments: Arguments = []

    def add(self, arguments: Arguments, scores: Array) -> None:
        arguments = join([self.arguments, arguments]) if self.arguments else arguments
        scores = np.concatenate([self.scores, scores])
        top = np.argpartition(scores, -min(len(scores), 16 * _CLIMBERS))[-16 * _CLIMBERS :]
        best = top[np.unique(scores[top], return_index=True)[1][-_CLIMBERS:]]  # equals count once
        self.arguments, self.scores = [x[best] for x in arguments], scores[best]

    def neighbours(self, count: int) -> Arguments:
        """Up to so many distinct inputs near them."""
        chosen = self.sampler.random.integers(len(self.scores), size=count)
        moved = [self.sampler.nudge(x[chosen]) for x in self.arguments]
        rows = np.column_stack([x.astype(np.float64) for x in moved]).view(f"V{8 * len(moved)}")
        distinct = np.unique(rows, return_index=True)[1]
        return [x[distinct] for x in moved]
