"""Time mathkern beside other libraries, print the tables, and write them to docs/tables/."""

import argparse
import multiprocessing
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import mathkern
from bench import (
    approximate,
    axes,
    calls,
    complex_numbers,
    exported,
    machine,
    native,
    peers,
    rounded64,
    sizes,
    special,
    startup,
    unusual,
)
from bench.arguments import Selection, function_name
from mathkern.catalogue import FUNCTIONS
from mathkern.compiler.host import host
from mathkern.compiler.loader import loop_address
from mathkern.compiler.operands import Loop
from mathkern.formats import FORMATS

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        *(peers.peers, peers.special, peers.others, peers.halves, peers.rounded32),
        *(rounded64.rounded64, complex_numbers.complex, exported.exported, approximate.approximate),
        *(special.statistics, special.bessel, peers.mkl),
        exported.libm,
        *(axes.axes, calls.calls, sizes.sizes, unusual.unusual, startup.startup),
    )
}


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    listed = "\n".join(f"  {name:10} {each.__doc__}" for name, each in BENCHMARKS.items())
    parser = argparse.ArgumentParser(
        "python -m bench",
        description=f"{__doc__}\n\nbenchmarks (by default, all):\n{listed}",
        epilog="A run that names functions or types prints its tables and writes nothing.\n"
        f"libmvec and SLEEF are sought in the folders listed in {native.SEARCH_PATH},\n"
        "then in the Python environment, then in the system's.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("benchmark", nargs="?", choices=BENCHMARKS, metavar="BENCHMARK")
    add("functions", nargs="*", type=function_name, metavar="FUNCTION", help="names, or 'all'")
    add("--dtype", nargs="+", action="extend", default=[], choices=FORMATS, metavar="TYPE")
    add("--patience", type=float, default=1, metavar="FACTOR",
        help="spend this many times as long on each case, to reject more noise")  # fmt: skip
    add("--avx2", action="store_true", help="hold every library to AVX2")
    options = parser.parse_intermixed_args(arguments)
    if options.avx2 and options.benchmark != "peers" and not (options.functions or options.dtype):
        parser.error("only `peers` has a page for AVX2; for the others, name functions or types")
    return options


def _compile(name: str) -> None:
    function = FUNCTIONS[name]
    for format in FORMATS.values():
        loop_address(Loop.of(function, format))
    for format in function.rounded_formats:
        loop_address(Loop.of(function, format, correctly_rounded=True))


def _held_to_avx2(arguments: Sequence[str]) -> int:
    """The libraries choose their code when they load, so this takes a new process."""
    command = [sys.executable, "-m", "bench", *(each for each in arguments if each != "--avx2")]
    return subprocess.call(command, env=os.environ | machine.HELD_TO_AVX2)


def main(arguments: Sequence[str]) -> int:
    options = parse(arguments)
    if options.avx2:
        return _held_to_avx2(arguments)
    selection = Selection(options.functions, options.dtype, options.patience)
    mathkern.set_num_threads(1)
    np.seterr(all="ignore")
    if options.benchmark:
        BENCHMARKS[options.benchmark](selection)
        return 0
    with ProcessPoolExecutor(machine.cores(), multiprocessing.get_context("fork")) as pool:
        list(pool.map(_compile, FUNCTIONS))  # fills the cache on every core, before any timing
    for benchmark in BENCHMARKS.values():
        benchmark(selection)
    return _held_to_avx2(["peers", *arguments]) if host().vector_bits > 256 else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
