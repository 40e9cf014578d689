#!/usr/bin/env python3
"""Write docs/functions.md and the type stubs from the catalogue and the kernels' docstrings."""

import argparse
import textwrap
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import mathkern
from mathkern import catalogue, correctly_rounded
from mathkern.catalogue import (
    COMPLEX,
    REEXPORTS,
    TWINS,
    UFUNCS,
    Function,
)
from mathkern.compiler.sources import method
from mathkern.ufuncs.factory import docstring

ROOT = Path(__file__).parent.parent

INTRODUCTION = f"""\
# Functions

<!-- Written by scripts/generate_reference.py. -->

Every function is a NumPy ufunc for float16, bfloat16, float32 and float64. One whose result is
complex gives complex64 or complex128.

- The bounds below are for float32 and float64. "Below 1 ULP" means that the result is one of the
  two floats around the exact value, and that value itself if it is a float.
  [Accuracy](accuracy.md) has the measured errors.
- In float16 and bfloat16, functions of one argument are correctly rounded. The rest are below
  1 ULP.
- Special values follow C's Annex F, and odd and even functions are exactly so.
- † marks a function that has a [correctly rounded](correctly-rounded.md) float32 form, and ‡ one
  that has a float64 form as well.
- {" and ".join(f"`{twin}` shares the loops of `{name}`" for twin, name in TWINS.items())}.
- These also take [complex numbers](complex.md), and `sqrt` is NumPy's for real ones:
  {", ".join(f"`{name}`" for name in COMPLEX)}.
- These are NumPy's own ufuncs, which are already exact:
  {", ".join(f"`{name}`" for name in REEXPORTS)}.
"""

# Ours, then C, OpenCL, HLSL and CubeCL. A dash is a language that has no such function.
OTHER_NAMES = """
exp10       exp10       exp10       -           -
expm1       expm1       expm1       -           exp_m1
log         log         log         log         ln
log1p       log1p       log1p       -           log1p
sincos      sincos      sincos      sincos      -
sinpi       sinpi       sinpi       -           -
cospi       cospi       cospi       -           -
tanpi       tanpi       tanpi       -           -
arcsin      asin        asin        asin        asin
arccos      acos        acos        acos        acos
arctan      atan        atan        atan        atan
arctan2     atan2       atan2       atan2       atan2
arcsinh     asinh       asinh       -           asinh
arccosh     acosh       acosh       -           acosh
arctanh     atanh       atanh       -           atanh
power       pow         pow         pow         powf
rsqrt       rsqrt       rsqrt       rsqrt       inverse_sqrt
reciprocal  -           native_recip rcp        recip
degrees     -           degrees     degrees     to_degrees
radians     -           radians     radians     to_radians
gamma       tgamma      tgamma      -           -
fma         fma         fma,mad     fma,mad     fma
rint        rint        rint        round       round
round_away  round       round       -           -
fabs        fabs        fabs        abs         abs
fmin        fmin        fmin        min         min
fmax        fmax        fmax        max         max
clamp       -           clamp       clamp       clamp
saturate    -           -           saturate    -
mix         -           mix         lerp        -
frac        -           fract       frac        -
isnan       isnan       isnan       isnan       is_nan
isinf       isinf       isinf       isinf       is_inf
np.vecdot   -           dot         dot         dot
"""


def _bound(function: Function) -> str:
    return "correctly rounded at each step" if function.bound == 0.5 else function.promise


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|").replace("*", "\\*") for cell in cells) + " |"


def _function_row(function: Function) -> str:
    names = ", ".join(f"`{name}`" for name in (function.name, *function.aliases))
    first_paragraph = " ".join(method(function).partition("\n\n")[0].split())
    mark = ("", " †", " ‡")[len(function.rounded_formats)]
    return _row(names + mark, function.summary, _bound(function), first_paragraph)


def _code(names: str) -> str:
    return "" if names == "-" else ", ".join(f"`{name}`" for name in names.split(","))


def page() -> str:
    lines = [INTRODUCTION]
    ours = (function for function in UFUNCS.values() if function is not catalogue.SQRT)
    for family, functions in groupby(ours, lambda function: function.family):
        lines += [f"## {family.replace('_', ' ').capitalize()}\n"]
        lines += [_row("name", "value", "error", "method"), _row(*["---"] * 4)]
        lines += [*map(_function_row, functions), ""]
    lines += ["## Names in other languages\n"]
    lines += ["Every other function has the same name wherever it exists.\n"]
    lines += [_row("mathkern", "C", "OpenCL", "HLSL", "CubeCL"), _row(*["---"] * 5)]
    lines += [_row(*map(_code, line.split())) for line in OTHER_NAMES.strip().splitlines()]
    return "\n".join(lines) + "\n"


def _stub(imports: Iterable[str], names: Iterable[str], rounded: bool) -> str:
    """Editors show the string after a name as its documentation."""
    lines = ["# Written by scripts/generate_reference.py.", *sorted(imports), ""]
    for name in names:
        function = UFUNCS[catalogue.OTHER_NAMES.get(name, name)]
        text = " ".join(docstring(function, rounded).split("\n\n")[:2])
        has_one = len(function.outputs) == 1 or function.is_complex
        lines += [f"{name}: {'OneResult' if has_one else 'TwoResults'}"]
        lines += textwrap.wrap(f'"""{text}"""', 100)
    return "\n".join(lines) + "\n"


def files() -> dict[str, str]:
    kinds = "from mathkern._ufunc import OneResult, TwoResults"
    homes = {
        **dict.fromkeys(mathkern._SUBMODULES, "mathkern"),  # type: ignore[attr-defined]
        **{name: f"mathkern.{home}" for name, home in mathkern._HOMES.items()},  # type: ignore[attr-defined]
        **dict.fromkeys(REEXPORTS, "numpy"),
    }
    imports = [kinds, *(f"from {home} import {name} as {name}" for name, home in homes.items())]
    package = _stub(imports, (*UFUNCS, *catalogue.OTHER_NAMES), False)
    rounded = vars(correctly_rounded)["__all__"]
    return {
        "docs/functions.md": page(),
        "mathkern/__init__.pyi": package + "\n__version__: str\n_IMPORT_TIME: float\n",
        "mathkern/correctly_rounded.pyi": _stub([kinds], rounded, True),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="exit 1 if a file would change")
    check, stale = parser.parse_args().check, []
    for name, text in files().items():
        if not check:
            (ROOT / name).write_text(text, "utf-8", newline="\n")
        elif (ROOT / name).read_text("utf-8") != text:
            stale.append(name)
            print(f"{name} is out of date: run scripts/generate_reference.py")
    return int(bool(stale))


if __name__ == "__main__":
    raise SystemExit(main())
