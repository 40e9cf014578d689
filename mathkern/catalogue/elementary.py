"""The real functions of C's and NumPy's libraries, and those of SciPy's that need no iteration."""

from math import inf, log
from typing import Any

import numpy as np

from mathkern.catalogue.declaration import POSITIVE, UNIT, Function, in_scipy, is_not_zero, is_zero
from mathkern.operation import always


def _moderate(x: Any) -> Any:
    """The error functions' tails are far below every float from here on, where mpmath overflows."""
    return max(min(x, 2**20), -(2**20))


def _erfcx(mp: Any, x: Any) -> Any:
    if x > _moderate(x):
        return mp.hyperu(0.5, 0.5, x * x) / mp.sqrt(mp.pi)
    return mp.exp(_moderate(x) ** 2) * mp.erfc(_moderate(x))


def _log_ndtr(mp: Any, x: Any) -> Any:
    if x < 0:
        return mp.log(_erfcx(mp, -x / mp.sqrt(2)) / 2) - x * x / 2
    return mp.log1p(-mp.ncdf(-_moderate(x)))


def _erfcinv(mp: Any, x: Any) -> Any:
    if x > 2**-10:  # the difference is exact
        return mp.erfinv(1 - x)
    return mp.findroot(lambda y: mp.log(mp.erfc(y) / x), mp.sqrt(-mp.log(x)))


def _ndtri_exp(mp: Any, x: Any) -> Any:
    if x > -2:
        return mp.sqrt(2) * _erfcinv(mp, -2 * mp.expm1(x)) if x else mp.inf
    root = mp.sqrt(-2 * x)
    return root * mp.findroot(lambda share: _log_ndtr(mp, share * root) / x - 1, (-1, -0.99))


def _expit(mp: Any, x: Any) -> Any:
    return 1 / (1 + mp.exp(-x))


def _logaddexp(mp: Any, x: Any, y: Any, log_base: Any) -> Any:
    return max(x, y) + mp.log1p(mp.exp(-abs(x - y) * log_base)) / log_base


def _rel_entr(mp: Any, x: Any, y: Any) -> Any:
    return mp.inf if min(x, y) < 0 else x and x * mp.log(x / y)


def _rootn(mp: Any, x: Any, n: Any) -> Any:
    return -((-x) ** (1 / n)) if x < 0 else x ** (1 / n)


def _fmod(mp: Any, x: Any, y: Any) -> Any:
    return mp.sign(x) * mp.fmod(abs(x), abs(y))


def _trunc(mp: Any, x: Any) -> Any:
    return mp.sign(x) * mp.floor(abs(x))


def _cancelled(x: Any, y: Any) -> Any:
    """The size of the larger argument, if it is negative."""
    return np.maximum(-np.maximum(x, y), 0)


def _half_turns(mp: Any, degrees: Any) -> Any:
    return _fmod(mp, degrees, 360) / 180


def _is_small(x: Any) -> Any:
    return (x != 0) & (abs(x) < 1)


_RIGHT_ANGLE = (-np.pi / 2, np.pi / 2)
_TEN, _HUNDRED, _TURN = (-10, 10), (-100, 100), (-360, 360)
_LOGARITHM: dict[str, Any] = {"domain": POSITIVE, "pole": always, "grows_slowly": True}
_EXPONENTIAL: dict[str, Any] = {"range": POSITIVE, "underflows": always}
_EXACT: dict[str, Any] = {"arithmetic": True, "bound": 0.5}

