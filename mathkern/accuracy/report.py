"""The rows of a survey as a table or as JSON."""

import math
import platform
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np
from tabulate import tabulate

import mathkern
from mathkern.accuracy import reference
from mathkern.accuracy.families import guide
from mathkern.accuracy.subject import SCALED_BOUND, rival
from mathkern.accuracy.survey import Row
from mathkern.accuracy.tally import Case, Tally
from mathkern.compiler.host import host
from mathkern.formats import FORMATS

HEADINGS = (
    *("function", "type", "worst", "at", "mean", "nearest", "reversals", "wrong"),
    *("inputs", "rival", "rival worst", "rival at", "rival mean", "bound"),
)
_LEFT = ("form", "function", "type", "at", "inputs", "rival", "rival at", "bound")

LEGEND = (
    "Errors are in ULP; those with * are in ULP of a scale that the function's docstring names, "
    "such as an amplitude or the terms that cancel. nearest: the share of results that are "
    "correctly rounded. reversals: steps against monotonicity. wrong: wrong special values, "
    "results outside the range, and broken symmetries. rival: NumPy's function, else SciPy's, else "
    "the usual NumPy formula, in a short search; its mean is left out beside a sweep, whose "
    "inputs differ."
)


def setting(rows: Sequence[Row]) -> str:
    """What was measured, on what and against what."""
    references = dict.fromkeys(map(_reference, rows))
    libraries = ", ".join(f"{name} {version(name)}" for name in ("NumPy", "mpmath"))
    return (
        f"mathkern {mathkern.__version__} on {platform.machine()} ({host().cpu}), {libraries}, "
        f"{' '.join(platform.libc_ver()).strip() or platform.system()}. "
        f"Reference: {'; '.join(references)}; mpmath settles close calls and confirms the worst."
    )


def _reference(row: Row) -> str:
    if row.own:
        return f"{row.own}, interpolated"
    return guide(row.subject.function).source or reference.name(FORMATS[row.dtype])


def author(row: Row) -> str:
    """Whose function was measured."""
    return rival(row.subject.function) if row.library == "numpy" else row.library


def title(row: Row) -> str:
    if row.library in ("mathkern", "own"):
        return row.name
    return f"{author(row).lower().replace(' ', '-')}.{row.name}"


def cells(row: Row) -> list[str]:
    tally = row.tally
    # Rounded down, so that 100% means every one.
    share = math.floor(tally.share_correctly_rounded * 10_000) / 100 if tally.measured else 0
    is_swept = row.exhaustive and row.dtype == "float32"
    bound = "nearest" if row.subject.bound == 0.5 else f"< {row.subject.bound:g}"
    if tally.worst_scaled.arguments and row.subject.function.scale:
        bound += f", {SCALED_BOUND:g}*"
    return [
        title(row),
        row.dtype,
        worst(tally),
        worst_inputs(row, tally),
        figure(tally.mean),
        f"{share:.2f}%",
        str(tally.unmonotonic),
        str(tally.wrong + tally.asymmetric),
        "exhaustive" if row.exhaustive else f"{tally.inputs:,} searched",
        rival(row.subject.function) if row.numpy else "",
        worst(row.numpy) if row.numpy else "",
        worst_inputs(row, row.numpy) if row.numpy else "",
        figure(row.numpy.mean) if row.numpy and not is_swept else "",
        f"{bound}: {'holds' if tally.holds else 'BROKEN'}",
    ]


def worst(tally: Tally) -> str:
    cases = {"": tally.worst, "*": tally.worst_scaled}
    return " ".join(figure(case.error) + mark for mark, case in cases.items() if case.arguments)


def worst_inputs(row: Row, tally: Tally) -> str:
    return "; ".join(_point(row, case) for case in (tally.worst, tally.worst_scaled) if case.error)


def figure(error: float) -> str:
    """Never rounded up to 1, which would read as a broken bound."""
    return f"{min(error, 0.999) if error < 1 else error:.3f}" if error < 1000 else f"{error:.1e}"


def _point(row: Row, case: Case) -> str:
    """In the fewest digits that name the same floats."""
    is_short = row.dtype == "float32" and not row.subject.function.takes_integer
    return ", ".join(map(str, np.array(case.point, np.float32 if is_short else None)))


def table(rows: Sequence[Sequence[object]], headings: Sequence[str], style: str) -> str:
    sides = ["left" if heading in _LEFT else "right" for heading in headings]
    return str(tabulate(rows, headings, style, disable_numparse=True, colalign=sides))


def text(rows: Sequence[Row]) -> str:
    columns = zip(HEADINGS, *map(cells, rows), strict=True)
    headings, *lines = zip(*(column for column in columns if any(column[1:])), strict=True)
    return table(lines, headings, "plain")


def markdown(rows: Sequence[Row]) -> str:
    escaped = [[cell.replace("*", r"\*") for cell in cells(row)] for row in rows]
    return table(escaped, HEADINGS, "pipe")


def faults(row: Row) -> list[str]:
    tally = row.tally
    counts = {
        "beyond the bound": tally.beyond_bound,
        "wrong": tally.wrong,
        "not symmetric": tally.asymmetric,
    }
    summary = ", ".join(f"{count} {kind}" for kind, count in counts.items() if count)
    return [f"{title(row)} {row.dtype}: {summary}", *list(dict.fromkeys(tally.faults))[:3]]


def as_json(row: Row) -> dict[str, Any]:
    return {
        "function": row.name,
        "dtype": row.dtype,
        "library": row.library,
        "method": "exhaustive" if row.exhaustive else "searched",
        "reference": _reference(row),
        "reused": row.reused,
        "bound": row.subject.bound,
        **_figures(row.tally),
        "rival": None if row.own else rival(row.subject.function),
        "numpy": row.numpy and _figures(row.numpy),
    }


def _figures(tally: Tally) -> dict[str, Any]:
    figures: dict[str, Any] = {"holds": tally.holds} | asdict(tally)
    del figures["profile"], figures["total_error"]
    for name in ("worst", "worst_scaled"):
        figures[name] = figures[name] if figures[name]["arguments"] else None
    for name in ("mean", "share_correctly_rounded"):
        figures[name] = getattr(tally, name) if tally.measured else None
    return figures
