"""From a thousand elements to far more than the caches hold, on one thread and on all."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

import mathkern as mk
from bench import inputs, machine
from bench.arguments import Selection
from bench.report import LEGEND, Row, Table, publish
from bench.timing import Call, alternate
from mathkern.accuracy.floats import Array
from mathkern.catalogue import Function

SIZES = (10**3, 10**4, 10**5, 10**6, 10**7, 3 * 10**7)
RIVALS = ("NumPy", "one thread", "copy")


def _on(threads: int, call: Call) -> None:
    mk.set_num_threads(threads)
    call()


def _copy(pool: ThreadPoolExecutor, source: Array, out: Array | None = None, *_: Array) -> None:
    out = np.empty_like(source) if out is None else out
    list(pool.map(np.copyto, *(np.array_split(array, machine.cores()) for array in (out, source))))


def _figures(
    function: Function, arguments: list[Array], out: list[Array], pool: ThreadPoolExecutor,
    seconds: float,
) -> list[float]:  # fmt: skip
    ours, usual = inputs.pair(function, arguments, out)
    size = arguments[0].size
    calls: dict[str, Call] = {
        "all": partial(_on, machine.cores(), ours),
        "NumPy": partial(_on, 1, usual),  # which pays for the setting too
        "one thread": partial(_on, 1, ours),
    }
    if size >= 10**6:
        calls["copy"] = partial(_copy, pool, arguments[0], *out)
    times = alternate(calls, size, seconds, fewest_rounds=2)
    return [times["all"], *(times.get(rival, np.nan) / times["all"] for rival in RIVALS)]


def _tables(selection: Selection, pool: ThreadPoolExecutor) -> Iterator[Table]:
    columns = ["ns", *(f"× {rival}" for rival in RIVALS)]
    header = ["elements", *columns, *(f"new: {column}" for column in columns)]
    for function in selection.functions(("exp",)):
        for dtype in selection.dtypes():
            # Repeating a million values is far quicker than drawing more.
            values = inputs.ordinary(function, dtype, 10**6)
            rows: list[Row] = []
            for size in SIZES:
                arguments = [np.resize(x, size) for x in values]
                ways = [inputs.outputs(function, dtype, size), []]
                seconds = 0.05 * selection.patience
                cells = [_figures(function, arguments, out, pool, seconds) for out in ways]
                rows.append([f"{size:,}", *cells[0], *cells[1]])
            yield Table(f"{function.name}, {dtype}", header, rows)


def sizes(selection: Selection) -> None:
    """Small and large arrays, on one thread and on all."""
    method = f"""mathkern may use {machine.cores()} threads. The first columns are with `out=`, and
    those marked "new" allocate the result. The copy runs on as many threads, and shows what memory
    allows. Times are per element. {LEGEND}"""
    with ThreadPoolExecutor(machine.cores()) as pool:
        publish("sizes", "Sizes and threads", method, _tables(selection, pool),
                command="python -m bench sizes", write=selection.is_whole)  # fmt: skip
    mk.set_num_threads(1)
