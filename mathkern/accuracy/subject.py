"""What is measured: an array function, and the promises that it is held to."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from mathkern.accuracy.families import guide
from mathkern.accuracy.floats import Array, locate
from mathkern.accuracy.parts import in_parts
from mathkern.catalogue import MEASURED, UFUNC_NAMES, Function
from mathkern.catalogue.declaration import LogOf
from mathkern.formats import BFLOAT16, FORMATS, Format

LIBRARIES = ("mathkern", "correctly_rounded", "numpy")
"""`numpy` is what people call today: NumPy's function, else SciPy's, else a NumPy expression."""
SCALED_BOUND = 2.0
"""In ULP of the catalogue's `scale`, where a result cancels."""


@dataclass(frozen=True)
class Subject:
    function: Function
    format: Format
    call: Callable[..., Any]
    correctly_rounded: bool = False

    @classmethod
    def named(
        cls, name: str, dtype: str, library: str | Callable[..., Any] = "mathkern"
    ) -> "Subject":
        """A function of one of the `LIBRARIES`, or any array callable that stands for it."""
        function, format = MEASURED[name], FORMATS[dtype]
        call = library if callable(library) else _find(function, library)
        return cls(function, format, call, library == "correctly_rounded")

    @property
    def bound(self) -> float:
        """0.5 means correctly rounded; any other bound is broken by an error that reaches it."""
        if self.format.bits == 16 and not guide(self.function).interval:
            return 0.5 if self.function.inputs == "f" else 1.0
        return 0.5 if self.correctly_rounded else self.function.bound_in(self.format)

    @property
    def scaled_bound(self) -> float:
        """The bound where the error is measured against a scale."""
        return SCALED_BOUND if self.function.scale else self.bound

    @property
    def range(self) -> tuple[float, float]:
        low, high = map(float, locate(np.array(self.function.range, float), self.format).nearest)
        highest = guide(self.function).highest
        return low, highest(self.format) if highest else high

    def scale(self, *arguments: Array) -> Array:
        """Positive where the error is measured against a scale."""
        size = self.function.scale or guide(self.function).unit
        if size is None or self.bound == 0.5 or (self.function.scale and self.format.bits == 16):
            return np.zeros(len(arguments[0]))
        with np.errstate(all="ignore"):
            scale = np.asarray(size(*(x.astype(np.float64) for x in arguments)), np.float64)
        return np.where(np.isfinite(scale), scale, 0.0)

    def __call__(self, *arguments: Array) -> list[Array]:
        """Each result in the format, which holds integer and boolean results exactly too."""
        with np.errstate(all="ignore"):
            results = self.call(*arguments)
            dtype = self.format.dtype
            return [
                np.asarray(r, dtype) for r in (results if type(results) is tuple else [results])
            ]


def rival(function: Function) -> str:
    """Whose function the library `numpy` stands for."""
    if isinstance(function.usual, LogOf):
        return "SciPy"
    if callable(function.usual):
        return "NumPy formula"
    return "SciPy" if str(function.usual).startswith("scipy") else "NumPy"


def offers(library: str, function: Function, format: Format) -> bool:
    if function.is_complex and format.bits == 16:
        return False
    if library == "correctly_rounded":
        return format in function.rounded_formats
    if library == "numpy":
        needs_scipy = rival(function) == "SciPy"
        return format != BFLOAT16 and not (needs_scipy and find_spec("scipy") is None)
    return True


def _find(function: Function, library: str) -> Any:
    name = UFUNC_NAMES[function.name]
    if library != "numpy":
        module = "mathkern" if library == "mathkern" else f"mathkern.{library}"
        found = getattr(import_module(module), name)
    else:
        usual = function.usual or f"numpy.{name}"
        found = pkgutil.resolve_name(usual) if isinstance(usual, str) else usual
    return in_parts(found, function.complex_signature) if function.is_complex else found
