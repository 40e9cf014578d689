"""Time mathkern beside other libraries, and print the ratios."""

import argparse
import io
import json
import shlex
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import pytest

import mathkern
from bench import machine, native, report, rivals, timing
from bench.arguments import function_name, named_functions
from bench.suites import SUITES
from mathkern.catalogue import FUNCTIONS
from mathkern.formats import FORMATS


def _destination(text: str) -> Path:
    if Path(text).is_dir() or not Path(text).parent.is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is not a file in a folder that exists")
    return Path(text)


def parse(arguments: list[str]) -> argparse.Namespace:
    suites = "\n".join(f"  {name:10} {suite.summary}" for name, suite in SUITES.items())
    parser = argparse.ArgumentParser(
        "python -m bench",
        description=f"{__doc__}\n\nsuites:\n{suites}",
        epilog=f"libmvec, SLEEF and MKL are sought in the folders listed in {native.SEARCH_PATH},\n"
        "then in the Python environment, then in the system's.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("suite", nargs="?", default="peers", choices=SUITES, metavar="SUITE")
    add("functions", nargs="*", type=function_name, metavar="FUNCTION", help="names, or 'all'")
    add("--dtype", nargs="+", action="extend", choices=FORMATS, metavar="TYPE")
    add("--seconds", type=float, help="time spent on each case; more rounds reject more noise")
    add("--peers", nargs="*", choices=rivals.RIVALS, metavar="PEER",
        help=f"of {', '.join(rivals.RIVALS)}. By default all; but when functions are named, "
        "not the two that are slow to import")  # fmt: skip
    add("--largest", type=float, default=1e8, metavar="N", help="elements, for `sizes`")
    add("--json", type=_destination, metavar="FILE", help="write every time and error")
    add("--markdown", type=_destination, metavar="FILE", help="write the tables")
    add("--chart", type=_destination, metavar="FILE", help="draw `peers` as .svg or .png")
    add("--pytest", type=shlex.split, default=[], metavar="OPTIONS",
        help="show pytest's own report, with these options, such as "
        "--pytest='--benchmark-autosave --benchmark-compare'")  # fmt: skip
    options = parser.parse_intermixed_args(arguments)
    suite = SUITES[options.suite]
    if options.chart and options.suite != "peers":
        parser.error("only the peers suite has a chart")
    if options.peers is None:
        skipped = rivals.SLOW_TO_IMPORT if options.functions else ()
        options.peers = [name for name in rivals.RIVALS if name not in skipped]
    options.functions = named_functions(options.functions, suite.functions)
    options.dtype = report.distinct(options.dtype or suite.dtypes)
    options.seconds = suite.seconds if options.seconds is None else options.seconds
    options.peers = [name for name in options.peers if name in suite.peers]
    return options


def run(options: argparse.Namespace) -> timing.Session:
    cases = [
        case
        for dtype in options.dtype
        for name in options.functions
        for case in SUITES[options.suite].cases(FUNCTIONS[name], dtype, options)
    ]
    session = timing.Session(cases, options.seconds)
    bare = ["--disable-plugin-autoload", "--assert=plain", "-p", "no:cacheprovider", "-s"]
    arguments = [timing.__file__, *bare, "-o", "addopts=", "-p", "pytest_benchmark.plugin"]
    with redirect_stdout(sys.stdout if options.pytest else io.StringIO()):
        pytest.main([*arguments, *(options.pytest or ["--tb=no", "--benchmark-quiet"])], [session])
    return session


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    mathkern.set_num_threads(1)
    session = run(options)
    tables = list(SUITES[options.suite].tables(session.results))
    setting = "; ".join([machine.describe(), *map(rivals.describe, options.peers)]) + "."
    notes = [setting, report.LEGEND]
    print(*notes, sep="\n")
    for table in tables:
        print(f"\n{table.render()}")
    for case, failure in session.failures.items():
        print(f"not timed: {case}: {failure}", file=sys.stderr)
    if options.json:
        results = [asdict(result) for result in session.results]
        record = {"setting": setting, "results": results, "failures": session.failures}
        options.json.write_text(json.dumps(record, indent=1) + "\n")
    if options.markdown:
        parts = [*notes, *(table.render(markdown=True) for table in tables)]
        options.markdown.write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    if options.chart and session.results:
        import_module("bench.chart").draw(session.results, options.chart)
    if not session.cases:
        print(f"{options.suite} has no case for these functions and types", file=sys.stderr)
    elif unreached := len(session.cases) - len(session.results) - len(session.failures):
        print(f"stopped with {unreached} cases still to time", file=sys.stderr)
    return 0 if 0 < len(session.results) == len(session.cases) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
