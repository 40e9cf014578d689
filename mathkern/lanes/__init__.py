"""The vector type and its primitives: the only code that knows LLVM's arithmetic or a target."""

from mathkern.lanes.arithmetic import (
    clamp,
    convert,
    copysign,
    flip_sign,
    floor,
    fma,
    give_sign,
    has_sign_bit,
    maximum,
    minimum,
    narrow,
    rint,
    select,
    sqrt,
    to_float,
    to_integer,
    trunc,
    widen,
)
from mathkern.lanes.control import amend, by_register, mark_unusual
from mathkern.lanes.fields import (
    binade,
    decompose,
    exceeds,
    exponent,
    has_bit,
    is_between,
    is_finite,
    is_infinite,
    is_nan,
    is_normal,
    is_positive_normal,
    is_regular,
    is_subnormal,
    mantissa,
    nearest_exponent,
    power_between,
    power_of_two,
    rough_quotient,
    rough_reciprocal,
    scale,
    scale_near_one,
    scale_normal,
    shorten,
    special_log,
    split,
    split_any,
)
from mathkern.lanes.loops import Counter, count_down, iterate
from mathkern.lanes.regimes import by_regime, hoisted, sort_by
from mathkern.lanes.tables import bucket, lookup
from mathkern.lanes.values import Bits, Lanes, Mask, Operand
