"""No slow inputs: unusual values mixed into one argument, densely and sparsely."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from bench import inputs, rivals
from bench.inputs import SIZE
from bench.timing import Case, Contest
from mathkern.accuracy.floats import Array
from mathkern.catalogue import Function
from mathkern.formats import FORMATS, Format

SHARES = {"half": 0.5, "one in 100": 0.01, "all": 1.0}
ANGLES = ("sin", "cos", "tan", "sincos")


@dataclass(frozen=True)
class Mixture:
    values: Callable[[Format, Array], Any]
    """Of the format, and of numbers drawn from [0, 1)."""
    goals: dict[str, float]


def _between(low: float, high: float, position: Array) -> Array:
    """Spread evenly over the binades."""
    return np.asarray(np.exp2(np.log2(low) * (1 - position) + np.log2(high) * position))


_THRICE_ORDINARY, _NUMPY = {"ordinary": 1 / 3}, {"numpy": 1.0}

MIXTURES = {
    "NaN": Mixture(lambda f, u: np.nan, _THRICE_ORDINARY),
    "zero": Mixture(lambda f, u: 0.0, _THRICE_ORDINARY),
    "infinite": Mixture(lambda f, u: np.copysign(np.inf, u - 0.5), _THRICE_ORDINARY),
    "-inf": Mixture(lambda f, u: -np.inf, _THRICE_ORDINARY),
    "-1e10": Mixture(lambda f, u: -min(1e10, f.max), _THRICE_ORDINARY),
    "tiny": Mixture(lambda f, u: _between(f.min_normal, f.epsilon, u), _NUMPY),
    "subnormal": Mixture(lambda f, u: _between(f.min_subnormal, f.min_normal, u), _NUMPY),
    "huge": Mixture(lambda f, u: _between(1 / f.epsilon, f.max / 2, u), _THRICE_ORDINARY),
}


def _goals(function: Function, mixture: str) -> dict[str, float]:
    """Huge arguments saturate most functions, but these two kinds must reduce them in full."""
    if function.name == "fmod":
        return _NUMPY
    if function.name in ANGLES and mixture in ("huge", "-1e10"):
        return {"sleef": 1.0}
    return MIXTURES[mixture].goals


def cases(function: Function, dtype: str, options: Namespace) -> Iterator[Case]:
    def prepare(operand: int, mixture: str, share: float) -> Contest:
        plain, out = inputs.ordinary(function, dtype), inputs.outputs(function, dtype)
        chance, position = np.random.default_rng(2).random((2, SIZE))
        unusual = MIXTURES[mixture].values(FORMATS[dtype], position)
        mixed = [*plain]
        mixed[operand] = np.where(chance < share, unusual, plain[operand]).astype(plain[0].dtype)
        ours, usual = inputs.pair(function, mixed, out)
        calls = {"ordinary": inputs.pair(function, plain, out)[0], "numpy": usual}
        forms = rivals.forms(options.peers, function, mixed, out[0])
        calls |= {form: call for form, call in forms.items() if "u35" not in form}
        return Contest(SIZE, ours, calls, _goals(function, mixture))

    floats = [k for k, letter in enumerate(function.inputs) if letter == "f"]
    for operand, mixture, (label, share) in product(floats, MIXTURES, SHARES.items()):
        name = f"{function.name}[{operand}]" if len(floats) > 1 else function.name
        yield Case(dtype, f"{name}, {label}", mixture, partial(prepare, operand, mixture, share))
