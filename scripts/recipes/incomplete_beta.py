"""The uniform expansion of the incomplete beta function about its mean."""

from collections.abc import Iterator
from functools import cache
from itertools import count

from mpmath import mp

from mathkern.formats import FLOAT64, WIDE, Format
from mathkern.numerics.incomplete_beta import UNIFORM_FROM, UNIFORM_REACH
from mathkern.remez.arithmetic import Real
from recipes import Numbers, columns, recipe

_MOST_POWERS = 40


@cache
def _jacobian(skew: Real) -> list[Real]:
    """The Taylor coefficients of u/v, where v*dv/du = u*(1 + skew*v - (1 - skew**2)*v**2/4)."""
    v, square = [mp.zero, mp.one], [mp.zero, mp.zero, mp.one]
    for n in range(2, _MOST_POWERS + 2):
        square.append((skew * v[n - 1] - (1 - skew**2) / 4 * square[n - 1]) * 2 / (n + 1))
        v.append((square[n + 1] - mp.fdot(v[2:n], v[n - 1 : 1 : -1])) / 2)
    series = [mp.one]
    for n in range(1, _MOST_POWERS + 1):
        series.append(-mp.fdot(v[2 : n + 2], series[::-1]))
    return series


def _weight(power: int) -> Real:
    """The mean of |u|**power over the tail, where the shapes are least and x is farthest out."""
    start = -UNIFORM_FROM * (UNIFORM_REACH + mp.log1p(-UNIFORM_REACH))
    moment = mp.gammainc((power + 1) / 2, start) / mp.gammainc(0.5, start)
    return moment * (mp.mpf(2) / UNIFORM_FROM) ** (power / 2)


def _shortest(power: int, tolerance: Real) -> list[Real]:
    """A coefficient of `_jacobian`, less its odd factor, as a polynomial in skew**2."""

    def exact(square: Real) -> Real:
        return _jacobian(mp.sqrt(square))[power] / mp.sqrt(square) ** (power % 2)

    checks = [mp.mpf(k) / 16 or mp.mpf(2) ** -60 for k in range(17)]
    fits: Iterator[list[Real]] = (
        mp.chebyfit(exact, (0, 1), n, asc=True) if n else [] for n in count()
    )
    return next(
        fit
        for fit in fits
        if all(abs(mp.polyval(fit, x, asc=True) - exact(x)) < tolerance for x in checks)
    )


@recipe(FLOAT64, WIDE)
def uniform(format: Format) -> Numbers:
    """Column k - 1 is the coefficient of u**k in u/v, as a polynomial in skew**2.

    For odd k it lacks a factor of skew. Each is as short as its share of a tail allows.
    """
    tolerance = {FLOAT64: 2.0**-57, WIDE: 2.0**-30}[format]
    fits = [_shortest(k, tolerance / _weight(k)) for k in range(1, _MOST_POWERS + 1)]
    last = max(k for k, fit in enumerate(fits) if fit)
    return columns([fit or [0] for fit in fits[: last + 1]], format)
