"""The exported header, object and library, beside glibc's scalar functions and libmvec."""

import ctypes
import subprocess
from collections.abc import Sequence
from functools import partial
from math import nan
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import inputs, native, rivals
from bench.arguments import Selection
from bench.report import LEGEND, Row, Table, publish, with_mean
from bench.timing import Call, alternate
from mathkern import export
from mathkern.catalogue import Function
from mathkern.compiler.host import host
from mathkern.export.libm.symbols import C_NAMES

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


_CALLERS = """
#define CALLER(T) \\
  void T##_1(T (*f)(T), long n, T *x, T *out) { for (long i = 0; i < n; i++) out[i] = f(x[i]); } \\
  void T##_2(T (*f)(T, T), long n, T *x, T *y, T *out) { \\
    for (long i = 0; i < n; i++) out[i] = f(x[i], y[i]); }
CALLER(float) CALLER(double)
"""
_VARIANTS = {128: "b", 256: "d", 512: "e"}


def _symbol_row(function: Function, dtype: str, folder: str, seconds: float) -> Row:
    """One loop calls each contender, so they differ only in an address."""
    arguments, (out,) = inputs.ordinary(function, dtype), inputs.outputs(function, dtype)
    real, suffix = ("float", "f") if dtype == "float32" else ("double", "")
    name, ours = f"{function.c_name}{suffix}", ctypes.CDLL(f"{folder}/libmathkern.so")
    caller = ctypes.PyDLL(f"{folder}/callers.so")[f"{real}_{len(arguments)}"]
    operands = [ctypes.c_long(inputs.SIZE), *(array.ctypes for array in (*arguments, out))]

    def ratio(mine: Call, theirs: Call) -> tuple[float, float]:
        times = alternate({"ours": mine, "theirs": theirs}, inputs.SIZE, seconds / 4)
        return times["ours"], times["theirs"] / times["ours"]

    glibc = ctypes.c_void_p(native.Library("m").address(name))
    cells = [*ratio(partial(caller, ours[name], *operands), partial(caller, glibc, *operands))]
    for bits, letter in _VARIANTS.items():
        symbol = f"_ZGV{letter}N{bits // 8 // out.itemsize}{'v' * len(arguments)}_{name}"
        rival = bits <= host().vector_bits and native.Library("mvec").address(symbol)
        addresses = (ctypes.cast(ours[symbol], ctypes.c_void_p).value or 0, rival) if rival else ()
        calls = [native.over_registers(address, bits, arguments, out) for address in addresses]
        cells += ratio(*calls) if calls else (nan, nan)
    return [name, *cells]


def libm(selection: Selection) -> None:
    """`mathkern export --libm`: its symbols beside those of glibc's libm and libmvec."""
    seconds, tables, glibc = SECONDS * selection.patience, [], native.Library("m")
    names = [f.name for f, name in C_NAMES.items() if f.c_name and glibc.address(name)]
    chosen = (f for f in selection.functions(names) if f.name in names)
    functions = [f for f in chosen if f.signature in ("f->f", "ff->f")]
    vector = [cell for bits in _VARIANTS for cell in (f"{bits} bits, ns", "× libmvec")]
    with TemporaryDirectory() as folder:
        export.write_libm(Path(folder, "libmathkern.so"), [f.name for f in functions])
        command = ["gcc", "-O2", "-shared", "-fPIC", "-x", "c", "-", "-o", f"{folder}/callers.so"]
        subprocess.run(command, input=_CALLERS, text=True, check=True)
        for dtype in selection.dtypes():
            rows = with_mean([_symbol_row(f, dtype, folder, seconds) for f in functions])
            tables.append(Table(dtype, ["", "scalar ns", "× libm", *vector], rows))
    method = f"""Each symbol is called from a plain loop, on {inputs.SIZE} elements from its
    ordinary range, beside glibc's symbol of that name. libmvec may err by 4 ULP. {LEGEND}"""
    publish("libm", "The C library", method, tables, command="python -m bench libm",
            setting=rivals.describe(["libmvec"]), write=selection.is_whole)  # fmt: skip
