"""sin, cos and tan, of radians and of half turns."""

import math

from mathkern.kernels.declaration import kernel
from mathkern.lanes import Lanes, amend, copysign, flip_sign, has_bit, select
from mathkern.numerics.angles import (
    TANGENT_PARTS,
    bit_as_sign,
    cosine,
    sine,
    sine_and_cosine,
    sine_of_half_turns,
    sooner_if_small,
    tangent,
)
from mathkern.numerics.hilo import HiLo
from mathkern.numerics.reduction import (
    DATA,
    Angle,
    is_tiny_turn,
    reduce_radians,
    split_half_turns,
    tiny_angle,
)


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
    """sin(π*(k/2 + t)) = ±sin(π*t) or ±cos(π*t), by series in the exact t, with |t| <= 1/4."""
    result = sine_of_half_turns(*split_half_turns(x))
    return select(result == 0, copysign(0.0, x), result)


@kernel(screened=True)
def cospi(x: Lanes) -> Lanes:
    """cos(π*(k/2 + t)) = ±cos(π*t) or ±sin(π*t), by series in the exact t, with |t| <= 1/4."""
    sector, t = split_half_turns(x)
    return sine_of_half_turns(sector + 1, t, is_dense=True) + 0.0  # every zero is positive


@kernel(screened=True)
def tanpi(x: Lanes) -> Lanes:
    """tan(π*x), with x reduced exactly to [-1/16, 1/16] before it meets π."""
    size = abs(x)
    is_tiny = is_tiny_turn(size)  # these would lead to subnormal products, which are slow
    moderate = amend(size, is_tiny, lambda: x.like(0.25), warns=False)
    sector, t = split_half_turns(moderate, TANGENT_PARTS)
    result = tangent(Angle(sector, HiLo.constant(x, DATA["pi"][x.format]) * t))

    def on_an_eighth() -> Lanes:
        quadrant = sector >> 2
        zero_or_pole: Lanes = select(has_bit(quadrant, 0), math.inf, 0.0)
        return select(sector & 3 == 0, flip_sign(zero_or_pole, bit_as_sign(quadrant, 1)), result)

    result = amend(result, t == 0, on_an_eighth)
    return flip_sign(amend(result, is_tiny, lambda: tiny_angle(size), warns=False), x)
