"""Bessel functions of any real order.

`numerics/bessel/` has the regions and their methods, and gives both solutions at |v| and |x|. Each
function here is a sum of the two, with weights that come from c = cos(π|v|) and s = sin(π|v|):

| | J | Y | I | K |
|---|---|---|---|---|
| a negative order | cJ - sY | sJ + cY | I + 2sK/π | K |
| a negative x, if the order is whole | cJ | | cI | |

In float64 the methods err by up to about 2 ULP, mostly in their first terms, and the weights add 1.
"""

import math
from typing import Any

from mathkern.kernels.declaration import kernel
from mathkern.lanes import (
    Lanes,
    Mask,
    by_regime,
    flip_sign,
    floor,
    has_sign_bit,
    minimum,
    rint,
    select,
    sqrt,
)
from mathkern.numerics.angles import sine_and_cosine
from mathkern.numerics.bessel import Solutions, solutions
from mathkern.numerics.bessel.pair import Kind, constant
from mathkern.numerics.reduction import reduce_half_turns

ORDINARY, MODIFIED, SCALED = Kind(False), Kind(True), Kind(True, is_scaled=True)

_FACTS: dict[str, Any] = {"registers": 2, "sorts": True, "widens": True}


@kernel(**_FACTS)
def jv(v: Lanes, x: Lanes) -> Lanes:
    """The power series and Debye's expansions. Between them, the recurrence in the order, or from
    order 256 Airy's Ai.

    For a negative x it is real only if the order is whole.
    """
    both = solutions(v, x, ORDINARY, regular=True, singular=_is_mixed(v))
    sine, cosine = _half_turns(v, (v < 0) | has_sign_bit(x))
    j = _weighted(both, select(v < 0, cosine, 1.0), select(v < 0, -sine, 0.0))
    return _mirrored(j, x, sine, cosine)


@kernel(**_FACTS)
def yv(v: Lanes, x: Lanes) -> Lanes:
    """Debye's expansions. Near x = v, the recurrence in the order, or from order 256 Airy's Bi."""
    both = solutions(v, x, ORDINARY, regular=v < 0, singular=True)
    return select(x < 0, math.nan, _weighted(both, *_half_turns(v, v < 0)))


@kernel(**_FACTS)
def iv(v: Lanes, x: Lanes) -> Lanes:
    """The power series and Debye's expansion. Between them, the recurrence in the order.

    For a negative x it is real only if the order is whole.
    """
    return _modified(v, x, MODIFIED)


@kernel(**_FACTS)
def ive(v: Lanes, x: Lanes) -> Lanes:
    """As `iv`, with |x| taken out of the exponent before that is rounded."""
    return _modified(v, x, SCALED)


@kernel(**_FACTS)
def kv(v: Lanes, x: Lanes) -> Lanes:
    """Debye's expansion, or where hypot(v, x) < 29 the recurrence from two orders below 1."""
    return _macdonald(v, x, MODIFIED)


@kernel(**_FACTS)
def kve(v: Lanes, x: Lanes) -> Lanes:
    """As `kv`, with x taken out of the exponent before that is rounded."""
    return _macdonald(v, x, SCALED)


@kernel(**_FACTS)
def hankel1(v: Lanes, x: Lanes) -> tuple[Lanes, Lanes]:
    """Both solutions from one recurrence or expansion. At -x it is -hankel2(-v, x)."""
    both = solutions(v, x, ORDINARY, regular=True, singular=True)
    s, c = _half_turns(v, select(x < 0, -v, v) < 0)
    real = _weighted(both, c, -s)
    return select(x < 0, -real, real), _weighted(both, s, c)


@kernel(**_FACTS)
def hankel2(v: Lanes, x: Lanes) -> tuple[Lanes, Lanes]:
    """The conjugate of hankel1. At -x it is 2*cos(πv)*hankel2(v, x) + hankel1(-v, x)."""
    both = solutions(v, x, ORDINARY, regular=True, singular=True)
    # With both negative, the products of sines and cosines are those of twice the angle.
    twice = 2 * (abs(v) - floor(abs(v)))
    s, c = _half_turns(select((v < 0) & (x < 0), twice, v), (v < 0) | (x < 0))
    real = _weighted(both, select(x < 0, select(v < 0, 2 + c, 3 * c), c), -s)
    return real, _weighted(both, select((x < 0) & (v > 0), s, -s), -c)


@kernel(**_FACTS)
def spherical_jn(n: Lanes, x: Lanes) -> Lanes:
    """sqrt(π/2x) * jv(n + 1/2, x), for n >= 0 and x > 0. It serves SciPy's function."""
    j, _ = solutions(n + 0.5, x, ORDINARY, regular=True, singular=False)
    return minimum(j.times(_spreading(x)), 1.0)


@kernel(**_FACTS)
def spherical_yn(n: Lanes, x: Lanes) -> Lanes:
    """The same of yv."""
    _, y = solutions(n + 0.5, x, ORDINARY, regular=False, singular=True)
    return y.times(_spreading(x))


def _spreading(x: Lanes) -> Lanes:
    return (constant("root_half_pi", x) / sqrt(x)).rounded()


def _modified(v: Lanes, x: Lanes, kind: Kind) -> Lanes:
    both = solutions(v, x, kind, regular=True, singular=_is_mixed(v))
    sine, cosine = _half_turns(v, (v < 0) | has_sign_bit(x))
    weight = select(v < 0, (constant("two_over_pi", v) * sine).rounded(), 0.0)
    return _mirrored(_weighted(both, v.like(1.0), weight), x, sine, cosine)


def _macdonald(v: Lanes, x: Lanes, kind: Kind) -> Lanes:
    _, k = solutions(v, x, kind, regular=False, singular=True)
    return select(x < 0, math.nan, k.rounded())


def _is_mixed(v: Lanes) -> Mask:
    """Whether J or I has a share of the singular solution."""
    return (v < 0) & (v != rint(v))


def _half_turns(v: Lanes, matters: Mask) -> tuple[Lanes, Lanes]:
    """sin(π|v|) and cos(π|v|) in these lanes, and those of 0 in the others."""
    return by_regime(
        (matters, lambda: sine_and_cosine(reduce_half_turns(abs(v)))),
        otherwise=lambda: (v.like(0.0), v.like(1.0)),
    )


def _weighted(both: Solutions, first: Lanes, second: Lanes) -> Lanes:
    """A term whose weight is zero is left out: it may not have been computed."""
    regular, singular = both[0].times(first), both[1].times(second)
    return select(second == 0, regular, select(first == 0, singular, regular + singular))


def _mirrored(value: Lanes, x: Lanes, sine: Lanes, cosine: Lanes) -> Lanes:
    """From the value at |x|. A whole order is even or odd in x, and others have a cut."""
    whole = select(has_sign_bit(x), flip_sign(value, cosine), value)
    return select(sine == 0, whole, select(x < 0, math.nan, value))
