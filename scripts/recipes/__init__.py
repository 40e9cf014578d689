"""The toolkit for recipes. Each module here makes `coefficients/<module>.toml`.

A recipe is a function of the format that returns `Numbers`. It runs with mpmath at
`PRECISION` bits, and its name and docstring go into the file. The module's own constants are
computed with as many bits.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from mpmath import mp

from mathkern.formats import Format
from mathkern.remez.arithmetic import Direction, Real, round_to, to_fraction, to_mpf
from mathkern.remez.problem import Problem, RealFunction
from mathkern.remez.solver import Minimax

PRECISION = 256

HIGH_WORD = 21
"""The significant bits in a float64's upper half. A table of such numbers is quicker on AVX2."""


@dataclass(frozen=True)
class Numbers:
    """One list of values or several columns, with the facts on how they were made."""

    values: Sequence[float] = ()
    columns: Sequence[Sequence[float]] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)
    error: float | None = None
    """The error after rounding, where that means something."""


@dataclass(frozen=True)
class Recipe:
    make: Callable[[Format], Numbers]
    formats: tuple[Format, ...]

    def __call__(self, format: Format) -> Numbers:
        with mp.workprec(PRECISION):
            return self.make(format)


def recipe(*formats: Format) -> Callable[[Callable[[Format], Numbers]], Recipe]:
    """Mark a function as a recipe, to be run once for each of `formats`."""
    return lambda make: Recipe(make, formats)


def rounded(
    value: Real, format: Format, bits: int | None = None, direction: Direction = "nearest"
) -> float:
    """`value` in `format`, with at most `bits` significant bits."""
    if bits is not None and not 0 < bits <= format.precision:
        raise ValueError(f"{format.name} cannot hold {bits} significant bits")
    return float(round_to(value, format, bits, direction))


def constant(
    value: Real, format: Format, parts: int = 1, bits: Sequence[int | None] = ()
) -> Numbers:
    """`value` as a sum of parts. `bits` limits the first ones, to make their products exact."""
    rest = exact = to_fraction(value)
    values = []
    for limit in [*bits, *[None] * (parts - len(bits))]:
        values.append(rounded(rest, format, limit))
        rest -= Fraction(values[-1])
    facts = {"bits": [limit or format.precision for limit in bits]} if bits else {}
    return Numbers(values, facts=facts, error=float(abs(rest / exact)) if exact else 0.0)


def pair(value: Real, description: str, *formats: Format) -> Recipe:
    """The whole recipe of a constant that is held as hi + lo."""

    def make(format: Format) -> Numbers:
        return constant(value, format, parts=2)

    make.__doc__ = description
    return Recipe(make, formats)


def table(values: Iterable[Real], format: Format) -> Numbers:
    """Each value rounded to nearest. Floats that the format holds, infinities too, are kept."""
    return Numbers([rounded(v, format) if v and mp.isfinite(v) else float(v) for v in values])


def columns(tables: Iterable[Iterable[Real]], format: Format) -> Numbers:
    """Several tables that share an index."""
    return Numbers(columns=[table(values, format).values for values in tables])


def polynomial(
    f: RealFunction,
    interval: tuple[Real, Real],
    powers: Iterable[int],
    format: Format,
    *,
    fixed: Mapping[int, Real] | None = None,
    error: str = "relative",
    weight: RealFunction | None = None,
    split: int = 0,
) -> Numbers:
    """The free coefficients of f(x) ≈ fixed terms + free terms, lowest power first.

    With a `weight`, the error is weight(x) * (approximation - f(x)). The first `split`
    coefficients come as hi, lo pairs.
    """
    problem = Problem(f, interval, sorted(powers), fixed or {}, error=error, weight=weight)
    solution = Minimax(problem).rounded(format, split)
    pairs = [part for c in solution.numerator[:split] for part in constant(c, format, 2).values]
    facts = {
        "interval": [float(mp.nstr(to_mpf(end), 10)) for end in interval],
        "powers": problem.powers,
        "fixed": [f"{mp.nstr(to_mpf(c), 20)} * x**{k}" for k, c in problem.fixed.items()],
        "split": split,
        "kind": problem.error_kind,
    }
    return Numbers(
        [*pairs, *map(float, solution.numerator[split:])],
        facts={key: value for key, value in facts.items() if value},
        error=solution.error,
    )


def odd_series(
    f: RealFunction, largest: Real, terms: int, format: Format, slope: int = 1
) -> Numbers:
    """The `terms` coefficients of P in f(x) ≈ slope*x + x**3 * P(x**2), for |x| up to `largest`."""
    return polynomial(f, (0, largest), range(3, 2 * terms + 2, 2), format, fixed={1: slope})


def even_series(f: RealFunction, largest: Real, terms: int, format: Format) -> Numbers:
    """The same for f(x) ≈ 1 + x**2 * P(x**2). f is not called at 0."""
    powers = range(2, 2 * terms + 1, 2)
    return polynomial(lambda x: f(x) if x else mp.one, (0, largest), powers, format, fixed={0: 1})


def piecewise(fits: Iterable[Numbers]) -> Numbers:
    """One polynomial per interval, as one column per power. Short ones are padded with zeros."""
    pieces = list(fits)
    longest = max(pieces, key=lambda piece: len(piece.values))
    rows = [[*p.values, *[0.0] * (len(longest.values) - len(p.values))] for p in pieces]
    facts = {key: value for key, value in longest.facts.items() if key in ("powers", "kind")}
    return Numbers(
        columns=list(zip(*rows, strict=True)),
        facts={"intervals": [p.facts["interval"] for p in pieces if p.facts], **facts},
        error=max(piece.error or 0.0 for piece in pieces),
    )
