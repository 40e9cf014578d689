"""Whole jobs on other people's libraries, under `python` and under `mathkern run`."""

import argparse
import ast
import compileall
import json
import os
import resource
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

import mathkern
from bench import machine
from bench.report import Row, Table, publish, with_mean

SCRIPTS = {
    path.stem: path for path in sorted(Path(__file__).with_name("scripts").glob("[a-z]*.py"))
}
LIBRARIES = (
    "statsmodels",
    "scikit-learn",
    "astropy",
    "pvlib",
    "scikit-image",
    "emcee",
    "pandas",
    "xarray",
)

PATCHED = "-m", "mathkern", "run"

_PROGRAM = """
import runpy, sys, time
job = runpy.run_path(sys.argv[1])["job"]
import numpy as np
random, began = np.random.default_rng(0), time.process_time()
answer = job(random)
print([time.process_time() - began, np.ravel(answer).tolist()])
"""


class Run(NamedTuple):
    process: float
    body: float
    answer: Any


def write_bytecode() -> None:
    """As installing mathkern would. Without it, every process would compile the source."""
    compileall.compile_dir(Path(mathkern.__file__).parent, quiet=1)


def process(arguments: Sequence[str], cache: str) -> tuple[float, bytes]:
    """The processor's seconds and the output of a new Python, on one thread."""

    def seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    one_thread = {f"{name}_NUM_THREADS": "1" for name in ("MATHKERN", "OMP", "OPENBLAS")}
    environment = os.environ | one_thread | {"MATHKERN_CACHE_DIR": cache}
    began = seconds()
    output = subprocess.check_output([sys.executable, *arguments], env=environment)
    return seconds() - began, output


def run(launcher: Sequence[str], script: Path, cache: str) -> Run:
    seconds, output = process([*launcher, "-c", _PROGRAM, str(script)], cache)
    return Run(seconds, *json.loads(output))


def measure(script: Path, rounds: int) -> tuple[Row, Row]:
    """The ratios, and the seconds. Plain and warm runs take turns, and all must agree."""
    with TemporaryDirectory() as cache:
        cold = run(PATCHED, script, cache)
        turns = [(run((), script, cache), run(PATCHED, script, cache)) for _ in range(rounds)]
    for each in (cold, *turns[-1]):
        np.testing.assert_allclose(each.answer, turns[0][0].answer, rtol=1e-4, err_msg=script.stem)
    plain, warm = (
        Run(min(each.process for each in runs), min(each.body for each in runs), None)
        for runs in zip(*turns, strict=True)
    )
    title = ast.get_docstring(ast.parse(script.read_text("utf-8"))) or script.stem
    ratios = plain.process / cold.process, plain.process / warm.process, plain.body / warm.body
    seconds = plain.process, cold.process, warm.process, plain.body, warm.body
    return [title, *ratios], [script.stem, *seconds]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.jobs", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(SCRIPTS))
    parser.add_argument("--rounds", type=int, default=4, help="of the plain and the warm run")
    options = parser.parse_args(arguments)
    if unknown := set(options.jobs) - set(SCRIPTS):
        parser.error(f"there is no job {min(unknown)}")
    if options.rounds < 1:
        parser.error("it takes one round at least")
    write_bytecode()
    names = tqdm(options.jobs or SCRIPTS, disable=None, leave=False, unit="job")
    ratios, seconds = zip(*(measure(SCRIPTS[name], options.rounds) for name in names), strict=True)
    method = f"""{__doc__} They were picked for being common, and not for gaining; `bench/scripts/`
        has them. The process is all that a user waits for, and the body leaves out the script's
        imports. A cold run starts with an empty cache, and a warm one with what the cold run left
        there. Times are the processor's, on one thread, and all but the cold one are the best of
        {options.rounds}. Every run's answer must agree with the plain one's to four digits."""
    states = "process, cold", "process, warm", "body, warm"
    tables = [
        Table("Times as fast as under `python`", ["", *states], with_mean(ratios)),
        Table("Seconds", ["", "plain process", "cold", "warm", "plain body", "warm body"], seconds),
    ]
    is_whole = options == parser.parse_args([])
    publish(
        "jobs", "Whole jobs", method, tables, setting=machine.describe(*LIBRARIES), write=is_whole
    )


if __name__ == "__main__":
    main()
