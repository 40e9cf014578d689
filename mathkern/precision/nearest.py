"""Correct rounding where there are too many inputs to list the hard ones.

A first stage gives the result in hi/lo form, with a bound on its error. That decides the rounding
unless a midpoint between two floats lies within the bound. Then a second look, in multiword
numbers, tells on which side of that midpoint the exact result is. It needs only a sign, so an
inverse function is settled by the direct one: log(x) > m just if x > exp(m).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from operator import or_
from typing import Any

from mathkern.catalogue import FUNCTIONS, Function
from mathkern.formats import FLOAT64, Format
from mathkern.kernels import default_kernel
from mathkern.kernels.declaration import Kernel
from mathkern.lanes import (
    Lanes,
    Mask,
    Operand,
    amend,
    by_register,
    clamp,
    convert,
    copysign,
    decompose,
    exponent,
    flip_sign,
    floor,
    fma,
    is_between,
    is_finite,
    is_infinite,
    is_nan,
    maximum,
    narrow,
    scale,
    scale_normal,
    select,
)
from mathkern.lanes.rare import out_of_line
from mathkern.numerics.hilo import HiLo, ordered_sum
from mathkern.numerics.multiword import Multiword
from mathkern.precision.rounding import is_midpoint

TIE = 2.0**-215
"""Where a result can be a midpoint, one this close is taken for it. The noise is below 2**-219."""

TINY_EXPONENT = -70
"""Below this binade, an odd function is linear to 2**-138."""


@dataclass(frozen=True)
class Estimate:
    """What a first stage gives: the result is value * 2**exponent."""

    value: HiLo
    error: Operand
    """A bound, relative to the value. It is below 2**-59."""
    unusual: Mask | None = None
    """Where arguments need taming, or the result may not be normal. A NaN value says so too."""
    exponent: Lanes | None = None
    sign: Lanes | None = None
    """Has the result's sign, where the value may lose that of a zero."""


@dataclass(frozen=True)
class Midpoint:
    value: HiLo
    exponent: Lanes

    def over(self, n: Operand = 0.0) -> Multiword:
        """The midpoint divided by 2**n."""
        shift = self.exponent - n
        return Multiword.of(HiLo(scale(self.value.hi, shift), scale(self.value.lo, shift)))


Tamed = tuple[tuple[Lanes, ...], Lanes]
"""Arguments that both stages can take, and n, where the result is 2**n times theirs."""


def as_they_are(*arguments: Lanes) -> Tamed:
    return arguments, arguments[0].like(0.0)


def clamped(lowest: float, highest: float) -> Callable[[Lanes], Tamed]:
    """For a function whose rounded result no longer changes beyond these ends."""
    return lambda x: as_they_are(clamp(x, lowest, highest))


def lifted(x: Lanes) -> Tamed:
    """For an odd function, c*x near zero. No such product is within 2**-120 of a midpoint."""
    shift = maximum(TINY_EXPONENT - decompose(x)[0], 0.0)
    return (scale(x, shift),), -shift


def needs_lifting(x: Lanes) -> Mask:
    return is_between(x, x.format.min_subnormal, 2.0**TINY_EXPONENT)


@dataclass(frozen=True)
class Method:
    """How one function is rounded. If that is odd or even, its first argument comes as |x|."""

    first_stage: Callable[..., Estimate]
    second_look: Callable[..., Multiword]
    """From a `Midpoint` and the arguments to a number with the sign of result - midpoint."""
    function: Function
    tame: Callable[..., Tamed] = as_they_are
    """It need not care for zeros, infinities, poles or arguments outside the domain."""
    has_ties: bool = False

    def folded(self, x: Lanes, *others: Lanes) -> tuple[Lanes, ...]:
        return abs(x) if self.function.parity else x, *others


def method(second_look: Callable[..., Multiword], **facts: Any) -> Callable[[Any], Method]:
    """Declare the first stage of the function that has its name."""
    return lambda stage: Method(stage, second_look, FUNCTIONS[stage.__name__], **facts)


def nearest_kernel(methods: tuple[Method, ...], format: Format) -> Kernel:
    """There is one method for each result."""

    def body(*arguments: Lanes) -> Any:
        nearest = _nearest_float64 if format is FLOAT64 else _nearest_float32
        results = tuple(nearest(method, *arguments) for method in methods)
        return results if len(results) > 1 else results[0]

    shortcuts = default_kernel(methods[0].function).shortcuts  # single operations of IEEE's
    registers = 4 if format is FLOAT64 else 2
    return Kernel(body, registers, screened=format is FLOAT64, shortcuts=shortcuts)


