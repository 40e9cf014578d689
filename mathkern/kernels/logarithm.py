"""log, log2 and log10, of x and of 1 + x."""

import math

from mathkern.kernels.declaration import kernel
from mathkern.lanes import Lanes, amend, copysign, fma, give_sign, is_between, select, split_any
from mathkern.numerics.hilo import HiLo, plain_multiple, rounded_multiple
from mathkern.numerics.logarithm import (
    DATA,
    SQRT_HALF,
    half_log1p,
    log1p_pair,
    plus_multiple,
    split_one_plus,
)
from mathkern.numerics.polynomial import horner


@kernel(screened=True)
def log(x: Lanes) -> Lanes:
    """log(2**k * m) = k*log(2) + 2*atanh((m - 1)/(m + 1)), with m in [sqrt(1/2), sqrt(2))."""
    # 2s = f - s*f, so the exact f leads, and the rest is a fifth of log(m) at most. Its roundings
    # cost 0.4 ULP, its series and log(2) 0.07, and the sum 0.5, which makes 0.97. Adding k*log(2)
    # is exact unless the result's ULP is at least twice as large, which halves all of that.
    k, m = split_any(x, SQRT_HALF)
    f = m - 1
    s = f / (m + 1)
    z = s * s
    slope = fma(z, horner(z, DATA["series"][x.format]), -f)
    ln2 = HiLo.constant(x, DATA["ln2"][x.format])
    return fma(k, ln2.hi, HiLo(f, k * ln2.lo).plus_product(s, slope))


@kernel(screened=True)
def log2(x: Lanes) -> Lanes:
    """log2(2**k * m) = k + log2(m), by the series of `log` in units of log2(e)."""
    k, m = split_any(x, SQRT_HALF)
    return k + _in_base(2, m, k.nothing())


@kernel(screened=True)
def log10(x: Lanes) -> Lanes:
    """log10(2**k * m) = k*log10(2) + log10(m), by the series of `log` in units of log10(e)."""
    k, m = split_any(x, SQRT_HALF)
    unit = HiLo.constant(x, DATA["log10_of_2"][x.format])
    return fma(k, unit.hi, _in_base(10, m, k * unit.lo))


def _in_base(base: int, m: Lanes, small: Lanes) -> Lanes:
    """c*log(m) + small = c*f - t*f + t*P(t**2) + small, with c = 1/log(base) and t = c*f/(m + 1).

    The last rounding costs 0.5 ULP. It adds a fifth of the result at most, whose rounding costs
    0.125, the two in t 0.24, and the constants and the series 0.12, which makes 0.985. As in `log`,
    adding the exponent's share is exact, or else it halves that and costs 0.5.
    """
    c, _ = DATA[f"log{base}_of_e"][m.format]
    f = m - 1
    t = f / fma(m, *DATA[f"ln{base}_twice"][m.format])
    series = horner(t * t, DATA[f"log{base}_series"][m.format])
    return fma(f, c, fma(-t, f, fma(t, series, small)))


@kernel(screened=True)
def log1p(x: Lanes) -> Lanes:
    """log1p(x) = k*log(2) + log1p(f), where 1 + x = 2**k * (1 + f) and f is in [-1/4, 1/2]."""
    # The two last roundings cost 0.75 ULP, and the tail with its series 0.2, which makes 0.95.
    k, f = split_one_plus(x, x + 1)
    s, tail = half_log1p(f, series=DATA["log1p_series"])
    return give_sign(plus_multiple(tail, k, DATA["ln2"], s, 2.0), x)


@kernel(screened=True)
def log2p1(x: Lanes) -> Lanes:
    """log1p(x) in hi/lo form, times log2(e)."""
    return _log1p_times(x, HiLo.constant(x, DATA["log2_of_e"][x.format]))


@kernel(screened=True)
def log10p1(x: Lanes) -> Lanes:
    """log1p(x) in hi/lo form, times log10(e)."""
    return _log1p_times(x, HiLo.constant(x, DATA["log10_of_e"][x.format]))


def _log1p_times(x: Lanes, factor: HiLo) -> Lanes:
    """The logarithm's series costs 0.2 ULP, its roundings 0.2, and the last one 0.5, for 0.9."""
    log, linear_below = log1p_pair(x), x.format.epsilon**2

    def general() -> Lanes:
        return select(abs(x) < linear_below, rounded_multiple(HiLo.of(x), factor), log.hi)

    unusual = ~is_between(abs(log.hi), linear_below / 2, math.inf)
    result = amend(plain_multiple(log, factor), unusual, general)
    return copysign(result, x)
