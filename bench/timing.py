"""The benchmarks' timer.

Contenders take short turns, so that all meet the same state of the machine. Each keeps its least
time, since interference only ever adds to it.
"""

from collections.abc import Callable, Mapping
from itertools import repeat
from math import ceil, inf
from time import perf_counter

Call = Callable[[], object]

TURN = 100e-6
"""Seconds in one turn: long beside the clock's cost, short beside the scheduler's slice."""


class _Contender:
    def __init__(self, call: Call, clock: Callable[[], float]) -> None:
        self.call, self.clock, self.calls_in_a_turn, self.best = call, clock, 1, inf
        call()  # compiles, loads and touches the pages

    def take_turn(self) -> None:
        call, calls = self.call, self.calls_in_a_turn
        if calls > 1:
            call()  # brings back what the others' turns pushed out of the caches
        start = self.clock()
        for _ in repeat(None, calls):
            call()
        self.best = min(self.best, (self.clock() - start) / calls)
        self.calls_in_a_turn = ceil(TURN / self.best)


def alternate(
    calls: Mapping[str, Call],
    elements: int,
    seconds: float,
    fewest_rounds: int = 3,
    clock: Callable[[], float] = perf_counter,
) -> dict[str, float]:
    """Each call's least time, in nanoseconds per element. Together they take about `seconds`."""
    contenders = {name: _Contender(call, clock) for name, call in calls.items()}
    rounds, end = 0, perf_counter() + seconds
    while rounds < fewest_rounds or perf_counter() < end:
        rounds += 1
        for contender in contenders.values():
            contender.take_turn()
    return {name: 1e9 * each.best / elements for name, each in contenders.items()}


def speedup(ours: Call, theirs: Call, seconds: float) -> float:
    """How many times as fast as `theirs` the first call is."""
    times = alternate({"ours": ours, "theirs": theirs}, 1, seconds)
    return times["theirs"] / times["ours"]
