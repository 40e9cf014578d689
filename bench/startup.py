"""How long a new process waits for mathkern: `python -m bench.startup`."""

import os
import subprocess
import sys
from statistics import median
from tempfile import TemporaryDirectory

from bench.machine import describe
from bench.report import Table

RUNS = 7
FIRST_RESULT = "import mathkern as mk; mk.{}(x)"
FUNCTIONS = ("exp", "sin", "erfinv", "lgamma")


def milliseconds(statement: str, cache: str) -> float:
    """The time of a statement in a new process that has already imported NumPy."""
    script = (
        "import time, numpy; x = numpy.full(100, 0.5); start = time.perf_counter();"
        f"{statement}; print(time.perf_counter() - start)"
    )
    environment = os.environ | {"MATHKERN_CACHE_DIR": cache}
    return 1e3 * float(subprocess.check_output([sys.executable, "-c", script], env=environment))


def measure(statement: str) -> list[str]:
    cold, warm = [], []
    for _ in range(RUNS):
        with TemporaryDirectory() as cache:
            cold.append(milliseconds(statement, cache))
            warm.append(milliseconds(statement, cache))
    return [statement, f"{median(cold):.1f}", f"{median(warm):.1f}"]


if __name__ == "__main__":
    statements = ["import mathkern", "import numba", *map(FIRST_RESULT.format, FUNCTIONS)]
    title = f"Milliseconds after importing NumPy, median of {RUNS} processes, on {describe()}"
    print(Table(title, ["", "empty cache", "warm"], list(map(measure, statements))).render())
