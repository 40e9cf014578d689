"""A fit as a table, JSON, Python, C or a plot."""

import json
import math
import os
from collections.abc import Callable, Iterator
from importlib.util import find_spec

import numpy as np

from mathkern.formats import FLOAT32
from mathkern.remez.arithmetic import hex_float, power_of_two
from mathkern.remez.errors import FitError
from mathkern.remez.program import Assignment
from mathkern.remez.result import Fit

_DOTS = 4000


def _title(fit: Fit) -> str:
    low, high = fit.interval
    degree = (fit.degree, max(fit.denominator)) if fit.is_rational else fit.degree
    variable = f" in t = x {'-' if fit.centre > 0 else '+'} {abs(fit.centre)!r}" * bool(fit.centre)
    function = " ".join(fit.function.split())
    return f"{function} on [{low:.10g}, {high:.10g}], degree {degree}{variable}, {fit.format.name}"


def _summary(fit: Fit) -> list[str]:
    def line(label: str, error: float) -> str:
        return f"  {label:20}{error:.6e}" + (f"  {power_of_two(error)}" if error else "")

    evaluation = fit.evaluation
    return [
        _title(fit),
        f"{fit.problem.error_kind} error",
        line("minimax", fit.minimax_error),
        line("after rounding", fit.rounded_error),
        line("evaluated with FMA", evaluation.error)
        + f"  ({evaluation.ulps:.3g} ULP; worst of {len(evaluation.inputs)} inputs)",
    ]


def to_table(fit: Fit) -> str:
    variable = "t" if fit.centre else "x"

    def rows(heading: str, terms: dict[int, float]) -> Iterator[str]:
        yield f"\n{heading}"
        for k, c in terms.items():
            mark = "fixed" if terms is fit.coefficients and k in fit.problem.fixed else ""
            yield f"  {variable}^{k:<3}{c!r:>25}  {hex_float(c):>24}  {mark}".rstrip()

    lines = [*rows("numerator" if fit.is_rational else "coefficients", fit.coefficients)]
    if fit.is_rational:
        lines += rows("denominator", fit.denominator)
    return "\n".join(_summary(fit) + lines)


def to_json(fit: Fit) -> str:
    """Coefficient lists are indexed by power. An error that is not finite is null."""

    def dense(key: str, terms: dict[int, float]) -> dict[str, object]:
        values = [terms.get(k, 0.0) for k in range(max(terms) + 1)]
        return {key: values, f"{key}_hex": [hex_float(value) for value in values]}

    errors = {
        "minimax_error": fit.minimax_error,
        "rounded_error": fit.rounded_error,
        "evaluated_error": fit.evaluated_error,
        "evaluated_ulps": fit.evaluation.ulps,
    }
    record = {
        "function": fit.function,
        "interval": fit.interval,
        "degree": fit.degree,
        "centre": fit.centre,
        "dtype": fit.format.name,
        "error": fit.problem.error_kind,
        **dense("coefficients", fit.coefficients),
        **(dense("denominator", fit.denominator) if fit.is_rational else {}),
        **{key: error if math.isfinite(error) else None for key, error in errors.items()},
        "evaluated_inputs": len(fit.evaluation.inputs),
    }
    return json.dumps(record, indent=2)


def _right_side(step: Assignment, fma: str, literal: Callable[[float], str]) -> str:
    operands = [o if isinstance(o, str) else literal(o) for o in step.operands]
    if step.operation == "fma":
        return f"{fma}({', '.join(operands)})"
    return f" {step.operation} ".join(operands)


def to_python(fit: Fit) -> str:
    """A function for arrays and scalars of the fit's type, which also compiles under Numba."""

    def literal(c: float) -> str:
        return f"np.float32({np.float32(c)!s})" if fit.format is FLOAT32 else repr(c)

    lines = ["import numpy as np"] if fit.format is FLOAT32 else []
    lines += ["import mathkern as mk", "", "", *(f"# {line}" for line in _summary(fit))]
    lines += ["def approximation(x):"]
    lines += [f"    {s.target} = {_right_side(s, 'mk.fma', literal)}" for s in fit.program.steps]
    is_constant = all("x" not in step.operands for step in fit.program.steps)
    shaped = f"p + {literal(0.0)} * x" if is_constant else "p"
    return "\n".join([*lines, f"    return {shaped}"])


def to_c(fit: Fit) -> str:
    real, suffix = ("float", "f") if fit.format is FLOAT32 else ("double", "")
    lines = ["#include <math.h>", "", *(f"// {line}" for line in _summary(fit))]
    lines += [f"static inline {real} approximation({real} x) {{"]
    declared = set()
    for step in fit.program.steps:
        target = step.target if step.target in declared else f"{real} {step.target}"
        value = _right_side(step, f"fma{suffix}", lambda c: hex_float(c) + suffix)
        lines.append(f"    {target} = {value};")
        declared.add(step.target)
    return "\n".join([*lines, "    return p;", "}"])


def plot_format(path: str | os.PathLike[str]) -> str:
    """What `plot` would write to this file, if it can."""
    suffix = os.path.splitext(path)[1][1:].lower() or "png"
    if suffix not in ("png", "svg", "pdf"):
        raise FitError(f"a plot is a .png, .svg or .pdf file, not .{suffix}")
    if not find_spec("matplotlib"):
        raise FitError("a plot needs matplotlib: pip install matplotlib")
    return suffix


def plot(fit: Fit, path: str | os.PathLike[str]) -> None:
    """Draw the error against x, as a .png, .svg or .pdf file."""
    format = plot_format(path)
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 6), layout="constrained")
    figure.suptitle(_title(fit), parse_math=False, wrap=True)
    exact, evaluated = figure.subplots(2, sharex=True)
    exact.plot(*fit.curve, label=f"after rounding: {fit.rounded_error:.3e}")
    level = {"color": "gray", "linestyle": "--", "linewidth": 1}
    exact.axhline(fit.minimax_error, label=f"minimax: {fit.minimax_error:.3e}", **level)
    exact.axhline(-fit.minimax_error, **level)
    sample = fit.evaluation
    label = f"evaluated with FMA: {sample.error:.3e} ({sample.ulps:.3g} ULP)"
    shown = sample.inputs[:_DOTS], sample.errors[:_DOTS]
    evaluated.plot(*shown, ".", color="C1", markersize=2, label=label)
    evaluated.set_xlabel("x")
    for axes in (exact, evaluated):
        axes.set_ylabel(f"{fit.problem.error_kind} error")
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)
        axes.grid(alpha=0.3)
    figure.savefig(path, format=format, dpi=120)
