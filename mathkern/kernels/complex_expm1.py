"""expm1 of z = x + iy, whose real part vanishes along the curves exp(x)*cos(y) = 1.

| where | the real part |
|---|---|
| nearly everywhere | expm1(x)*cos(y) - (1 - cos(y)), with bits to spare in each factor |
| where more than those cancel | exp(x)*cos(y) - 1, in multiword numbers |
| the same, beside the origin | x + log(cos(y)), by its series |
| far from the imaginary axis | exp's, less 1 |
"""

from mathkern.formats import FLOAT64, WIDE
from mathkern.kernels.complex_exponential import DATA, Parts, cexp, normal_reach, times
from mathkern.kernels.declaration import kernel
from mathkern.lanes import (
    Lanes,
    Mask,
    amend,
    by_register,
    copysign,
    flip_sign,
    fma,
    has_bit,
    is_finite,
    scale,
    select,
)
from mathkern.lanes.rare import in_float64
from mathkern.numerics import exponential
from mathkern.numerics.coefficients import Entry
from mathkern.numerics.hilo import (
    HiLo,
    exact_product,
    exact_sum,
    ordered_fma,
    ordered_sum,
    select_pair,
)
from mathkern.numerics.multiword import Multiword
from mathkern.numerics.multiword_series import Exponential, sin_and_cos, turns_in
from mathkern.numerics.polynomial import horner
from mathkern.numerics.reduction import reduce_radians

SPARE_BITS = {FLOAT64: 9, WIDE: 18}
"""The factors are good to 2**-62, or for float32 to 2**-44."""

SERIES_REACH = 2.0**-36
"""Two floats can make the real part as small as 2**-106 * y**2. Below this y, multiword numbers
would not hold 55 bits of that, and three terms of the series do."""


@kernel(registers=2, widens=True)
def cexpm1(x: Lanes, y: Lanes) -> Parts:
    """expm1(x)*cos(y) - (1 - cos(y)) + i*exp(x)*sin(y), in more bits where the terms cancel.

    The real part's terms cost 2 ULP at most, and the rounding 0.5. The other part errs as exp's.
    """
    sin, cos, versine = _turn(abs(y))
    s, e = _exp_in_parts(x)
    growth = exact_sum(s, -1.0) + e * s
    real = (growth * cos - versine).rounded()
    imaginary = times(HiLo(s, s * e.rounded(), normalized=False), sin)

    def recomputed(x: Lanes, y: Lanes, real: Lanes, cancels: Mask) -> Lanes:
        return amend(real, cancels, lambda: in_float64(_beside_curve, x, y)[0])

    def far_out() -> Parts:
        real, imaginary = in_float64(cexp.body, x, abs(y), outputs=2)
        return real - 1, imaginary

    cancels = abs(real) < versine.hi * 2.0 ** -SPARE_BITS[x.format]
    real = amend(real, cancels, lambda: by_register(recomputed, x, abs(y), real, cancels))
    is_far = ~((abs(x) < normal_reach(x)) & is_finite(y))
    real, imaginary = amend((real, imaginary), is_far, far_out)
    leading = select(y == 0, x, -fma(y, y, -2 * x))  # it keeps its sign when it underflows
    return select(real == 0, copysign(0.0, leading), real), flip_sign(imaginary, y)


def _exp_in_parts(x: Lanes) -> tuple[Lanes, HiLo]:
    """s and e with exp(x) = s * (1 + e), as from `expm1_parts` but with r**2/2 in hi/lo form."""
    step, ln2 = exponential.nearest_step(x), exponential.DATA["ln2"][x.format]
    r = exponential.remainder(HiLo(x, step.tail), step, ln2).normalize()
    head = ordered_fma(r.hi, r.hi * 0.5, r.hi)
    series = r.hi * r.hi * horner(r.hi, DATA["long_expm1"][x.format])
    return step.scaled_head(), head.plus_small(fma(r.hi, series, fma(r.lo, head.hi, r.lo)))


def _turn(y: Lanes) -> tuple[Lanes, HiLo, HiLo]:
    """sin(y), cos(y) and 1 - cos(y), for y >= 0."""
    angle = reduce_radians(y)
    r = ordered_sum(angle.r.hi, angle.r.lo)
    z = r * r
    sin_r = r.plus_smaller(r * _long_series(z, DATA["long_sin"])).normalize()
    versine_r = z.scaled(0.5).plus_smaller(z * _long_series(z, DATA["long_versine"])).normalize()
    cos_r = HiLo.of(y.like(1.0)).plus_smaller(-versine_r).normalize()
    is_odd, is_opposite = has_bit(angle.sector, 0), has_bit(angle.sector, 1)
    sign: Lanes = select(is_opposite, -1.0, 1.0)
    cos = select_pair(is_odd, -sin_r, cos_r).scaled(sign)
    versine = select_pair(is_odd | is_opposite, HiLo.of(y.like(1.0)).plus_smaller(-cos), versine_r)
    return select(is_odd, cos_r.hi, sin_r.hi) * sign, cos, versine


def _long_series(z: HiLo, series: Entry) -> HiLo:
    """z*P(z), whose first two coefficients and steps are in hi/lo form."""
    values = series[z.hi.format]
    first, second = (HiLo.constant(z.hi, values[k : k + 2]) for k in (0, 2))
    inner = ordered_fma(z.hi, horner(z.hi, values[4:]), second.hi)
    outer = ordered_fma(z.hi, inner.hi, first.hi)
    lo = fma(z.hi, inner.lo + second.lo, fma(z.lo, inner.hi, outer.lo + first.lo))
    return z * HiLo(outer.hi, lo)


def _beside_curve(x: Lanes, y: Lanes) -> tuple[Lanes]:
    power, (_, cos) = Exponential.of(Multiword.of(x)), sin_and_cos(turns_in(y))
    real = scale((power.rising * cos - scale(x.like(1.0), -power.n)).pair().rounded(), power.n)

    # log(cos(y)) = -p - p**2/3 * (1 + 8p/15), with p = y**2/2. The sum is its own expm1.
    p = exact_product(y, y * 0.5)
    quartic = p * p / y.like(3.0)
    series = exact_sum(x - p.hi, -p.lo) - quartic.plus_small(quartic.hi * p.hi * (8 / 15))
    return (select(y < SERIES_REACH, series.rounded(), real),)
