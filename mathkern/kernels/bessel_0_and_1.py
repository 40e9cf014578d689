"""The Bessel functions of orders 0 and 1.

With p a piecewise polynomial, a and b polynomials in x**2, and q = 1/sqrt(x):

            near zero                   further on          far out
    J       p(x)                        the same            amplitude * cos(phase), from 12.4
    Y       a*log(x) + b, below 1.5     p(x)                amplitude * sin(phase), from 12.4
    I       exp(x) * p(x)               the same            exp(x) * q * p(q), from about 4
    K       a*log(x) + b, below 1/4     exp(-x) * q * p(q)  the same

In order 1, the forms near zero have a factor x for I, and a term 1/x for Y and K. float32 is
computed in WIDE lanes, and the error budgets below are those of float64.
"""

import math

from mathkern.kernels.declaration import kernel
from mathkern.lanes import Lanes, by_regime, flip_sign, fma, select, special_log, sqrt
from mathkern.numerics.coefficients import Entry, load
from mathkern.numerics.exponential import times_exp
from mathkern.numerics.hilo import HiLo, reciprocal_root, select_pair
from mathkern.numerics.logarithm import log_of_positive
from mathkern.numerics.phasor import PARTS, wave
from mathkern.numerics.piecewise import Pieces
from mathkern.numerics.polynomial import horner, padded_square
from mathkern.numerics.reduction import reduce_radians

DATA = load("bessel_0_and_1")

TWO_OVER_PI = 2 / math.pi
"""The amplitude's polynomial makes up for its rounding."""

WAVE_START = 12.375
"""From here the phase is within 3/(8x) of a straight line, which is a shift that `wave` takes."""

Y_SERIES_END = 1.5
"""Pieces nearer to the singularity would have to be narrower. The series cancels little so far."""

K_SERIES_END = 0.25
"""Up to here, all but the leading term of the series is a tenth of the result at most."""

I_FIRST_NEAR = 8
"""The pieces of I's table are numbered from infinity down. From this one on they are in x."""


@kernel(widens=True)
def j0(x: Lanes) -> Lanes:
    """A piecewise polynomial, or far out an amplitude times the cosine of a reduced phase."""
    return _first_kind(abs(x), order=0)


@kernel(widens=True)
def j1(x: Lanes) -> Lanes:
    """As `j0`."""
    return flip_sign(_first_kind(abs(x), order=1), x)


@kernel(widens=True)
def y0(x: Lanes) -> Lanes:
    """As `j0`, but near zero a series with a logarithm."""
    return _second_kind(x, order=0)


@kernel(widens=True)
def y1(x: Lanes) -> Lanes:
    """As `y0`."""
    return _second_kind(x, order=1)


def _first_kind(x: Lanes, order: int) -> Lanes:
    return by_regime(
        (x < WAVE_START, lambda: _in_pieces(x, DATA[f"j{order}"])),
        otherwise=lambda: _oscillation(x, order, lag=0),
    )


def _second_kind(x: Lanes, order: int) -> Lanes:
    def series() -> Lanes:
        factor = -HiLo.constant(x, DATA["two_over_pi"][x.format])
        y = (_singular_series(x, order, DATA[f"y{order}_series"]) * factor).rounded()
        return _with_pole(x, order, factor.hi, y)

    return by_regime(
        (x < Y_SERIES_END, series),
        (x < WAVE_START, lambda: _in_pieces(x, DATA[f"y{order}"])),
        otherwise=lambda: _oscillation(x, order, lag=2),
    )


def _in_pieces(x: Lanes, table: Entry) -> Lanes:
    """A piece that holds a zero is centred on it, so that the error shrinks with the result."""
    return Pieces.of(table, x).pair(x).rounded()


def _oscillation(x: Lanes, order: int, lag: int) -> Lanes:
    """limit * (1 + excess) * cos(x - (2*order + 1 + lag)*π/4 + shift), with limit**2 = 2/(πx).

    In ULP of the amplitude, the wave costs 0.5, the limit's residual 0.5 and the sum of the small
    terms 0.4. With the last rounding that makes 1.9.
    """
    limit = math.sqrt(TWO_OVER_PI) / sqrt(x)
    residual, u = fma(-limit, limit * x, TWO_OVER_PI), padded_square(limit)
    z = u * u
    excess = fma(residual, 0.5 / TWO_OVER_PI, horner(z, DATA[f"amplitude{order}"][x.format]))
    shift = u * horner(z, DATA[f"phase{order}"][x.format])
    cosine = wave(reduce_radians(x, PARTS), shift, 2 * order + 1 + lag)
    small = limit * fma(excess, cosine.rounded(), cosine.lo)
    return select(x == math.inf, 0.0, fma(limit, cosine.hi, small))


