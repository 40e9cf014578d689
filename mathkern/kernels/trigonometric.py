"""sin, cos and tan, of radians and of half turns."""

import math
from collections.abc import Callable

from mathkern.kernels.declaration import kernel
from mathkern.lanes import Lanes, amend, flip_sign, has_bit, select
from mathkern.lanes.control import hasten
from mathkern.numerics.angles import (
    TANGENT_PARTS,
    bit_as_sign,
    cosine,
    sine,
    sine_in,
    tangent,
)
from mathkern.numerics.hilo import HiLo
from mathkern.numerics.reduction import reduce_half_turns, reduce_radians, subtract_quadrants

SURE_REACH = 0.785
"""Just short of π/4. No rounding can make another multiple of π/2 seem nearer."""


@kernel(registers=8, screened=True)
def sin(x: Lanes) -> Lanes:
    """sin(k*π/2 + r) = ±sin(r) or ±cos(r), with |r| <= π/4. Huge angles are reduced exactly."""
    return _unless_small(x, False, lambda: sine(reduce_radians(x)))


@kernel(registers=8, screened=True)
def cos(x: Lanes) -> Lanes:
    """cos(k*π/2 + r) = ±cos(r) or ±sin(r), with |r| <= π/4. Huge angles are reduced exactly."""
    return _unless_small(x, True, lambda: cosine(reduce_radians(x)))


def _unless_small(x: Lanes, is_cosine: bool, general: Callable[[], Lanes]) -> Lanes:
    """Where k is sure to be 0 or ±1, the result need not wait for it to be computed."""

    def unreduced() -> Lanes:
        return sine_in(int(is_cosine), HiLo.of(x))

    def one_quadrant_on() -> Lanes:
        hi, minus_lo = subtract_quadrants(abs(x), x.like(1.0))
        result = sine_in(1 + is_cosine, HiLo(hi, -minus_lo))
        return result if is_cosine else flip_sign(result, x)

    def beyond() -> Lanes:
        return hasten(x, lambda: abs(abs(x) - math.pi / 2) < SURE_REACH, one_quadrant_on, general)

    return hasten(x, lambda: abs(x) < SURE_REACH, unreduced, beyond)


@kernel(registers=8, screened=True)
def sincos(x: Lanes) -> tuple[Lanes, Lanes]:
    """The bits of sin and cos, from one reduction."""
    angle = reduce_radians(x)
    odd = has_bit(angle.sector, 0)
    sin_r, cos_r = sine_in(0, angle.r), sine_in(1, angle.r)
    return (
        flip_sign(select(odd, cos_r, sin_r), bit_as_sign(angle.sector, 1)),
        flip_sign(select(odd, sin_r, cos_r), bit_as_sign(angle.sector + 1, 1)),
    )


@kernel(screened=True)
def tan(x: Lanes) -> Lanes:
    """tan(k*π/8 + r) by the addition formula, with |r| <= π/16 and one corrected division."""
    return flip_sign(tangent(reduce_radians(abs(x), TANGENT_PARTS)), x)


@kernel(screened=True)
def sinpi(x: Lanes) -> Lanes:
    """sin(π*x), with x reduced exactly to [-1/4, 1/4] before it meets π."""
    angle, _ = reduce_half_turns(abs(x))
    return flip_sign(sine(angle) + 0.0, x)  # every zero takes the sign of x


@kernel(screened=True)
def cospi(x: Lanes) -> Lanes:
    """cos(π*x), with x reduced exactly to [-1/4, 1/4] before it meets π."""
    angle, _ = reduce_half_turns(abs(x))
    return cosine(angle) + 0.0  # every zero is positive


@kernel(screened=True)
def tanpi(x: Lanes) -> Lanes:
    """tan(π*x), with x reduced exactly to [-1/16, 1/16] before it meets π."""
    angle, turn = reduce_half_turns(abs(x), TANGENT_PARTS)

    def zero_or_pole() -> Lanes:
        quadrant = angle.sector >> 2
        size: Lanes = select(has_bit(quadrant, 0), math.inf, 0.0)
        return flip_sign(size, bit_as_sign(quadrant, 1))

    on_axis = (turn == 0) & (angle.sector & 3 == 0)
    return flip_sign(amend(tangent(angle), on_axis, zero_or_pole), x)
