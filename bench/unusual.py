"""Unusual values mixed into one argument, densely and sparsely."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np

from bench import inputs, rivals
from bench.arguments import ELEMENTARY, Selection
from bench.inputs import SIZE
from bench.report import LEGEND, Row, Table, figure, mean, publish
from bench.timing import Call, alternate
from mathkern.accuracy.floats import Array
from mathkern.catalogue import FUNCTIONS, Function
from mathkern.formats import FORMATS, Format

SHARES = (0.01, 0.5, 1.0)
ANGLES = ("sin", "cos", "tan")
SECONDS = 0.004


def _between(low: float, high: float, position: Array) -> Array:
    """Spread evenly over the binades."""
    return np.asarray(np.exp2(np.log2(low) * (1 - position) + np.log2(high) * position))


KINDS: dict[str, Callable[[Format, Array], Any]] = {
    # of the format, and of numbers drawn from [0, 1)
    "NaN": lambda f, u: np.nan,
    "zero": lambda f, u: 0.0,
    "±inf": lambda f, u: np.copysign(np.inf, u - 0.5),
    "-inf": lambda f, u: -np.inf,
    "-1e10": lambda f, u: -min(1e10, f.max),
    "huge": lambda f, u: _between(1 / f.epsilon, f.max / 2, u),
    "tiny": lambda f, u: _between(f.min_normal, f.epsilon, u),
    "subnormal": lambda f, u: _between(f.min_subnormal, f.min_normal, u),
}
BESIDE_NUMPY = ("tiny", "subnormal")
"""These slow the processor itself, so they are set beside NumPy and not beside ordinary inputs."""
_CHANCE, _POSITION = np.random.default_rng(2).random((2, SIZE))


def _mixtures(plain: list[Array], function: Function, kind: str) -> Iterator[list[Array]]:
    values = KINDS[kind](FORMATS[plain[0].dtype.name], _POSITION)
    for (k, letter), share in product(enumerate(function.inputs), SHARES):
        if letter == "f":
            mixed = np.where(share > _CHANCE, values, plain[k]).astype(plain[k].dtype)
            yield [*plain[:k], mixed, *plain[k + 1 :]]


def _cost(function: Function, dtype: str, kind: str, seconds: float) -> float:
    """The time of the worst mixture, over that of ordinary inputs or over NumPy's."""
    plain, out = inputs.ordinary(function, dtype), inputs.outputs(function, dtype)
    pairs = [inputs.pair(function, mixed, out) for mixed in _mixtures(plain, function, kind)]
    calls: dict[str, Call] = {f"ours {k}": ours for k, (ours, _) in enumerate(pairs)}
    if kind in BESIDE_NUMPY:
        calls |= {f"numpy {k}": usual for k, (_, usual) in enumerate(pairs)}
    else:
        calls["plain"] = inputs.pair(function, plain, out)[0]
    times = alternate(calls, SIZE, seconds)
    return max(
        times[f"ours {k}"] / (times.get("plain") or times[f"numpy {k}"]) for k in range(len(pairs))
    )


def _huge_angles(dtype: str, name: str, seconds: float) -> Row:
    function = FUNCTIONS[name]
    (out,), ratios = inputs.outputs(function, dtype), []
    for mixed in _mixtures(inputs.ordinary(function, dtype), function, "huge"):
        forms = rivals.forms(["sleef"], function, mixed, out)
        calls = {form: call for form, call in forms.items() if "u35" not in form}
        times = alternate({"ours": inputs.pair(function, mixed, [out])[0], **calls}, SIZE, seconds)
        ours = times.pop("ours")
        ratios.append(min(times.values(), default=np.nan) / ours)
    return [f"{name} {dtype}", *ratios]


def _tables(selection: Selection) -> Iterator[Table]:
    seconds, functions = SECONDS * selection.patience, selection.functions(ELEMENTARY)
    costs = {
        dtype: {f.name: {kind: _cost(f, dtype, kind, seconds) for kind in KINDS} for f in functions}
        for dtype in selection.dtypes()
    }
    header = [f"{kind} ÷ NumPy" if kind in BESIDE_NUMPY else kind for kind in KINDS]
    rows: list[Row] = []
    for dtype, table in costs.items():
        columns = [{name: row[kind] for name, row in table.items()} for kind in KINDS]
        worst = [max(column.items(), key=lambda item: item[1]) for column in columns]
        rows.append([f"{dtype}, geometric mean", *(mean(column.values()) for column in columns)])
        rows.append([f"{dtype}, most", *(f"{name} {figure(cost)}" for name, cost in worst)])
    yield Table("Summary", ["", *header], rows)
    for dtype, table in costs.items():
        yield Table(dtype, ["", *header], [[name, *row.values()] for name, row in table.items()])
    if names := [function.name for function in functions if function.name in ANGLES]:
        rows = [_huge_angles(dtype, name, 4 * seconds) for dtype in costs for name in names]
        yield Table("Huge angles, × SLEEF", ["", *(f"{share:.0%}" for share in SHARES)], rows)


def unusual(selection: Selection) -> None:
    """NaN, zeros, infinities, masked logits, and tiny and huge values."""
    method = f"""Each kind of value fills 1%, half or all of one argument, on one thread. A cell
    gives the worst of those times over the time for ordinary inputs, or where the heading says so,
    over NumPy's or SciPy's time for the same inputs. Lower is better. Sines, tangents and
    remainders must reduce a huge argument in full; the last table sets the first two beside SLEEF.
    {LEGEND}"""
    publish("unusual", "Unusual inputs", method, _tables(selection),
            command="python -m bench unusual", setting=rivals.describe(["sleef"]),
            write=selection.is_whole)  # fmt: skip
