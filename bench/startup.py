"""How long a new process waits for mathkern."""

import os
import subprocess
import sys
from statistics import median
from tempfile import TemporaryDirectory

from bench import jobs
from bench.arguments import Selection
from bench.report import Row, Table, publish

RUNS = 3
FUNCTIONS = ("exp", "sin", "lgamma", "gammainc", "betaincinv")


def milliseconds(statement: str, cache: str) -> float:
    """The time of a statement in a new process that has already imported NumPy."""
    script = (
        "import time, numpy; x = numpy.full(100, 0.5); start = time.perf_counter();"
        f"{statement}; print(time.perf_counter() - start)"
    )
    environment = os.environ | {"MATHKERN_CACHE_DIR": cache}
    return 1e3 * float(subprocess.check_output([sys.executable, "-c", script], env=environment))


def measure(statement: str) -> Row:
    cold, warm = [], []
    for _ in range(RUNS):
        with TemporaryDirectory() as cache:
            cold.append(milliseconds(statement, cache))
            warm.append(milliseconds(statement, cache))
    return [f"`{statement}`", median(cold), median(warm)]


def importing(module: str) -> Row:
    def whole(cache: str, *launcher: str) -> float:
        return 1e3 * jobs.process([*launcher, "-c", f"import {module}"], cache)[0]

    times = []
    for _ in range(RUNS):
        with TemporaryDirectory() as cache:
            times.append([whole(cache), whole(cache, *jobs.PATCHED), whole(cache, *jobs.PATCHED)])
    return [f"`import {module}`", *map(median, zip(*times, strict=True))]


def startup(selection: Selection) -> None:
    """The wait for a first result, with an empty cache and a warm one."""
    jobs.write_bytecode()
    statements = ["import mathkern"]
    for function in selection.functions(FUNCTIONS):
        arguments = ", ".join("x" if letter == "f" else "1" for letter in function.inputs)
        statements.append(f"import mathkern as mk; mk.{function.name}({arguments})")
    table = Table("Milliseconds", ["", "empty cache", "warm cache"], [*map(measure, statements)])
    header = ["", "`python`", "`mathkern run`, empty cache", "warm cache"]
    imports = Table(
        "A whole process, in milliseconds of the processor", header, [importing("scipy.stats")]
    )
    method = f"The median of {RUNS} new processes. In the first table, each has imported NumPy."
    publish("startup", "Start-up", method, [table, imports], command="python -m bench startup",
            write=selection.is_whole)  # fmt: skip
