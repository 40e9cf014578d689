"""Check and time `mathkern.fuse` on other libraries' functions: `python -m bench.unedited`.

It needs pvlib, astropy, scikit-image, SciPy and statsmodels. Words after the command pick functions
by name, and `--explain` shows how each call ran.
"""

import argparse
import warnings
from functools import partial
from importlib.metadata import version
from time import thread_time
from typing import Any

import numpy as np

import mathkern as mk
from bench import machine
from bench.libraries import Case, cases
from bench.report import LEGEND, Row, Table, publish, with_mean
from bench.timing import alternate

SIZES = 10**6, 30_000, 5000, 500, 10
LIBRARIES = "pvlib", "astropy", "scikit-image", "statsmodels"


def check(result: Any, expected: Any) -> None:
    """The same types and values."""
    assert type(result) is type(expected)
    if isinstance(expected, dict):
        check(list(result.items()), list(expected.items()))
    elif isinstance(expected, tuple | list):
        for pair in zip(result, expected, strict=True):
            check(*pair)
    else:
        np.testing.assert_array_equal(result, expected, strict=True)


def measure(case: Case, explains: bool) -> Row:
    ratios = []
    for size in SIZES:
        fused, arguments = mk.fuse(case.function), case.arguments(size)
        explanation = fused.explain(*arguments)
        with mk.patch_numpy(), mk.patch_scipy():
            given = case.arguments(size)
            check((explanation.result, arguments), (case.function(*given), given))
            for _ in range(2):  # the second call may repeat the first
                check(fused(*case.arguments(size)), explanation.result)
        if size == SIZES[0]:
            loops = explanation.loops
            if explains:
                print(case.name, explanation, flush=True)
        del explanation, given
        calls = {"ours": partial(fused, *arguments), "plain": partial(case.function, *arguments)}
        ours, plain = alternate(calls, size, 0.02, clock=thread_time).values()
        ratios.append(plain / ours)
    return [case.name, *ratios, str(loops)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--explain", action="store_true")
    options = parser.parse_args()
    mk.set_num_threads(1)
    warnings.simplefilter("ignore")
    chosen = [c for c in cases() if not options.words or any(w in c.name for w in options.words)]
    rows = [measure(case, options.explain) for case in chosen]
    mean, *rows = with_mean(rows)
    least = ["least", *(min(row[k + 1] for row in rows) for k in range(len(SIZES))), ""]
    header = ["", *(f"× at {size:,}" for size in SIZES), "loops"]
    table = Table(f"{len(rows)} functions", header, [[*mean[:-1], ""], least, *rows])
    method = f"""The functions are listed in `bench/libraries.py`. Each is given to `fuse` as it is,
    and timed against itself with no patch, on one thread. The timed calls have the same
    arguments, so those that are a single loop are not traced again. Every result and argument is
    compared with the plain function's under the patches. {LEGEND}"""
    setting = ", ".join([machine.describe(), *(f"{name} {version(name)}" for name in LIBRARIES)])
    title = "Fusing other libraries' functions"
    publish("unedited", title, method, [table], setting=setting, write=not options.words)


if __name__ == "__main__":
    main()
