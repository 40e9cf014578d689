"""logsumexp, softmax and log_softmax beside SciPy's."""

from functools import partial
from math import inf

import numpy as np
from scipy import special

import mathkern
from bench.arguments import Selection
from bench.report import LEGEND, Row, Table, publish, with_mean
from bench.timing import alternate

NAMES = "logsumexp", "softmax", "log_softmax"
CASES = {
    "100 elements": ((100,), None),
    "10⁶ elements": ((1_000_000,), None),
    "rows of 3": ((50_000, 3), 1),
    "rows of 10": ((20_000, 10), 1),
    "rows of 100": ((2000, 100), 1),
    "rows of 50000": ((8, 50_000), 1),
    "columns of 10": ((10, 20_000), 0),
    "columns of 1000": ((1000, 200), 0),
    "masked rows of 512": ((512, 512), 1),
}


def axes(selection: Selection) -> None:
    """logsumexp, softmax and log_softmax beside SciPy's."""
    tables, random = [], np.random.default_rng(0)
    for dtype in ("float32", "float64"):
        rows: list[Row] = []
        for label, (shape, axis) in CASES.items():
            x = random.normal(0, 3, shape).astype(dtype)
            if label.startswith("masked"):
                x[np.triu_indices(len(x), 1)] = -inf
            figures = []
            for name in NAMES:
                libraries = {"ours": mathkern, "SciPy": special}
                calls = {k: partial(getattr(v, name), x, axis=axis) for k, v in libraries.items()}
                times = alternate(calls, x.size, 0.05 * selection.patience)
                figures += [times["ours"], times["SciPy"] / times["ours"]]
            rows.append([label, *figures])
        header = ["", *(column for name in NAMES for column in (f"{name} ns", "× SciPy"))]
        tables.append(Table(dtype, header, with_mean(rows)))
    method = f"One thread, on normal random numbers. Times are for one element. {LEGEND}"
    publish("axes", "Functions along an axis", method, tables)
