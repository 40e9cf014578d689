"""A user's own array function as a subject, held to a formula on an interval."""

import os
import pkgutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Guide, Guided
from mathkern.accuracy.interpolant import Interpolant, chebyshev_nodes
from mathkern.accuracy.subject import Subject
from mathkern.formats import FLOAT32, FLOAT64, FORMATS
from mathkern.remez.expression import Expression, parse_interval
from mathkern.remez.fitting import read_interval
from mathkern.remez.values import precise_value


@dataclass(frozen=True)
class Own:
    """It is plain data, so that worker processes can be given it."""

    name: str
    """As in `module:function` or `folder/file.py:function`."""
    formula: str
    interval: tuple[float, float]
    bound: float

    @staticmethod
    def read(name: str, formula: str, ends: list[str], bound: float) -> "Own":
        low, high = map(float, read_interval(parse_interval(*ends), FLOAT64))
        exact = Expression(formula)
        for x in chebyshev_nodes(low, high):
            if precise_value(exact, x) is None:
                raise ValueError(f"{exact} has no real value at x = {float(x):.8g}")
        if not 0.5 <= bound <= 2**22:
            raise ValueError(f"--bound is from 0.5 to {2**22} ULP, not {bound:g}")
        return Own(name, str(exact), (low, high), bound)

    @cache  # noqa: B019  (equal copies, one for each part of a sweep, share the reference)
    def subject(self, dtype: str) -> Subject:
        format, exact, given = FORMATS[dtype], Expression(self.formula), _import(self.name)
        guide = Guide(
            Interpolant(exact, self.interval),
            lambda _: [np.array(self.interval)],
            is_special=lambda x: precise_value(exact, x) is None,
            interval=self.interval,
        )
        widest = min(format.max, FLOAT64.max / 2)  # a width must be finite
        low, high = np.clip(self.interval, -widest, widest)
        function = Guided(
            self.name,
            "own",
            str(self),
            ((low, high),),
            lambda _, x: precise_value(exact, x),
            bound=self.bound,
            guide=guide,
        )

        def call(x: Array) -> Array:
            """The function sees only the inputs that it is meant for."""
            inside, results = self.holds(x), np.full_like(x, np.nan)
            if inside.any():
                results[inside] = _results(self.name, given, x[inside])
            return results

        return Subject(function, format, call)

    def try_out(self, dtype: str) -> None:
        """Refuse at once what would fail in a worker."""
        with np.errstate(over="ignore"):
            x = np.linspace(*self.subject(dtype).function.ordinary[0], 9).astype(dtype)
        if not self.holds(x).any():
            raise ValueError(f"there is no {dtype} in the interval")
        self.subject(dtype)(x)

    def holds(self, x: Array) -> Array:
        low, high = map(np.float64, self.interval)
        return (x >= low) & (x <= high)

    @property
    def binades(self) -> range:
        """Those of float32 that the interval reaches, by their exponent field."""
        low, high = self.interval
        sizes = np.minimum([max(low, -high, 0), max(-low, high)], FLOAT32.max).astype(np.float32)
        first, last = sizes.view(np.uint32) >> FLOAT32.fraction_bits
        return range(first, last + 1)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.formula} on [{low:.10g}, {high:.10g}]"


def _import(name: str) -> Callable[[Array], Any]:
    """From the present folder too, as under `python -m`."""
    module, _, attribute = name.rpartition(":")
    folder, module = os.path.split(os.path.expanduser(module).removesuffix(".py"))
    if (folder := os.path.abspath(folder)) not in sys.path:
        sys.path.insert(0, folder)
    try:
        found = pkgutil.resolve_name(f"{module}:{attribute.removesuffix('(x)')}")
    except (Exception, SystemExit) as error:
        raise ValueError(f"cannot import {name}: {type(error).__name__}: {error}") from None
    if not callable(found):
        raise ValueError(f"{name} is not a function")
    return found  # type: ignore[no-any-return]


def _results(name: str, function: Callable[[Array], Any], x: Array) -> Array:
    try:
        results = np.asarray(function(x))
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise ValueError(f"{name} fails on an array of {x.dtype}: {cause}") from None
    if results.shape != x.shape or not np.can_cast(results.dtype, np.longdouble):
        raise ValueError(
            f"{name} must return a real number for each input, not {results.dtype} of shape "
            f"{results.shape} for {len(x)} inputs"
        )
    return results
