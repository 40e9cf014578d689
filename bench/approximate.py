"""Fitted functions beside the SciPy expressions that they stand for."""

import math
import os
from functools import partial
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any
from unittest.mock import patch

import numpy as np

import mathkern as mk
from bench.arguments import Selection
from bench.report import LEGEND, Row, Table, publish
from bench.timing import alternate

ELEMENTS = 1 << 14


def approximate(selection: Selection) -> None:
    """`mathkern.approximate` beside SciPy, and the time that its fits take."""
    from scipy import integrate, special, stats

    @np.vectorize
    def debye(x: float) -> Any:
        return integrate.quad(lambda t: t**3 / math.expm1(t), 0, x)[0]

    formulas = {
        ("j0(x) + 2", (0, 20)): lambda x: special.j0(x) + 2,
        ("j0(x)", (0, 20)): special.j0,
        ("erfc(x) * exp(x^2)", (0, 6)): special.erfcx,
        ("x^3 / (exp(x) - 1)", (0, 20)): lambda x: x * x * x / np.expm1(x),
        ("exp(-x*x)", (0, 12)): lambda x: np.exp(-x * x),
    }
    callables = {
        ("special.kv(1.2, x)", (1e-3, 50)): partial(special.kv, 1.2),
        ("stats.gamma(2.5).ppf", (1e-9, 1 - 1e-9)): stats.gamma(2.5).ppf,
        ("Debye's integral by quad", (0, 30)): debye,
    }
    rows: list[Row] = []
    for (name, interval), usual in (formulas | callables).items():
        with TemporaryDirectory() as empty, patch.dict(os.environ, MATHKERN_CACHE_DIR=empty):
            start = process_time()
            fitted = mk.approximate(name if (name, interval) in formulas else usual, interval)
            seconds = process_time() - start
        record = vars(fitted)["fit"]
        for dtype, pieces in sorted(record.pieces.items()):
            x = np.random.default_rng(0).uniform(interval[0], interval[1], ELEMENTS).astype(dtype)
            calls = {"ours": partial(fitted, x), "usual": partial(usual, x)}
            times = alternate(calls, ELEMENTS, 0.1 * selection.patience)
            shape = f"{len(pieces)} of degree {len(pieces[0].coefficients) - 1}"
            figures = record.error[dtype].ulps, times["ours"], times["usual"] / times["ours"]
            rows.append([f"`{name}` on {interval}", dtype, shape, *figures, seconds])
    header = ["", "type", "pieces", "ULP", "ns", "× SciPy or NumPy", "seconds to fit"]
    method = (
        f"{ELEMENTS} random inputs, on one thread. ULP is the worst error of a sample: from a "
        "formula's exact value, or from a callable's own noisy result. One fit "
        f"makes, compiles and measures both types. {LEGEND}"
    )
    publish("approximate", "Fitted functions", method, [Table("With no target", header, rows)],
            command="python -m bench approximate", write=selection.is_whole)  # fmt: skip
