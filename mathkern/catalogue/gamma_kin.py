"""Quotients of gamma functions, Hurwitz's zeta function and the polygamma functions."""

from functools import partial
from math import inf

from mathkern.catalogue.declaration import POSITIVE, shaped

_SHAPE = (0.5, 40)
_CANCELLING = "that of the largest term, where the terms of a negative argument alternate"

_ratio = partial(shaped, "gamma_ratios")
_sum = partial(shaped, "zeta", unit=_CANCELLING)

# fmt: off
DECLARED = (
    _ratio("beta", "gamma(a)*gamma(b)/gamma(a + b)", (_SHAPE, _SHAPE),
           lambda mp, a, b: mp.beta(a, b)),
    _ratio("betaln", "log|beta(a, b)|", (_SHAPE, _SHAPE),
           lambda mp, a, b: mp.log(abs(mp.beta(a, b))), unit="at least that of 1"),
    _ratio("binom", "The binomial coefficient of any real n and k", ((20, 60), (0, 20)),
           lambda mp, n, k: mp.binomial(n, k)),
    _ratio("poch", "The rising factorial gamma(x + m)/gamma(x)", (_SHAPE, (0, 20)),
           lambda mp, x, m: mp.rf(x, m)),

    _sum("zeta", "Hurwitz's zeta(s, q), the sum of (q + k)**-s over k >= 0, for s > 1",
         ((1.1, 10), _SHAPE),
         lambda mp, s, q: mp.zeta(s, q), domain=(1, inf), underflows=lambda s, q: s > 1),
    _sum("polygamma", "The derivative of digamma of order n, at x", ((0, 10), _SHAPE),
         lambda mp, n, x: mp.psi(int(n), x), domain=POSITIVE, underflows=lambda n, x: n > 0,
         whole_first=True),
)
# fmt: on
