"""sin, cos and tan, of radians and of half turns."""

import math

from mathkern.kernels.declaration import kernel
from mathkern.lanes import Lanes, amend, flip_sign, has_bit, select
from mathkern.numerics.angles import (
    TANGENT_PARTS,
    bit_as_sign,
    cosine,
    sine,
    sine_and_cosine,
    sooner_if_small,
    tangent,
)
from mathkern.numerics.reduction import reduce_half_turns, reduce_radians


@kernel(registers=8, screened=True)
@sooner_if_small(is_cosine=False)
def sin(x: Lanes) -> Lanes:
    """sin(k*π/2 + r) = ±sin(r) or ±cos(r), with |r| <= π/4. Huge angles are reduced exactly."""
    return sine(reduce_radians(x))


@kernel(registers=8, screened=True)
@sooner_if_small(is_cosine=True)
def cos(x: Lanes) -> Lanes:
    """cos(k*π/2 + r) = ±cos(r) or ±sin(r), with |r| <= π/4. Huge angles are reduced exactly."""
    return cosine(reduce_radians(x))


@kernel(registers=8, screened=True)
def sincos(x: Lanes) -> tuple[Lanes, Lanes]:
    """The bits of sin and cos, from one reduction."""
    return sine_and_cosine(reduce_radians(x))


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
