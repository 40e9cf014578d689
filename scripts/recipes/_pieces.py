"""Tables for `mathkern.numerics.piecewise`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from mpmath import mp

from mathkern.formats import Format
from mathkern.remez.arithmetic import Real
from mathkern.remez.problem import Function
from recipes import Numbers, piecewise, polynomial, rounded

PIECES = 16
Interval = tuple[Real, Real]


@dataclass(frozen=True)
class Layout:
    """x lies in piece rint(density*x).

    Pieces widen with x in rint(density/(x + offset)), or more cheaply rint((density - taper*x)*x).
    """

    density: float
    offset: float
    start: float
    end: float
    taper: float = 0

    def number(self, x: Real) -> Real:
        x = mp.mpf(x)
        return (
            self.density / (x + self.offset) if self.offset else (self.density - self.taper * x) * x
        )

    def argument(self, number: Real) -> Real:
        if self.offset:
            return self.density / number - self.offset if number else mp.inf
        discriminant = self.density**2 - 4 * self.taper * number
        return 2 * number / (self.density + mp.sqrt(discriminant)) if discriminant > 0 else mp.inf

    def interval(self, number: int) -> Interval:
        low, high = sorted(self.argument(mp.mpf(max(0, number + side))) for side in (-0.5, 0.5))
        return max(low, mp.mpf(self.start)), min(high, mp.mpf(self.end))

    def table(self, fit: Callable[[int, Interval], Numbers]) -> Numbers:
        """`fit(number, interval)` for each piece. Row n % 16 holds piece n."""
        first, last = sorted(int(mp.nint(self.number(x))) for x in (self.start, self.end))
        if last - first >= PIECES:
            raise ValueError(f"{self} has more than {PIECES} pieces")
        rows = {n % PIECES: fit(n, self.interval(n)) for n in range(first, last + 1)}
        table = piecewise(rows.get(row, Numbers()) for row in range(PIECES))
        return replace(
            table, columns=[(self.density, self.offset, self.taper, self.end), *table.columns]
        )


def piece(
    f: Function,
    interval: Interval,
    degree: int,
    format: Format,
    *,
    scale: Function = lambda x: 1,
    grain: float = 0,
) -> Numbers:
    """A centre, the value there as a hi/lo pair, and the coefficients of the powers from 1 up.

    The error is relative to `scale(x)`. The high part of the value is a multiple of `grain`.
    """
    low, high = interval
    # x - centre is exact down to half the centre. Stay clear of that: the edges are a little vague.
    centre = rounded(min((low + high) / 2, 1.98 * low), format, bits=12)
    value = f(mp.mpf(centre))
    hi = rounded(mp.nint(value / grain) * grain if grain else value, format)
    lo = rounded(value - hi, format) if format.compensated else 0.0
    fit = polynomial(
        lambda t: f(centre + t),
        (low - centre, high - centre),
        range(1, degree + 1),
        format,
        fixed={0: value},
        weight=lambda t: 1 / scale(centre + t),
    )
    facts = {
        "interval": [float(mp.nstr(end, 6)) for end in interval],
        "powers": [*range(degree + 1)],
    }
    return Numbers([centre, hi, lo, *fit.values], facts=facts, error=fit.error)
