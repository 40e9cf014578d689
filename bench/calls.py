"""The ways that people call a function, each beside the same call of NumPy or SciPy."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from math import nan
from typing import Any

import numpy as np

from bench import inputs
from bench.arguments import Selection
from bench.inputs import SIZE
from bench.report import LEGEND, Row, Table, publish, with_mean
from bench.timing import speedup
from mathkern.accuracy.floats import Array
from mathkern.catalogue import FUNCTIONS, Function

SAMPLE = ("exp", "log", "sin", "tanh", "arctan2", "power")
SMALL = (1, 10, 100)
EXPONENTS = (2.5, 0, 1, 2, 3, 4, 0.5, -0.5, -1)
SECONDS = 0.02

Arrange = Callable[[list[Array]], list[Any]]


@dataclass(frozen=True)
class Arrangement:
    arrange: Arrange = list
    fewest_arguments: int = 1
    where: Array | None = None


def _block(x: Array, width: int, taken: Any) -> Array:
    """The values of `x`, as part of each row of a wider table."""
    table = np.empty((x.size // np.empty(width)[taken].size, width), x.dtype)
    table[:, taken] = x.reshape(table[:, taken].shape)
    return table[:, taken]


def _each(change: Callable[[Array], Array]) -> Arrangement:
    return Arrangement(lambda arguments: [change(x) for x in arguments])


def _whole(x: Array) -> Array:
    """Integers of the type that NumPy computes in the type of `x`."""
    return np.ceil(x).astype({2: np.int8, 4: np.int16, 8: np.int64}[x.itemsize])


LAYOUTS = {
    "column": _each(lambda x: _block(x, 4, 1)),
    "reversed": _each(lambda x: x[::-1]),
    "transposed": _each(lambda x: x.reshape(128, -1).T),
    "rows of 2": _each(lambda x: _block(x, 3, slice(2))),
    "rows of 16": _each(lambda x: _block(x, 20, slice(16))),
    "integers": Arrangement(lambda xs: [_whole(xs[0]), *xs[1:]]),
    "where, in runs": Arrangement(where=np.arange(SIZE) // 1024 % 2 == 0),
    "where, at random": Arrangement(where=np.random.default_rng(1).random(SIZE) < 0.5),
    "outer": Arrangement(lambda xs: [xs[0][:128, None], *(x[:128] for x in xs[1:])], 2),
    "by row": Arrangement(lambda xs: [xs[0].reshape(-1, 4), *(x[:4] for x in xs[1:])], 2),
    "scalar": Arrangement(lambda xs: [xs[0], *(x[0].item() for x in xs[1:])], 2),
}
_USUAL_FORM_REFUSES = {("isnormal", "integers"), ("step", "scalar")}


def laid_out(function: Function, dtype: str, name: str) -> tuple[Any, Any] | None:
    """mathkern's call and the usual one in a layout, if both can be made."""
    layout = LAYOUTS[name]
    # Expressions have no where=, and SciPy 1.17's functions crash the process when given it.
    lacks_where = layout.where is not None and function.usual is not None
    is_refused = lacks_where or (function.name, name) in _USUAL_FORM_REFUSES
    if is_refused or len(function.inputs) < layout.fewest_arguments:
        return None
    arguments = layout.arrange(inputs.ordinary(function, dtype))
    out = inputs.outputs(function, dtype, np.broadcast(*arguments).shape)
    mask = {} if layout.where is None else {"where": layout.where}
    return inputs.pair(function, arguments, out, **mask)


def _small_calls(selection: Selection, seconds: float) -> Table:
    sizes = [(dtype, size) for dtype in selection.dtypes() for size in SMALL]
    rows: list[Row] = []
    for function in selection.functions(SAMPLE):
        numbers = [x.item() for x in inputs.ordinary(function, "float64", 1)]
        cases = [numbers, *(inputs.ordinary(function, *size) for size in sizes)]
        rows.append([function.name, *(speedup(*inputs.pair(function, c), seconds) for c in cases)])
    header = ["", "Python float", *(f"{size} {dtype}" for dtype, size in sizes)]
    return Table("Small calls, × NumPy", header, with_mean(rows))


def _layouts(selection: Selection, dtype: str, seconds: float) -> Table:
    rows: list[Row] = []
    for function in selection.functions(SAMPLE):
        pairs = (laid_out(function, dtype, layout) for layout in LAYOUTS)
        rows.append([function.name, *(speedup(*pair, seconds) if pair else nan for pair in pairs)])
    return Table(f"Layouts of {dtype}, × NumPy", ["", *LAYOUTS], with_mean(rows))


def _exponents(selection: Selection, seconds: float) -> Table:
    power = FUNCTIONS["power"]
    rows: list[Row] = []
    for dtype in selection.dtypes():
        base, out = inputs.ordinary(power, dtype)[0], inputs.outputs(power, dtype)
        for form, spell in (("a scalar", float), ("an array", partial(np.full_like, base))):
            pairs = (inputs.pair(power, [base, spell(y)], out) for y in EXPONENTS)
            rows.append([f"{dtype}, {form}", *(speedup(*pair, seconds) for pair in pairs)])
    return Table("`power` with one exponent, × NumPy", ["", *map(str, EXPONENTS)], rows)


def _tables(selection: Selection) -> Iterator[Table]:
    seconds = SECONDS * selection.patience
    yield _small_calls(selection, seconds)
    yield from (_layouts(selection, dtype, seconds) for dtype in selection.dtypes())
    if FUNCTIONS["power"] in selection.functions(SAMPLE):
        yield _exponents(selection, seconds)


def calls(selection: Selection) -> None:
    """Small calls, strides, broadcasts, integers, where= and single exponents, beside NumPy."""
    method = f"""One thread. Calls that are not small have {SIZE} elements and `out=`. {LEGEND}
    NumPy's iterator costs both sides the same, so ratios shrink toward 1 where it buffers or
    casts."""
    publish("calls", "Small calls and layouts", method, _tables(selection),
            command="python -m bench calls", write=selection.is_whole)  # fmt: skip
