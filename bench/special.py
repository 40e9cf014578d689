"""The functions behind distributions, and the Bessel functions, beside SciPy."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.special

import mathkern
from bench import special_inputs
from bench.arguments import Selection
from bench.report import LEGEND, Row, Table, mean, publish, with_mean
from bench.special_inputs import Cases, Draw, as_type
from bench.timing import alternate

SIZE = 8192
SCALARS = 6
"""How many draws of the scalar parameters are timed."""


def rival(name: str, library: Any = scipy.special, log: Any = np.log) -> Callable[..., Any]:
    """SciPy has no `log_` forms, so people take the logarithm."""
    if hasattr(library, name):
        return getattr(library, name)  # type: ignore[no-any-return]
    plain = getattr(library, name.removeprefix("log_"))
    return lambda *arguments: log(plain(*arguments))


def _race(name: str, cases: Cases, dtype: str, draw: Draw, seconds: float) -> tuple[float, float]:
    arguments = as_type(cases[name](draw), dtype)
    contenders = {"ours": getattr(mathkern, name), "theirs": rival(name)}
    times = alternate({k: partial(f, *arguments) for k, f in contenders.items()}, SIZE, seconds)
    return times["ours"], times["theirs"] / times["ours"]


def _row(name: str, cases: Cases, dtype: str, seconds: float) -> Row:
    draws = (Draw(SIZE, scalar=True, seed=seed) for seed in range(SCALARS))
    times, ratios = zip(*(_race(name, cases, dtype, d, seconds / 3) for d in draws), strict=True)
    varied = _race(name, cases, dtype, Draw(SIZE, scalar=False), seconds)
    return [name, mean(times), mean(ratios), min(ratios), *varied]


def _publish(page: str, title: str, cases: Cases, selection: Selection) -> None:
    names = [name for name in cases if not selection.names or name in selection.names]
    header = ["", "scalar: ns", "× SciPy", "least", "arrays: ns", "× SciPy"]
    seconds = 0.03 * selection.patience
    tables = [
        Table(dtype, header, with_mean([_row(name, cases, dtype, seconds) for name in names]))
        for dtype in selection.dtypes(("float64", "float32"))
    ]
    method = f"""Each function runs on one thread, on {SIZE} elements.
    {str(special_inputs.__doc__).partition(".")[2]} They are scalars, as the mean and the least of
    {SCALARS} draws, and then arrays. {LEGEND}"""
    command = f"python -m bench {page}"
    publish(page, title, method, tables, command=command, write=selection.is_whole)


def statistics(selection: Selection) -> None:
    """Incomplete gamma and beta, their inverses, distributions and kin, beside SciPy."""
    _publish("statistics", "Distributions and gamma's kin", special_inputs.STATISTICS, selection)


def bessel(selection: Selection) -> None:
    """Bessel functions, line shapes and exponential integrals, beside SciPy."""
    _publish("bessel", "Bessel functions and line shapes", special_inputs.BESSEL, selection)
