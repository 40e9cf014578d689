"""exp, exp2 and exp10, and each of them less 1.

The first three err by 0.5 ULP in the last rounding and 0.15 in the core, which makes 0.65. A
subnormal result is rounded again, which halves that and adds 0.5, for 0.83.
"""

import math

from mathkern.kernels.declaration import kernel
from mathkern.lanes import Lanes, amend, copysign, exceeds, fma, give_sign, select
from mathkern.numerics.exponential import (
    DATA,
    exp2_parts,
    exp_parts,
    expm1_parts,
    exponential,
    nearest_step,
    remainder,
)
from mathkern.numerics.hilo import HiLo, ordered_sum, rounded_multiple


@kernel(screened=True)
def exp(x: Lanes) -> Lanes:
    """exp(x) = 2**n * exp(r), with n a multiple of 1/8 and |r| <= log(2)/16."""
    return exp_parts(x).rounded()


@kernel(screened=True)
def exp2(x: Lanes) -> Lanes:
    """2**x = 2**n * 2**r, with n a multiple of 1/8 and |r| <= 1/16."""
    return exp2_parts(x).rounded()


@kernel(screened=True)
def exp10(x: Lanes) -> Lanes:
    """10**x = 2**n * 10**r, with n a multiple of 1/8 and |r| <= log10(2)/16."""
    step = nearest_step(x, math.log2(10))
    reduced = remainder(HiLo.of(x), step, DATA["log10_of_2"][x.format])
    return exponential(step, reduced.rounded(), DATA["exp10"]).rounded()


@kernel(screened=True)
def expm1(x: Lanes) -> Lanes:
    """expm1(x) = (s - 1) + s*expm1(r), with s a power of 2**(1/8) and |r| <= log(2)/16."""
    return _expm1(x, HiLo.of(x))


@kernel(screened=True)
def exp2m1(x: Lanes) -> Lanes:
    """expm1(x*log(2)), with the product in hi/lo form."""
    return _expm1_of_multiple(x, HiLo.constant(x, DATA["ln2"][x.format]))


@kernel(screened=True)
def exp10m1(x: Lanes) -> Lanes:
    """expm1(x*log(10)), with the product in hi/lo form."""
    return _expm1_of_multiple(x, HiLo.constant(x, DATA["ln10"][x.format]))


def _expm1_of_multiple(x: Lanes, factor: HiLo) -> Lanes:
    is_linear = abs(x) < x.format.epsilon**2  # long before the product's low part underflows

    def linear() -> Lanes:
        return copysign(rounded_multiple(HiLo.of(x), factor), x)

    return amend(_expm1(x, factor * x), is_linear, linear)


def _expm1(x: Lanes, t: HiLo) -> Lanes:
    """expm1(t), for a t that has the sign of x."""
    step, s, e = expm1_parts(t)
    base = ordered_sum(-1.0, s)  # exact also for s > 1, until the 1 falls off its end
    # Where the last sum cancels it is exact, so the two roundings cost 0.75 ULP at most. The
    # series and its roundings add 0.1, which makes 0.85.
    result = give_sign(base.hi + fma(s, e.hi, fma(s, e.lo, base.lo)), x)

    def far_from_zero() -> Lanes:
        is_near = abs(step.n) < 2 * x.format.precision  # farther out, the lesser term is lost
        scaled_one = select(is_near, step.head / s, 0.0)
        rising = step.scale(step.head + fma(step.head, e.rounded(), -scaled_one))
        return select(x < 0, select(is_near, base.hi, -1.0), rising)

    return amend(result, exceeds(step.n, x.format.precision - 1), far_from_zero)
