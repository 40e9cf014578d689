"""`mathkern accuracy`: measure each function's error, and exit 1 if a bound is broken."""

import argparse
import difflib
import json
import os
import sys
import textwrap
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from mathkern.accuracy.subject import LIBRARIES, offers
from mathkern.catalogue import ALIASES, FUNCTIONS, REEXPORTS, TWINS
from mathkern.formats import FORMATS
from mathkern.ufuncs.threads import get_num_threads

_MOST_INPUTS = 10**10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("functions", nargs="*", metavar="FUNCTION", help="default: all of them")
    add(
        "--dtype",
        action="append",
        metavar="T",
        help=f"{', '.join(FORMATS)} or all; may be repeated (default: float32 and float64)",
    )
    add(
        "--library",
        action="append",
        metavar="L",
        help=f"{', '.join(LIBRARIES)}; may be repeated (default: mathkern, beside NumPy)",
    )
    add(
        "--exhaustive",
        action="store_true",
        help="try every float32 input of one-argument functions, and search 10^7 inputs of the "
        "rest; the run resumes where it stopped, and repeats only kernels that have changed",
    )
    add("--fresh", action="store_true", help="reuse nothing from an earlier exhaustive run")
    add("--inputs", type=float, metavar="N", help="inputs to draw in each search (default: 2e5)")
    add("--jobs", type=int, metavar="N", help="worker processes (default: one for each core)")
    add("--json", action="store_true", help="print JSON instead of a table")
    add("--html", type=Path, metavar="FILE", help="also write a page with plots of the error")


def run(args: argparse.Namespace) -> int:
    names = list(dict.fromkeys(map(_function, _words(args.functions)))) or list(FUNCTIONS)
    dtypes = _choose("--dtype", args.dtype, FORMATS) or ["float32", "float64"]
    libraries = _choose("--library", args.library, LIBRARIES) or ["mathkern"]
    _check(args, names, dtypes, libraries)

    from mathkern.accuracy import page, report, survey  # these load Numba, so errors come first

    try:
        rows = survey.survey(
            names,
            dtypes,
            libraries,
            exhaustive=args.exhaustive,
            count=args.inputs and int(args.inputs),
            workers=args.jobs or get_num_threads(),
            fresh=args.fresh,
        )
    except KeyboardInterrupt:
        print(
            "Interrupted."
            + " The same command resumes the run." * (args.exhaustive and not args.fresh),
            file=sys.stderr,
        )
        return 130
    broken = [row for row in rows if not row.tally.holds]
    if args.json:
        results = list(map(report.as_json, rows))
        parts = [json.dumps({"setting": report.setting(rows), "results": results}, indent=1)]
    else:
        notes = [textwrap.fill(note, 100) for note in (report.LEGEND, report.setting(rows))]
        parts = [report.text(rows), *notes, *("\n  ".join(report.faults(row)) for row in broken)]
    try:
        if args.html:
            args.html.write_text(page.html(rows), encoding="utf-8")
    except OSError as error:
        raise ValueError(f"cannot write {args.html}: {error.strerror}") from None
    finally:  # neither a full disk nor a closed pipe loses the other output
        print("\n\n".join(parts))
    return 1 if broken else 0


def _words(typed: Iterable[str] | None) -> list[str]:
    """Split at commas and spaces, without case and without a module in front."""
    words = " ".join(typed or ()).replace(",", " ").lower().split()
    return [
        word.removeprefix("mk.").removeprefix("mathkern.").removeprefix("np.") for word in words
    ]


def _function(word: str) -> str:
    known = {name: name for name in FUNCTIONS} | ALIASES | TWINS
    if word in known:
        return known[word]
    if word in REEXPORTS:
        raise ValueError(f"{word} is NumPy's own function, and has no kernel to measure")
    if word in FORMATS:
        raise ValueError(f"{word} is a type: write --dtype {word}")
    close = difflib.get_close_matches(word, known)
    raise ValueError(
        f"no function {word!r}" + f"; did you mean {' or '.join(close)}?" * bool(close)
    )


def _choose(option: str, typed: list[str] | None, choices: Iterable[str]) -> list[str]:
    words = [word.replace("-", "_") for word in _words(typed)]
    for word in words:
        if word not in (*choices, "all"):
            raise ValueError(f"{option} is one of {', '.join(choices)} or all, not {word!r}")
    return [choice for choice in choices if choice in words or "all" in words]


def _check(
    args: argparse.Namespace, names: list[str], dtypes: list[str], libraries: list[str]
) -> None:
    """Refuse at once what would fail after a long run."""
    if args.inputs is not None and not 1 <= args.inputs <= _MOST_INPUTS:
        raise ValueError(f"--inputs is from 1 to {_MOST_INPUTS:.0e}, not {args.inputs:g}")
    if args.jobs is not None and not 1 <= args.jobs <= 1024:
        raise ValueError(f"--jobs is from 1 to 1024, not {args.jobs}")
    if "bfloat16" in dtypes and not find_spec("ml_dtypes"):
        raise ValueError("bfloat16 needs the ml_dtypes package")
    if path := args.html:
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"cannot write {path}: it is a folder, or its folder does not exist")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise ValueError(f"cannot write {path}: permission denied")
    absent = [
        name
        for name in names
        if not any(offers(x, FUNCTIONS[name], FORMATS[t]) for x in libraries for t in dtypes)
    ]
    if absent and (args.functions or absent == names):
        reasons = {
            "correctly_rounded": "only float32 functions of one argument, and no exact ones",
            "numpy": "no bfloat16, and needs SciPy for SciPy's functions",
        }
        reason = "; ".join(f"{library} has {reasons[library]}" for library in libraries)
        raise ValueError(f"cannot measure {absent[0]} in {' or '.join(dtypes)}: {reason}")