def _nearest_float64(method: Method, *arguments: Lanes) -> Lanes:
    """Ziv's test: the rounding stands if it survives a magnified low part.

    The nearest midpoint is some h >= 2**-54 * |hi| away from hi. If c*|lo| <= h, the exact value
    is within h*(1/c + 2**54 * error) of hi, and that is below h for the c that is used here.
    """
    estimate = method.first_stage(*method.folded(*arguments))
    value = ordered_sum(estimate.value.hi, estimate.value.lo)
    magnifier = fma(value.hi.like(estimate.error), 2.0**54 * 17 / 16, 1.0)
    doubtful = fma(value.lo, magnifier, value.hi) != value.hi
    result = value.hi
    if (n := estimate.exponent) is not None:
        result = scale_normal(result, n, n + FLOAT64.shifter, 0)
    if estimate.sign is not None:
        result = copysign(result, estimate.sign)
    if method.function.parity == "odd":
        result = flip_sign(result, arguments[0])
    unusual = doubtful if estimate.unusual is None else doubtful | estimate.unusual
    return _settle(method, FLOAT64, result, unusual, arguments)


def _nearest_float32(method: Method, *arguments: Lanes) -> Lanes:
    """The float64 kernel errs by less than 1 ULP, so it misleads only by landing on a midpoint."""
    wide = tuple(convert(x, FLOAT64) for x in arguments)
    result, format = default_kernel(method.function)(*wide), arguments[0].format
    return narrow(_settle(method, format, result, is_midpoint(result, format), wide))


def _settle(
    method: Method, format: Format, result: Lanes, unusual: Mask, arguments: tuple[Lanes, ...]
) -> Lanes:
    """Each register that has an unusual lane goes to one function, which takes any arguments."""
    name, body = f"nearest.{method.function.name}.{format.name}", partial(_in_full, method, format)

    def one_register(result: Lanes, unusual: Mask, *arguments: Lanes) -> Lanes:
        return amend(result, unusual, lambda: out_of_line(name, body, *arguments)[0])

    return amend(result, unusual, lambda: by_register(one_register, result, unusual, *arguments))


def _in_full(method: Method, format: Format, *arguments: Lanes) -> tuple[Lanes]:
    """The default kernel gives the special values, and the sign."""
    function = method.function
    plain = default_kernel(function)(*arguments)
    special = reduce(or_, (~is_finite(x) | (x == 0) for x in arguments), is_nan(plain))
    if function.pole:
        special |= is_infinite(plain) & function.pole(*arguments)
    if not function.underflows:
        special |= plain == 0

    def rounded() -> Lanes:
        return copysign(_rounded_size(method, format, ~special, method.folded(*arguments)), plain)

    return (amend(plain, ~special, rounded),)


def _rounded_size(
    method: Method, format: Format, wanted: Mask, arguments: tuple[Lanes, ...]
) -> Lanes:
    """Count the result in its own ULP, which serves for subnormals and overflow as well."""
    arguments, shift = method.tame(*arguments)
    estimate = method.first_stage(*arguments)
    value = ordered_sum(estimate.value.hi, estimate.value.lo)
    n = shift.like(0.0) if estimate.exponent is None else estimate.exponent
    hi, lo = abs(value.hi), flip_sign(value.lo, value.hi)
    under = select(lo < 0, (hi.bits - 1).as_float(), hi)  # hi + lo, rounded down
    ulp = maximum(exponent(under), format.min_exponent - n - shift) - format.fraction_bits
    count, below = scale(hi, -ulp), floor(scale(under, -ulp))
    past_midpoint = (count - below - 0.5) + scale(lo, -ulp)

    def look_again() -> Lanes:
        midpoint = Midpoint(HiLo(copysign(below, value.hi), copysign(0.5, value.hi)), ulp + n)
        excess = flip_sign(method.second_look(midpoint, *arguments).pair().hi, value.hi)
        to_even = fma(floor(below * 0.5), -2.0, below) - 0.5
        return select(abs(excess) < TIE, to_even, excess) if method.has_ties else excess

    doubtful = wanted & (abs(past_midpoint) <= count * estimate.error)
    rounds_up = amend(past_midpoint, doubtful, look_again) > 0
    return scale(select(rounds_up, below + 1, below), ulp + n + shift)
