"""The inverse trigonometric and hyperbolic functions of z = x + iy.

There are two cores, arcsin and arctanh, and the other four exchange their parts. Both work in the
first quadrant, and the signs go in last, so that of a zero picks the side of a cut. A huge z, or a
tiny y, is scaled to where the result depends on it in a simple way.
"""

import math

from mathkern.kernels.complex_exponential import LN2, Parts
from mathkern.kernels.declaration import kernel
from mathkern.kernels.inverse_trigonometric import arctan2
from mathkern.kernels.logarithm import log1p
from mathkern.lanes import (
    Lanes,
    Mask,
    amend,
    copysign,
    decompose,
    flip_sign,
    floor,
    fma,
    is_finite,
    is_infinite,
    is_nan,
    maximum,
    scale,
    select,
)
from mathkern.numerics.hilo import HiLo, exact_product, exact_sum, select_pair


@kernel(registers=2)
def casin(x: Lanes, y: Lanes) -> Parts:
    """u + iv, where sinh(v) + i*cos(u) = sqrt(x**2 + y**2 - 1 + 2iy), in hi/lo form.

    In each part, rounding the argument of arctan2 or log1p costs 1.5 ULP at most, and that
    function 0.95.
    """
    angle, size = _angle_and_size(abs(x), abs(y), is_arccos=False)
    return copysign(angle, x), copysign(size, y)


@kernel(registers=2)
def cacos(x: Lanes, y: Lanes) -> Parts:
    """π/2 - arcsin(z), with the arguments of its arctan2 exchanged, so that nothing cancels."""
    angle, size = _angle_and_size(x, abs(y), is_arccos=True)
    return angle, flip_sign(abs(size), y.bits ^ -1)  # a GPU may not negate a NaN's sign


@kernel(registers=2)
def catanh(x: Lanes, y: Lanes) -> Parts:
    """log1p(4x/((1 - x)**2 + y**2))/4 + i*arctan2(2y, 1 - x**2 - y**2)/2.

    In each part, two roundings cost 1 ULP each, and log1p or arctan2 0.95. Where the angle's second
    argument cancels, its error is small beside the first.
    """
    real, imaginary = _arctanh(abs(x), abs(y))
    return copysign(real, x), copysign(imaginary, y)


@kernel(registers=2)
def casinh(x: Lanes, y: Lanes) -> Parts:
    """arcsin(y + ix), with its parts exchanged."""
    imaginary, real = casin(y, x)
    return real, imaginary


@kernel(registers=2)
def cacosh(x: Lanes, y: Lanes) -> Parts:
    """±i*arccos(z), whichever has a positive real part."""
    angle, size = _angle_and_size(x, abs(y), is_arccos=True)
    return size, copysign(angle, y)


@kernel(registers=2)
def catan(x: Lanes, y: Lanes) -> Parts:
    """arctanh(y + ix), with its parts exchanged."""
    imaginary, real = catanh(y, x)
    return real, imaginary


def _angle_and_size(x: Lanes, y: Lanes, is_arccos: bool) -> Parts:
    """The real part of arcsin(z) or arccos(z), and the size of the imaginary one, for y >= 0."""
    shrink, lift, a, b, unusual = _moderate(abs(x), y)
    sinh, cos = _sinh_and_cos(a, b)
    cosh = (sinh * sinh + 1.0).sqrt()
    run = (cosh * cos).rounded()  # a is cosh*sin
    size = log1p(((cosh.hi - 1) + (cosh.lo + sinh.lo)) + sinh.hi)

    def not_finite() -> Lanes:
        return select(is_finite(x) & is_finite(y), run, select(x == 0, 1.0, y))

    run = amend(run, unusual, not_finite)
    angle = arctan2(run, copysign(a, x)) if is_arccos else arctan2(a, run)

    def scaled_back() -> Parts:
        # What is as small as y is proportional to it, or at x = 1 to its root.
        drop = select(a == 1, lift * -0.5, -lift)
        true_size = fma(shrink, LN2, scale(size, select(a <= 1, drop, 0.0)))
        true_angle = scale(angle, select(x >= 1, drop, 0.0)) if is_arccos else angle
        return true_angle, select(is_infinite(x) | is_infinite(y), math.inf, true_size)

    return amend((angle, size), unusual, scaled_back)


def _sinh_and_cos(x: Lanes, y: Lanes) -> tuple[HiLo, HiLo]:
    """sinh(v) and cos(u), where x + iy = sin(u + iv).

    Their product is y, and their squares differ by x**2 + y**2 - 1. So the larger comes from a sum
    of positive terms, and the smaller from a quotient.
    """
    y_squared = exact_product(y, y)
    excess = (exact_product(x, x) - 1.0 + y_squared).normalize()
    is_inside = excess.hi < 0
    modulus = (excess * excess + y_squared.scaled(4.0)).sqrt()
    larger = modulus.plus_smaller(select_pair(is_inside, -excess, excess)).scaled(0.5).sqrt()
    smaller = HiLo.of(y) / HiLo(maximum(larger.hi, y.format.min_normal), larger.lo)  # z may be 1
    return select_pair(is_inside, smaller, larger), select_pair(is_inside, larger, smaller)


def _arctanh(x: Lanes, y: Lanes) -> Parts:
    shrink, lift, a, b, unusual = _moderate(x, y)
    gap = exact_sum(-a, 1.0)
    real = log1p(4 * a / (gap * gap + exact_product(b, b)).rounded()) * 0.25
    imaginary = arctan2(2 * b, fma(-b, b, fma(-a, a, 1.0))) * 0.5

    def scaled_back() -> Parts:
        # Far out, the real part is x/|z|**2. Beside 1, it is log(2/y)/2.
        true_real = select(a == 1, fma(lift, LN2 / 2, real), real)
        true_imaginary = scale(imaginary, select(a < 1, -lift, 0.0))
        is_far = is_infinite(x) | is_infinite(y)
        return (
            select(is_far | (x == 0), 0.0, scale(true_real, -shrink)),
            select(is_far & ~is_nan(y), math.pi / 2, true_imaginary),
        )

    return amend((real, imaginary), unusual, scaled_back)


def _moderate(x: Lanes, y: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes, Mask]:
    """Even m and n, x/2**m and y*2**(n - m), for x, y >= 0, and where they may not be just x and y.

    Then |z|**4 does not overflow, and the low part of y**2 does not underflow.
    """
    format = x.format
    highest = format.max_exponent // 4 - 2
    lowest = (format.min_exponent + format.precision) // 2

    def rescaled() -> tuple[Lanes, Lanes, Lanes, Lanes]:
        larger, are_finite = maximum(x, y), is_finite(x) & is_finite(y)
        is_huge = are_finite & (larger >= 2.0**highest)
        shrink = select(is_huge, _even_below(decompose(larger)[0] + (2 - highest)), 0.0)
        a, b = scale(x, -shrink), scale(y, -shrink)
        lift = select(are_finite & is_tiny(b), _even_below((lowest + 1) - decompose(b)[0]), 0.0)
        return shrink, lift, a, scale(b, lift)

    def is_tiny(y: Lanes) -> Mask:
        return (y > 0) & (y < 2.0**lowest)

    unusual = ~(x + y < 2.0**highest) | is_tiny(y)
    return *amend((x.like(0.0), x.like(0.0), x, y), unusual, rescaled), unusual


def _even_below(n: Lanes) -> Lanes:
    return floor(n * 0.5) * 2
