"""J and Y of a large order, around the turning point x = v.

In y = log(v/x), Bessel's equation is f'' = v**2 * (1 - exp(-2y)) * f. The change of variable
t = cbrt(2*v**2) * z(y) makes Airy's equation of it, so that

    J = Ai(t) * sqrt(2/t'(y))    and    Y = -Bi(t) * sqrt(2/t'(y)).

z = y - y**2/5 + ... is a series in y and 1/v**2. It takes the place of Olver's two sums, and so
the derivatives of Ai and Bi are not needed.
"""

from mathkern.formats import FLOAT64
from mathkern.lanes import Lanes, convert, fma, lookup, select
from mathkern.numerics.bessel.pair import DATA, Pair, constant
from mathkern.numerics.exponential import exp_parts
from mathkern.numerics.hilo import HiLo, exact_product, exact_sum, ordered_sum
from mathkern.numerics.logarithm import log_pair, log_quotient
from mathkern.numerics.polynomial import horner

LEAST_ORDER = 256.0
"""From here |y| < 0.3 wherever Debye's expansions fail. Below, the recurrence is short enough."""

AIRY_STEP = 0.25
"""Between the tabled points. |t| < 14, so Ai and Bi change by a factor of 1.6 at most from one."""

AIRY_TERMS = 15
"""The first that is left out is (sqrt(14)/8)**15/15!, below 2**-56."""


def by_airy(order: Lanes, argument: Lanes) -> Pair:
    v, x = convert(order, FLOAT64), convert(argument, FLOAT64)
    y = log_quotient(v, x).normalize()
    small = select(v < 1 / FLOAT64.epsilon, 1 / (v * v), 0.0)
    rows = DATA["turning"].columns(FLOAT64)  # z less its first two terms, by powers of `small`
    slopes = [[k * c for k, c in enumerate(row)][1:] for row in rows]
    rest, rest_slope = (horner(small, [horner(y.hi, r) for r in rs]) for rs in (rows, slopes))

    bend = y * constant("minus_fifth", v)
    z = y.plus_smaller(y * bend) + rest
    slope = ordered_sum(1.0, fma(bend.hi, 2.0, rest_slope))
    root = _cube_root(v * 0.5)
    half_rate = root * root
    ai, bi = _airy((half_rate * z).scaled(2.0))
    divisor = (half_rate * slope).sqrt()
    return Pair.of(ai / divisor, -bi / divisor, None, order.format)


def _cube_root(x: Lanes) -> HiLo:
    """One of Newton's steps from an estimate that has 43 bits."""
    estimate = exp_parts(log_pair(x).rounded() * (1 / 3)).rounded_if_normal()
    square = exact_product(estimate, estimate)
    cube = square * estimate
    return ordered_sum(estimate, ((x - cube.hi) - cube.lo) / square.hi * (1 / 3))


def _airy(t: HiLo) -> tuple[HiLo, HiLo]:
    """Ai(t) and Bi(t), by Taylor's series from the nearest tabled point c.

    The terms obey k*(k - 1)*a[k] = c*h**2 * a[k - 2] + h**3 * a[k - 3]. Clenshaw's backward sum
    gives the weights of the first two, which serve both functions.
    """
    shifter = FLOAT64.shifter * AIRY_STEP
    shifted = t.hi + shifter
    centre = shifted - shifter
    h = (t.hi - centre) + t.lo
    two_on, three_on = centre * h * h, h * h * h
    shares = {k: h.nothing() for k in range(AIRY_TERMS, AIRY_TERMS + 3)}

    def excess(k: int) -> Lanes:
        return fma(two_on, shares[k + 2], three_on * shares[k + 3])

    for k in reversed(range(2, AIRY_TERMS)):
        weight = 1 / (k * (k - 1))
        shares[k] = fma(excess(k), weight, weight)
    of_value, of_slope = excess(0), fma(h, excess(1), h)

    def solution(name: str) -> HiLo:
        value, lo, slope = (lookup(part, shifted.bits) for part in DATA[name].columns(FLOAT64))
        return exact_sum(value, fma(slope, of_slope, fma(value, of_value, lo)))

    return solution("ai"), solution("bi")
