"""`mathkern accuracy`: measure each function's error, and exit 1 if a bound is broken."""

import argparse
import difflib
import json
import re
import sys
import textwrap
from collections.abc import Iterable
from importlib.util import find_spec
from itertools import product

from mathkern.accuracy.own import Own
from mathkern.accuracy.subject import LIBRARIES, offers
from mathkern.catalogue import MEASURED, OTHER_NAMES, REEXPORTS, SQRT
from mathkern.formats import FORMATS
from mathkern.options import accept_minus, split_words, type_name, writable
from mathkern.ufuncs.threads import get_num_threads

_MOST_INPUTS = 10**10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    accept_minus(parser)
    add = parser.add_argument
    add(
        "functions", nargs="*", metavar="FUNCTION", help="mathkern's (default: all), or module:name"
    )
    add("--formula", help='what a module:name function should compute, such as "sin(x)/x"')
    add("--interval", nargs="+", metavar="END", help="where it should: two ends, as in -pi 1")
    add("--bound", type=float, metavar="ULP", help="the error it must stay below (default: 1)")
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
    add("--inputs", type=count, metavar="N", help="inputs to draw in each search (default: 2e5)")
    add("--jobs", type=int, metavar="N", help="worker processes (default: one for each core)")
    add("--json", action="store_true", help="print JSON instead of a table")
    add("--html", metavar="FILE", help="also write a page with plots of the error")


def run(args: argparse.Namespace) -> int:
    if args.interval and len(args.interval) > 1 and re.search(r"\w:[^\W\d]", args.interval[-1]):
        args.functions.append(args.interval.pop())  # --interval takes a name that follows it
    words = split_words(word for word in args.functions if ":" not in word)
    named = [] if words == ["all"] else list(dict.fromkeys(map(_function, words)))
    dtypes = _choose("--dtype", map(type_name, split_words(args.dtype)), FORMATS)
    dtypes = dtypes or ["float32", "float64"]
    libraries = _choose("--library", split_words(args.library), LIBRARIES) or ["mathkern"]
    html = None if args.html is None else writable(args.html)
    _check(args, named, dtypes, libraries)
    own = _own(args, dtypes)

    from mathkern.accuracy import page, report, survey  # these load Numba, so errors come first

    try:
        findings = survey.survey(
            [*own, *named] or list(MEASURED),
            dtypes,
            libraries,
            exhaustive=args.exhaustive,
            count=args.inputs and int(args.inputs),
            workers=args.jobs or get_num_threads(),
            fresh=args.fresh,
        )
    except KeyboardInterrupt:
        can_resume = args.exhaustive and not (args.fresh or own)
        print("Interrupted." + " The same command resumes the run." * can_resume, file=sys.stderr)
        return 130
    broken = [finding for finding in findings if not finding.tally.holds]
    if args.json:
        results = list(map(report.as_json, findings))
        parts = [json.dumps({"setting": report.setting(findings), "results": results}, indent=1)]
    else:
        notes = [textwrap.fill(note, 100) for note in (report.LEGEND, report.setting(findings))]
        parts = [
            report.text(findings),
            *notes,
            *("\n  ".join(report.faults(finding)) for finding in broken),
        ]
    try:
        if html:
            html.write_text(page.html(findings), encoding="utf-8")
    except OSError as error:
        raise ValueError(f"cannot write {html}: {error.strerror}") from None
    finally:  # neither a full disk nor a closed pipe loses the other output
        print("\n\n".join(parts))
    return 1 if broken else 0


def _own(args: argparse.Namespace, dtypes: list[str]) -> list[Own]:
    names = dict.fromkeys(word.strip(" ,") for word in args.functions if ":" in word)
    if not names and (args.formula or args.interval or args.bound is not None):
        raise ValueError(
            "--formula, --interval and --bound are for a function named as module:name"
        )
    if names and not (args.formula and args.interval):
        raise ValueError('a function of your own needs, say, --formula "sin(x)" --interval 0 pi')
    bound = 1 if args.bound is None else args.bound
    own = [Own.read(name, args.formula, args.interval, bound) for name in names]
    for function, dtype in product(own, dtypes):
        function.try_out(dtype)
    return own


def count(text: str) -> float:
    """2e5, 200,000 or 10^7. argparse's message for anything else has this function's name."""
    return float(re.sub(r"^10(\^|\*\*)", "1e", re.sub(r",(?=\d{3}\b)", "", text)))


def _function(word: str) -> str:
    known = {name: name for name in MEASURED} | OTHER_NAMES
    if word in known:
        return known[word]
    if word == SQRT.name:
        raise ValueError("the real sqrt is NumPy's own function, and the complex one is csqrt")
    if word in REEXPORTS:
        raise ValueError(f"{word} is NumPy's own function, and has no kernel to measure")
    if type_name(word) in FORMATS:
        raise ValueError(f"{word} is a type: write --dtype {word}")
    if (library := word.partition(".")[0]) in LIBRARIES:
        raise ValueError(f"{library} is a library: write --library {library}")
    close = difflib.get_close_matches(word, known)
    raise ValueError(
        f"no function {word!r}" + f"; did you mean {' or '.join(close)}?" * bool(close)
    )


def _choose(option: str, typed: Iterable[str], choices: Iterable[str]) -> list[str]:
    words = list(typed)
    for word in words:
        if word not in (*choices, "all"):
            raise ValueError(f"{option} is one of {', '.join(choices)} or all, not {word!r}")
    return [choice for choice in choices if choice in words or "all" in words]


def _check(
    args: argparse.Namespace, named: list[str], dtypes: list[str], libraries: list[str]
) -> None:
    """Refuse at once what would fail after a long run."""
    if args.inputs is not None and not 1 <= args.inputs <= _MOST_INPUTS:
        raise ValueError(f"--inputs is from 1 to {_MOST_INPUTS:.0e}, not {args.inputs:g}")
    if args.jobs is not None and not 1 <= args.jobs <= 1024:
        raise ValueError(f"--jobs is from 1 to 1024, not {args.jobs}")
    if "bfloat16" in dtypes and not find_spec("ml_dtypes"):
        raise ValueError("bfloat16 needs the ml_dtypes package")
    absent = [
        name
        for name in named or MEASURED
        if not any(offers(x, MEASURED[name], FORMATS[t]) for x in libraries for t in dtypes)
    ]
    if absent and (named or len(absent) == len(MEASURED)):
        reasons = {
            "correctly_rounded": "no exact functions, and only some in float64",
            "numpy": "no bfloat16, and needs SciPy for SciPy's functions",
        }
        reason = "; ".join(f"{library} has {reasons[library]}" for library in libraries)
        raise ValueError(f"cannot measure {absent[0]} in {' or '.join(dtypes)}: {reason}")
