"""The incomplete gamma functions, their inverses, and the distributions that rest on them."""

from functools import partial
from math import inf
from typing import Any

from mathkern.catalogue.declaration import POSITIVE, QUANTILE_UNIT, LogOf, shaped


def _lower(mp: Any, a: Any, x: Any) -> Any:
    return mp.gammainc(a, 0, x, regularized=True)


def _upper(mp: Any, a: Any, x: Any) -> Any:
    return mp.gammainc(a, x, mp.inf, regularized=True)


def _inverse(mp: Any, a: Any, p: Any, tail: Any = _lower) -> Any:
    """Bisection on log(x), and then the secant method."""

    def excess(y: Any) -> Any:
        return tail(mp, a, mp.exp(y)) - p

    rough = mp.findroot(excess, (-750, mp.log(a + 40 * mp.sqrt(a) + 750)), "bisect", verify=False)
    return mp.exp(mp.findroot(excess, (rough, rough + 2**-20)))


def _are_positive(a: Any, x: Any) -> Any:
    return (a > 0) & (x > 0)


def _has_zero(a: Any, x: Any) -> Any:
    return (a == 0) | (x == 0)


def _is_open(a: Any, p: Any) -> Any:
    return (p > 0) & (p < 1)


_SHAPE = (0.5, 40)
_AT_POINT, _AT_PROBABILITY = (_SHAPE, (0, 50)), (_SHAPE, (0, 1))

_tail = partial(shaped, "incomplete_gamma", domain=POSITIVE, underflows=_are_positive)
_probability = partial(_tail, range=(0, 1))
_logarithm = partial(_tail, range=(-inf, 0), pole=_has_zero)
_quantile = partial(
    shaped,
    "inverse_gamma",
    domain=POSITIVE,
    range=POSITIVE,
    underflows=_is_open,
    pole=lambda a, p: (p == 0) | (p == 1),
    unit=QUANTILE_UNIT,
)

# fmt: off
DECLARED = (
    _probability("gammainc", "P(a, x), the regularized lower incomplete gamma function",
                 _AT_POINT, _lower),
    _probability("gammaincc", "Q(a, x) = 1 - P(a, x), the upper one", _AT_POINT, _upper),
    _logarithm("log_gammainc", "log(gammainc(a, x))", _AT_POINT,
               lambda mp, a, x: mp.log(_lower(mp, a, x)) if x < a else mp.log1p(-_upper(mp, a, x)),
               usual=LogOf("scipy.special.gammainc")),
    _logarithm("log_gammaincc", "log(gammaincc(a, x))", _AT_POINT,
               lambda mp, a, x: mp.log(_upper(mp, a, x)) if x > a else mp.log1p(-_lower(mp, a, x)),
               usual=LogOf("scipy.special.gammaincc")),
    _probability("chdtr", "The chi-squared distribution with df degrees of freedom, up to x",
                 _AT_POINT, lambda mp, df, x: _lower(mp, df / 2, x / 2)),
    _probability("chdtrc", "1 - chdtr(df, x)", _AT_POINT,
                 lambda mp, df, x: _upper(mp, df / 2, x / 2)),
    _probability("pdtr", "The probability that a Poisson count is at most k, given its mean",
                 _AT_POINT, lambda mp, k, mean: _upper(mp, mp.floor(k) + 1, mean),
                 underflows=lambda k, mean: mean > 0),
    _probability("pdtrc", "1 - pdtr(k, mean)", _AT_POINT,
                 lambda mp, k, mean: _lower(mp, mp.floor(k) + 1, mean),
                 underflows=lambda k, mean: mean > 0),

    _quantile("gammaincinv", "The x with gammainc(a, x) = p", _AT_PROBABILITY, _inverse),
    _quantile("gammainccinv", "The x with gammaincc(a, x) = q", _AT_PROBABILITY,
              partial(_inverse, tail=_upper)),
    _quantile("chdtri", "The x with chdtrc(df, x) = q", _AT_PROBABILITY,
              lambda mp, df, q: 2 * _inverse(mp, df / 2, q, _upper)),
)
# fmt: on
