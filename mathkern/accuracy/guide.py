"""How to judge one function: a fast reference, and where it is likeliest to go wrong."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from mathkern.accuracy.floats import Array
from mathkern.catalogue import Function
from mathkern.formats import Format

COUNTING = np.arange(1.0, 2200)
POWERS_OF_TWO = np.ldexp(1.0, np.arange(-12, 12))


@dataclass(frozen=True)
class Draw:
    """Random arguments, and the means to make them suit each other. Each array has one length."""

    arguments: list[Array]
    format: Format
    random: np.random.Generator
    coin: Array
    exponent: Array
    """One for a result: anywhere, or where it overflows or underflows."""
    nudge: Callable[[Array], Array]
    spread: Callable[[int, int], Array]
    """Numbers of either sign, spread evenly over the binades between two exponents."""

    @property
    def count(self) -> int:
        return len(self.coin)

    def uniform(self, low: float = 0, high: float = 1) -> Array:
        return self.random.uniform(low, high, self.count)

    def normal(self, mean: float, deviation: float) -> Array:
        return self.random.normal(mean, deviation, self.count)

    def one_of(self, *kinds: Array) -> Array:
        """Each element from any of these, with equal chances."""
        return np.choose(self.random.integers(len(kinds), size=self.count), kinds)


def simple_ratios(draw: Draw) -> list[Array]:
    *others, _ = draw.arguments
    ratios = draw.random.integers(-64, 65, draw.count) / 16
    factors = np.where(draw.coin, ratios, draw.spread(-draw.format.precision, 30))
    return [*others, others[0] * factors]


@dataclass(frozen=True)
class Guide:
    formula: Callable[..., Any] | None = None
    """From NumPy and the C library alone; by default, NumPy's function of this name.

    It is good to a few ULP of its arguments' type, and gives Annex F's special values.
    """
    weak_points: Callable[[Format], Iterable[Array]] = lambda format: ()
    """Groups of first arguments: the edges of reductions, exact results, and the like."""
    _: KW_ONLY
    related: Callable[[Draw], list[Array]] = simple_ratios
    """Several arguments that make the hard cases that chance would miss."""
    needs_format: bool = False
    """Whether the formula takes the keyword `format`."""
    exact: Callable[..., Any] | None = None
    """`exact(mpmath, format, nearest, *arguments)`, where the catalogue's value needs a format."""
    is_special: Callable[..., bool] = lambda *point: False
    """Finite arguments at which the formula is right and mpmath is not."""
    highest: Callable[[Format], float] | None = None
    """The largest result, if that is not the rounded end of the range."""
    rounds_twice: bool = False
    """Whether an arithmetic function's formula can mislead by landing on a midpoint."""
    combine_turns: Callable[[Array, Array], Sequence[Array]] | None = None
    """For a function of an angle in radians, its results from the sine and the cosine."""
    envelope: Callable[[Array], Array] | None = None
    """For a function that oscillates, the smooth E with f(x) = Re(E(x) * exp(ix))."""
    interval: tuple[float, float] | None = None
    """If given, only these arguments are judged, and special values are not."""
    judges: Callable[..., Array] | None = None
    """`judges(format, *arguments)`: whether the bound says anything. A search skips the rest."""
    unit: Callable[..., Array] | None = None
    """Of float64 arguments: a size whose ULP measures the error, where it exceeds the result's.

    It is the amplitude of an oscillation, the terms that cancel, or an inverse's sensitivity.
    """
    cost: int = 1
    """How many times fewer inputs a search tries, because the formula is slow."""
    rival_stalls: Callable[..., Array] | None = None
    """Arguments at which the usual function all but hangs. A comparison gives it NaN instead."""
    source: str | None = None
    """What the report calls the formula, if it is not from NumPy and the C library."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Guided(Function):
    """A function that is in no family, and brings its own guide."""

    guide: Guide


def pi(x: Array) -> Any:
    """In the type of x."""
    return 4 * np.arctan(x.dtype.type(1))


def exponential_edges(unit: float) -> Callable[[Format], Iterable[Array]]:
    """For a function that doubles when its argument grows by `unit`."""
    return lambda format: (COUNTING * (unit / 2), COUNTING[:256] * (unit / 64))


def logarithm_edges(inverse: Callable[[Array], Array]) -> Callable[[Format], list[Array]]:
    """`inverse` leads from the logarithm that a function takes to the function's argument."""
    edges = np.ldexp(np.c_[[1, np.sqrt(2), 1.5, 4 / 3]], np.arange(-8, 24)).ravel()
    edges = np.concatenate([edges, 1 + COUNTING[:64] / 64, np.exp(POWERS_OF_TWO[:18])])
    return lambda format: [inverse(np.concatenate([np.log(edges), -np.log(edges)]))]


def below_one(format: Format) -> Array:
    return 1 - np.ldexp(1.0, -np.arange(format.precision))
