"""The two solutions of Bessel's equation, J and Y or I and K, for any order v >= 0 and x >= 0.

| region | method |
|---|---|
| x**2 <= 2v + 2, if J or I is all that is wanted | `power`: the power series |
| far from the turning point, which is x = v for J and Y, and the origin for I and K | `debye` |
| near it, for J and Y from order 256 | `turning`: Airy's functions |
| the rest | `recurrence` in the order, from `seeds`: Temme's series below x = 1, and a fit above |

So no element takes more than 256 steps up and 132 down.
"""

import math
from collections.abc import Callable
from functools import partial

from mathkern.lanes import (
    Lanes,
    Mask,
    Operand,
    amend,
    by_regime,
    is_finite,
    is_regular,
    minimum,
    select,
    sort_by,
)
from mathkern.numerics.bessel import debye, power, recurrence
from mathkern.numerics.bessel.pair import Kind, Pair, Scaled
from mathkern.numerics.bessel.turning import LEAST_ORDER, by_airy
from mathkern.numerics.hilo import HiLo

INFINITE = 4096.0
"""As a power of two, it makes an infinity of any weight but zero."""

Solutions = tuple[Scaled, Scaled]


def solutions(
    order: Lanes, x: Lanes, kind: Kind, regular: Mask | bool, singular: Mask | bool
) -> Solutions:
    """Each solution at |order| and |x|, in the lanes that want it. In others it means nothing."""
    is_ordinary = is_finite(order) & is_regular(x)
    v, size = select(is_ordinary, abs(order), 1.0), select(is_ordinary, abs(x), 1.0)
    wants_regular, wants_singular = is_ordinary.like(regular), is_ordinary.like(singular)

    # Each regime comes with its key for sorting. The first that holds is taken.
    regimes: list[tuple[Mask, Operand, Callable[[], Pair]]] = []
    if singular is not True:
        by_series = partial(power.by_power_series, v, size, kind)
        regimes.append((power.holds(v, size) & ~wants_singular, 0.0, by_series))
    is_far = debye.holds(v, size, kind)
    if regular is False and kind.is_modified:
        is_far &= ~recurrence.is_short(v, size)
    regimes.append((is_far, select(size > v, 1.0, 2.0), partial(debye.by_expansion, v, size, kind)))
    if not kind.is_modified:
        regimes.append((v >= LEAST_ORDER, 3.0, partial(by_airy, v, size)))
    key = 4 + recurrence.effort(v, size)
    for mask, number, _ in reversed(regimes):
        key = select(mask, number, key)
    sort_by(key)
    pair = by_regime(
        *((mask, method) for mask, _, method in regimes),
        otherwise=partial(recurrence.by_recurrence, v, size, kind, wants_regular),
    )

    def if_wanted(wanted: Mask, mantissa: HiLo, growth: HiLo, twos: Lanes) -> Scaled:
        scaled = partial(Scaled.of, mantissa, growth, twos)
        return by_regime((wanted, scaled), otherwise=lambda: Scaled(v, v))

    is_damped = kind.is_scaled and regular is True
    growth = pair.growth - 2 * minimum(size, debye.HUGE) if is_damped else pair.growth
    found = (
        if_wanted(wants_regular, pair.regular, -pair.growth, -pair.twos),
        if_wanted(wants_singular, pair.singular, growth, pair.twos),
    )
    return amend(found, ~is_ordinary, partial(_limits, abs(order), abs(x), kind))


def _limits(order: Lanes, x: Lanes, kind: Kind) -> Solutions:
    """At x = 0, and where one of the two is infinite. Other such pairs have no limit."""
    at_pole, fades = (x == 0) & (order >= 0), (x == math.inf) & (order < math.inf)
    at_pole |= (order == math.inf) & (x < math.inf)
    nothing: Lanes = select(at_pole | fades, 0.0, math.nan)
    grows = fades & fades.like(kind.is_modified and not kind.is_scaled)
    regular = select(grows | (at_pole & (order == 0)), 1.0, nothing)
    singular = select(at_pole, kind.sign, nothing)
    return Scaled(regular, select(grows, INFINITE, 0.0)), Scaled(singular, x.like(INFINITE))
