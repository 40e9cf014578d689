"""log, log2, log10 and log1p."""

from mathkern.kernels.declaration import kernel
from mathkern.lanes import (
    Lanes,
    copysign,
    fma,
)
from mathkern.numerics.coefficients import Entry
from mathkern.numerics.hilo import HiLo
from mathkern.numerics.logarithm import DATA, half_log1p, plus_multiple, split_any, split_one_plus
from mathkern.numerics.polynomial import estrin


@kernel(registers=2, screened=True)
def log(x: Lanes) -> Lanes:
    """log(2**k * m) = k*log(2) + 2*atanh((m - 1)/(m + 1)), with m in [sqrt(1/2), sqrt(2))."""
    k, m = split_any(x)
    f = m - 1
    s = f / (m + 1)
    z = s * s
    # 2s = f - s*f, so the exact f leads, and the roundings in s touch only a fifth of the result.
    slope = fma(z, estrin(z, DATA["series"][x.format]), -f)
    hi, *lo = DATA["ln2"][x.format]
    return fma(k, hi, f + fma(s, slope, k * lo[0]) if lo else fma(s, slope, f))


@kernel(registers=2, screened=True)
def log2(x: Lanes) -> Lanes:
    """log2(2**k * m) = k + log(m)*log2(e), with the product in hi/lo form."""
    k, m = split_any(x)
    s, factor, small = _log_times(m, DATA["log2_of_e"])
    return k + fma(s, factor, small)


@kernel(registers=2, screened=True)
def log10(x: Lanes) -> Lanes:
    """log10(2**k * m) = k*log10(2) + log(m)*log10(e), with the products in hi/lo form."""
    k, m = split_any(x)
    s, factor, small = _log_times(m, DATA["log10_of_e"])
    return plus_multiple(small, k, DATA["log10_of_2"], s, factor)


def _log_times(m: Lanes, constant: Entry) -> tuple[Lanes, float, Lanes]:
    """s, factor and small, with constant * log(m) = s*factor + small."""
    s, tail = half_log1p(m - 1)
    hi, lo = constant[m.format]
    twice = HiLo.constant(m, (2 * hi, 2 * lo))
    return s, 2 * hi, fma(tail, hi, s * twice.lo)


@kernel(screened=True)
def log1p(x: Lanes) -> Lanes:
    """log1p(x) = k*log(2) + log1p(f), where 1 + x = 2**k * (1 + f) and f is in [-1/4, 1/2]."""
    k, f = split_one_plus(x, x + 1)
    s, tail = half_log1p(f, series=DATA["log1p_series"])
    return copysign(plus_multiple(tail, k, DATA["ln2"], s, 2.0), x)
