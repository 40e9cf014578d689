"""Tables for `mathkern.numerics.piecewise`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from mpmath import mp

from mathkern.formats import Format
from mathkern.remez.arithmetic import Real
from mathkern.remez.problem import Problem, RealFunction
from mathkern.remez.solver import Minimax
from recipes import Numbers, piecewise, rounded

Interval = tuple[Real, Real]
Fit = Callable[[int, Interval], Numbers]


@dataclass(frozen=True)
class Tiling:
    """x lies in piece rint(density*x).

    Pieces widen with x in rint(density/(x + offset)), or more cheaply rint((density - taper*x)*x).
    """

    density: float
    offset: float
    start: float
    end: float
    taper: float = 0
    pieces: int = 16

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

    def table(self, *fits: Fit) -> Numbers:
        """`fit(number, interval)` for each piece. Row n % pieces holds piece n.

        With a second fit, for negative arguments, the table is twice as long, and that piece is
        half its length further on.
        """
        first, last = sorted(int(mp.nint(self.number(x))) for x in (self.start, self.end))
        if last - first >= self.pieces:
            raise ValueError(f"{self} has more than {self.pieces} pieces")
        length = self.pieces * len(fits)
        rows = {
            (n + self.pieces * side) % length: fit(n, self.interval(n))
            for side, fit in enumerate(fits)
            for n in range(first, last + 1)
        }
        table = piecewise(rows.get(row, Numbers()) for row in range(length))
        return replace(
            table, columns=[(self.density, self.offset, self.taper, self.end), *table.columns]
        )


def piece(
    f: RealFunction,
    interval: Interval,
    degree: int,
    format: Format,
    *,
    scale: RealFunction = lambda x: 1,
    centre: Real | None = None,
    centre_bits: int | None = 12,
    short_value: bool = False,
) -> Numbers:
    """A centre, the value there as a hi/lo pair, and the coefficients of the powers from 1 up.

    The error is relative to `scale(x)`. A `short_value` has a high part on the grid of `_grain`,
    and a centre other than 0 is moved until the low part can be dropped.
    """
    low, high = interval
    # x - centre is exact down to half the centre. Stay clear of that: the edges are a little vague.
    at = rounded(centre or min((low + high) / 2, 1.98 * low), format, centre_bits)
    grain = _grain(format) if short_value and format.compensated else 0
    if is_moved := bool(grain and at):
        at = _with_short_value(f, at, format, tolerance=scale(mp.mpf(at)) * format.epsilon / 128)
    value = f(mp.mpf(at))
    hi = rounded(mp.nint(value / grain) * grain if grain else value, format)
    lo = rounded(value - hi, format) if format.compensated and not is_moved else 0.0
    centred = Problem(
        lambda t: f(at + t),
        (low - at, high - at),
        powers=range(1, degree + 1),
        fixed={0: value},
        weight=lambda t: 1 / scale(at + t),
    )
    fitted = Minimax(centred).rounded(format)
    facts = {
        "interval": [float(mp.nstr(end, 6)) for end in interval],
        "powers": [*range(degree + 1)],
    }
    dropped = float(abs(value - hi) / scale(mp.mpf(at))) if is_moved else 0.0
    return Numbers(
        [at, hi, lo, *map(float, fitted.numerator)], facts=facts, error=fitted.error + dropped
    )


def _grain(format: Format) -> float:
    """The last place of the largest argument of exp, which is below 2**10, or 2**7 in float32."""
    return (format.max_exponent + 1) * format.epsilon / 2


def _with_short_value(f: RealFunction, x: float, format: Format, tolerance: Real) -> float:
    """The first float from x down where f is this near a multiple of the grain: Gal's method."""
    grain, value, slope = _grain(format), f(mp.mpf(x)), mp.diff(f, x, h=2**-32)
    while abs(value - (nearest := mp.nint(value / grain) * grain)) > tolerance:
        last_x, last_value = x, value
        x = rounded(x + (nearest - mp.sign(slope) * grain - value) / slope, format)
        value = f(mp.mpf(x))
        slope = (value - last_value) / (x - last_x)
    return x
