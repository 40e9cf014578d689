"""The incomplete gamma functions, their inverses, and the distributions that rest on them."""

from functools import partial
from math import inf
from typing import Any

from mathkern.catalogue.declaration import POSITIVE, QUANTILE_UNIT, Function, LogOf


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


_SHAPE, _POINT, _PROBABILITY = (0.5, 40), (0, 50), (0, 1)

_shaped = partial(Function, signature="ff->f", float64_bound=8, domain=POSITIVE)
_probability = partial(_shaped, range=(0, 1), underflows=_are_positive)
_logarithm = partial(_shaped, range=(-inf, 0), underflows=_are_positive, pole=_has_zero)
_quantile = partial(
    _shaped,
    range=POSITIVE,
    underflows=_is_open,
    pole=lambda a, p: (p == 0) | (p == 1),
    unit=QUANTILE_UNIT,
)

# fmt: off
DECLARED = (
    _probability("gammainc", "incomplete_gamma",
                 "P(a, x), the regularized lower incomplete gamma function", (_SHAPE, _POINT),
                 _lower, usual="scipy.special.gammainc"),
    _probability("gammaincc", "incomplete_gamma",
                 "Q(a, x) = 1 - P(a, x), the upper one", (_SHAPE, _POINT),
                 _upper, usual="scipy.special.gammaincc"),
    _logarithm("log_gammainc", "incomplete_gamma", "log(gammainc(a, x))", (_SHAPE, _POINT),
               lambda mp, a, x: mp.log(_lower(mp, a, x)) if x < a else mp.log1p(-_upper(mp, a, x)),
               usual=LogOf("scipy.special.gammainc")),
    _logarithm("log_gammaincc", "incomplete_gamma", "log(gammaincc(a, x))", (_SHAPE, _POINT),
               lambda mp, a, x: mp.log(_upper(mp, a, x)) if x > a else mp.log1p(-_lower(mp, a, x)),
               usual=LogOf("scipy.special.gammaincc")),
    _probability("chdtr", "incomplete_gamma",
                 "The chi-squared distribution with df degrees of freedom, up to x",
                 (_SHAPE, _POINT),
                 lambda mp, df, x: _lower(mp, df / 2, x / 2), usual="scipy.special.chdtr"),
    _probability("chdtrc", "incomplete_gamma", "1 - chdtr(df, x)", (_SHAPE, _POINT),
                 lambda mp, df, x: _upper(mp, df / 2, x / 2), usual="scipy.special.chdtrc"),
    _probability("pdtr", "incomplete_gamma",
                 "The probability that a Poisson count is at most k, given its mean",
                 (_SHAPE, _POINT),
                 lambda mp, k, mean: _upper(mp, mp.floor(k) + 1, mean), usual="scipy.special.pdtr",
                 underflows=lambda k, mean: mean > 0),
    _probability("pdtrc", "incomplete_gamma", "1 - pdtr(k, mean)", (_SHAPE, _POINT),
                 lambda mp, k, mean: _lower(mp, mp.floor(k) + 1, mean), usual="scipy.special.pdtrc",
                 underflows=lambda k, mean: mean > 0),

    _quantile("gammaincinv", "inverse_gamma", "The x with gammainc(a, x) = p",
              (_SHAPE, _PROBABILITY), _inverse, usual="scipy.special.gammaincinv"),
    _quantile("gammainccinv", "inverse_gamma", "The x with gammaincc(a, x) = q",
              (_SHAPE, _PROBABILITY), partial(_inverse, tail=_upper),
              usual="scipy.special.gammainccinv"),
    _quantile("chdtri", "inverse_gamma", "The x with chdtrc(df, x) = q", (_SHAPE, _PROBABILITY),
              lambda mp, df, q: 2 * _inverse(mp, df / 2, q, _upper), usual="scipy.special.chdtri"),
)
# fmt: on
