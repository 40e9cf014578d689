"""Unedited NumPy, SciPy and statsmodels code, with and without the patches, on one thread."""

import argparse
import linecache
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from math import inf
from pathlib import Path
from time import thread_time
from types import FrameType
from typing import Any

import numpy as np
from scipy import fft, signal, special, stats
from statsmodels.discrete.discrete_model import Logit, Probit
from threadpoolctl import threadpool_limits

import mathkern as mk
from bench import machine
from bench.report import Row, Table, publish, with_mean
from bench.timing import Call

SIZES = 10_000, 100_000, 1_000_000


def black_scholes(spot: Any, strike: Any, years: Any, volatility: Any) -> Any:
    rate, spread = 0.03, volatility * np.sqrt(years)
    d1 = (np.log(spot / strike) + (rate + 0.5 * volatility**2) * years) / spread
    return spot * special.ndtr(d1) - strike * np.exp(-rate * years) * special.ndtr(d1 - spread)


def haversine(lat1: Any, lon1: Any, lat2: Any, lon2: Any) -> Any:
    lat1, lon1, lat2, lon2 = map(np.radians, (lat1, lon1, lat2, lon2))
    a = (
        np.sin((lat2 - lat1) / 2) ** 2
        + np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    )
    return 12742 * np.arcsin(np.sqrt(a))


def mixer(samples: Any, seconds: Any) -> Any:
    return 20 * np.log10(np.abs(samples * np.exp(-2j * np.pi * 1234.5 * seconds)))


def programs(size: int) -> tuple[dict[str, Call], dict[str, Call]]:
    """Those that spend most of their time in elementary functions, and those that do not."""
    random = np.random.default_rng(0)
    x, p, counts = random.standard_normal(size), random.random(size), random.poisson(20, size)
    x32, shares, phase = x.astype(np.float32), p / p.sum(), random.uniform(-1000, 1000, size)
    ranges = (50, 150), (50, 150), (0.1, 3), (0.1, 0.6)
    options = [random.uniform(low, high, size) for low, high in ranges]
    places = [random.uniform(-limit, limit, size) for limit in (90, 180, 90, 180)]
    samples, seconds = x + 1j * x[::-1], np.arange(size) / 48_000
    design = np.column_stack([np.ones(size // 10), random.standard_normal((size // 10, 3))])
    chosen = design @ [0.2, 1, -0.5, 0.3] > random.standard_normal(size // 10)
    probit, logit = Probit(chosen, design), Logit(chosen, design)
    mathematical: dict[str, Call] = {
        "stats.norm.cdf": lambda: stats.norm.cdf(x),
        "stats.norm.ppf": lambda: stats.norm.ppf(p),
        "stats.norm.logcdf": lambda: stats.norm.logcdf(x),
        "stats.poisson.logpmf": lambda: stats.poisson.logpmf(counts, 20),
        "stats.entropy": lambda: stats.entropy(shares),
        "statsmodels Probit.fit": lambda: probit.fit(disp=False).params,
        "Black-Scholes": lambda: black_scholes(*options),
        "GELU with erf, float32": lambda: 0.5 * x32 * (1 + special.erf(x32 * 0.5**0.5)),
        "complex mixer, in decibels": lambda: mixer(samples, seconds),
        "phases wrapped by %": lambda: (phase + np.pi) % (2 * np.pi) - np.pi,
        "haversine distances": lambda: haversine(*places),
        "logistic loss by logaddexp": lambda: np.logaddexp(0, -x).mean(),
        "signal.chirp": lambda: signal.chirp(seconds, 20, seconds[-1], 20_000),
        "stats.binom.logpmf": lambda: stats.binom.logpmf(counts, 100, 0.2),
    }
    others: dict[str, Call] = {
        "stats.norm.pdf": lambda: stats.norm.pdf(x),
        "stats.t.cdf": lambda: stats.t.cdf(x[: size // 10], 5),
        "statsmodels Logit.fit": lambda: logit.fit(disp=False).params,
        "special.softmax": lambda: special.softmax(x),
        "spectrum by FFT, in decibels": lambda: 20 * np.log10(np.abs(fft.rfft(x))),
    }
    return mathematical, others


def patched() -> ExitStack:
    stack = ExitStack()
    stack.enter_context(mk.patch_numpy())
    stack.enter_context(mk.patch_scipy())
    return stack


def gain(call: Call, seconds: float, rounds: int = 3) -> float:
    """The two states take turns, and must agree on the result.

    A call can outlast the scheduler's slice, so the clock is the thread's own.
    """
    best, results = {ExitStack: inf, patched: inf}, dict[object, Any]()
    for state in [*best] * rounds:
        with state():
            results[state] = call()
            end = thread_time() + seconds / 2 / rounds
            while (start := thread_time()) < end:
                call()
                best[state] = min(best[state], thread_time() - start)
    np.testing.assert_allclose(results[patched], results[ExitStack], rtol=1e-6, atol=1e-6)
    return best[ExitStack] / best[patched]


def time_by_line(call: Call) -> Counter[tuple[str, int]]:
    """Seconds in each line of Python, not counting the lines that it calls."""
    spent: Any = Counter()
    place, since = ("", 0), thread_time()

    def trace(frame: FrameType, event: str, _: object) -> Any:
        nonlocal place, since
        spent[place] += thread_time() - since
        current = frame.f_back if event == "return" and frame.f_back else frame
        place, since = (current.f_code.co_filename, current.f_lineno), thread_time()
        return trace

    sys.settrace(trace)
    try:
        call()
    finally:
        sys.settrace(None)
    return spent  # type: ignore[no-any-return]


def remainder(calls: dict[str, Call]) -> Iterator[Row]:
    """The dearest lines of each program that runs inside a library."""
    for name, call in calls.items():
        with patched():
            spent = min((time_by_line(call) for _ in range(3)), key=Counter.total)
        for (file, line), seconds in spent.most_common(4):
            text = linecache.getline(file, line).strip().replace("|", "\\|")
            if file != __file__ and seconds > 0.08 * spent.total():
                yield [name, f"{seconds / spent.total():.0%}", Path(file).name, f"`{text}`"]


def tables(sizes: Sequence[int], seconds: float) -> Iterator[Table]:
    cases = [programs(size) for size in sizes]
    header = ["", *(f"{size:,}" for size in sizes)]
    titles = "Programs that mostly call these functions", "Programs that mostly do other things"
    for title, group in zip(titles, zip(*cases, strict=True), strict=True):
        rows = [[name, *(gain(calls[name], seconds) for calls in group)] for name in group[0]]
        yield Table(title, header, with_mean(rows))
    title = f"What remains under the patches, at {sizes[-1]:,} elements"
    rows = [*map(list, remainder(cases[-1][0]))]
    yield Table(title, ["", "share", "file", "line"], rows)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.programs", description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES, help="of the arrays")
    parser.add_argument("--seconds", type=float, default=0.3, help="for each figure")
    options = parser.parse_args(arguments)
    method = f"""{__doc__} Each figure is the time without `patch_numpy` and `patch_scipy` over the
        time with them, for arrays of the length that heads its column. The models and `t.cdf` get a
        tenth as many rows. Times are the processor's. Start-up and compiling are not counted."""
    with threadpool_limits(1):
        mk.set_num_threads(1)
        publish(
            "programs",
            "Unedited programs",
            method,
            tables(options.sizes, options.seconds),
            setting=machine.describe("statsmodels"),
            write=options == parser.parse_args([]),
        )


if __name__ == "__main__":
    main()
