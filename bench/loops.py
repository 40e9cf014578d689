"""mathkern inside Numba's loops, on one thread."""

import argparse
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from statistics import geometric_mean
from time import perf_counter
from types import FunctionType, ModuleType
from typing import Any

import numba
import numexpr
import numpy as np
from scipy import special

import mathkern as mk
from bench import inputs, machine
from bench.existing_loops import LOOPS
from bench.report import LEGEND, Row, Table, figure, publish, with_mean
from bench.timing import alternate
from mathkern.catalogue import FUNCTIONS, Function

TYPES = ("float32", "float64")
COMMON = ("exp", "log", "sin", "sincos", "tanh", "arctan2", "power", "erf", "lgamma", "hypot")


def _library(name: str, **functions: object) -> ModuleType:
    library = ModuleType(name)
    vars(library).update(functions)
    return library


MATH = _library(
    "scalar_math",
    **{name: getattr(math, name) for name in ("exp", "log", "sin", "cos", "tanh")},
    arcsin=math.asin,
    ndtr=numba.njit(lambda x: 0.5 * math.erfc(x * -math.sqrt(0.5))),
    softplus=numba.njit(lambda x: max(x, 0.0) + math.log1p(math.exp(-abs(x)))),
)
NUMPY = _library(
    "array_math",
    **{name: getattr(np, name) for name in ("exp", "log", "sin", "cos", "tanh", "arcsin")},
    ndtr=special.ndtr,
    softplus=lambda x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),  # outruns np.logaddexp
)


def on(library: ModuleType, function: Any) -> Any:
    """The same code, with the same Numba options if any, calling another library as `mk`."""
    plain = getattr(function, "py_func", function)
    copy = FunctionType(plain.__code__, {**plain.__globals__, "mk": library})
    return copy if plain is function else numba.jit(**function.targetoptions)(copy)


def existing(options: argparse.Namespace) -> Iterator[Table]:
    x, y = np.random.default_rng(0).uniform(0.01, 1, (2, inputs.SIZE))
    rows: dict[bool, list[Row]] = {True: [], False: []}
    for function, compile in LOOPS.items():
        usual, ours = compile(function), compile(function)
        with mk.patch_numba():
            result = ours(x, y)
        np.testing.assert_allclose(result, usual(x, y), 1e-9, 1e-12, err_msg=function.__name__)
        calls = {"usual": partial(usual, x, y), "patched": partial(ours, x, y)}
        before, after = alternate(calls, len(x), options.seconds).values()
        row: Row = [function.__name__.replace("_", " "), before, after, before / after]
        rows[bool(mk.vectorization(ours))].append(row)
    for vectorizes, which in ((True, "vectorize"), (False, "cannot vectorize")):
        title = f"Unedited float64 loops that {which}, under patch_numba"
        yield Table(title, ["", "ns before", "ns patched", "×"], with_mean(rows[vectorizes]))


def plain_loop(function: Function) -> Any:
    """What a user would write to call one function, by how many operands it has."""
    f = getattr(mk, function.name)

    def unary(x: Any, out: Any) -> None:
        for i in range(len(x)):
            out[i] = f(x[i])

    def binary(x: Any, y: Any, out: Any) -> None:
        for i in range(len(x)):
            out[i] = f(x[i], y[i])

    def ternary(x: Any, y: Any, z: Any, out: Any) -> None:
        for i in range(len(x)):
            out[i] = f(x[i], y[i], z[i])

    def two_results(x: Any, first: Any, second: Any) -> None:
        for i in range(len(x)):
            first[i], second[i] = f(x[i])

    return numba.njit(two_results if f.nout == 2 else (unary, binary, ternary)[f.nin - 1])


def functions(options: argparse.Namespace) -> Iterator[Table]:
    rows, speedups = [], {dtype: list[float]() for dtype in options.dtype}
    for name in options.functions:
        function, row = FUNCTIONS[name], [name]
        loop = plain_loop(function)
        for dtype in options.dtype:
            operands = *inputs.ordinary(function, dtype), *inputs.outputs(function, dtype)
            start = perf_counter()
            loop(*operands)
            compiling = perf_counter() - start
            calls = {
                "loop": partial(loop, *operands),
                "ufunc": partial(getattr(mk, name), *operands),
            }
            times = alternate(calls, inputs.SIZE, options.seconds / 10)
            speedups[dtype].append(times["ufunc"] / times["loop"])
            row += map(figure, (times["loop"], speedups[dtype][-1], compiling))
        rows.append(row)
    means = [figure(geometric_mean(values)) for values in speedups.values()]
    rows.append(["geometric mean", *(cell for mean in means for cell in ("", mean, ""))])
    header = [text for dtype in options.dtype for text in (dtype, "× ufunc", "compile s")]
    yield Table("One function in a plain loop", ["", *header], rows)