def _singular_series(x: Lanes, order: int, table: Entry) -> HiLo:
    """K, or -π/2 times Y. They begin with -log(x) in order 0, and with 1/x in order 1."""
    log, z = log_of_positive(x), padded_square(x)
    a, b = (horner(z, column) for column in table.columns(x.format))
    if order == 0:
        return (-log).plus_small(fma(log.rounded() * z, a, b))
    return HiLo(x.like(1.0), z * fma(log.rounded(), a, b), normalized=False) / x


def _with_pole(x: Lanes, order: int, factor: Lanes | float, y: Lanes) -> Lanes:
    """y, but for x <= 0, and where 1/x is all that counts and its low part could be NaN."""
    if order == 1:
        y = select(x < x.format.epsilon / 64, factor / x, y)
    return select(x > 0, y, special_log(x) * -factor)


@kernel(widens=True)
def i0(x: Lanes) -> Lanes:
    """exp(|x|) times `i0e`, which is kept in hi/lo form.

    `i0e` costs 0.25 ULP before its rounding, exp 0.2 and the last rounding 0.5, which makes 0.95.
    """
    return times_exp(_scaled_i(abs(x), order=0), abs(x))


@kernel(widens=True)
def i1(x: Lanes) -> Lanes:
    """As `i0`."""
    return flip_sign(times_exp(_scaled_i(abs(x), order=1), abs(x)), x)


@kernel(widens=True)
def i0e(x: Lanes) -> Lanes:
    """A piecewise polynomial in x, or far out q times one in q = 1/sqrt(x).

    The fit costs 0.1 ULP, the terms past the linear one 0.15 and the last rounding 0.5.
    """
    return _scaled_i(abs(x), order=0).rounded()


@kernel(widens=True)
def i1e(x: Lanes) -> Lanes:
    """As `i0e`."""
    return flip_sign(_scaled_i(abs(x), order=1).rounded(), x)


def _scaled_i(x: Lanes, order: int) -> HiLo:
    """Each lane selects its form, so there is no branch."""
    pieces, q = Pieces.of(DATA[f"i{order}"], x), reciprocal_root(x)
    is_far = pieces.below(I_FIRST_NEAR)
    p = pieces.pair(select_pair(is_far, q, HiLo.of(x)))
    return p * select_pair(is_far, q, HiLo.of(x if order else x.like(1.0)))


@kernel(widens=True)
def k0(x: Lanes) -> Lanes:
    """exp(-x) times `k0e`, or near zero a series with a logarithm.

    The series costs 0.25 ULP, or the pieces 0.15 and exp 0.2. The last rounding makes it 0.85.
    """
    return _decaying(x, order=0, is_scaled=False)


@kernel(widens=True)
def k1(x: Lanes) -> Lanes:
    """As `k0`."""
    return _decaying(x, order=1, is_scaled=False)


@kernel(widens=True)
def k0e(x: Lanes) -> Lanes:
    """q times a piecewise polynomial in q = 1/sqrt(x), or near zero exp(x) times `k0`.

    There the series costs 0.25 ULP, exp 0.2 and the last rounding 0.5, which makes 0.95.
    """
    return _decaying(x, order=0, is_scaled=True)


@kernel(widens=True)
def k1e(x: Lanes) -> Lanes:
    """As `k0e`."""
    return _decaying(x, order=1, is_scaled=True)


def _decaying(x: Lanes, order: int, is_scaled: bool) -> Lanes:
    def series() -> Lanes:
        y = _singular_series(x, order, DATA[f"k{order}_series"])
        return _with_pole(x, order, 1.0, times_exp(y, x) if is_scaled else y.rounded())

    def pieces() -> Lanes:
        q = reciprocal_root(x)
        y = Pieces.of(DATA[f"k{order}"], q.hi).pair(q) * q
        return y.rounded() if is_scaled else times_exp(y, -x)

    return by_regime((x < K_SERIES_END, series), otherwise=pieces)
