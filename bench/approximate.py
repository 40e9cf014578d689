"""Fitted functions beside the SciPy expressions that they stand for."""

import os
from functools import partial
from tempfile import TemporaryDirectory
from time import process_time
from unittest.mock import patch

import numpy as np

import mathkern as mk
from bench.arguments import Selection
from bench.report import LEGEND, Row, Table, publish
from bench.timing import alternate

ELEMENTS = 1 << 14


def approximate(selection: Selection) -> None:
    """`mathkern.approximate` beside SciPy, and the time that its fits take."""
    from scipy import special

    cases = {
        ("j0(x) + 2", (0, 20)): lambda x: special.j0(x) + 2,
        ("j0(x)", (0, 20)): special.j0,
        ("erfc(x) * exp(x^2)", (0, 6)): special.erfcx,
        ("x^3 / (exp(x) - 1)", (0, 20)): lambda x: x * x * x / np.expm1(x),
    }
    rows: list[Row] = []
    for (formula, interval), usual in cases.items():
        with TemporaryDirectory() as empty, patch.dict(os.environ, MATHKERN_CACHE_DIR=empty):
            start = process_time()
            fitted = mk.approximate(formula, interval)
            seconds = process_time() - start
        record = vars(fitted)["fit"]
        for dtype, pieces in sorted(record.pieces.items()):
            x = np.random.default_rng(0).uniform(*interval, ELEMENTS).astype(dtype)
            calls = {"ours": partial(fitted, x), "usual": partial(usual, x)}
            times = alternate(calls, ELEMENTS, 0.1 * selection.patience)
            shape = f"{len(pieces)} of degree {len(pieces[0].coefficients) - 1}"
            figures = record.error[dtype].ulps, times["ours"], times["usual"] / times["ours"]
            rows.append([f"`{formula}` on {interval}", dtype, shape, *figures, seconds])
    header = ["", "type", "pieces", "ULP", "ns", "× SciPy or NumPy", "seconds to fit"]
    method = (
        f"{ELEMENTS} random inputs, on one thread. ULP is the worst error of a sample. One fit "
        f"makes, compiles and measures both types. {LEGEND}"
    )
    publish("approximate", "Fitted functions", method, [Table("Within 2 ULP", header, rows)],
            command="python -m bench approximate", write=selection.is_whole)  # fmt: skip
