"""The ways that people call a function, each beside the same call of NumPy or SciPy."""

import os
from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np

import mathkern
from bench import inputs
from bench.inputs import SIZE
from bench.timing import Call, Case, Contest
from mathkern.accuracy.floats import Array
from mathkern.catalogue import CORRECTLY_ROUNDED, Function

NO_SLOWER = 0.9
"""Allowing 10% for noise."""


def _in_cache(function: Function, dtype: str, goal: float) -> Contest:
    arguments, out = inputs.ordinary(function, dtype), inputs.outputs(function, dtype)
    ours, usual = inputs.pair(function, arguments, out)
    return Contest(SIZE, ours, {"numpy": usual}, {"numpy": goal})


def _goal(function: Function, dtype: str) -> float:
    if function.family in ("exact", "shader"):
        return NO_SLOWER
    return 5 if dtype == "float16" else 1


def functions(function: Function, dtype: str, _: Namespace) -> Iterator[Case]:
    prepare = partial(_in_cache, function, dtype, _goal(function, dtype))
    yield Case("Every function", function.name, dtype, prepare)


def rounded(function: Function, dtype: str, _: Namespace) -> Iterator[Case]:
    def prepare() -> Contest:
        contest = _in_cache(function, dtype, 1)
        default: Any = contest.ours
        ufunc = getattr(import_module("mathkern.correctly_rounded"), function.name)
        contest.ours, contest.rivals["default"] = partial(ufunc, *default.args), default
        return contest

    if dtype == "float32" and function.name in CORRECTLY_ROUNDED:
        yield Case("Correctly rounded float32", function.name, "", prepare)


def patched(function: Function, dtype: str, _: Namespace) -> Iterator[Case]:
    def prepare() -> Contest:
        contest = _in_cache(function, dtype, _goal(function, dtype))
        contest.ours, contest.rivals["direct"] = contest.rivals["numpy"], contest.ours
        contest.within = mathkern.patch_numpy
        return contest

    if function.usual is None:
        yield Case("Patched NumPy", function.name, dtype, prepare)


def exponents(function: Function, dtype: str, _: Namespace) -> Iterator[Case]:
    def prepare(exponent: float) -> Contest:
        base, out = inputs.ordinary(function, dtype)[0], inputs.outputs(function, dtype)
        ours, usual = inputs.pair(function, [base, exponent], out)
        return Contest(SIZE, ours, {"numpy": usual}, {"numpy": NO_SLOWER})

    for exponent in (2, 0.5, -1) if function.name == "power" else ():
        yield Case("Scalar exponents", f"power(x, {exponent})", dtype, partial(prepare, exponent))


@contextmanager
def _on_all_threads() -> Iterator[None]:
    mathkern.set_num_threads(_cores())
    try:
        yield
    finally:
        mathkern.set_num_threads(1)


def _cores() -> int:
    return len(os.sched_getaffinity(0))


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_cores())


def _threaded_copy(source: Array, out: Array | None) -> None:
    out = np.empty_like(source) if out is None else out
    pieces = (np.array_split(array, _cores()) for array in (out, source))
    list(_pool().map(np.copyto, *pieces))


def sizes(function: Function, dtype: str, options: Namespace) -> Iterator[Case]:
    def prepare(size: int, given: bool) -> Contest:
        # Repeating a million values is far quicker than drawing a hundred million.
        arguments = [np.resize(x, size) for x in inputs.ordinary(function, dtype, min(size, 10**6))]
        out = inputs.outputs(function, dtype, size) if given and inputs.takes_out(function) else []
        ours, usual = inputs.pair(function, arguments, out)
        calls: dict[str, Call] = {"numpy": usual}
        goals = {"numpy": NO_SLOWER}
        if size >= 10**6:
            calls["threaded copy"] = partial(_threaded_copy, arguments[0], out[0] if out else None)
        if size >= 10**7:
            goals["threaded copy"] = 1 / 1.3
        return Contest(size, ours, calls, goals, within=_on_all_threads)

    for power in range(9):
        for given, way in ((True, "out="), (False, "new")):
            if 10**power <= options.largest:
                yield Case(
                    dtype, f"{function.name} 10^{power}", way, partial(prepare, 10**power, given)
                )


def _block(x: Array, width: int, taken: Any) -> Array:
    """The values of `x`, as part of each row of a wider table."""
    table = np.empty((x.size // np.empty(width)[taken].size, width), x.dtype)
    table[:, taken] = x.reshape(table[:, taken].shape)
    return table[:, taken]


def _each(change: Callable[[Array], Array]) -> Callable[[list[Array]], list[Any]]:
    return lambda arguments: [change(x) for x in arguments]


_LONG, _SHORT = 2.0, NO_SLOWER
_RANDOM_HALF = np.random.default_rng(1).random(SIZE) < 0.5

LAYOUTS: dict[str, tuple[float, int, Callable[[list[Array]], list[Any]], Array | None]] = {
    # heading: (goal, the fewest arguments it needs, the arguments rearranged, where=)
    "column": (_LONG, 1, _each(lambda x: _block(x, 4, 1)), None),
    "reversed": (_LONG, 1, _each(lambda x: x[::-1]), None),
    "transposed": (_LONG, 1, _each(lambda x: x.reshape(128, -1).T), None),
    "rows of 2": (_SHORT, 1, _each(lambda x: _block(x, 3, slice(2))), None),
    "rows of 16": (_SHORT, 1, _each(lambda x: _block(x, 20, slice(16))), None),
    "outer": (_LONG, 2, lambda xs: [xs[0][:128, None], *(x[:128] for x in xs[1:])], None),
    "by row": (_SHORT, 2, lambda xs: [xs[0].reshape(-1, 4), *(x[:4] for x in xs[1:])], None),
    "scalar": (_LONG, 2, lambda xs: [xs[0], *(x[0].item() for x in xs[1:])], None),
    "integers": (_LONG, 1, lambda xs: [_whole(xs[0]), *xs[1:]], None),
    "where runs": (_LONG, 1, list, np.arange(SIZE) // 1024 % 2 == 0),
    "where random": (_SHORT, 1, list, _RANDOM_HALF),
}
_USUAL_FORM_REFUSES = {("isnormal", "integers"), ("step", "scalar")}


def _whole(x: Array) -> Array:
    """Integers of the type that NumPy computes in the type of `x`."""
    return np.ceil(x).astype({2: np.int8, 4: np.int16, 8: np.int64}[x.itemsize])


def layouts(function: Function, dtype: str, _: Namespace) -> Iterator[Case]:
    def prepare(layout: str) -> Contest:
        goal, _, arrange, where = LAYOUTS[layout]
        arguments = arrange(inputs.ordinary(function, dtype))
        out = inputs.outputs(function, dtype, np.broadcast(*arguments).shape)
        mask = {} if where is None else {"where": where}
        ours, usual = inputs.pair(function, arguments, out, **mask)
        goal = NO_SLOWER if function.family in ("exact", "shader") else goal
        return Contest(SIZE, ours, {"numpy": usual}, {"numpy": goal})

    # Expressions have no where=, and SciPy 1.17's functions crash the process when given it.
    takes_where = function.usual is None
    for layout, (_goal, fewest, _arrange, where) in LAYOUTS.items():
        applies = len(function.inputs) >= fewest and (where is None or takes_where)
        if applies and (function.name, layout) not in _USUAL_FORM_REFUSES:
            yield Case(dtype, function.name, layout, partial(prepare, layout))
