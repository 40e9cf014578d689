"""arcsin, arccos, arctan and arctan2, in radians and in half turns."""

from mathkern.kernels.declaration import kernel
from mathkern.kernels.halves import in_short_lanes
from mathkern.lanes import (
    Bits,
    Lanes,
    Mask,
    amend,
    bucket,
    copysign,
    decompose,
    flip_sign,
    fma,
    give_sign,
    has_sign_bit,
    is_between,
    is_infinite,
    lookup,
    mark_unusual,
    maximum,
    minimum,
    rough_reciprocal,
    scale,
    select,
    sqrt,
)
from mathkern.numerics.coefficients import Entry, load
from mathkern.numerics.hilo import HiLo, ordered_sum, rounded_multiple
from mathkern.numerics.polynomial import estrin, horner, padded_square

DATA = load("inverse_trigonometric")
PI = load("trigonometric")["pi"]


@kernel(screened=True)
def arcsin(x: Lanes) -> Lanes:
    """A series up to 1/2. Beyond, arcsin(x) = π/2 - 2*arcsin(w/2), with w = sqrt(2 - 2x)."""
    # The last rounding costs 0.5 ULP. Just above 1/2 the excess is a tenth of the result: its
    # roundings add 0.22 and its series 0.14, which makes 0.86.
    return give_sign(_arcsin_of_size(x).rounded(), x)


def _arcsin_of_size(x: Lanes) -> HiLo:
    negative = _negative(x)  # working on -|x| lets w join with its own sign
    is_large, square, w, excess = _fold(negative)
    right_angle = HiLo.constant(x, PI[x.format]).scaled(0.5)
    leading = select(is_large, w, negative)
    head = leading - select(is_large, right_angle.hi, 0.0)
    # What the subtraction really took is exact, so one residual mends it and the root together.
    lo = _less_root_error(right_angle.lo, square, head + right_angle.hi, leading)
    return HiLo(-head, fma(-leading, excess, select(is_large, lo, x.nothing())), normalized=False)


@kernel(screened=True)
def arccos(x: Lanes) -> Lanes:
    """π/2 - arcsin(x) up to 1/2. Beyond, 2*arcsin(w/2) or π minus that, with w = sqrt(2 - 2|x|)."""
    # The budget is arcsin's, 0.86 ULP, or less: the excess is a twentieth of the result at most.
    return _arccos(x).rounded()


def _arccos(x: Lanes) -> HiLo:
    is_large, square, w, excess = _fold(_negative(x))
    taken = select(is_large, flip_sign(w, x.bits ^ -1), x)
    pi_hi, pi_lo = PI[x.format]
    base = pi_hi / 2 - select(is_large, flip_sign(pi_hi / 2, x), 0.0)
    head = ordered_sum(base, -taken)
    lo = select(is_large, _less_root_error(head.lo, square, taken, taken), head.lo)
    if x.format.compensated:
        lo = fma(base, pi_lo / pi_hi, lo)
    return HiLo(head.hi, fma(-taken, excess, lo), normalized=False)


def _negative(x: Lanes) -> Lanes:
    """-|x|, in one step."""
    return (x.bits | x.format.sign_mask).as_float()


def _fold(x: Lanes) -> tuple[Mask, Lanes, Lanes, Lanes]:
    """For x <= 0: whether x < -1/2, w**2, w, and the excess arcsin(u)/u - 1.

    u is w/2 where x < -1/2, and else x.
    """
    is_large = x < -0.5
    square = fma(x, 2.0, 2.0)
    mark_unusual(square < 0)
    z = select(is_large, square * 0.25, padded_square(x))
    return is_large, square, sqrt(square), z * estrin(z, DATA["arcsin"][z.format])


def _less_root_error(lo: Lanes, square: Lanes, near_root: Lanes, root: Lanes) -> Lanes:
    """lo - (±sqrt(square) - near_root). The bracket is about an ULP, so a rough slope serves."""
    if not square.format.compensated:
        return lo
    return fma(fma(-near_root, near_root, square), rough_reciprocal(root, -0.5), lo)


@kernel(registers=8, screened=True)
def arctan(x: Lanes) -> Lanes:
    """arctan(x) = arctan(c) + arctan(t), with t = (x - c)/(1 + c*x) for one of eight slopes c.

    The last slope is a power of two so large that t is -1/x. With the others x - c is exact, and
    outruns the rounding of 1 + c*x. So t never steps backwards, and neither does the result.
    """
    # The last rounding costs 0.5 ULP. Those of the denominator, of t and of arctan(t) cost 0.125
    # each at most, and the series 0.03, which makes 0.91.
    angle, t = _nearest_slope(x)
    return give_sign(angle.hi + (t + _arctan_excess(t, angle.lo)), x)


