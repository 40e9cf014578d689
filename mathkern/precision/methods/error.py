"""erf(x) = x * H(x) and erfc(x) = exp(-x**2) * G(x), with H and G polynomials on 16 pieces."""

from mathkern.lanes import (
    Bits,
    Lanes,
    fma,
    iterate,
    maximum,
    minimum,
    power_of_two,
    rint,
    select,
    to_integer,
)
from mathkern.lanes.tables import lookup_row
from mathkern.numerics import multiword_series
from mathkern.numerics.hilo import HiLo, exact_product, ordered_fma, ordered_sum
from mathkern.numerics.multiword import Multiword
from mathkern.numerics.polynomial import compensated_horner
from mathkern.precision.methods import DATA, numbers
from mathkern.precision.methods.exponential import EXP_ERROR, exp_of
from mathkern.precision.nearest import (
    Estimate,
    Midpoint,
    Tamed,
    clamped,
    lifted,
    method,
    needs_lifting,
)

ERF_SATURATED, ERFC_SATURATED = 6.0, 28.0
TERMS = 64
"""Of G's Taylor series. Within 1/4 of a centre, the next one is below 2**-240."""


def _piecewise(name: str, piece: Bits, x: Lanes) -> tuple[HiLo, Lanes]:
    """Horner's rule in x - centre, which is exact, with the last steps in hi/lo form.

    Their high coefficients have an offset that keeps each sum in one binade, so that its rounding
    error is found exactly. The recipe bounds the fit and the plain steps for each piece.
    """
    _, offset, paired = numbers(f"{name}_layout")
    columns = DATA[name].columns(x.format)
    row = lookup_row(columns, piece)
    t, plain = x - next(row), next(row)
    for _ in range(len(columns) - 2 * int(paired) - 3):
        plain = fma(plain, t, next(row))

    def step(a: Lanes, b: Lanes, c: Lanes) -> HiLo:
        total = ordered_fma(a, b, c)
        return HiLo(total.hi - offset, total.lo)

    pairs = (HiLo(next(row), next(row)) for _ in range(int(paired)))
    # The low part is below 2**-36 of the high one, which will do for a product.
    return compensated_horner(t, plain, pairs, step), next(row)


def scaled_erfc(x: Lanes) -> tuple[Multiword, Lanes]:
    """erfc(x)/2**n and n, for x >= 0, from G's Taylor series about the nearest multiple of 1/2.

    G' = 2x*G - 2/sqrt(π) gives each term from the two before. Errors grow by exp(2 * centre * |t|),
    so the result has 210 bits at the far end, and 228 where erf needs it.
    """
    State = tuple[Bits, Multiword, Multiword, Multiword]
    halves = rint(x * 2)
    t = Multiword.of(fma(halves, -0.5, x))
    linear, quadratic = t * halves, t * (t + t)

    def step(state: State) -> State:
        k, term, carried, total = state
        following = term.multiply_add(linear, carried)
        following = following.multiply_add(
            Multiword.lookup(multiword_series.DATA["reciprocals"], k)
        )
        return k + 1, following, term.multiply_add(quadratic), total + following

    first = Multiword.lookup(multiword_series.DATA["scaled_erfc"], to_integer(halves))
    start = x.bits.like(0), first, -(t * multiword_series.constant("erf_slope", x)), first
    *_, total = iterate(start, lambda state: state[0] < TERMS, step, TERMS)
    power = multiword_series.Exponential.of(Multiword.of(x) * x)
    return total * power.falling, -power.n


def _erf_excess(midpoint: Midpoint, x: Lanes) -> Multiword:
    tail, n = scaled_erfc(x)
    return -(tail.scaled(n) + midpoint.over() - x.like(1.0))


def _erfc_excess(midpoint: Midpoint, x: Lanes) -> Multiword:
    tail, n = scaled_erfc(abs(x))
    reflected = -(tail.scaled(n) - x.like(2.0))
    return reflected.where(x < 0, tail) - midpoint.over(select(x < 0, 0.0, n))


def _tame(x: Lanes) -> Tamed:
    return lifted(minimum(x, ERF_SATURATED))


@method(_erf_excess, tame=_tame)
def erf(x: Lanes) -> Estimate:
    size, (width, *_) = minimum(x, ERF_SATURATED), numbers("erf_layout")
    h, error = _piecewise("erf", fma(size, 1 / width, x.format.shifter).bits, size)
    return Estimate(h * size, error, needs_lifting(x))


@method(_erfc_excess, tame=clamped(-ERF_SATURATED, ERFC_SATURATED))
def erfc(x: Lanes) -> Estimate:
    """Four pieces fill each binade of |x| + shift. erfc(-x) = 2 - erfc(x) magnifies no error."""
    size, (shift, *_) = abs(maximum(x, -ERF_SATURATED)), numbers("erfc_layout")
    g, error = _piecewise("erfc", (size + shift).bits >> (x.format.fraction_bits - 2), size)
    gaussian = exp_of(-exact_product(size, size))
    n, is_reflected = gaussian.exponent, x < 0
    assert n is not None
    tail = (gaussian.value * g).scaled(select(is_reflected, -power_of_two(n), 1.0))
    value = ordered_sum(select(is_reflected, x.like(2.0), 0.0), tail.hi).plus_small(tail.lo)
    is_extreme = x > 26.5  # results are subnormal from 26.54 on
    return Estimate(value, error + EXP_ERROR, is_extreme, select(is_reflected, 0.0, n))
