"""Time the functions that have a shape or an order on a GPU: `python -m bench.gpu_special`.

`bench.gpu` checks their bits.
"""

import argparse
from functools import partial
from importlib import import_module
from typing import Any

import mathkern as mk
from bench import special_inputs
from bench.gpu import describe_card, milliseconds, working
from bench.report import LEGEND, Row, Table, mean, publish, with_mean
from bench.special import rival
from bench.special_inputs import BESSEL, STATISTICS, Draw, as_type
from bench.timing import Call
from mathkern.cuda.libraries import cupy

SIZE, DRAWN, SCALARS = 1 << 23, 1 << 19, 3

IN_PYTORCH = {
    **{name: f"bessel_{name}" for name in ("j0", "j1", "y0", "y1")},
    **{name: f"modified_bessel_{name}" for name in ("k0", "k1")},
    **{f"{name}e": f"scaled_modified_bessel_{name}" for name in ("k0", "k1")},
}
"""Where its name is not SciPy's."""


def _call(library: str, name: str, arguments: list[Any]) -> Call | None:
    log = import_module("torch" if library.startswith("torch") else "cupy").log
    return working(lambda: rival(name, import_module(library), log)(*arguments))


def _race(name: str, dtype: str, draw: Draw) -> list[float]:
    """mathkern's time, and the others' over it."""
    import torch

    drawn = as_type((STATISTICS | BESSEL)[name](draw), dtype)
    arrays = [cupy().tile(cupy().asarray(x), SIZE // DRAWN) if x.ndim else x[()] for x in drawn]
    tensors = [torch.as_tensor(x, device=0) for x in arrays]
    ours, *others = milliseconds(
        [
            partial(getattr(mk.cuda, name), *arrays),
            _call("cupyx.scipy.special", name, arrays),
            _call("torch.special", IN_PYTORCH.get(name, name), tensors),
        ],
        rounds=1,
        repeats=2,
    )
    return [ours, *(other / ours for other in others)]


def _row(name: str, dtype: str) -> Row:
    scalar = [_race(name, dtype, Draw(DRAWN, True, seed)) for seed in range(SCALARS)]
    return [name, *map(mean, zip(*scalar, strict=True)), *_race(name, dtype, Draw(DRAWN, False))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", metavar="FUNCTION", help="by default, all")
    named = parser.parse_args().functions
    header = ["", "scalar: ms", "× CuPy", "× PyTorch", "arrays: ms", "× CuPy", "× PyTorch"]
    tables = (
        Table(f"{title}, {dtype}", header, with_mean([_row(name, dtype) for name in names]))
        for dtype in ("float64", "float32")
        for title, cases in (("Distributions", STATISTICS), ("Bessel functions", BESSEL))
        if (names := [name for name in cases if name in named or not named])
    )
    method = f"""Each call has {SIZE:,} elements. {str(special_inputs.__doc__).partition(".")[2]}
    They are scalars, as the mean of {SCALARS} draws, and then arrays. {LEGEND}"""
    title = "Special functions on a GPU"
    publish("gpu-special", title, method, tables, setting=describe_card(), write=not named)


if __name__ == "__main__":
    main()
