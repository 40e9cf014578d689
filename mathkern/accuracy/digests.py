"""Whether a machine gives this release's bits: a hash of each function's results on fixed inputs.

The inputs are built from integers alone, so they are the same everywhere too.
"""

import hashlib
import json
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from mathkern.accuracy.arguments import Arguments, as_arguments, join, special_inputs
from mathkern.accuracy.floats import Array, from_bits, locate
from mathkern.accuracy.subject import Subject, offers
from mathkern.catalogue import FUNCTIONS, Function
from mathkern.formats import BFLOAT16, FORMATS, Format
from mathkern.ufuncs.abi import Loop

FILE = Path(__file__).with_name("digests.json")
_COUNT = 4096
"""Inputs of each kind. The kinds are kept apart, so that whole vectors are ordinary or unusual."""

Implementation = Callable[[Loop], Callable[..., Any]]
"""Gives the array function that stands for a loop."""


def loops() -> list[Loop]:
    """Everything that has a digest, but bfloat16 where `ml_dtypes` is not installed."""
    formats = [f for f in FORMATS.values() if f != BFLOAT16 or find_spec("ml_dtypes")]
    return [
        Loop(function, format, correctly_rounded=library == "correctly_rounded")
        for function in FUNCTIONS.values()
        for format in formats
        for library in ("mathkern", "correctly_rounded")
        if offers(library, function, format)
    ]


def ufunc(loop: Loop) -> Callable[..., Any]:
    library = "correctly_rounded" if loop.correctly_rounded else "mathkern"
    return Subject.named(loop.function.name, loop.format.name, library).call


def verify(implementation: Implementation = ufunc, only: Iterable[Loop] | None = None) -> list[str]:
    """The names of the loops whose bits are not the release's, such as `exp-float32`."""
    expected = json.loads(FILE.read_text())
    chosen = loops() if only is None else only
    return [
        str(loop) for loop in chosen if digest(loop, implementation(loop)) != expected[str(loop)]
    ]


def regenerate() -> None:
    FILE.write_text(json.dumps({str(x): digest(x, ufunc(x)) for x in loops()}, indent=0) + "\n")


def digest(loop: Loop, call: Callable[..., Any]) -> str:
    """`call` takes and returns NumPy arrays. All NaNs count as one."""
    results = Subject(loop.function, loop.format, call)(*inputs(loop.function, loop.format))
    with np.errstate(invalid="ignore"):
        wide = np.array(results).astype("<f8")
    wide[np.isnan(wide)] = np.nan
    return hashlib.sha256(wide.tobytes()).hexdigest()[:16]


def inputs(function: Function, format: Format) -> Arguments:
    if format.bits == 16 and function.inputs == "f":
        return as_arguments(function, format, [from_bits(np.arange(1 << 16), format)])
    kinds = [
        _integers(format, k) if kind == "i" else _floats(format, *function.ordinary[k], k)
        for k, kind in enumerate(function.inputs)
    ]
    return join([as_arguments(function, format, kinds), special_inputs(function, format)])


def _floats(format: Format, low: float, high: float, argument: int) -> Array:
    """Ordinary values, moderate ones, multiples of a quarter, and any bit pattern."""
    words = _words(argument)
    fraction = 62 - int(max(-low, high)).bit_length()
    first, last = int(low * 2**fraction), int(high * 2**fraction)
    fixed_point = (words[0] % np.uint64(last - first)).astype(np.int64) + first
    signed = words.view(np.int64)
    exponents = (signed[1] % (2 * format.precision) - format.precision - 52).astype(np.int32)
    values = [
        np.ldexp((fixed_point >> 9).astype(np.float64), 9 - fraction),
        np.ldexp((signed[1] >> 11).astype(np.float64), exponents),
        (signed[2] >> 55) / 4,
    ]
    rounded = locate(np.concatenate(values), format).nearest
    return np.concatenate([rounded, from_bits(words[3], format)])


def _integers(format: Format, argument: int) -> Array:
    reaches = np.array([[20], [format.max_exponent], [100], [3 * format.max_exponent]])
    return (_words(argument).view(np.int64) % (2 * reaches) - reaches).ravel()


def _words(stream: int) -> Array:
    """Four rows of random words from SHAKE, which unlike NumPy's generators can never change."""
    data = hashlib.shake_128(bytes([stream])).digest(4 * _COUNT * 8)
    return np.frombuffer(data, "<u8").astype(np.uint64).reshape(4, _COUNT)
