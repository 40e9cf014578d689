"""The incomplete beta function and its inverse in ball arithmetic, quickly for every argument.

A point is given by its odds x/(1 - x), so that neither x nor 1 - x is ever rounded away.
"""

from flint import arb, ctx

from mathkern.accuracy.balls import gauss_legendre

_BITS = 84
"""A fraction is deepened until it changes by less, and the change is added to the radius."""
_SERIES_REACH = 24
_QUADRATURE_FROM, _QUADRATURE_REACH, _NODES = 1000, 7, 36
"""So many nodes integrate a density that is this nearly normal over 7 deviations, to 2**-100."""
_SATURATED = 3000
"""No quantile is finite and nonzero where the logarithm of the odds is beyond this."""


class Beta:
    def __init__(self, a: arb, b: arb) -> None:
        self.a, self.b = a, b
        self.precision = ctx.prec + max(0, _bits_before_point(a + b))
        """The terms of an exponent are as large as the shapes."""
        with ctx.workprec(self.precision):
            self.log_beta = a.lgamma() + b.lgamma() - (a + b).lgamma()
            self.harmonic = a * b / (a + b)

    def density(self, odds: arb) -> arb:
        """Of the logarithm of the odds."""
        return self.log_density(odds).exp()

    def log_density(self, odds: arb) -> arb:
        with ctx.workprec(self.precision):
            return -self.a * (1 / odds).log1p() - self.b * odds.log1p() - self.log_beta

    def log_tails(self, odds: arb) -> tuple[arb, arb]:
        """The logarithms of the lower tail and of the upper one."""
        with ctx.workprec(self.precision):
            a, b = self.a, self.b
            is_near_end = (a + b) * odds.min(1 / odds) < _SERIES_REACH
            is_upper = odds > 1 if is_near_end else odds * b > a
            p, q, ratio = (b, a, 1 / odds) if is_upper else (a, b, odds)
            x = ratio / (1 + ratio)
            distance = (p - (p + q) * x) / self.harmonic.sqrt()
            if self.harmonic > _QUADRATURE_FROM and distance < _QUADRATURE_REACH:
                log = self._beside_mean(p, q, ratio, -1 if is_upper else 1).log()
            else:
                total = _series(p, q, x) if is_near_end else _fraction(p, q, x)
                log = self.log_density(odds) + (total / p).log()
            other = (-log.exp()).log1p() if log < -1 else (-log.expm1()).log()
            return (other, log) if is_upper else (log, other)

    def _beside_mean(self, p: arb, q: arb, ratio: arb, side: int) -> arb:
        """The fraction is slow here. So take it farther out, and integrate from there."""
        width = _QUADRATURE_REACH / self.harmonic.sqrt()
        start = ratio * (-width).exp()
        total = self.density(start**side) * _fraction(p, q, start / (1 + start)) / p
        for node, weight in gauss_legendre(_NODES):
            odds = ratio * (-width * node).exp()
            total += width * weight * self.density(odds**side)
        return total

    def quantile(self, lower: arb, upper: arb) -> arb:
        """The odds that have these two tails, by Newton's method within a bracket.

        The density is at most odds**a/beta(a, b), and odds**-b/beta(a, b). That gives the ends.
        """
        with ctx.workprec(self.precision):
            a, b, is_upper = self.a, self.b, bool(upper < lower)
            ends = (lower * a).log() + self.log_beta, -(upper * b).log() - self.log_beta
            low, high = _held((ends[0] / a).lower()), _held((ends[1] / b).upper())
            target, side = (upper.log(), -1) if is_upper else (lower.log(), 1)
            normal = -side * (-(4 * lower * upper).log() * 1.6 / self.harmonic).max(0).sqrt()
            at = ((a / b).log() + normal.max(-4).min(4)).max(low).min(high).mid()
            last = high - low
            while True:
                log = self.log_tails(at.exp())[is_upper]
                step = side * (target - log) * (log - self.log_density(at.exp())).exp()
                if not abs(step) > 2.0**-76:  # or the precision is too low to tell
                    return (at + 2 * step.union(-step)).exp()
                low, high = (at, high) if step > 0 else (low, at)
                if low >= _SATURATED or high <= -_SATURATED:
                    return at.exp()
                is_quick = low < at + step < high and abs(step) < 0.6 * last
                last = abs(step) if is_quick else (high - low) / 2
                at = (at + step if is_quick else _split(low, high, at + step)).mid()


def _split(low: arb, high: arb, aim: arb) -> arb:
    """The middle of a bracket, or its end if the root may lie beyond."""
    is_beyond = (aim >= high >= _SATURATED) or (aim <= low <= -_SATURATED)
    return _held(aim) if is_beyond else (low + high) / 2


def _held(x: arb) -> arb:
    if not x.is_finite():
        return arb(_SATURATED if x > 0 else -_SATURATED)
    return arb(_SATURATED) if x > _SATURATED else arb(-_SATURATED) if x < -_SATURATED else x.mid()


def _bits_before_point(x: arb) -> int:
    mantissa, exponent = map(int, x.mid().man_exp())
    return mantissa.bit_length() + exponent


def _series(a: arb, b: arb, x: arb) -> arb:
    """2F1(a + b, 1; a + 1; x) for x up to 1/2, to the working precision. No term is negative."""
    top, bottom, least = (a + b) * x, a + 1, arb(2) ** -ctx.prec
    total = term = arb(1)
    while term > least or top > 0.75 * bottom:
        for _ in range(4):
            term *= top / bottom
            total, top, bottom = total + term, top + x, bottom + 1
    return total + 3 * term.union(0)


def _fraction(a: arb, b: arb, x: arb) -> arb:
    """The same, by DLMF 8.17.22, for x below the mean."""
    numerators: list[arb] = []
    last, depth = arb(0), 6
    while True:
        for m in range(len(numerators) // 2, depth):
            middle = a + (2 * m + 1)
            numerators.append(-(a + m) * (a + b + m) * x / ((a + 2 * m) * middle))
            numerators.append((m + 1) * (b - (m + 1)) * x / (middle * (middle + 1)))
        value = arb(1)
        for numerator in reversed(numerators):
            value = 1 + numerator / value
        change = value - last
        if not abs(change) > value * 2.0**-_BITS:
            return 1 / (value + change.union(-change))
        last, depth = value, depth * 3 // 2
