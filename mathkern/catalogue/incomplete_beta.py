"""The incomplete beta function, its inverses, and the distributions that rest on it."""

from functools import partial
from math import inf
from typing import Any

from mathkern.catalogue.declaration import POSITIVE, QUANTILE_UNIT, LogOf, shaped
from mathkern.operation import always

_SHAPE, _FRACTION = (0.5, 100), (0, 1)
_BETA, _F = (_SHAPE, _SHAPE, _FRACTION), (_SHAPE, _SHAPE, (0, 4))

_tail = partial(shaped, "incomplete_beta", domain=POSITIVE, range=_FRACTION)
_inverse = partial(shaped, "inverse_beta", domain=POSITIVE, range=_FRACTION, unit=QUANTILE_UNIT)


def _has_lower_tail(a: Any, b: Any, x: Any) -> Any:
    return (b != 0) & (x != 0)


def _has_upper_tail(a: Any, b: Any, x: Any) -> Any:
    return (a != 0) & (x != 1)


def _lower(mp: Any, a: Any, b: Any, x: Any) -> Any:
    return mp.betainc(a, b, 0, x, regularized=True)


def _upper(mp: Any, a: Any, b: Any, x: Any) -> Any:
    return _lower(mp, b, a, 1 - x)


def _log(tail: Any, other: Any, mp: Any, *point: Any) -> Any:
    value = tail(mp, *point)
    return mp.log(value) if value < 0.5 else mp.log1p(-other(mp, *point))


def _lower_inverse(mp: Any, a: Any, b: Any, p: Any) -> Any:
    """Bisection, and then the secant method."""

    def excess(x: Any) -> Any:
        return _lower(mp, a, b, x) - p

    rough = mp.findroot(excess, (0, 1), "bisect", maxsteps=30, verify=False)
    return mp.findroot(excess, (rough, rough * (1 - 2**-32)))


def _t(mp: Any, df: Any, t: Any) -> Any:
    half = _lower(mp, df / 2, 0.5, df / (df + t * t)) / 2
    return half if t < 0 else 1 - half


def _t_inverse(mp: Any, df: Any, p: Any) -> Any:
    x = _lower_inverse(mp, df / 2, 0.5, 2 * min(p, 1 - p))
    return mp.sign(p - 0.5) * mp.sqrt(df * (1 - x) / x)


def _f_inverse(mp: Any, dfn: Any, dfd: Any, p: Any) -> Any:
    x = _lower_inverse(mp, dfn / 2, dfd / 2, p)
    return dfd * x / (dfn * (1 - x))


DECLARED = (
    _tail("betainc", "Regularized incomplete beta function I_x(a, b)", _BETA, _lower,
          underflows=_has_lower_tail),
    _tail("betaincc", "1 - betainc(a, b, x)", _BETA, _upper, underflows=_has_upper_tail),
    _tail("log_betainc", "log(betainc(a, b, x))", _BETA, partial(_log, _lower, _upper),
          usual=LogOf("scipy.special.betainc"), range=(-inf, 0),
          pole=lambda a, b, x: (b == 0) | (x == 0), underflows=_has_upper_tail),
    _tail("log_betaincc", "log(betaincc(a, b, x))", _BETA, partial(_log, _upper, _lower),
          usual=LogOf("scipy.special.betaincc"), range=(-inf, 0),
          pole=lambda a, b, x: (a == 0) | (x == 1), underflows=_has_lower_tail),
    _tail("stdtr", "Student's t distribution up to t, for (df, t)", (_SHAPE, (-8, 6)), _t,
          underflows=always),
    _tail("fdtr", "The F distribution up to f, for (dfn, dfd, f)", _F,
          lambda mp, m, n, f: _lower(mp, m / 2, n / 2, m * f / (m * f + n)),
          underflows=lambda m, n, f: f != 0),
    _tail("fdtrc", "1 - fdtr(dfn, dfd, f)", _F,
          lambda mp, m, n, f: _lower(mp, n / 2, m / 2, n / (m * f + n)), underflows=always),

    _inverse("betaincinv", "Inverse of betainc in x: the beta quantile", _BETA, _lower_inverse,
             underflows=lambda a, b, p: p != 0),
    _inverse("betainccinv", "Inverse of betaincc in x", _BETA,
             lambda mp, a, b, p: _lower_inverse(mp, a, b, 1 - p),
             underflows=lambda a, b, p: p != 1),
    _inverse("stdtrit", "Inverse of stdtr in t: Student's quantile", (_SHAPE, _FRACTION),
             _t_inverse, range=(-inf, inf), pole=lambda df, p: (p == 0) | (p == 1)),
    _inverse("fdtri", "Inverse of fdtr in f: the F quantile", _BETA, _f_inverse, range=POSITIVE,
             pole=lambda m, n, p: p == 1, underflows=lambda m, n, p: p != 0),
)  # fmt: skip
