"""The logarithm core: log(m/c) = 2*atanh(s), with s = (m - c)/(m + c)."""

from dataclasses import replace
from typing import Any

from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64, SHORT, WIDE, Format
from recipes import (
    Numbers,
    columns,
    constant,
    odd_series,
    pair,
    polynomial,
    recipe,
    rounded,
    table,
)


def atanh_series(largest: Any, terms: int, format: Format) -> Numbers:
    return odd_series(lambda s: 2 * mp.atanh(s), largest, terms, format, slope=2)


def log1p_quotient(interval: tuple[float, float], terms: int, format: Format) -> Numbers:
    return polynomial(mp.log1p, interval, range(1, terms + 1), format)


def _on_grid(value: Any, format: Format) -> Any:
    """Cut so that any exponent times log(2), plus another such number, is exact."""
    unit = mp.ldexp(1, format.bits - 2 * format.precision)
    return mp.floor(value / unit) * unit


@recipe(FLOAT32, FLOAT64, WIDE)
def series(format: Format) -> Numbers:
    """2*atanh(s) = 2s + s**3 * P(s**2), for m in [sqrt(1/2), sqrt(2)]."""
    return atanh_series(3 - 2 * mp.sqrt(2), {FLOAT32: 3, FLOAT64: 7, WIDE: 5}[format], format)


@recipe(FLOAT32, FLOAT64, WIDE)
def log1p_series(format: Format) -> Numbers:
    """2*atanh(s) = 2s + s**3 * P(s**2), for m in [3/4, 3/2]."""
    return atanh_series(mp.mpf(1) / 5, {FLOAT32: 3, FLOAT64: 7, WIDE: 5}[format], format)


@recipe(FLOAT32, FLOAT64, WIDE)
def extended_series(format: Format) -> Numbers:
    """2*atanh(s) = 2s + s**3 * P(s**2), for m within 1/32 of c >= 3/4."""
    return atanh_series(mp.mpf(1) / 49, {FLOAT32: 2, FLOAT64: 4, WIDE: 3}[format], format)


@recipe(FLOAT64)
def quotient_series(format: Format) -> Numbers:
    """atanh(s) = s + s**3 * P(s**2) on the same interval. P starts with 1/3 as a hi/lo pair."""
    third = mp.mpf(1) / 3
    fit = polynomial(mp.atanh, (0, mp.mpf(1) / 49), range(5, 12, 2), format, fixed={1: 1, 3: third})
    return replace(fit, values=[*constant(third, format, parts=2).values, *fit.values])


@recipe(SHORT)
def short_series(format: Format) -> Numbers:
    """log(1 + f) = f*P(f), for 1 + f in [3/4, 3/2]."""
    return log1p_quotient((-0.25, 0.5), 8, format)


@recipe(FLOAT32, FLOAT64)
def centres(format: Format) -> Numbers:
    """log(c) = hi + lo for c = j/16 from 3/4 to 3/2, at index j mod 16."""
    exact = [mp.log(mp.mpf(j if j >= 12 else j + 16) / 16) for j in range(16)]
    his = [_on_grid(value, format) for value in exact]
    return columns([his, [value - hi for value, hi in zip(exact, his, strict=True)]], format)


@recipe(FLOAT32, FLOAT64)
def short_ln2(format: Format) -> Numbers:
    """log(2) = hi + lo, where hi times any exponent is exact."""
    hi = _on_grid(mp.ln2, format)
    return table([hi, mp.ln2 - hi], format)


@recipe(FLOAT32, FLOAT64, WIDE)
def ln2(format: Format) -> Numbers:
    """log(2). The nearest float32 is within 0.04 ULP, and needs no low part."""
    return constant(mp.ln2, format, parts=2 if format is FLOAT64 else 1)


@recipe(FLOAT32, FLOAT64)
def log10_of_2(format: Format) -> Numbers:
    """log10(2). Both parts are positive, so that their infinite multiples do not cancel."""
    hi = rounded(mp.log10(2), format, direction="down")
    return table([hi, mp.log10(2) - hi], format)


log2_of_e = pair(1 / mp.ln2, "1/log(2).", FLOAT32, FLOAT64)
log10_of_e = pair(1 / mp.ln10, "1/log(10).", FLOAT32, FLOAT64)


def _twice(base: int, format: Format) -> Numbers:
    first = rounded(mp.log(base), format)
    return table([first, 2 * mp.log(base) - first], format)


def _series_in_base(base: int, format: Format) -> Numbers:
    c = 1 / mp.log(base)
    scaled = [p / c ** (2 * i + 2) for i, p in enumerate(series(format).values)]
    lost = 1 - rounded(c, format) / c  # of c*f, which is about 2t
    return table([2 * lost, *scaled], format)


@recipe(FLOAT32, FLOAT64)
def ln2_twice(format: Format) -> Numbers:
    """a and b with a*m + b = (m + 1)*log(2). Their rounding errors cancel where they can."""
    return _twice(2, format)


@recipe(FLOAT32, FLOAT64)
def ln10_twice(format: Format) -> Numbers:
    """The same for log(10)."""
    return _twice(10, format)


@recipe(FLOAT32, FLOAT64, WIDE)
def log2_series(format: Format) -> Numbers:
    """`series` for t = s*log2(e), after a constant term that makes up for rounding log2(e)."""
    return _series_in_base(2, format)


@recipe(FLOAT32, FLOAT64, WIDE)
def log10_series(format: Format) -> Numbers:
    """The same for t = s*log10(e)."""
    return _series_in_base(10, format)
