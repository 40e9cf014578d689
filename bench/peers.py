"""Every function in every type, beside the other vector math libraries."""

import os
from collections.abc import Sequence
from importlib import import_module

from bench import machine, rivals
from bench.arguments import ELEMENTARY, Selection
from bench.races import METHOD, OURS, Race, details, summary
from bench.report import TABLES, publish
from mathkern import correctly_rounded
from mathkern.catalogue import CORRECTLY_ROUNDED, FUNCTIONS

COMMON = (
    *("exp", "exp2", "exp10", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan"),
    *("arcsin", "arccos", "arctan", "arctan2", "sinh", "cosh", "tanh", "arcsinh", "arccosh"),
    *("arctanh", "power", "cbrt", "hypot", "erf", "erfc", "lgamma", "gamma"),
)
"""The 28 functions that nearly every library has."""
SPECIAL = (
    *("ndtri", "log_ndtr", "erfcx", "erfcinv", "digamma", "log_expit", "exprel", "xlogy"),
    *("xlog1py", "entr", "rel_entr", "sindg", "cosdg", "tandg", "remainder", "floor_divide"),
)
"""Those that statistics and angles in degrees call for."""

COLUMNS = ("numpy", "svml-ha", "svml", "libmvec", "sleef", "sleef-u35", "torch", "jax")
NUMPY = {"numpy": "NumPy or SciPy"}
SVML = {"svml-ha": "SVML, high accuracy", "svml": "SVML, fast"}
FASTEST = {"accurate": "the fastest peer under 1 ULP", "any": "the fastest peer of any accuracy"}


def _races(
    selection: Selection, names: Sequence[str], dtypes: Sequence[str], peers: Sequence[str],
    seconds: float,
) -> dict[str, list[Race]]:  # fmt: skip
    functions, seconds = selection.functions(names), seconds * selection.patience
    return {d: [Race.of(f, d, peers, seconds) for f in functions] for d in selection.dtypes(dtypes)}


def peers(selection: Selection) -> None:
    """The 28 common functions beside every library."""
    is_held = os.environ.items() >= machine.HELD_TO_AVX2.items()
    races = _races(selection, COMMON, ("float32", "float64"), list(rivals.PEERS), 0.12)
    tables = [summary(races, NUMPY | SVML | FASTEST)]
    tables += [details(dtype, group, COLUMNS) for dtype, group in races.items()]
    publish(
        "peers-avx2" if is_held else "peers",
        f"Beside the peers{', all held to AVX2' * is_held}",
        METHOD,
        tables,
        command=f"python -m bench peers{' --avx2' * is_held}",
        setting=rivals.describe(list(rivals.PEERS)),
        write=selection.is_whole,
    )
    if selection.is_whole and not is_held:
        import_module("bench.chart").draw(races, TABLES / "peers.svg")


def _beside_numpy(
    page: str, title: str, selection: Selection, names: Sequence[str], dtypes: Sequence[str]
) -> None:
    races = _races(selection, names, dtypes, ["svml"], 0.03)
    tables = [summary(races, NUMPY | SVML)]
    tables += [details(dtype, group, COLUMNS) for dtype, group in races.items()]
    publish(
        page,
        title,
        METHOD,
        tables,
        command=f"python -m bench {page}",
        setting=rivals.describe(["svml"]),
        write=selection.is_whole,
    )


def special(selection: Selection) -> None:
    """Statistics, log-space, degrees and remainders, beside SciPy, NumPy and SVML."""
    names = [name for name in FUNCTIONS if name in SPECIAL]
    title = "Statistics, log-space, degrees and remainders"
    _beside_numpy("special", title, selection, names, ("float32", "float64"))


def mkl(selection: Selection) -> None:
    """Bessel functions of orders 0 and 1, and exp1, beside Intel's MKL."""
    races = _races(selection, list(rivals.Mkl.NAMES), ("float32", "float64"), ["mkl"], 0.05)
    yardsticks = {"numpy": "SciPy", "mkl-ha": "MKL, high accuracy", "mkl": "MKL, fast"}
    publish(
        "mkl",
        "Beside MKL",
        f"{METHOD} For J and Y, a ULP is that of their amplitude.",
        [summary(races, yardsticks), *(details(*each, list(yardsticks)) for each in races.items())],
        command="python -m bench mkl",
        setting=rivals.describe(["mkl"]),
        write=selection.is_whole,
    )


def others(selection: Selection) -> None:
    """The remaining functions, beside NumPy, SciPy and SVML."""
    names = [name for name in ELEMENTARY if name not in COMMON + SPECIAL]
    _beside_numpy("others", "The remaining functions", selection, names, ("float32", "float64"))


def halves(selection: Selection) -> None:
    """float16 and bfloat16, beside NumPy and SciPy."""
    _beside_numpy("halves", "16-bit floats", selection, ELEMENTARY, ("float16", "bfloat16"))


def rounded32(selection: Selection) -> None:
    """Correctly rounded float32, beside SVML's, NumPy's and the default kernels."""
    races = []
    for function in selection.functions(CORRECTLY_ROUNDED):
        if function.name in CORRECTLY_ROUNDED:
            ufuncs = {
                OURS: getattr(correctly_rounded, function.name),
                "default": getattr(import_module("mathkern"), function.name),
            }
            races.append(
                Race.of(function, "float32", ["svml"], 0.04 * selection.patience, **ufuncs)
            )
    yardsticks = {"svml-cr": "SVML, correctly rounded", **NUMPY, "default": "mathkern's default"}
    publish(
        "rounded32",
        "Correctly rounded float32",
        METHOD,
        [summary({"float32": races}, yardsticks), details("float32", races, list(yardsticks))],
        command="python -m bench rounded32",
        setting=rivals.describe(["svml"]),
        write=selection.is_whole,
    )
