"""exp, and the trigonometric and hyperbolic functions, of z = x + iy.

Each kernel takes the two parts and returns two. It works on |y|, and on |x| if it is odd or even,
and puts the signs in last, so that its symmetries are exact. In the budgets, a factor that errs
by 1 ULP costs a product up to 2, as the two may lie at opposite ends of their binades.
"""

import math

from mathkern.kernels.declaration import kernel
from mathkern.kernels.trigonometric import sincos
from mathkern.lanes import (
    Lanes,
    amend,
    clamp,
    copysign,
    flip_sign,
    floor,
    fma,
    has_bit,
    is_finite,
    is_infinite,
    maximum,
    minimum,
    scale,
    select,
)
from mathkern.numerics.coefficients import load
from mathkern.numerics.exponential import exp_parts, expm1_parts
from mathkern.numerics.hilo import (
    HiLo,
    as_pair,
    exact_product,
    exact_sum,
    ordered_fma,
    ordered_sum,
    select_pair,
)
from mathkern.numerics.polynomial import horner
from mathkern.numerics.reduction import reduce_radians

DATA = load("complex")
LN2 = math.log(2)

Parts = tuple[Lanes, Lanes]


@kernel(registers=4)
def cexp(x: Lanes, y: Lanes) -> Parts:
    """exp(x) * (cos(y) + i*sin(y)), with exp(x) in hi/lo form.

    The sine or cosine costs under 2 ULP, exp(x) 0.3, and the rounding 0.5.
    """
    real, imaginary = polar(HiLo.of(x), abs(y), *sincos(abs(y)))
    return real, flip_sign(imaginary, y)


def polar(growth: HiLo, y: Lanes, sin: Lanes, cos: Lanes) -> Parts:
    """exp(growth) * (cos + i*sin). Of the angle y, it matters only whether it is 0, or finite."""
    x, parts = growth.hi, exp_parts(growth)
    s = parts.step.scaled_head()
    size = HiLo(s, s * parts.excess, normalized=False)

    def extreme() -> Parts:
        real, imaginary = exp_times(growth, cos, sin)
        vanishes = x == -math.inf  # whatever the angle
        real = select(is_infinite(x) & ~is_finite(y), select(vanishes, 0.0, x), real)
        return real, select((y == 0) | vanishes & ~is_finite(y), 0.0, imaginary)

    ordinary = times(size, cos), times(size, sin)
    return amend(ordinary, ~(abs(x) < normal_reach(x)), extreme)


@kernel(registers=2)
def csinh(x: Lanes, y: Lanes) -> Parts:
    """sinh(x)*cos(y) + i*cosh(x)*sin(y), with the hyperbolic factors in hi/lo form.

    The sine or cosine costs under 2 ULP, the other factor 0.4, and the rounding 0.5.
    """
    real, imaginary = _hyperbolic(abs(x), abs(y), is_sinh=True)
    return flip_sign(real, x), flip_sign(imaginary, y)


@kernel(registers=2)
def ccosh(x: Lanes, y: Lanes) -> Parts:
    """cosh(x)*cos(y) + i*sinh(x)*sin(y), in the same way as sinh."""
    real, imaginary = _hyperbolic(abs(x), abs(y), is_sinh=False)
    return real, flip_sign(imaginary, x.bits ^ y.bits)


@kernel(registers=2)
def ctanh(x: Lanes, y: Lanes) -> Parts:
    """(sinh(x)*cosh(x) + i*sin(y)*cos(y)) / (sinh(x)**2 + cos(y)**2), all in hi/lo form.

    Nothing cancels. Each of the four factors costs 0.5 ULP at most, and the rounding 0.5.
    """
    format, size = x.format, abs(x)
    saturated = (format.precision + 3) * LN2 / 2  # from here on the real part rounds to 1
    sinh, cosh = _sinh_and_cosh(minimum(size, saturated))
    sin, cos = _sin_and_cos(abs(y))
    sinh_squared, cos_squared = sinh * sinh, cos * cos
    denominator = exact_sum(sinh_squared.hi, cos_squared.hi)
    boost = 2.0 ** (2 * format.precision)  # keeps the low part of a tiny product normal
    inverse = HiLo.of(x.like(boost)) / denominator.plus_small(sinh_squared.lo + cos_squared.lo)
    real = (inverse * cosh * sinh).rounded() * (1 / boost)
    turn = sin * cos
    imaginary = copysign((inverse * turn).rounded() * (1 / boost), turn.hi)

    def extreme() -> Parts:
        (tail,) = exp_times(-2 * size, 4 * turn.rounded())
        is_zero = (y == 0) | is_infinite(x) & ~is_finite(y)
        limit = select(is_infinite(x), 1.0, select(x == 0, size, real))
        return limit, select(is_zero, 0.0, tail)

    parts = amend((real, imaginary), ~((size < saturated) & is_finite(y)), extreme)
    return flip_sign(parts[0], x), flip_sign(parts[1], y)


