"""Quotients of gamma functions, Hurwitz's zeta function and the polygamma functions."""

from functools import partial
from math import inf

from mathkern.catalogue.declaration import POSITIVE, Function

_SHAPE = (0.5, 40)

_shaped = partial(Function, signature="ff->f", float64_bound=8)
_CANCELLING = "that of the largest term, where the terms of a negative argument alternate"

# fmt: off
DECLARED = (
    _shaped("beta", "gamma_ratios", "gamma(a)*gamma(b)/gamma(a + b)", (_SHAPE, _SHAPE),
            lambda mp, a, b: mp.beta(a, b), usual="scipy.special.beta"),
    _shaped("betaln", "gamma_ratios", "log|beta(a, b)|", (_SHAPE, _SHAPE),
            lambda mp, a, b: mp.log(abs(mp.beta(a, b))), usual="scipy.special.betaln",
            unit="at least that of 1"),
    _shaped("binom", "gamma_ratios", "The binomial coefficient of any real n and k",
            ((20, 60), (0, 20)),
            lambda mp, n, k: mp.binomial(n, k), usual="scipy.special.binom"),
    _shaped("poch", "gamma_ratios", "The rising factorial gamma(x + m)/gamma(x)", (_SHAPE, (0, 20)),
            lambda mp, x, m: mp.rf(x, m), usual="scipy.special.poch"),

    _shaped("zeta", "zeta", "Hurwitz's zeta(s, q), the sum of (q + k)**-s over k >= 0, for s > 1",
            ((1.1, 10), _SHAPE),
            lambda mp, s, q: mp.zeta(s, q), usual="scipy.special.zeta", domain=(1, inf),
            underflows=lambda s, q: s > 1, unit=_CANCELLING),
    _shaped("polygamma", "zeta", "The derivative of digamma of order n, at x", ((0, 10), _SHAPE),
            lambda mp, n, x: mp.psi(int(n), x), usual="scipy.special.polygamma", domain=POSITIVE,
            underflows=lambda n, x: n > 0, whole_first=True, unit=_CANCELLING),
)
# fmt: on
