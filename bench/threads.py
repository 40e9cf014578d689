"""What threads gain, and what a small call costs: `python -m bench.threads`."""

from functools import partial
from typing import Any

import numpy as np

import mathkern as mk
from bench.inputs import ordinary
from bench.machine import describe
from bench.report import Table, figure
from bench.timing import Call, alternate
from mathkern.catalogue import FUNCTIONS

SECONDS = 0.15
"""For each cell of a table."""
LARGE = (30_000, 100_000, 300_000, 10**6, 3 * 10**6, 10**7, 3 * 10**7)
SMALL = (1, 10, 100)


def speedup(slow: Call, fast: Call) -> str:
    times = alternate({"slow": slow, "fast": fast}, 1, SECONDS, fewest_rounds=5)
    return figure(times["slow"] / times["fast"])


def two_threads(name: str, dtype: str, size: int, has_out: bool) -> str:
    inputs = ordinary(FUNCTIONS[name], dtype, size)
    call = partial(getattr(mk, name), *inputs, out=np.empty(size, dtype) if has_out else None)

    def on(threads: int) -> None:
        mk.set_num_threads(threads)
        call()

    return speedup(partial(on, 1), partial(on, 2))


def thread_table(has_out: bool) -> Table:
    rows = [
        [f"{name} {dtype}", *(two_threads(name, dtype, size, has_out) for size in LARGE)]
        for name in ("exp", "sin", "power")
        for dtype in ("float32", "float64")
    ]
    title = f"Speed on two threads over one, {'with' if has_out else 'without'} out="
    return Table(title, ["", *(f"{size:,}" for size in LARGE)], rows)


def small_table() -> Table:
    rows = []
    for name in ("exp", "log", "sin", "tanh", "arctan2", "power"):
        cases: list[list[Any]] = [[float(a[0]) for a in ordinary(FUNCTIONS[name], "float64", 1)]]
        cases += [
            ordinary(FUNCTIONS[name], dtype, size)
            for dtype in ("float32", "float64")
            for size in SMALL
        ]
        calls = [[partial(getattr(library, name), *case) for library in (np, mk)] for case in cases]
        rows.append([name, *(speedup(*pair) for pair in calls)])
    sizes = [f"{size} × {dtype}" for dtype in ("float32", "float64") for size in SMALL]
    return Table("Speed of a small call over NumPy's", ["", "Python float", *sizes], rows)


if __name__ == "__main__":
    print(describe())
    for table in (small_table, partial(thread_table, True), partial(thread_table, False)):
        print(f"\n{table().render()}", flush=True)
