"""The exported header beside the C library's functions, and the object beside libmvec's."""

import ctypes
import subprocess
from collections.abc import Sequence
from functools import partial
from math import nan
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import inputs, rivals
from bench.arguments import Selection
from bench.report import LEGEND, Row, Table, publish, with_mean
from bench.timing import Call, alternate
from mathkern import export
from mathkern.catalogue import Function

NAMES = (
    *("exp", "expm1", "log", "log1p", "sin", "cos", "tan", "arcsin", "arctan", "arctan2"),
    *("sinh", "tanh", "power", "cbrt", "hypot", "erf"),
)
COMPILERS = ("gcc", "clang")
SECONDS = 0.1


def _program(functions: Sequence[Function], dtype: str) -> str:
    """For each function, a plain loop over the header's and one over the C library's."""
    real, suffix = ("float", "f") if dtype == "float32" else ("double", "")
    lines = ['#include "scalar.h"']
    for function in functions:
        names = "xy"[: len(function.inputs)]
        arrays = "".join(f"const {real} *{x}, " for x in names)
        ours, theirs = f"mathkern_{function.name}_{dtype}", f"{function.c_name}{suffix}"
        for kind, callee in (("header", ours), ("libm", theirs)):
            lines += [
                f"void {kind}_{function.name}(size_t count, {arrays}{real} *out) {{",
                "  for (size_t i = 0; i < count; i++)",
                f"    out[i] = {callee}({', '.join(f'{x}[i]' for x in names)});",
                "}",
            ]
    return "\n".join(lines)


def _libraries(functions: Sequence[Function], dtype: str) -> dict[str, ctypes.CDLL]:
    names, libraries = [function.name for function in functions], dict[str, ctypes.CDLL]()
    with TemporaryDirectory() as folder:
        for output in ("scalar.h", "vector.o"):
            export.write(Path(folder, output), names, dtypes=dtype)
        Path(folder, "main.c").write_text(_program(functions, dtype))
        for compiler in COMPILERS:
            options = f"-O2 -march=native -shared -fPIC main.c vector.o -lm -o {compiler}.so"
            subprocess.run([compiler, *options.split()], cwd=folder, check=True)
            libraries[compiler] = ctypes.PyDLL(f"{folder}/{compiler}.so")
    return libraries


def _row(function: Function, dtype: str, built: dict[str, ctypes.CDLL], seconds: float) -> Row:
    arguments, (out,) = inputs.ordinary(function, dtype), inputs.outputs(function, dtype)
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in (*arguments, out)]
    symbols = {name: library[f"header_{function.name}"] for name, library in built.items()}
    symbols["libm"] = built["gcc"][f"libm_{function.name}"]
    symbols["object"] = built["gcc"][f"mathkern_{function.name}_{dtype}_array"]
    count = ctypes.c_size_t(inputs.SIZE)
    calls: dict[str, Call] = {name: partial(f, count, *pointers) for name, f in symbols.items()}
    vector = rivals.forms(["libmvec"], function, arguments, out)
    calls |= vector | {"ufunc": inputs.pair(function, arguments, [out])[0]}
    times = alternate(calls, inputs.SIZE, seconds)
    libmvec = min((times[form] for form in vector), default=nan)
    scalar = [cell for name in COMPILERS for cell in (times[name], times["libm"] / times[name])]
    ours = times["object"]
    return [function.name, *scalar, ours, libmvec / ours, times["ufunc"] / ours]


def exported(selection: Selection) -> None:
    """`mathkern export`: the header beside glibc, and the object beside libmvec."""
    seconds, tables = SECONDS * selection.patience, []
    candidates = selection.functions(NAMES)
    functions = [f for f in candidates if f.c_name and f.signature in ("f->f", "ff->f")]
    scalar = [cell for name in COMPILERS for cell in (f"header ns, {name}", "× libm")]
    for dtype in selection.dtypes():
        built = _libraries(functions, dtype)
        rows = with_mean([_row(function, dtype, built, seconds) for function in functions])
        tables.append(Table(dtype, ["", *scalar, "object ns", "× libmvec", "× ufunc"], rows))
    method = f"""Each function runs on one thread, on {inputs.SIZE} elements from its ordinary
    range. The header's functions and the C library's scalar ones (libm) are called from a plain
    loop, compiled with `-O2 -march=native`. libmvec may err by 4 ULP. {LEGEND}"""
    publish("exported", "Exported code", method, tables, command="python -m bench exported",
            setting=rivals.describe(["libmvec"]), write=selection.is_whole)  # fmt: skip
