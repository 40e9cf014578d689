"""The logarithm core: log(2**k * m) = k*log(2) + 2*atanh(s), with s = (m - 1)/(m + 1).

One division, which runs beside the FMAs, halves the length of the polynomial.
"""

import math

from mathkern.formats import SHORT
from mathkern.lanes import (
    Lanes,
    amend,
    exponent,
    fma,
    is_positive_normal,
    lookup,
    minimum,
    power_between,
    power_of_two,
    scale,
    select,
    special_log,
    split,
    split_any,
)
from mathkern.numerics.coefficients import Entry, load
from mathkern.numerics.hilo import HiLo, as_pair, exact_product, ordered_fma, ordered_sum
from mathkern.numerics.polynomial import estrin, horner, padded_square

DATA = load("logarithm")
SQRT_HALF = math.sqrt(0.5)


def split_one_plus(x: Lanes, total: Lanes) -> tuple[Lanes, Lanes]:
    """k and f with 1 + x = 2**k * (1 + f), for every x. Where log1p(x) is not finite, nor is k.

    `total` is about 1 + x, and picks the k that puts f in [-1/4, 1/2]. f is exact, but where the 1
    is lost, and for the float below 1/2 if `total` has been rounded up to 3/2.
    """
    k, m = split(total, 0.75)
    unit = power_between(total, m)

    def general() -> tuple[Lanes, Lanes]:
        is_huge = (x > 0) & (x <= x.format.max)
        return select(is_huge, k, special_log(x + 1)), select(is_huge, m - 1, 0.0)

    unusual = ~is_positive_normal(fma(x, 8.0, 8.0))  # x <= -1, or so large that unit is subnormal
    return amend((-exponent(unit), fma(x, unit, unit - 1)), unusual, general)


def half_log1p(
    f: Lanes, f_lo: Lanes | None = None, series: Entry = DATA["series"]
) -> tuple[Lanes, Lanes]:
    """s and tail with log(1 + f + f_lo) = 2s + tail, to 0.05 ULP, for 1 + f around 1.

    The series sets the range. By default it is sqrt(1/2) to sqrt(2), where the tail is 1% at most.
    """
    s = f / (f + 2)
    # The residual f - s*(2 + f), whose first step is exact, undoes both roundings in s. It is
    # worth residual * 2/(2 + f) = residual * (1 - s).
    residual = fma(-s, f, fma(-2, s, f)) if f.format.compensated else f.nothing()
    if f_lo is not None:
        residual = residual + fma(-s, f_lo, f_lo)
    z = padded_square(s)
    return s, fma(s, fma(z, estrin(z, series[f.format]), -residual), residual)


def short_log1p(f: Lanes, series: Entry = DATA["short_series"]) -> Lanes:
    """log(1 + f) in SHORT lanes, whose whole polynomial costs a GPU less than a division."""
    return f * horner(f, series[SHORT])


def plus_multiple(small: Lanes, k: Lanes, constant: Entry, head: Lanes, factor: float) -> Lanes:
    """k*constant + factor*head + small, rounded twice.

    Where the terms cancel the second rounding is exact, so the two cost 0.75 ULP at most.
    """
    unit = HiLo.constant(k, constant[k.format])
    return fma(k, unit.hi, fma(head, factor, fma(k, unit.lo, small)))


def plus_exponent(k: Lanes, s: Lanes, tail: Lanes) -> HiLo:
    """k*log(2) + 2s + tail, with nothing lost."""
    ln2 = HiLo.constant(k, DATA["short_ln2"][k.format])
    if not k.format.compensated:
        return HiLo.of(plus_multiple(tail, k, DATA["ln2"], s, 2.0))
    return ordered_fma(s, 2.0, k * ln2.hi).plus_small(fma(k, ln2.lo, tail))


def log_pair(x: Lanes | HiLo) -> HiLo:
    """log(x) to 0.05 ULP, for positive normal x. A pair must be below half the largest float."""
    x = as_pair(x).normalize()
    k, m = split(x.hi, SQRT_HALF)
    f_lo = None if x.lo.absent else x.lo * power_of_two(-k)
    return plus_exponent(k, *half_log1p(m - 1, f_lo))


def log1p_pair(x: Lanes) -> HiLo:
    """log(1 + x) to 0.2 ULP. Where that is infinite or NaN, so is the high part."""
    total = minimum(x + 1, fma(x, 1 - 2 * x.format.epsilon, 1))  # it never rounds up to 3/2
    k, f = split_one_plus(x, total)
    return plus_exponent(k, *half_log1p(f, series=DATA["log1p_series"]))


def log_of_positive(x: Lanes) -> HiLo:
    """`log_pair` for subnormal x too."""
    k, m = split_any(x, SQRT_HALF)
    return plus_exponent(k, *half_log1p(m - 1))