def _nearest_slope(x: Lanes) -> tuple[HiLo, Lanes]:
    """arctan(c) and t, for |x|."""
    size = minimum(abs(x), 16 / x.format.epsilon)  # from here the result is π/2, rounded
    # The index counts half binades from 2. It leaves 0 at x = 5/16, and reaches 7 at x = 53/16.
    two = 2 * (x.format.max_exponent + 1)
    index = bucket(fma(size, 7.0, 13 / 16).bits, x.format.fraction_bits - 1, range(two, two + 8))
    slope, angle = _tabled(DATA["arctan_slopes"], index)
    return angle, (size - slope) / fma(slope, size, 1.0)


@kernel(registers=8, screened=True, halves=in_short_lanes)
def arctan2(y: Lanes, x: Lanes) -> Lanes:
    """Rotate (|x|, |y|) back by the nearest of eight directions, and add the angle that is left."""
    # The last rounding costs 0.5 ULP, and those of the quotient's two sides 0.24. The angle that is
    # left is rounded twice, for 0.13, and its series costs 0.05, which makes 0.92.
    angle, t, excess = _rotated(y, x)
    rest = t + excess
    pi, is_left = HiLo.constant(x, PI[x.format]), has_sign_bit(x)
    head = select(is_left, pi.hi - angle, angle)  # exact, by the table's design
    return give_sign(head + select(is_left, pi.lo - rest, rest), y)


def _rotated(y: Lanes, x: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The angle of (|x|, |y|) in three terms: the direction's, the tangent t, and the rest."""
    # Within these sizes neither the quotient nor its residual can underflow.
    limit = 2.0 ** ((x.format.max_exponent - x.format.precision) // 2)
    rise, run = abs(y), abs(x)
    ordinary = is_between(rise, 1 / limit, limit) & is_between(run, 1 / limit, limit)
    rise, run = amend((rise, run), ~ordinary, lambda: _rescale(rise, run))

    slope, angle = _direction(rise, run)
    t = HiLo.of(fma(-slope, run, rise)) / fma(slope, rise, run)
    return angle.hi, t.hi, _arctan_excess(t.hi, t.lo + angle.lo)


def _rescale(rise: Lanes, run: Lanes) -> tuple[Lanes, Lanes]:
    """The same direction, with the longer side so long that the other keeps what matters."""
    length = 2.0 ** (3 * rise.format.precision)
    longer = maximum(rise, run)
    shift = 3 * rise.format.precision - decompose(longer)[0]
    is_far = is_infinite(longer)

    def side(x: Lanes) -> Lanes:
        return select(is_far, select(is_infinite(x), length, x * 0.0), scale(x, shift))

    at_origin = rise + run == 0
    return select(at_origin, 0.0, side(rise)), select(at_origin, length, side(run))


def _direction(rise: Lanes, run: Lanes) -> tuple[Lanes, HiLo]:
    """The tabled slope near rise/run, and its angle.

    A difference of bits is log2 of the ratio, within 0.09. Counted in half binades, it leaves the
    first slope at a ratio from 0.278 to 0.3125, and the result is then over 3 times what is left.
    """
    fraction_bits = rise.format.fraction_bits
    offset = int(2.25 * 2**fraction_bits)
    index = bucket(rise.bits + offset - run.bits, fraction_bits - 1, range(8))
    return _tabled(DATA["slopes"], index)


def _tabled(slopes: Entry, index: Bits) -> tuple[Lanes, HiLo]:
    slope, hi, lo = (lookup(column, index) for column in slopes.columns(index.format))
    return slope, HiLo(hi, lo if index.format.compensated else lo.nothing())


def _arctan_excess(t: Lanes, lo: Lanes) -> Lanes:
    """arctan(t) - t + lo, for |t| <= 0.3125."""
    z = t * t
    return fma(t * z, horner(z, DATA["arctan"][t.format]), lo)


@kernel(screened=True)
def asinpi(x: Lanes) -> Lanes:
    """arcsin(x) in hi/lo form, times 1/π."""
    return copysign(_in_half_turns(_arcsin_of_size(x)), x)


@kernel(screened=True)
def acospi(x: Lanes) -> Lanes:
    """arccos(x) in hi/lo form, times 1/π."""
    return _in_half_turns(_arccos(x))


@kernel(registers=8, screened=True)
def atanpi(x: Lanes) -> Lanes:
    """arctan(x) in hi/lo form, times 1/π."""
    angle, t = _nearest_slope(x)
    total = ordered_sum(angle.hi, t).plus_small(_arctan_excess(t, angle.lo))
    return copysign(_in_half_turns(total), x)


@kernel(registers=8, screened=True, halves=in_short_lanes)
def atan2pi(y: Lanes, x: Lanes) -> Lanes:
    """arctan2(y, x) in hi/lo form, times 1/π."""
    angle, t, excess = _rotated(y, x)
    pi = HiLo.constant(x, PI[x.format]).scaled(select(has_sign_bit(x), 1.0, 0.0))
    total = ordered_sum(angle - pi.hi, t).plus_small(excess - pi.lo)  # on the left, it is negated
    return copysign(_in_half_turns(total), y)


def _in_half_turns(angle: HiLo) -> Lanes:
    """The angle's own errors may count double, where the result is just below a power of two."""
    return rounded_multiple(angle, HiLo.constant(angle.hi, DATA["inverse_pi"][angle.hi.format]))
