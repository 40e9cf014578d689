"""`mathkern run --report`: what the patched functions did, told as the program ends."""

import atexit
import os
import sys
from collections.abc import Callable, Iterable
from itertools import groupby
from time import perf_counter
from typing import NamedTuple

from mathkern import startup


class Tally(NamedTuple):
    name: str
    calls: int
    elements: int
    seconds: float


is_wanted = False
sources: list[Callable[[], Iterable[Tally]]] = []


def begin() -> None:
    """This must come before the first patch, which then times every call."""
    global is_wanted
    is_wanted = True
    atexit.register(_tell, os.getpid(), perf_counter())


def _tell(process: int, began: float) -> None:
    if os.getpid() == process:  # else it is a forked child
        print(_table(perf_counter() - began, startup.seconds_spent), file=sys.stderr)


def _table(whole: float, waited: float) -> str:
    from tabulate import tabulate

    rows = sorted(tally for source in sources for tally in source() if tally.calls)
    if not rows:
        return "mathkern: this process called no patched function of NumPy or SciPy"
    functions = [_total(*group) for group in groupby(rows, lambda row: row.name)]
    functions.sort(key=lambda function: -function.seconds)
    lines = [
        *functions,
        _total("all of these", rows),
        ("patching, loading and compiling", None, None, waited),
        ("the whole program", None, None, whole),
    ]
    table: str = tabulate(
        [(*line, line[-1] / whole) for line in lines],
        ["mathkern", "calls", "elements", "seconds", "share"],
        intfmt=",",
        floatfmt=("", "", "", ".4f", ".1%"),
    )
    return table


def _total(name: str, tallies: Iterable[Tally]) -> Tally:
    _, calls, elements, seconds = zip(*tallies, strict=True)
    return Tally(name, sum(calls), sum(elements), sum(seconds))
