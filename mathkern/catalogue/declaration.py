"""What is declared of each function."""

import pkgutil
from dataclasses import KW_ONLY, dataclass
from math import inf
from typing import Any, Literal

import numpy as np

from mathkern.formats import FLOAT32, FLOAT64, DType, Format
from mathkern.operation import Formula, Operation

Interval = tuple[float, float]

POSITIVE, UNIT = (0, inf), (-1, 1)

QUANTILE_UNIT = "the result's, or what half an ULP of the smaller tail moves it by if that is more"

ROUNDED_IN_FLOAT64 = (
    *("exp", "exp2", "exp10", "expm1", "log", "log2", "log10", "log1p"),
    *("sin", "cos", "tan", "sincos", "sinpi", "cospi", "tanpi"),
    *("arcsin", "arccos", "arctan", "arctan2"),
    *("sinh", "cosh", "tanh", "arcsinh", "arccosh", "arctanh"),
    *("power", "cbrt", "hypot", "rsqrt", "erf", "erfc"),
)
"""The functions that have a first stage and a second look, in `mathkern.precision`."""


@dataclass(frozen=True)
class LogOf:
    """As a `usual`: the logarithm of a function of SciPy's, which has no form of its own for it."""

    name: str

    def __call__(self, *arguments: Any) -> Any:
        return np.log(pkgutil.resolve_name(self.name)(*arguments))


@dataclass(frozen=True, eq=False)
class Function(Operation):
    family: str
    """The module of `mathkern.kernels` that holds the kernel of this name."""
    summary: str
    ordinary: tuple[Interval, ...]
    """For each argument, the range that the benchmark draws from."""
    exact: Formula
    """`exact(mpmath, *arguments)`: the value for finite arguments in the domain."""
    _: KW_ONLY
    complex_signature: str = ""
    """Its ufunc's operands if any is complex, as in `ff->c`. A `c` is two `f` of `signature`."""
    aliases: tuple[str, ...] = ()
    c_name: str | None = None
    usual: str | Formula | None = None
    """What people call today, if not NumPy's function of this name: a name or an expression."""
    domain: Interval = (-inf, inf)
    """Of the first argument. The result is NaN outside it."""
    whole_first: bool = False
    """Whether it is NaN as well unless the first argument is a whole number."""
    parity: Literal["odd", "even"] | None = None
    """In the first argument."""
    bound: float = 1.0
    """The error stays below this many ULP; 0.5 means correctly rounded."""
    float64_bound: float | None = None
    """Stands for `bound` in float64, where no wider format can take up the rounding errors."""
    unit: str | None = None
    """Where a ULP is not always the result's, a clause that says what it is, for the documents.

    It follows "where a ULP is". The guide's `unit` computes that size.
    """
    scale: Formula | None = None
    """Where a result cancels, the bound is 2 ULP of `max(|result|, scale(*arguments))`.

    A scale of zero means that the usual bound holds for those arguments.
    """
    arithmetic: bool = False
    """Whether IEEE's operations define it, so that there is nothing to approximate."""
    grows_slowly: bool = False
    """Whether the result for every finite argument is far from overflow and underflow."""
    rounded_in_float32: bool = True
    """For one argument, whether `mathkern.correctly_rounded` has it. 16 bits always are."""
    ties: Literal[-1, 0, 1] = 0
    """A wider result that is a midpoint of a narrow format goes away from zero (1) or to it (-1).

    That suits log_ndtr's -x**2/2 and j1's x/2, which often are one, and hide the other terms.
    """
    cheap: bool = False
    """Whether a GPU computes a 16-bit result sooner than it reads one from a table."""
    units: tuple[str, ...] = ()
    """NumPy's functions that, one after the other, treat physical units as this one does."""

    @property
    def is_complex(self) -> bool:
        """Whether some of its inputs or outputs, in pairs, are the parts of complex numbers."""
        return bool(self.complex_signature)

    def stored_dtypes(self, format: Format) -> tuple[DType, ...]:
        """The type of each operand of its ufunc, which keeps a complex number's parts together."""
        if not self.is_complex:
            return self.dtypes(format.dtype)
        types = {"f": format.dtype, "c": np.result_type(format.dtype, np.complex64)}
        return tuple(types[letter] for letter in self.complex_signature.replace("->", ""))

    @property
    def has_parameters(self) -> bool:
        """Whether it has a shape or an order, and so several methods with many terms."""
        return self.float64_bound is not None and len(self.inputs) > 1

    @property
    def rounds_correctly(self) -> bool:
        """Whether a list of its hardest inputs lets its narrow results round correctly."""
        return self.inputs == "f" and not self.arithmetic

    @property
    def rounded_formats(self) -> tuple[Format, ...]:
        """The formats in which `mathkern.correctly_rounded` has it, narrowest first."""
        if self.name in ROUNDED_IN_FLOAT64:
            return FLOAT32, FLOAT64
        return (FLOAT32,) if self.rounds_correctly and self.rounded_in_float32 else ()

    @property
    def promise(self) -> str:
        """The bounds in words, for a function that is not correctly rounded."""
        words = f"below {self.bound:g} ULP"
        if self.float64_bound:
            words += f" in float32 and {self.float64_bound:g} ULP in float64"
        if self.unit:
            words += f", where a ULP is {self.unit}"
        return words + (", or 2 ULP of the terms where they cancel" if self.scale else "")

    def ordinary_at(self, index: int, shares: Any) -> Any:
        """Ordinary values of one argument, for an array of numbers from 0 to 1."""
        low, high = self.ordinary[index]
        values = low + (high - low) * shares
        return np.rint(values) if self.whole_first and index == 0 else values

    def bound_in(self, format: Format) -> float:
        return (format is FLOAT64 and self.float64_bound) or self.bound


def in_scipy(
    name: str,
    family: str,
    summary: str,
    ordinary: tuple[Interval, ...],
    exact: Formula,
    **facts: Any,
) -> Function:
    """Unless the facts say otherwise, it takes floats, gives one, and has this name in SciPy."""
    facts = {"signature": f"{'f' * len(ordinary)}->f", "usual": f"scipy.special.{name}", **facts}
    return Function(name, family, summary, ordinary, exact, **facts)


def shaped(family: str, name: str, *others: Any, **facts: Any) -> Function:
    """One of those with a shape or an order."""
    return in_scipy(name, family, *others, float64_bound=8, **facts)


def is_zero(x: Any, *_: Any) -> Any:
    return x == 0


def is_not_zero(x: Any, *_: Any) -> Any:
    return x != 0
