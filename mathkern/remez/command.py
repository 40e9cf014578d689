"""Fit a minimax polynomial or rational function, with float32 or float64 coefficients."""

import argparse
import logging
import re
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import mathkern
from mathkern.options import accept_minus, type_name, writable
from mathkern.remez import output
from mathkern.remez.errors import FitError
from mathkern.remez.expression import parse_interval
from mathkern.remez.fitting import TYPES, fit
from mathkern.remez.solver import log
from mathkern.remez.vocabulary import FUNCTIONS

_QUIET_SECONDS = 3
_WRITERS = {
    "table": output.to_table,
    "json": output.to_json,
    "python": output.to_python,
    "c": output.to_c,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    accept_minus(parser)
    parser.epilog = f"A formula may use x, pi, e, + - * / ^ and: {' '.join(sorted(FUNCTIONS))}."
    add = parser.add_argument
    add("function", nargs="?", help='a formula in x, such as "sin(x)/x"')
    add("--interval", nargs="+", required=True, metavar="END", help="two ends: -pi/4 pi/4")

    size = parser.add_mutually_exclusive_group().add_argument
    size("--degree", type=int, help="the highest power")
    size("--powers", nargs="+", metavar="K", help="the powers to use: 1 3 5")
    size("--target", metavar="ERROR", help="the least degree whose code errs so little: 1e-9")
    add("--pieces", action="store_true", help="print the pieces that mathkern.approximate fits")

    parity = parser.add_mutually_exclusive_group().add_argument
    for name in ("odd", "even"):
        parity(f"--{name}", dest="parity", action="store_const", const=name, help=f"{name} powers")
    add("--fixed", nargs="+", action="extend", metavar="K=C", help="given coefficients: 0=1 2=-1/2")
    add("--denominator", type=int, metavar="DEGREE", help="make the fit rational")
    add("--centre", "--center", metavar="C", help="use the powers of x - C")
    add("--error", **_one_of(("relative", "absolute")), help="default: relative")
    add("--weight", metavar="FORMULA", help="minimize this times the absolute error")
    add("--dtype", type=type_name, choices=TYPES, help="default: float64")

    style = parser.add_mutually_exclusive_group().add_argument
    style("--format", **_one_of(_WRITERS), help="default: table")
    style("--json", dest="format", action="store_const", const="json", help="--format json")
    add("--plot", metavar="FILE", help="also draw the error, as .png, .svg or .pdf")


@contextmanager
def _progress() -> Iterator[None]:
    """Say what is being worked on, once in every few seconds."""
    last = time.monotonic()

    def is_due(_: logging.LogRecord) -> bool:
        nonlocal last
        if due := time.monotonic() - last >= _QUIET_SECONDS:
            last = time.monotonic()
        return due

    handler, level = logging.StreamHandler(), log.level
    handler.addFilter(is_due)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


@_progress()
def run(args: argparse.Namespace) -> int:
    function, ends = args.function, args.interval
    if function is None:  # --interval takes a formula that follows it
        if "x" not in ends[-1].lower():
            raise FitError('give a formula in x before the options, such as "exp(x)"')
        *ends, function = ends
    if args.pieces:
        print(_pieces(function, parse_interval(*ends), args))
        return 0
    if [args.degree, args.powers, args.target] == [None] * 3:
        raise FitError("give one of --degree, --powers, --target and --pieces")
    if args.plot is not None:
        args.plot = writable(args.plot)
        output.plot_format(args.plot)
    result = fit(
        function,
        parse_interval(*ends),
        args.degree,
        powers=args.powers and _powers(" ".join(args.powers)),
        target=args.target,
        parity=args.parity,
        fixed=_fixed(" ".join(args.fixed or ())),
        denominator=args.denominator or 0,
        centre=args.centre,
        error=args.error,
        weight=args.weight,
        dtype=args.dtype or "float64",
    )
    try:
        if args.plot:
            output.plot(result, args.plot)
    finally:  # neither a full disk nor a closed pipe loses the other output
        print(_WRITERS[args.format or "table"](result))
    return 0


def _pieces(function: str, interval: tuple[str, str], args: argparse.Namespace) -> str:
    chosen = ("degree", "powers", "parity", "fixed", "denominator", "centre", "weight", "plot")
    if any(getattr(args, name) is not None for name in chosen) or args.format in ("python", "c"):
        raise FitError("--pieces takes no options but --target, --error, --dtype and --json")
    if args.error and args.target is None:
        raise FitError("--error says what --target means, so give that too")
    target = {args.error or "relative": args.target or 0}
    pieces = vars(mathkern.approximate(function, interval, **target))["fit"]
    formats = [TYPES[args.dtype]] if args.dtype else []
    return str(pieces.to_json() if args.format == "json" else pieces.to_table(*formats))


def _one_of(choices: Collection[str]) -> dict[str, Any]:
    """An option's choices, in any case and cut short, as in `abs` or `py`."""

    def complete(word: str) -> str:
        return next((c for c in choices if word and c.startswith(word.lower())), word)

    return {"type": complete, "choices": choices}


def _powers(text: str) -> list[int]:
    words = text.strip("[]()").replace(",", " ").split()
    if not all(word.isdecimal() for word in words):
        raise FitError(f"powers are whole numbers from 0, as in 1 3 5, not {text!r}")
    return [int(word) for word in words]


def _fixed(text: str) -> dict[int, str]:
    before, *rest = re.split(r"(?:^|[\s,;]+)(?:x\^|x\*\*)?(\d+)\s*[=:]", text)
    if before:
        raise FitError(f"a fixed term is POWER=COEFFICIENT, as in 2=-1/2, not {before!r}")
    terms = dict(zip(map(int, rest[::2]), rest[1::2], strict=True))
    if 2 * len(terms) < len(rest):
        raise FitError(f"a power is fixed twice in {text!r}")
    return terms
