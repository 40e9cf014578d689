"""The singular solution, K or -Y*π/2, at two small orders a and a + 1."""

from mathkern.formats import FLOAT64, WIDE
from mathkern.lanes import Lanes, Mask, by_regime, floor, fma, scale, split_any
from mathkern.numerics.bessel.pair import DATA, Kind, constant, modulated, waves
from mathkern.numerics.coefficients import load
from mathkern.numerics.exponential import exp_parts
from mathkern.numerics.hilo import HiLo, exact_sum, ordered_fma, ordered_sum, select_pair
from mathkern.numerics.logarithm import extended_log
from mathkern.numerics.polynomial import horner, padded_square

SERIES_LIMIT = 1.0
"""Of x. Up to here the leading terms of K's series are positive; at 2 they cancel to a tenth."""

SERIES_TERMS = {FLOAT64: 9, WIDE: 6}
"""After the first. Term k is about (x/2)**(2k)/k!**2."""

SINH, SINH_LIMIT = load("hyperbolic")["sinh"], 0.9


def is_half_whole(order: Lanes) -> Mask:
    return order - floor(order) == 0.5


def by_series(a: Lanes, x: Lanes, z: HiLo, kind: Kind) -> tuple[HiLo, HiLo]:
    """Temme's series in z = ±x**2/4, for |a| <= 1/2. The second result lacks a factor 2/x.

    They are the sums of f[k] and of p[k] - k*f[k], where, with d = z/(k*(k**2 - a**2)),

        f[k] = (k*f[k - 1] + p[k - 1] + q[k - 1])*d,
        p[k] = p[k - 1]*(k + a)*d,  and  q[k] = q[k - 1]*(k - a)*d.
    """
    square = padded_square(a)
    f, p, q = _first_terms(a, square, x, kind)
    # The next terms may be the largest, so they are in hi/lo form too.
    d = z / ordered_fma(a, -a, 1.0)
    next_f, next_p = (f + p + q) * d, p * ordered_sum(1.0, a) * d
    sums = f + next_f, p + next_p - next_f

    f_k, p_k, q_k = next_f.rounded(), next_p.rounded(), q.rounded() * (1 - a) * d.hi
    terms = []
    for k in range(2, SERIES_TERMS[a.format] + 1):
        d_k = z.hi / fma(square, -k, k**3)
        f_k, p_k, q_k = fma(f_k, k, p_k + q_k) * d_k, p_k * (k + a) * d_k, q_k * (k - a) * d_k
        terms.append((f_k, fma(f_k, -k, p_k)))
    norm = ordered_sum(1.0, square * horner(square, DATA["gamma_mean"][a.format])).scaled(0.5)
    lower, upper = (
        (head + sum(reversed(tail), a.nothing())) * norm
        for head, tail in zip(sums, zip(*terms, strict=True), strict=True)
    )
    return lower, upper


def _first_terms(a: Lanes, square: Lanes, x: Lanes, kind: Kind) -> tuple[HiLo, HiLo, HiLo]:
    """p, q = gamma(1 ± a)*(2/x)**±a over their geometric mean, and f = (p - q)/a.

    So p and q are exp(±t), and f is 2*sinh(t)/a. For Y, q has the factor cos(πa) too.
    """
    format = a.format
    skew = square * horner(square, DATA["gamma_skew"][format])
    rate = constant("log_two_less_euler", a) - extended_log(*split_any(x, 0.75)) + skew
    t = rate * a
    power = exp_parts(t)
    mantissa, twos = power.mantissa.normalize(), floor(power.step.n)
    p = mantissa.scaled(scale(a.like(1.0), twos))
    q = HiLo.of(a.like(1.0)) / p
    t_squared = padded_square(t.hi)
    near = (rate * ordered_sum(1.0, t_squared * horner(t_squared, SINH[format]))).scaled(2.0)
    if not kind.is_modified:
        versine = constant("half_pi_squared", a).plus_smaller(
            square * horner(square, DATA["versine"][format])
        )
        lost = q * versine * a  # q*(1 - cos(πa))/a
        near, q = near + lost, q - lost * a
    return select_pair(abs(t.hi) < SINH_LIMIT, near, (p - q) / a).normalize(), p, q


def by_fit(fraction: Lanes, x: Lanes, two_over_x: HiLo, kind: Kind) -> tuple[HiLo, HiLo]:
    """At the orders fraction - 1 and fraction, for x from `SERIES_LIMIT` on. K has a factor exp(x).

    K = sqrt(π/2x)*exp(-x)*F, and Y = sqrt(2/πx)*(P*sin + Q*cos) of x - (a + 1/2)*π/2. Each of
    F - 1, P - 1 and Q is (a**2 - 1/4)/x times a polynomial in a**2 and in a function of x.
    """
    root = two_over_x.sqrt()
    envelope = root * constant("root_quarter_pi", x)
    mapping, *tables = (
        ("modified_map", "fit_f") if kind.is_modified else ("ordinary_map", "fit_p", "fit_q")
    )

    def fitted() -> tuple[Lanes, ...]:
        offset, stretch, shift = DATA[mapping][x.format]
        position = stretch / (root.hi + offset) + shift
        by_power = [[horner(position, row) for row in DATA[t].columns(x.format)] for t in tables]
        squares = (fma(a, a, -0.25) for a in (fraction - 1, fraction))
        return tuple(b * two_over_x.hi * horner(b, rows) for b in squares for rows in by_power)

    zeros = (x.like(0.0),) * (2 * len(tables))
    excesses = by_regime((fraction == 0.5, lambda: zeros), otherwise=fitted)
    if kind.is_modified:
        lower, upper = (ordered_sum(1.0, excess) for excess in excesses)
        return envelope * lower, envelope * upper
    sine, cosine = waves(constant("two_over_pi", x) * x - exact_sum(fraction, 0.5))
    lower, upper = modulated(cosine, -sine, *excesses[:2]), modulated(sine, cosine, *excesses[2:])
    return -envelope * lower, -envelope * upper
