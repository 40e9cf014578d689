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
    """x lies in piece number rint(density*x) or, with an offset, rint(density/(x + offset))."""

    density: float
    offset: float
    start: float
    end: float

    def position(self, x: Real) -> Real:
        return 1 / (mp.mpf(x) + self.offset) if self.offset else mp.mpf(x)

    def interval(self, number: int) -> Interval:
        edges = [max(mp.zero, number + side) / mp.mpf(self.density) for side in (-0.5, 0.5)]
        low, high = sorted(
            (1 / e - self.offset if e else mp.inf) if self.offset else e for e in edges
        )
        return max(low, mp.mpf(self.start)), min(high, mp.mpf(self.end))

    def table(self, fit: Callable[[int, Interval], Numbers]) -> Numbers:
        """`fit(number, interval)` for each piece. Row n % 16 holds piece n."""
        first, last = sorted(
            int(mp.nint(self.density * self.position(x))) for x in (self.start, self.end)
        )
        if last - first >= PIECES:
            raise ValueError(f"{self} has more than {PIECES} pieces")
        rows = {n % PIECES: fit(n, self.interval(n)) for n in range(first, last + 1)}
        table = piecewise(rows.get(row, Numbers()) for row in range(PIECES))
        return replace(table, columns=[(self.density, self.offset, self.end), *table.columns])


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