# fmt: off
DECLARED = (
    Function("exp", "exponential", "e to the power x", ((-20, 20),),
             lambda mp, x: mp.exp(x), c_name="exp", cheap=True, **_EXPONENTIAL),
    Function("exp2", "exponential", "2 to the power x", ((-30, 30),),
             lambda mp, x: mp.power(2, x), c_name="exp2", cheap=True, **_EXPONENTIAL),
    in_scipy("exp10", "exponential", "10 to the power x", ((-9, 9),),
             lambda mp, x: mp.power(10, x), c_name="exp10", **_EXPONENTIAL),
    Function("expm1", "exponential", "exp(x) - 1", ((-5, 5),),
             lambda mp, x: mp.expm1(x), c_name="expm1", range=(-1, inf)),
    Function("exp2m1", "exponential", "2**x - 1", ((-7, 7),),
             lambda mp, x: mp.powm1(2, x), c_name="exp2m1", range=(-1, inf),
             usual=lambda x: np.expm1(x * log(2))),
    Function("exp10m1", "exponential", "10**x - 1", ((-2, 2),),
             lambda mp, x: mp.powm1(10, x), c_name="exp10m1", range=(-1, inf),
             usual=lambda x: np.expm1(x * log(10))),

    Function("log", "logarithm", "Natural logarithm", ((0.001, 100),),
             lambda mp, x: mp.log(x), aliases=("ln",), c_name="log", **_LOGARITHM),
    Function("log2", "logarithm", "Base-2 logarithm", ((0.001, 100),),
             lambda mp, x: mp.log(x, 2), c_name="log2", **_LOGARITHM),
    Function("log10", "logarithm", "Base-10 logarithm", ((0.001, 100),),
             lambda mp, x: mp.log10(x), c_name="log10", **_LOGARITHM),
    Function("log1p", "logarithm", "log(1 + x)", ((-0.9, 10),),
             lambda mp, x: mp.log1p(x), c_name="log1p", domain=(-1, inf), pole=always,
             grows_slowly=True),
    Function("log2p1", "logarithm", "log2(1 + x)", ((-0.9, 10),),
             lambda mp, x: mp.log1p(x) / mp.ln2, c_name="log2p1", domain=(-1, inf), pole=always,
             usual=lambda x: np.log1p(x) / log(2), grows_slowly=True),
    Function("log10p1", "logarithm", "log10(1 + x)", ((-0.9, 10),),
             lambda mp, x: mp.log1p(x) / mp.ln10, c_name="log10p1", domain=(-1, inf), pole=always,
             usual=lambda x: np.log1p(x) / log(10), underflows=is_not_zero),

    Function("sin", "trigonometric", "Sine", (_HUNDRED,),
             lambda mp, x: mp.sin(x), c_name="sin", range=UNIT, parity="odd"),
    Function("cos", "trigonometric", "Cosine", (_HUNDRED,),
             lambda mp, x: mp.cos(x), c_name="cos", range=UNIT, parity="even"),
    Function("tan", "trigonometric", "Tangent", (_HUNDRED,),
             lambda mp, x: mp.tan(x), c_name="tan", parity="odd"),
    Function("sincos", "trigonometric", "Sine and cosine", (_HUNDRED,),
             lambda mp, x: (mp.sin(x), mp.cos(x)), signature="f->ff", c_name="sincos",
             usual=lambda x: (np.sin(x), np.cos(x)), range=UNIT, units=("sin",)),
    Function("sinpi", "trigonometric", "sin(πx)", (_HUNDRED,),
             lambda mp, x: mp.sinpi(x), c_name="sinpi", usual=lambda x: np.sin(np.pi * x),
             range=UNIT, parity="odd"),
    Function("cospi", "trigonometric", "cos(πx)", (_HUNDRED,),
             lambda mp, x: mp.cospi(x), c_name="cospi", usual=lambda x: np.cos(np.pi * x),
             range=UNIT, parity="even"),
    Function("tanpi", "trigonometric", "tan(πx)", (_HUNDRED,),
             lambda mp, x: mp.sinpi(x) / mp.cospi(x), c_name="tanpi",
             usual=lambda x: np.tan(np.pi * x), parity="odd", pole=always),

    Function("arcsin", "inverse_trigonometric", "Inverse sine", (UNIT,),
             lambda mp, x: mp.asin(x), aliases=("asin",), c_name="asin", domain=UNIT,
             range=_RIGHT_ANGLE, parity="odd"),
    Function("arccos", "inverse_trigonometric", "Inverse cosine", (UNIT,),
             lambda mp, x: mp.acos(x), aliases=("acos",), c_name="acos", domain=UNIT,
             range=(0, np.pi)),
    Function("arctan", "inverse_trigonometric", "Inverse tangent", (_TEN,),
             lambda mp, x: mp.atan(x), aliases=("atan",), c_name="atan", range=_RIGHT_ANGLE,
             parity="odd"),
    Function("arctan2", "inverse_trigonometric", "The angle of the point (x, y), given y first",
             (_TEN, _TEN), lambda mp, y, x: mp.atan2(y, x), signature="ff->f",
             aliases=("atan2",), c_name="atan2", range=(-np.pi, np.pi), parity="odd",
             underflows=is_not_zero),
    Function("asinpi", "inverse_trigonometric", "arcsin(x)/π", (UNIT,),
             lambda mp, x: mp.asin(x) / mp.pi, c_name="asinpi", domain=UNIT, range=(-0.5, 0.5),
             usual=lambda x: np.arcsin(x) / np.pi, parity="odd", underflows=is_not_zero),
    Function("acospi", "inverse_trigonometric", "arccos(x)/π", (UNIT,),
             lambda mp, x: mp.acos(x) / mp.pi, c_name="acospi", domain=UNIT, range=(0, 1),
             usual=lambda x: np.arccos(x) / np.pi),
    Function("atanpi", "inverse_trigonometric", "arctan(x)/π", (_TEN,),
             lambda mp, x: mp.atan(x) / mp.pi, c_name="atanpi", range=(-0.5, 0.5),
             usual=lambda x: np.arctan(x) / np.pi, parity="odd", underflows=is_not_zero),
    Function("atan2pi", "inverse_trigonometric", "arctan2(y, x)/π", (_TEN, _TEN),
             lambda mp, y, x: mp.atan2(y, x) / mp.pi, signature="ff->f", c_name="atan2pi",
             usual=lambda y, x: np.arctan2(y, x) / np.pi, range=UNIT, parity="odd",
             underflows=is_not_zero),

    Function("sinh", "hyperbolic", "Hyperbolic sine", (_TEN,),
             lambda mp, x: mp.sinh(x), c_name="sinh", parity="odd"),
    Function("cosh", "hyperbolic", "Hyperbolic cosine", (_TEN,),
             lambda mp, x: mp.cosh(x), c_name="cosh", range=(1, inf), parity="even"),
    Function("tanh", "hyperbolic", "Hyperbolic tangent", ((-5, 5),),
             lambda mp, x: mp.tanh(x), c_name="tanh", range=UNIT, parity="odd"),
    Function("arcsinh", "inverse_hyperbolic", "Inverse hyperbolic sine", (_HUNDRED,),
             lambda mp, x: mp.asinh(x), aliases=("asinh",), c_name="asinh", parity="odd",
             grows_slowly=True),
    Function("arccosh", "inverse_hyperbolic", "Inverse hyperbolic cosine", ((1, 100),),
             lambda mp, x: mp.acosh(x), aliases=("acosh",), c_name="acosh", domain=(1, inf),
             range=POSITIVE, grows_slowly=True),
    Function("arctanh", "inverse_hyperbolic", "Inverse hyperbolic tangent", (UNIT,),
             lambda mp, x: mp.atanh(x), aliases=("atanh",), c_name="atanh", domain=UNIT,
             parity="odd", pole=always, grows_slowly=True),

    Function("power", "powers", "x to the power y", ((0.01, 100), (-5, 5)),
             lambda mp, x, y: mp.power(x, y), signature="ff->f", aliases=("pow",), c_name="pow",
             pole=is_zero, underflows=is_not_zero),
    Function("powr", "powers", "exp(y*log(x))", ((0.01, 100), (-5, 5)),
             lambda mp, x, y: mp.power(x, y), signature="ff->f", c_name="powr", usual="numpy.power",
             domain=POSITIVE, range=POSITIVE, pole=is_zero, underflows=is_not_zero),
    Function("pown", "powers", "x to the power n, an integer", (_TEN, (-20, 20)),
             lambda mp, x, n: x ** int(n), signature="fn->f", c_name="pown",
             usual=lambda x, n: x ** n.astype(x.dtype), pole=is_zero, underflows=is_not_zero),
    Function("rootn", "powers", "The real nth root of x", ((0.01, 100), (1, 20)),
             _rootn, signature="fn->f", c_name="rootn",
             usual=lambda x, n: x ** (1 / n.astype(x.dtype)), pole=is_zero, underflows=is_not_zero),
    Function("compoundn", "powers", "(1 + x)**n, for an integer n", ((-0.1, 0.1), (1, 400)),
             lambda mp, x, n: mp.fadd(1, x, exact=True) ** int(n), signature="fn->f",
             c_name="compoundn", usual=lambda x, n: np.exp(n.astype(x.dtype) * np.log1p(x)),
             domain=(-1, inf), range=POSITIVE, pole=lambda x, n: x == -1,
             underflows=lambda x, n: x != -1),
    Function("cbrt", "roots", "Cube root", (_HUNDRED,),
             lambda mp, x: mp.sign(x) * mp.cbrt(abs(x)), c_name="cbrt", parity="odd",
             grows_slowly=True),
    Function("hypot", "roots", "sqrt(x² + y²)", (_HUNDRED, _HUNDRED),
             lambda mp, x, y: mp.hypot(x, y), signature="ff->f", c_name="hypot",
             range=POSITIVE, parity="even"),
    Function("rsqrt", "roots", "1/sqrt(x)", ((0.001, 100),),
             lambda mp, x: 1 / mp.sqrt(x), c_name="rsqrt", usual=lambda x: 1 / np.sqrt(x),
             domain=POSITIVE, pole=always, grows_slowly=True, cheap=True,
             units=("sqrt", "reciprocal")),

    Function("degrees", "angles", "Radians to degrees", (_TEN,),
             lambda mp, x: x * 180 / mp.pi, parity="odd", cheap=True),
    Function("radians", "angles", "Degrees to radians", (_TURN,),
             lambda mp, x: x * mp.pi / 180, parity="odd", underflows=is_not_zero, cheap=True),
    in_scipy("sindg", "angles", "Sine of an angle in degrees", (_TURN,),
             lambda mp, x: mp.sinpi(_half_turns(mp, x)), range=UNIT, parity="odd",
             underflows=_is_small),
    in_scipy("cosdg", "angles", "Cosine of an angle in degrees", (_TURN,),
             lambda mp, x: mp.cospi(_half_turns(mp, x)), range=UNIT, parity="even"),
    in_scipy("tandg", "angles", "Tangent of an angle in degrees", (_TURN,),
             lambda mp, x: mp.sinpi(_half_turns(mp, x)) / mp.cospi(_half_turns(mp, x)),
             parity="odd", pole=always, underflows=_is_small),

    in_scipy("erf", "error", "Error function", ((-4, 4),),
             lambda mp, x: mp.erf(_moderate(x)), c_name="erf", range=UNIT, parity="odd"),
    in_scipy("erfc", "error", "1 - erf(x)", ((-4, 8),),
             lambda mp, x: mp.erfc(_moderate(x)), c_name="erfc", range=(0, 2), underflows=always),
    in_scipy("erfcx", "error", "exp(x²) * erfc(x)", ((-4, 8),),
             _erfcx, range=POSITIVE),
    in_scipy("ndtr", "error", "Cumulative distribution of the standard normal", ((-8, 6),),
             lambda mp, x: mp.ncdf(_moderate(x)), range=(0, 1), underflows=always),
    in_scipy("log_ndtr", "error", "log(ndtr(x))", ((-8, 6),),
             _log_ndtr, range=(-inf, 0), underflows=always, ties=1),

    in_scipy("erfinv", "inverse_error", "Inverse of erf", (UNIT,),
             lambda mp, x: mp.erfinv(x), domain=UNIT, parity="odd", pole=always),
    in_scipy("erfcinv", "inverse_error", "Inverse of erfc", ((0, 2),),
             _erfcinv, domain=(0, 2), pole=always, grows_slowly=True),
    in_scipy("ndtri", "inverse_error", "Inverse of ndtr: the standard normal's quantile", ((0, 1),),
             lambda mp, x: -mp.sqrt(2) * _erfcinv(mp, 2 * x), domain=(0, 1), pole=always,
             grows_slowly=True),
    in_scipy("ndtri_exp", "inverse_error", "ndtri(exp(x)), the inverse of log_ndtr", ((-20, 0),),
             _ndtri_exp, domain=(-inf, 0), pole=always, rounded_in_float32=False),

    in_scipy("gamma", "gamma", "Gamma function", ((0.01, 30),),
             lambda mp, x: mp.gamma(x), aliases=("tgamma",), c_name="tgamma", pole=is_zero,
             underflows=always),
    Function("lgamma", "gamma", "log|gamma(x)|", ((0.01, 30),),
             lambda mp, x: mp.loggamma(x).real, aliases=("gammaln",), c_name="lgamma",
             usual="scipy.special.gammaln", pole=lambda x: x <= 0),
    in_scipy("digamma", "gamma", "The derivative of lgamma", ((0.01, 30),),
             lambda mp, x: mp.digamma(x), aliases=("psi",),
             scale=lambda x: np.where(x < 0, 1.0, 0.0), pole=is_zero),

    Function("logaddexp", "logspace", "log(exp(x) + exp(y))", ((-20, 20), (-20, 20)),
             lambda mp, x, y: _logaddexp(mp, x, y, 1), signature="ff->f", scale=_cancelled),
    Function("logaddexp2", "logspace", "log2(2**x + 2**y)", ((-30, 30), (-30, 30)),
             lambda mp, x, y: _logaddexp(mp, x, y, mp.ln2), signature="ff->f", scale=_cancelled),
    Function("softplus", "logspace", "log(1 + exp(x))", ((-20, 20),),
             lambda mp, x: _logaddexp(mp, x, 0, 1), usual=lambda x: np.logaddexp(0, x),
             **_EXPONENTIAL),
    in_scipy("expit", "logspace", "The logistic function, 1/(1 + exp(-x))", ((-20, 20),),
             _expit, range=(0, 1), underflows=always),
    in_scipy("log_expit", "logspace", "log(expit(x))", ((-20, 20),),
             lambda mp, x: -_logaddexp(mp, -x, 0, 1), range=(-inf, 0), underflows=always),
    in_scipy("exprel", "logspace", "(exp(x) - 1)/x, and 1 at 0", ((-5, 5),),
             lambda mp, x: mp.expm1(x) / x if x else mp.mpf(1), range=POSITIVE),
    in_scipy("logit", "logspace", "log(x/(1 - x))", ((0, 1),),
             lambda mp, x: mp.log(x / (1 - x)), domain=(0, 1), pole=always),

    in_scipy("xlogy", "entropy", "x*log(y), and 0 where x is 0", (_TEN, (0.001, 100)),
             lambda mp, x, y: x and x * mp.log(y), pole=lambda x, y: y == 0,
             underflows=lambda x, y: (x != 0) & (y != 1)),
    in_scipy("xlog1py", "entropy", "x*log(1 + y), and 0 where x is 0", (_TEN, (-0.9, 10)),
             lambda mp, x, y: x and x * mp.log1p(y), pole=lambda x, y: y == -1,
             underflows=lambda x, y: (x != 0) & (y != 0)),
    in_scipy("entr", "entropy", "-x*log(x), 0 at 0, and -inf where x is negative", ((0, 1),),
             lambda mp, x: -_rel_entr(mp, x, 1), range=(-inf, 1 / np.e), pole=lambda x: x < 0),
    in_scipy("rel_entr", "entropy", "x*log(x/y), 0 where x is 0, and inf where either is negative",
             ((0, 1), (0, 1)), _rel_entr, pole=lambda x, y: (x < 0) | (y <= 0)),

    Function("fma", "exact", "x*y + z, rounded once", (_TEN, _TEN, _TEN),
             lambda mp, x, y, z: mp.fadd(mp.fmul(x, y, exact=True), z, exact=True),
             signature="fff->f", c_name="fma", usual=lambda x, y, z: x * y + z, **_EXACT),
    Function("fmod", "exact", "The remainder of x/y, with the sign of x", (_HUNDRED, (0.1, 10)),
             _fmod, signature="ff->f", c_name="fmod", **_EXACT, parity="odd"),
    Function("remainder", "exact", "The remainder of x/y, with the sign of y, as in x % y",
             (_HUNDRED, (0.1, 10)), lambda mp, x, y: mp.fmod(x, y), signature="ff->f",
             aliases=("mod",), **_EXACT),
    Function("floor_divide", "exact", "x/y rounded down, as in x // y", (_HUNDRED, (0.1, 10)),
             lambda mp, x, y: mp.floor(x / y), signature="ff->f", pole=lambda x, y: y == 0,
             **_EXACT),
    Function("frexp", "exact", "Mantissa in [1/2, 1) and exponent", (_HUNDRED,),
             lambda mp, x: mp.frexp(x), signature="f->fi", c_name="frexp", **_EXACT),
    Function("ldexp", "exact", "x * 2**n", (_HUNDRED, (-20, 20)),
             lambda mp, x, n: mp.ldexp(x, int(n)), signature="fi->f", c_name="ldexp", **_EXACT,
             parity="odd", underflows=is_not_zero),
    Function("modf", "exact", "Fractional and integral parts", (_HUNDRED,),
             lambda mp, x: (x - _trunc(mp, x), _trunc(mp, x)), signature="f->ff", c_name="modf",
             **_EXACT),
    Function("round_away", "exact", "The nearest integer, halves away from zero", (_HUNDRED,),
             lambda mp, x: _trunc(mp, mp.fadd(x, mp.sign(x) / 2, exact=True)), c_name="round",
             usual=lambda x: np.trunc(x + np.copysign(0.5, x)), parity="odd", units=("rint",),
             **_EXACT),
    Function("isnormal", "exact", "Whether x is finite, and neither zero nor subnormal",
             (_HUNDRED,), lambda mp, x, min_normal: abs(x) >= min_normal, signature="f->?",
             c_name="isnormal", units=("isfinite",), **_EXACT,
             usual=lambda x: np.isfinite(x) & (np.abs(x) >= np.finfo(x.dtype).smallest_normal)),

    Function("clamp", "shader", "x held between lo and hi", (_TEN, (-5, 0), (0, 5)),
             lambda mp, x, lo, hi: min(max(x, lo), hi), signature="fff->f", usual="numpy.clip",
             **_EXACT),
    Function("saturate", "shader", "x held between 0 and 1", ((-1, 2),),
             lambda mp, x: min(max(x, 0), 1), usual=lambda x: np.clip(x, 0, 1), range=(0, 1),
             **_EXACT),
    Function("step", "shader", "0 where x < edge, else 1; the edge comes first", (_TEN, _TEN),
             lambda mp, edge, x: mp.mpf(x >= edge), signature="ff->f",
             usual=lambda edge, x: (x >= edge).astype(x.dtype), range=(0, 1), **_EXACT),
    Function("mix", "shader", "The blend fma(a, y, fma(-a, x, x))", (_TEN, _TEN, (0, 1)),
             lambda mp, x, y, a: a * y + (x - a * x), signature="fff->f",
             usual=lambda x, y, a: x + a * (y - x), **_EXACT),
    Function("frac", "shader", "x - floor(x), always below 1", (_HUNDRED,),
             lambda mp, x: x - mp.floor(x), usual=lambda x: x - np.floor(x), range=(0, 1),
             arithmetic=True),
)

SQRT = Function("sqrt", "roots", "Square root", ((0, 100),), lambda mp, x: mp.sqrt(x),
                domain=POSITIVE, **_EXACT)
"""Its ufunc keeps NumPy's real loops, which are exact, and has only the complex ones from us."""
# fmt: on