def log_complement(x: Lanes, whole: Lanes | float = 1.0) -> HiLo:
    """log(whole - x**2), within epsilon/3. Its high part is a short multiple of log(2)."""
    rounded = fma(-x, x, whole)
    k, m = split(rounded, SQRT_HALF)
    boost = power_between(rounded, m)
    f = fma(x * boost, -x, fma(boost, whole, -1.0))  # m - 1, had nothing been rounded before
    s, tail = half_log1p(f)
    ln2_hi, ln2_lo = DATA["short_ln2"][x.format]
    return HiLo(k * ln2_hi, fma(s, 2.0, fma(k, ln2_lo, tail)), normalized=False)


def extended_log(k: Lanes, m: Lanes) -> HiLo:
    """log(2**k * m) with 11 bits to spare, for m in [3/4, 3/2) as `split(x, 0.75)` gives it.

    log(m) = log(c) + 2*atanh(s), where c is m to the nearest 1/16 and s = (m - c)/(m + c).
    """
    format = m.format
    if format is SHORT:  # the bits to spare are float32's own
        return HiLo.of(fma(k, DATA["ln2"][format][0], short_log1p(m - 1)))
    twice_c, log_of_centre = _nearest_centre(k, m)
    f = fma(twice_c, -0.5, m)
    if format.compensated:
        reciprocal = 1 / (f + twice_c)
        s = f * reciprocal
        s_lo = fma(-s, f, fma(-s, twice_c, f)) * reciprocal  # c is short, so the first is exact
    else:
        s, s_lo = f / (f + twice_c), f.nothing()
    z = s * s
    halved = [coefficient / 2 for coefficient in DATA["extended_series"][format]]
    half_tail = fma(z, fma(s, horner(z, halved), s_lo), s_lo)  # atanh's slope is 1 + z
    head = ordered_fma(s, 2.0, log_of_centre.hi)
    return HiLo(head.hi, fma(half_tail, 2.0, head.lo + log_of_centre.lo), False)


def log_quotient(x: Lanes | HiLo, y: Lanes) -> HiLo:
    """log(x/y) with 20 bits to spare, for any positive finite x and y. WIDE lanes have 50 in all.

    It is `extended_log` with s = (x - c*y)/(x + c*y), so the quotient is never rounded, and with
    the cubic term in hi/lo form too. The low part is up to 2**-24 of the high one.
    """
    x, format = as_pair(x).normalize(), y.format
    (x_exponent, top), (y_exponent, bottom) = split_any(x.hi, 1.0), split_any(y, 1.0)
    ratio = top / bottom
    k, m = split(ratio, 0.75)
    twice_c, log_of_centre = _nearest_centre(x_exponent - y_exponent + k, m)
    top = top * power_between(ratio, m)
    gap = HiLo.of(fma(twice_c * -0.5, bottom, top))  # exact, since c is short
    span = ordered_sum(top + top, -gap.hi)
    if not x.lo.absent:
        top_lo = scale(x.lo, -(x_exponent + k))
        gap, span = ordered_sum(gap.hi, top_lo), HiLo(span.hi, span.lo + top_lo)
    s = gap / span
    z = exact_product(s.hi, s.hi)
    if not format.compensated:
        tail = s.hi * z.hi * horner(z.hi, DATA["extended_series"][format])
        return HiLo.of(log_of_centre.hi + fma(s.hi, 2.0, tail + log_of_centre.lo))
    third, third_lo, *series = DATA["quotient_series"][format]
    excess = exact_product(z.hi, third)  # atanh(s)/s - 1
    excess_lo = fma(z.hi, horner(z.hi, [third_lo, *series]), fma(z.lo, third, excess.lo))
    atanh = ordered_fma(s.hi, excess.hi, s.hi)
    atanh_lo = fma(s.hi, excess_lo, fma(s.lo, z.hi, s.lo) + atanh.lo)
    head = ordered_fma(atanh.hi, 2.0, log_of_centre.hi)
    return HiLo(head.hi, fma(atanh_lo, 2.0, head.lo + log_of_centre.lo), False)


def _nearest_centre(k: Lanes, m: Lanes) -> tuple[Lanes, HiLo]:
    """2c and log(2**k * c), where c is m to the nearest 1/16. The high part is short, and exact."""
    shifter = m.format.shifter / 8
    shifted = fma(m, 2.0, shifter)
    ln2_hi, ln2_lo = DATA["short_ln2"][m.format]
    hi, lo = (lookup(part, shifted.bits) for part in DATA["centres"].columns(m.format))
    return shifted - shifter, HiLo(fma(k, ln2_hi, hi), fma(k, ln2_lo, lo), normalized=False)
