"""Both solutions by the recurrence in the order, f[v + 1] = (2v/x)*f[v] ± f[v - 1].

The singular one is stable upward, from two seeds. The regular one is stable downward, from any
start that is far enough up, and the Wronskian supplies its factor. The steps that matter keep
their rounding errors, so a result is as good as its seeds.

For x = 2**k * m below 1, the steps use m, and a term's power of two is counted apart. Then nothing
overflows, and the ± 1 becomes ± 4**k.
"""

from mathkern.formats import FLOAT64, WIDE
from mathkern.lanes import (
    Counter,
    Lanes,
    Mask,
    by_regime,
    count_down,
    decompose,
    floor,
    fma,
    maximum,
    minimum,
    power_of_two,
    rint,
    select,
    split,
    sqrt,
)
from mathkern.numerics.bessel.pair import Kind, Pair, constant
from mathkern.numerics.bessel.seeds import SERIES_LIMIT, by_fit, by_series, is_half_whole
from mathkern.numerics.bessel.turning import LEAST_ORDER
from mathkern.numerics.hilo import HiLo, exact_product, exact_sum

MOST_STEPS = int(LEAST_ORDER)

NEGLIGIBLE = -64.0
"""Below this k the second term of a step is at most 2**k of the first, whatever the order."""

HALF_ORDERS_FROM = 2.0**-10
"""At an order n + 1/2 the seeds are elementary for any x. From here the steps need no scaling."""

SHORT_ORDER, SHORT_REACH = 16.0, 2.0**64
"""Up to this order, the steps from elementary seeds cost less than Debye's expansion."""

HALF_BITS = {FLOAT64: 28.0, WIDE: 17.0}
"""How much the regular solution must grow on its way down. The singular one shrinks as much."""

HEIGHTS = {FLOAT64: ((8.0, 3.2), (4.0, 6.0)), WIDE: ((5.0, 2.2), (3.0, 4.6))}
"""For J and for I, lines in sqrt(x) that lie above the number of steps that this takes.

That is about 7.5*cbrt(x) from the turning point for J, and 6*sqrt(x) from order 0 for I.
"""

Terms = tuple[HiLo, HiLo]


def is_short(order: Lanes, x: Lanes) -> Mask:
    """Whether this is the quicker way to K, however large x is."""
    return is_half_whole(order) & (order < SHORT_ORDER) & (x < SHORT_REACH)


def effort(order: Lanes, x: Lanes) -> Lanes:
    """A key for sorting, from 0 to 241. The steps up follow the order, and those down follow x."""
    rows = floor(minimum(order * 0.25, 15.0))
    return select(_is_small(order, x), order * 0.5, 18 + 14 * rows + minimum(x * 0.25, 13.0))


def _is_small(order: Lanes, x: Lanes) -> Mask:
    return x < select(is_half_whole(order), HALF_ORDERS_FROM, SERIES_LIMIT)


def by_recurrence(order: Lanes, x: Lanes, kind: Kind, wants_regular: Mask) -> Pair:
    is_small = _is_small(order, x)
    k, m = decompose(x)
    k, m = select(is_small, k, 0.0), select(is_small, m, x)
    coupling = select(k < NEGLIGIBLE, 0.0, power_of_two(k + k)) * kind.sign
    two_over_m = HiLo.of(x.like(2.0)) / m
    steps = select(is_small, rint(order), floor(order) + 1)

    def from_series() -> Terms:
        z = exact_product(m, m).scaled(coupling * 0.25)
        lower, upper = by_series(order - steps, x, z, kind)
        return lower, upper * two_over_m

    def from_fit() -> Terms:
        return by_fit(order - floor(order), x, two_over_m, kind)

    # Adding a count to the head is exact. What is left of the order joins the low part.
    head = (order + 2 * LEAST_ORDER) - 2 * LEAST_ORDER if x.format.compensated else order
    leftover = (order - head) * two_over_m.hi if x.format.compensated else x.nothing()

    def step(at: Lanes, terms: Terms) -> Terms:
        factor = exact_product(at, two_over_m.hi)
        factor_lo = fma(at, two_over_m.lo, factor.lo) + leftover
        before, last = terms
        product = exact_product(factor.hi, last.hi)
        total = exact_sum(product.hi, coupling * before.hi)
        errors = fma(factor_lo, last.hi, product.lo) + total.lo
        return last, HiLo(total.hi, fma(factor.hi, last.lo, fma(coupling, before.lo, errors)))

    def rise(left: Counter, terms: Terms) -> Terms:
        return step(top - left.value, terms)

    def descend(left: Counter, terms: Terms) -> Terms:
        return step(head + left.value, terms)

    def descend_plainly(left: Counter, terms: tuple[Lanes, Lanes]) -> tuple[Lanes, Lanes]:
        before, last = terms
        return last, fma((plain_foot + left.value) * two_over_m.hi, last, coupling * before)

    top, seeds = head + 1, by_regime((is_small, from_series), otherwise=from_fit)
    singular, next_singular = map(_tidy, count_down(seeds, steps, rise, MOST_STEPS))

    plain, exact = (select(wants_regular, n, 0.0) for n in _steps_down(order, x, kind))
    plain_foot = order + exact
    start = count_down((x.like(0.0), x.like(1.0)), plain, descend_plainly, MOST_STEPS)
    ends = _pair_of(start[0]), _pair_of(start[1])
    if not kind.is_modified:
        ends = count_down(ends, exact, descend, MOST_STEPS)
    next_regular, regular = map(_tidy, ends)

    wronskian = next_singular * regular + (singular * next_regular).scaled(coupling)
    growth = x.like(0.0)
    if kind.is_modified:  # the series is of K, and the fit of K*exp(x)
        growth = select(is_small, x, 0.0) if kind.is_scaled else select(is_small, 0.0, -x)
    else:
        singular = singular * -constant("two_over_pi", x)
    return Pair(regular / (wronskian * m), singular, HiLo.of(growth), -k * steps)


def _pair_of(x: Lanes) -> HiLo:
    """With room for a low part, if the format has them."""
    return exact_sum(x, 0.0)


def _tidy(x: HiLo) -> HiLo:
    return exact_sum(x.hi, x.lo)


def _steps_down(order: Lanes, x: Lanes, kind: Kind) -> tuple[Lanes, Lanes]:
    """How many are plain, and how many then keep their rounding errors.

    Above the turning point an error dies out as the start's does, so only the last quarter of those
    steps counts. I has no cancellation, and needs none.
    """
    base, rate = HEIGHTS[x.format][kind.is_modified]
    # A step gains a factor of 2v/x - 1 at least, and m - 1 is below log2(m).
    twos, m = split(maximum((order + 1) / maximum(x * 0.5, 2.0**-32) - 1, 1.0), 1.0)
    height = minimum(HALF_BITS[x.format] / (twos + (m - 1)) + 1, fma(sqrt(x), rate, base))
    if kind.is_modified:
        return height, x.like(0.0)
    below = maximum(x - order, 0.0)
    exact = floor(fma(height, 0.25, below))
    return height + below - exact, exact