def _evaluate(expression: str, **values: Any) -> Any:
    return numexpr.evaluate(expression, values)


def _numexpr_forms() -> Iterator[tuple[str, Callable[..., Any]]]:
    """numexpr has no `ndtr` and no fast reduction, so SciPy and NumPy do those steps."""

    def haversine(a: Any, b: Any, c: Any, d: Any) -> Any:
        square = "sin((c - a) * (r/2))**2 + cos(a*r) * cos(c*r) * sin((d - b) * (r/2))**2"
        return _evaluate(f"12742 * arcsin(sqrt({square}))", a=a, b=b, c=c, d=d, r=np.pi / 180)

    def black_scholes(s: Any, k: Any, t: Any, v: Any) -> Any:
        w = _evaluate("v * sqrt(t)", v=v, t=t)
        d = _evaluate("(log(s/k) + 0.03*t) / w + 0.5*w", s=s, k=k, t=t, w=w)
        p, q = special.ndtr(d), special.ndtr(d - w)
        return _evaluate("s*p - k * exp(-0.03*t) * q", s=s, k=k, t=t, p=p, q=q)

    def gelu(x: Any) -> Any:
        h, s, c = np.array([0.5, np.sqrt(2 / np.pi), 0.044715], np.float32)
        return _evaluate("h*x * (1 + tanh(s * (x + c*x*x*x)))", x=x, h=h, s=s, c=c)

    def softmax(x: Any, visible: Any) -> Any:
        x = _evaluate("where(v, x, masked)", v=visible, x=x, masked=np.float32(-np.inf))
        w = _evaluate("exp(x - m)", x=x, m=x.max(axis=1, keepdims=True))
        return _evaluate("w / s", w=w, s=w.sum(axis=1, keepdims=True))

    def logistic(x: Any, y: Any, a: float, b: float) -> Any:
        z = _evaluate("a + b*x", a=a, b=b, x=x)
        return _evaluate("y*z - where(z > 0, z, 0) - log1p(exp(-abs(z)))", y=y, z=z).sum()

    return ((f.__name__, f) for f in (haversine, black_scholes, gelu, softmax, logistic))


def examples(options: argparse.Namespace) -> Iterator[Table]:
    rows: list[Row] = []
    for name, with_numexpr in _numexpr_forms():
        example = import_module(f"examples.{name}")
        ways = {
            "loop": example.in_a_loop,
            "NumPy": on(NUMPY, example.with_ufuncs),
            "numexpr": with_numexpr,
            "Numba math": on(MATH, example.in_a_loop),
            "ufuncs": example.with_ufuncs,
        }
        data = example.sample()
        calls = {way: partial(call, *data) for way, call in ways.items()}
        expected = calls["NumPy"]()
        for way, call in calls.items():
            np.testing.assert_allclose(call(), expected, 1e-5, 1e-6, err_msg=f"{name}, {way}")
        times = alternate(calls, data[0].size, 3 * options.seconds)
        ours = times.pop("loop")
        rows.append([name, ours, *(time / ours for time in times.values())])
    header = ["", "ns", *(f"× {way}" for way in times)]
    yield Table("The examples as mathkern loops", header, with_mean(rows))


SUITES = {suite.__name__: suite for suite in (existing, examples, functions)}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.loops", description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--functions", nargs="+", choices=FUNCTIONS, default=COMMON, metavar="NAME")
    parser.add_argument("--dtype", nargs="+", choices=TYPES, default=TYPES, help="for `functions`")
    parser.add_argument("--seconds", type=float, default=0.3, help="for each row of `existing`")
    options = parser.parse_args(arguments)
    mk.set_num_threads(1)
    numba.set_num_threads(1)
    numexpr.set_num_threads(1)
    method = f"{__doc__} Times are nanoseconds per element. {LEGEND}"
    tables = (table for suite in options.suites for table in SUITES[suite](options))
    setting, is_whole = machine.describe("numba", "numexpr"), options == parser.parse_args([])
    publish("loops", "Numba loops", method, tables, setting=setting, write=is_whole)


if __name__ == "__main__":
    main()
