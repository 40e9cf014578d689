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
from mathkern.catalogue import MEASURED, Function, Interval
from mathkern.compiler.operands import Loop
from mathkern.formats import BFLOAT16, FLOAT64, FORMATS, Format

FILE = Path(__file__).with_name("digests.json")
_KINDS, _COUNT = 8, 2048
"""Inputs of each kind. The kinds are kept apart, so that whole vectors are ordinary or unusual."""

Implementation = Callable[[Loop], Callable[..., Any]]
"""Gives the array function that stands for a loop."""


def loops() -> list[Loop]:
    """Everything that has a digest, but bfloat16 where `ml_dtypes` is not installed."""
    formats = [f for f in FORMATS.values() if f != BFLOAT16 or find_spec("ml_dtypes")]
    return [
        Loop.of(function, format, correctly_rounded=library == "correctly_rounded")
        for function in MEASURED.values()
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


def digest(loop: Loop, call: Callable[..., Any]) -> str:
    """`call` takes and returns NumPy arrays. All NaNs count as one."""
    results = Subject(loop.entry, loop.format, call)(*inputs(loop.entry, loop.format))
    with np.errstate(invalid="ignore"):
        wide = np.array(results).astype("<f8")
    wide[np.isnan(wide)] = np.nan
    return hashlib.sha256(wide.tobytes()).hexdigest()[:16]


def inputs(function: Function, format: Format) -> Arguments:
    if format.bits == 16 and function.inputs == "f":
        return as_arguments(function, format, [from_bits(np.arange(1 << 16), format)])
    columns = []
    for k, kind in enumerate(function.inputs):
        words = _words(k)
        x = (
            _floats(format, function.ordinary[k], words)
            if kind == "f"
            else _integers(format, words)
        )
        if function.whole_first and k == 0:
            with np.errstate(invalid="ignore"):  # some are signalling NaNs
                x = np.rint(x)
        # Then each argument is drawn from any kind.
        columns.append(np.concatenate([x, x[words.ravel() % np.uint64(len(x))]]))
    return join([as_arguments(function, format, columns), special_inputs(function, format)])


def _floats(format: Format, ordinary: Interval, words: Array) -> Array:
    usual, far, moderate, tiny, huge, near_one, quarters, patterns = words

    def spread(row: Array, lowest: int, highest: int) -> Array:
        """Over these binades, with the top 53 bits of each word as a signed mantissa."""
        signed = row.view(np.int64)
        exponents = signed % (highest - lowest) + lowest - FLOAT64.fraction_bits
        return np.ldexp((signed >> 11).astype(np.float64), exponents.astype(np.int32))

    reach, precision = format.max_exponent + 2 * format.precision, format.precision
    kinds = [
        _uniform(*ordinary, usual),
        _uniform(-reach, reach, far),  # past where exponentials overflow and underflow
        spread(moderate, -precision, precision),
        spread(tiny, format.min_exponent - precision, format.min_exponent + precision),
        spread(huge, format.max_exponent - 4, format.max_exponent + 1),
        1 + spread(near_one, -precision, 0),
        (quarters.view(np.int64) >> 55) / 4,
    ]
    rounded = locate(np.concatenate(kinds), format).nearest
    return np.concatenate([rounded, from_bits(patterns, format)])


def _uniform(low: float, high: float, words: Array) -> Array:
    fraction = 53 - int(max(-low, high)).bit_length()
    first, last = int(low * 2**fraction), int(high * 2**fraction)
    fixed_point = (words % np.uint64(last - first)).astype(np.int64) + first
    return np.ldexp(fixed_point.astype(np.float64), -fraction)


def _integers(format: Format, words: Array) -> Array:
    reaches = np.resize([20, 3 * format.max_exponent, 100], (_KINDS, 1))
    return (words.view(np.int64) % (2 * reaches) - reaches).ravel()


def _words(stream: int) -> Array:
    """A row for each kind, from SHAKE, which unlike NumPy's generators can never change."""
    data = hashlib.shake_128(bytes([stream])).digest(_KINDS * _COUNT * 8)
    return np.frombuffer(data, "<u8").astype(np.uint64).reshape(_KINDS, _COUNT)