@kernel(registers=2)
def csin(x: Lanes, y: Lanes) -> Parts:
    """sinh(y + ix), with its parts exchanged."""
    imaginary, real = csinh(y, x)
    return real, imaginary


@kernel(registers=2)
def ccos(x: Lanes, y: Lanes) -> Parts:
    """cosh(y - ix)."""
    real, imaginary = _hyperbolic(abs(y), abs(x), is_sinh=False)
    return real, flip_sign(imaginary, x.bits ^ y.bits ^ -1)  # a GPU may not negate a NaN's sign


@kernel(registers=2)
def ctan(x: Lanes, y: Lanes) -> Parts:
    """tanh(y + ix), with its parts exchanged."""
    imaginary, real = ctanh(y, x)
    return real, imaginary


def _hyperbolic(x: Lanes, y: Lanes, is_sinh: bool) -> Parts:
    """sinh or cosh of x + iy, for x, y >= 0."""
    sin, cos = sincos(y)
    sinh, cosh = _sinh_and_cosh(x)
    along, across = (sinh, cosh) if is_sinh else (cosh, sinh)

    def extreme() -> Parts:
        real, imaginary = exp_times(x, cos, sin, exponent=-1)
        real = select(is_infinite(x) & ~is_finite(y), x, real)
        imaginary = select(y == 0, y, imaginary)
        if is_sinh:  # sinh(0) times anything is zero
            return select(x == 0, x, real), imaginary
        return real, select(x == 0, x, imaginary)

    ordinary = times(along, cos), times(across, sin)
    return amend(ordinary, ~((x < normal_reach(x)) & is_finite(y)), extreme)


def times(size: HiLo, factor: Lanes) -> Lanes:
    return fma(size.hi, factor, size.lo * factor)


def normal_reach(x: Lanes) -> float:
    """Below this, exp(x) and exp(-x) are normal, and so are their low parts where they count."""
    return (-x.format.min_exponent - 8) * LN2


def exp_times(x: HiLo | Lanes, *factors: Lanes, exponent: int = 0) -> tuple[Lanes, ...]:
    """exp(x) * 2**exponent * each factor, for any x. Only the last step can leave the range."""
    x = as_pair(x)
    format = x.hi.format
    lift = 2 * format.precision  # makes a subnormal factor normal
    limit = (2 * format.max_exponent + format.precision + 2) * LN2  # past it, every product does
    parts = exp_parts(select_pair(abs(x.hi) < limit, x, HiLo.of(clamp(x.hi, -limit, limit))))
    mantissa, n = parts.mantissa.scaled(2.0**lift), floor(parts.step.n) + (exponent - lift)
    return tuple(scale(times(mantissa, factor), n) for factor in factors)


def _sinh_and_cosh(x: Lanes) -> tuple[HiLo, HiLo]:
    """(exp(x) ∓ 1/exp(x))/2, for x >= 0 within the normal reach."""
    tiny = math.sqrt(x.format.epsilon) / 8  # below this, sinh(x) is x and cosh(x) is 1
    _, s, e = expm1_parts(maximum(x, tiny))
    half = s * 0.5
    rising = ordered_fma(half, e.hi, half).plus_small(half * e.lo).normalize()
    falling = HiLo.of(x.like(0.25)) / rising
    sinh = ordered_sum(rising.hi, -falling.hi).plus_small(rising.lo - falling.lo)
    cosh = ordered_sum(rising.hi, falling.hi)
    return select_pair(x < tiny, HiLo.of(x), sinh), HiLo(cosh.hi, cosh.lo + rising.lo + falling.lo)


def _sin_and_cos(y: Lanes) -> tuple[HiLo, HiLo]:
    """sin(y) and cos(y), or both negated, with only the last tenth of each series rounded."""
    angle = reduce_radians(y)
    r, format = ordered_sum(angle.r.hi, angle.r.lo), y.format
    z = exact_product(r.hi, r.hi)
    cos_head = ordered_fma(z.hi, -0.5, 1.0)
    cos_tail = fma(z.hi * z.hi, horner(z.hi, DATA["cos"][format]), fma(z.lo, -0.5, cos_head.lo))
    cos = ordered_sum(cos_head.hi, fma(-r.hi, r.lo, cos_tail))
    cube = fma(r.hi, z.hi, r.hi * z.lo)
    sin = ordered_sum(r.hi, fma(cube, horner(z.hi, DATA["sin"][format]), r.lo * cos_head.hi))
    is_odd = has_bit(angle.sector, 0)
    return select_pair(is_odd, cos, sin), select_pair(is_odd, -sin, cos)
