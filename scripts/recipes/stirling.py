"""What Stirling's formula leaves of lgamma."""

from mpmath import mp

from mathkern.formats import FLOAT64, WIDE, Format
from mathkern.numerics.stirling import STIRLING_FROM
from mathkern.remez.arithmetic import Real
from recipes import Numbers, polynomial, recipe


@recipe(FLOAT64, WIDE)
def remainder(format: Format) -> Numbers:
    """lgamma(a) - (a - 1/2)*log(a) + a - log(2*pi)/2 = P(1/a**2)/a, for a >= 8."""

    def times_a(z: Real) -> Real:
        if z < 2**-60:
            return (1 - z / 30) / mp.mpf(12)
        a = 1 / mp.sqrt(z)
        return a * (mp.loggamma(a) - (a - 0.5) * mp.log(a) + a - mp.log(2 * mp.pi) / 2)

    return polynomial(times_a, (0, STIRLING_FROM**-2), range({FLOAT64: 7, WIDE: 4}[format]), format)
