"""The findings of a survey as a table or as JSON."""

import math
import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np
from tabulate import tabulate

import mathkern
from mathkern.accuracy import reference
from mathkern.accuracy.families import guide
from mathkern.accuracy.subject import SCALED_BOUND, rival
from mathkern.accuracy.survey import Finding
from mathkern.accuracy.tally import Case, ErrorTally
from mathkern.compiler.host import host
from mathkern.formats import FORMATS

LEFT_ALIGNED = ("form", "function", "type", "at", "inputs", "rival", "rival at", "bound")

LEGEND = (
    "Errors are in ULP; those with * are in ULP of a scale that the function's docstring names, "
    "such as an amplitude or the terms that cancel. nearest: the share of results that are "
    "correctly rounded. reversals: steps against monotonicity. wrong: wrong special values, "
    "results outside the range, and broken symmetries. rival: NumPy's function, else SciPy's, else "
    "the usual NumPy formula, in a short search; its mean is left out beside a sweep, whose "
    "inputs differ."
)


def setting(findings: Sequence[Finding]) -> str:
    """What was measured, on what and against what."""
    references = dict.fromkeys(map(_reference, findings))
    libraries = ", ".join(f"{name} {version(name)}" for name in ("NumPy", "mpmath"))
    return (
        f"mathkern {mathkern.__version__} on {platform.machine()} ({host().cpu}), {libraries}, "
        f"{' '.join(platform.libc_ver()).strip() or platform.system()}. "
        f"Reference: {'; '.join(references)}; mpmath settles close calls and confirms the worst."
    )


def _reference(finding: Finding) -> str:
    if finding.own:
        return f"{finding.own}, interpolated"
    return guide(finding.subject.function).source or reference.name(FORMATS[finding.dtype])


def author(finding: Finding) -> str:
    """Whose function was measured."""
    return rival(finding.subject.function) if finding.library == "numpy" else finding.library


def title(finding: Finding) -> str:
    if finding.library in ("mathkern", "own"):
        return finding.name
    return f"{author(finding).lower().replace(' ', '-')}.{finding.name}"


def cells(finding: Finding) -> dict[str, str]:
    """A row of the table, by heading."""
    tally, usual = finding.tally, finding.numpy
    # Rounded down, so that 100% means every one.
    share = math.floor(tally.share_correctly_rounded * 10_000) / 100 if tally.measured else 0
    is_swept = finding.exhaustive and finding.dtype == "float32"
    bound = "nearest" if finding.subject.bound == 0.5 else f"< {finding.subject.bound:g}"
    if tally.worst_scaled.arguments and finding.subject.function.scale:
        bound += f", {SCALED_BOUND:g}*"
    return {
        "function": title(finding),
        "type": finding.dtype,
        "worst": worst(tally),
        "at": worst_inputs(finding, tally),
        "mean": figure(tally.mean),
        "nearest": f"{share:.2f}%",
        "reversals": str(tally.unmonotonic),
        "wrong": str(tally.wrong + tally.asymmetric),
        "inputs": "exhaustive" if finding.exhaustive else f"{tally.inputs:,} searched",
        "rival": rival(finding.subject.function) if usual else "",
        "rival worst": worst(usual) if usual else "",
        "rival at": worst_inputs(finding, usual) if usual else "",
        "rival mean": figure(usual.mean) if usual and not is_swept else "",
        "bound": f"{bound}: {'holds' if tally.holds else 'BROKEN'}",
    }


def worst(tally: ErrorTally) -> str:
    cases = {"": tally.worst, "*": tally.worst_scaled}
    return " ".join(figure(case.error) + mark for mark, case in cases.items() if case.arguments)


def worst_inputs(finding: Finding, tally: ErrorTally) -> str:
    return "; ".join(
        _point(finding, case) for case in (tally.worst, tally.worst_scaled) if case.error
    )


def figure(error: float) -> str:
    """Never rounded up to 1, which would read as a broken bound."""
    return f"{min(error, 0.999) if error < 1 else error:.3f}" if error < 1000 else f"{error:.1e}"


def _point(finding: Finding, case: Case) -> str:
    """In the fewest digits that name the same floats."""
    is_short = finding.dtype == "float32" and not finding.subject.function.takes_integer
    return ", ".join(map(str, np.array(case.point, np.float32 if is_short else None)))


def table(rows: Sequence[Mapping[str, object]], style: str) -> str:
    sides = ["left" if heading in LEFT_ALIGNED else "right" for heading in rows[0]]
    return str(tabulate(rows, "keys", style, disable_numparse=True, colalign=sides))


def text(findings: Sequence[Finding]) -> str:
    rows = list(map(cells, findings))
    filled = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    return table([{heading: row[heading] for heading in filled} for row in rows], "plain")


def faults(finding: Finding) -> list[str]:
    tally = finding.tally
    counts = {
        "beyond the bound": tally.beyond_bound,
        "wrong": tally.wrong,
        "not symmetric": tally.asymmetric,
    }
    summary = ", ".join(f"{count} {kind}" for kind, count in counts.items() if count)
    return [f"{title(finding)} {finding.dtype}: {summary}", *list(dict.fromkeys(tally.faults))[:3]]


def as_json(finding: Finding) -> dict[str, Any]:
    return {
        "function": finding.name,
        "dtype": finding.dtype,
        "library": finding.library,
        "method": "exhaustive" if finding.exhaustive else "searched",
        "reference": _reference(finding),
        "reused": finding.reused,
        "bound": finding.subject.bound,
        **_figures(finding.tally),
        "rival": None if finding.own else rival(finding.subject.function),
        "numpy": finding.numpy and _figures(finding.numpy),
    }


def _figures(tally: ErrorTally) -> dict[str, Any]:
    figures: dict[str, Any] = {"holds": tally.holds} | asdict(tally)
    del figures["profile"], figures["total_error"]
    for name in ("worst", "worst_scaled"):
        figures[name] = figures[name] if figures[name]["arguments"] else None
    for name in ("mean", "share_correctly_rounded"):
        figures[name] = getattr(tally, name) if tally.measured else None
    return figures
