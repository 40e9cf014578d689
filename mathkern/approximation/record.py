"""A fitted function as plain data, which is what the disk cache and a pickle hold.

Old pickles must open, so these classes keep their names, and a new field has a default.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from mathkern.formats import FLOAT32, FLOAT64, Format


@dataclass(frozen=True)
class Target:
    """An error is allowed if it is within any of these."""

    ulps: float
    relative: float
    absolute: float

    def least(self, size: Any) -> Any:
        """The error that any float64 result of this size is allowed, or each in an array."""
        ulp = np.maximum(size * (FLOAT64.epsilon / 2), FLOAT64.min_subnormal)
        return np.maximum(np.maximum(self.ulps * ulp, self.relative * size), self.absolute)

    def is_absolute_at(self, size: Any) -> Any:
        """Whether a float64 result of this size is allowed hardly more error than 0 is."""
        return self.least(size) <= 1.5 * self.least(0.0)

    def __str__(self) -> str:
        others = {"a relative": self.relative, "an absolute": self.absolute}
        looser = (f" or {kind} error of {size:.3g}" for kind, size in others.items() if size)
        return f"{self.ulps:g} ULP{''.join(looser)}"


DEFAULT = Target(ulps=2.0, relative=0.0, absolute=0.0)


@dataclass(frozen=True)
class Piece:
    start: float
    """It serves the floats from here to the next piece."""
    centre: float
    coefficients: list[list[float]]
    """Of the powers of t = (x - centre)*scale from 0 up, each as one float or the sum of two."""
    scale: float = 1.0
    """A power of two. It is 1 unless a coefficient would then overflow or underflow."""


@dataclass(frozen=True)
class Error:
    """The worst that was found on a sample of inputs. Others may err a little more."""

    ulps: float
    at: float
    """The input with that error in ULP."""
    absolute: float
    inputs: int
    relative: float = math.nan

    def __str__(self) -> str:
        return (
            f"{self.ulps:.3g} ULP at {self.at!r}, {self.relative:.3g} relative and "
            f"{self.absolute:.3g} absolute (worst of {self.inputs} inputs)"
        )


@dataclass(frozen=True)
class Approximation:
    function: str
    interval: tuple[float, float]
    target: Target
    ends: dict[str, list[float]]
    """By type, the first and the last input."""
    pieces: dict[str, list[Piece]]
    """By type. Where float32 has none, it is computed in float64."""
    error: dict[str, Error]
    """By type."""

    def computed_in(self, format: Format) -> Format:
        return format if format.name in self.pieces else FLOAT64

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.function} on [{low:.10g}, {high:.10g}], within {self.target}"

    def to_json(self) -> str:
        return json.dumps(self, default=vars)

    def to_table(self, *formats: Format) -> str:
        parts = ["\n".join(self._lines(format)) for format in formats or (FLOAT32, FLOAT64)]
        return "\n\n".join([str(self), *parts])

    def _lines(self, format: Format) -> Iterator[str]:
        working = self.computed_in(format)
        pieces = self.pieces[working.name]
        degree = len(pieces[0].coefficients) - 1
        computed = f", computed in {working.name}" * (working is not format)
        yield f"{format.name}: {len(pieces)} pieces of degree {degree}{computed}"
        yield f"  error {self.error[format.name]}"
        for piece in pieces:
            t = f"x - {piece.centre!r}".replace("- -", "+ ")
            t = t if piece.scale == 1 else f"({t}) * {piece.scale!r}"
            yield f"\n  from {piece.start!r}, with t = {t}"
            for power, parts in enumerate(piece.coefficients):
                yield f"    t^{power:<3}" + " +".join(f"{part!r:>25}" for part in parts)
