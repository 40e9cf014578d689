"""One thread, in cache, beside every other vector math library, with each one's error."""

import tomllib
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import isnan
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from bench import inputs, machine, rivals
from bench.report import Table, by_table, figure, ratio
from bench.timing import OURS, Call, Case, Contest, Result
from mathkern.accuracy import reference
from mathkern.accuracy.floats import Array, Exact, distance
from mathkern.catalogue import Function
from mathkern.formats import FORMATS

TUNED_MKL = tomllib.loads(Path(__file__).with_name("tuned_mkl.toml").read_text())
COMMON = tuple(TUNED_MKL)
"""The 28 functions that nearly every library has."""

FLOOR = "copy"
LIBRARIES = ("numpy", "libmvec", "sleef", "sleef-u35", "mkl-ha", "mkl-la", "torch", "jax")

YARDSTICKS = {
    # heading: (what it is, the goal for each function, the goal for the geometric mean)
    "accurate": ("the fastest peer under 1 ULP", 1.0, 2.6),
    "any": ("the fastest peer of any accuracy", 0.0, 1.25),
    "numpy": ("NumPy or SciPy", 1.0, 1.0),
    "tuned MKL": (
        f"tuned MKL, accurate mode{'' if machine.is_intel() else ' (estimated)'}",
        1,
        1.4,
    ),
}


def _error(call: Call, out: Array, exact: Exact) -> float:
    """The worst in ULP, of the very call that is timed. Of several results, the first."""
    out.fill(0)
    returned = call()
    result = returned[0] if isinstance(returned, tuple) else out if returned is None else returned
    values = np.asarray(result).astype(exact.nearest.dtype)
    return float(np.abs(distance(values, exact.nearest) - exact.offset).max())


def _contest(function: Function, dtype: str, peers: Sequence[str]) -> Contest:
    arguments, out = inputs.ordinary(function, dtype), inputs.outputs(function, dtype)
    ours, usual = inputs.pair(function, arguments, out)
    calls = {"numpy": usual, **rivals.forms(peers, function, arguments, out[0])}
    exact = reference.estimate(function, FORMATS[dtype], arguments)[0]
    errors = {form: _error(call, out[0], exact) for form, call in {OURS: ours, **calls}.items()}
    calls[FLOOR] = partial(np.copyto, out[0], arguments[0], "unsafe")
    return Contest(inputs.SIZE, ours, calls, errors=errors)


def cases(function: Function, dtype: str, options: Namespace) -> Iterator[Case]:
    yield Case(dtype, function.name, "", partial(_contest, function, dtype, options.peers))


def with_yardsticks(result: Result) -> Result:
    """Add the times that the goals are set against, as if they were rivals."""
    # Intel's CPUs run the tuned MKL, which is a yardstick of its own.
    left_out = (OURS, FLOOR, "mkl") if machine.is_intel() else (OURS, FLOOR)
    peers = {form: time for form, time in result.times.items() if not form.startswith(left_out)}
    times = {"any": min(peers.values())}
    if accurate := [time for form, time in peers.items() if result.errors.get(form, 1) < 1]:
        times["accurate"] = min(accurate)
    anchor, *factors = TUNED_MKL.get(result.row, ("", 1, 1))
    if machine.is_intel():
        anchor, factors = "mkl-ha", [1, 1]
    if form := result.fastest_form(anchor):
        times["tuned MKL"] = result.times[form] * factors[result.table == "float64"]
    goals = {name: goal for name, (_, goal, _) in YARDSTICKS.items()}
    return replace(result, times=result.times | times, goals=goals)


def _cell(result: Result, name: str) -> str:
    form = result.fastest_form(name)
    if form is None:
        return "-"
    error = f"/{figure(result.errors[form])}" if form in result.errors else ""
    return figure(result.times[form]) + error


def _summary(dtype: str, results: Sequence[Result]) -> Iterator[list[str]]:
    for name, (description, _, goal) in YARDSTICKS.items():
        if ran := [result for result in results if not isnan(result.speedup(name))]:
            mean = geometric_mean(result.speedup(name) for result in ran)
            worst = min(ran, key=lambda result: result.speedup(name))
            yield [
                f"{dtype} against {description}",
                str(len(ran)),
                ratio(mean, mean < goal),
                f"{goal:g}",
                f"{worst.row} {ratio(worst.speedup(name), worst.misses(name))}",
            ]


def tables(results: Sequence[Result]) -> Iterator[Table]:
    summary: list[list[str]] = []
    for dtype, group in by_table([with_yardsticks(result) for result in results]):
        names = [n for n in (OURS, FLOOR, *LIBRARIES) if any(r.fastest_form(n) for r in group)]
        rows = [
            [
                result.row,
                *(_cell(result, name) for name in names),
                *(ratio(result.speedup(name), result.misses(name)) for name in YARDSTICKS),
            ]
            for result in group
        ]
        header = ["", *names, *(f"× {name}" for name in YARDSTICKS)]
        yield Table(f"{dtype}: ns per element / worst ULP on these inputs", header, rows)
        summary += _summary(dtype, group)
    if summary:
        yield Table("Summary", ["", "functions", "geometric mean", "goal", "worst"], summary)
