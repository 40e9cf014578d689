"""Time mathkern and its rivals in alternation, under pytest-benchmark.

Each case is one benchmark, whose subject is mathkern. The rivals take their turns in the set-up
of every round, on the same clock, so all meet the same state of the machine. The least time of
many short rounds is kept, since interference only ever adds to it.
"""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import asdict, dataclass, field
from itertools import repeat
from math import ceil, inf, nan
from time import perf_counter
from typing import Any

import numpy as np
import pytest
from tqdm import tqdm

Call = Callable[[], object]

OURS = "mathkern"
TURN = 100e-6
"""Seconds in one turn: long beside the clock's cost, short beside the scheduler's slice."""
FEWEST_ROUNDS = 3


@dataclass
class Contest:
    elements: int
    ours: Call
    rivals: dict[str, Call]
    """`name@form` is one form of a rival. Only the fastest form is reported."""
    goals: dict[str, float] = field(default_factory=dict)
    """How many times as fast as a rival mathkern is meant to be."""
    errors: dict[str, float] = field(default_factory=dict)
    """Each contender's worst error in ULP."""
    within: Callable[[], AbstractContextManager[Any]] = nullcontext
    """A setting that holds during mathkern's turns alone."""


@dataclass
class Case:
    table: str
    row: str
    column: str
    prepare: Callable[[], Contest]

    def __str__(self) -> str:
        return " ".join(filter(None, (self.table, self.row, self.column)))


@dataclass
class Result:
    table: str
    row: str
    column: str
    times: dict[str, float]
    """Nanoseconds per element."""
    goals: dict[str, float]
    errors: dict[str, float]

    def fastest_form(self, name: str) -> str | None:
        forms = [form for form in self.times if form.partition("@")[0] == name]
        return min(forms, key=self.times.__getitem__, default=None)

    def speedup(self, rival: str) -> float:
        """How many times as fast as a rival mathkern is. NaN if the rival did not run."""
        form = self.fastest_form(rival)
        return self.times[form] / self.times[OURS] if form else nan

    def misses(self, rival: str) -> bool:
        return self.speedup(rival) < self.goals.get(rival, 0)


class Turn:
    """As many calls as fill a turn."""

    def __init__(self, call: Call) -> None:
        self.call, self.calls, self.best = call, 1, inf
        call()  # compiles, loads and touches the pages
        for _ in range(2):
            self.take()
            self.calls = ceil(TURN / self.best)

    def warm_up(self) -> None:
        """Bring back the code and tables that the others' turns pushed out of the caches."""
        if self.calls > 1:
            self.call()

    def run(self) -> None:
        call = self.call
        for _ in repeat(None, self.calls):
            call()

    def take(self) -> None:
        self.warm_up()
        start = perf_counter()
        self.run()
        self.best = min(self.best, (perf_counter() - start) / self.calls)


def alternate(
    calls: Mapping[str, Call], elements: int, seconds: float, fewest_rounds: int = 0
) -> dict[str, float]:
    """Each call's least time, in nanoseconds per element, for benchmarks that need no pytest."""
    turns = {name: Turn(call) for name, call in calls.items()}
    rounds, end = 0, perf_counter() + seconds
    while rounds < fewest_rounds or perf_counter() < end:
        rounds += 1
        for turn in turns.values():
            turn.take()
    return {name: 1e9 * turn.best / elements for name, turn in turns.items()}


def race(benchmark: Any, contest: Contest, seconds: float) -> dict[str, float]:
    """Each contender's least time, in nanoseconds per element."""
    with contest.within():
        ours = Turn(contest.ours)
    rivals = {name: Turn(call) for name, call in contest.rivals.items()}
    one_round = sum(turn.best * turn.calls for turn in (ours, *rivals.values()))
    with ExitStack() as setting:

        def rivals_first() -> None:
            setting.close()
            for turn in rivals.values():
                turn.take()
            setting.enter_context(contest.within())
            ours.warm_up()

        rounds = max(FEWEST_ROUNDS, int(seconds / one_round))
        benchmark.pedantic(ours.run, setup=rivals_first, rounds=rounds)
    # Saved runs are compared by the call, since the number of calls in a turn varies.
    record = benchmark.stats.stats
    record.data[:] = [turn / ours.calls for turn in record.data]
    ours.best = min(ours.best, record.min)
    turns = {OURS: ours, **rivals}
    return {form: 1e9 * turn.best / contest.elements for form, turn in turns.items()}


@dataclass(eq=False)
class Session:
    """The pytest plugin that hands out the cases and keeps what came of them."""

    cases: Sequence[Case]
    seconds: float
    results: list[Result] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        values = [pytest.param(self, case, id=str(case)) for case in self.cases]
        metafunc.parametrize("session, case", values)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        with tqdm(total=len(self.cases), leave=False, disable=None, delay=2) as self._progress:
            return (yield)

    def pytest_runtest_logfinish(self) -> None:
        self._progress.update()

    def pytest_exception_interact(self, node: Any, call: pytest.CallInfo[Any]) -> None:
        assert call.excinfo is not None
        name = node.name.partition("[")[2].removesuffix("]")
        self.failures[name] = call.excinfo.exconly().splitlines()[0]


def test_speed(benchmark: Any, session: Session, case: Case) -> None:
    with np.errstate(all="ignore"):
        contest = case.prepare()
        times = race(benchmark, contest, session.seconds)
    result = Result(case.table, case.row, case.column, times, contest.goals, contest.errors)
    benchmark.extra_info.update(asdict(result))
    session.results.append(result)
