"""Derivatives of tail probabilities, of their logarithms and of their inverses."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from mathkern.catalogue.derivatives.laws import Beta, Fisher, Gamma, Law, LoggedLaw, Student
from mathkern.catalogue.derivatives.tools import Lacking
from mathkern.operation import Formula

Slopes = tuple[Formula, ...]

_LEAST_MIRRORED = 1e-260
"""A smaller probability is too near underflow to be read from the logarithm of the other tail."""


def _slopes(law: Law, in_shape: Formula, in_last: Formula) -> Slopes:
    def in_shape_or_zero(index: int) -> Any:
        return law.f.where(law.is_end, 0.0, in_shape(index))

    return *(partial(in_shape_or_zero, index) for index in range(len(law.shapes))), in_last


def _probability(law: Law) -> Slopes:
    def in_shape(index: int) -> Any:
        log_tail, slope = law.shift(index)
        return law.f.exp(log_tail) * slope

    return _slopes(law, in_shape, lambda: _signed(law, law.f.exp(law.log_density)))


def _logarithm(law: LoggedLaw) -> Slopes:
    return _slopes(law, law.log_shift, law.log_slope)


def _quantile(law: Law) -> Slopes:
    """The law is taken at the quantile, which moves so as to keep the tail constant."""

    def in_shape(index: int) -> Any:
        f, (log_tail, slope) = law.f, law.shift(index)
        log_ratio = f.where(law.is_end, 0.0, log_tail - law.log_density)
        return _signed(law, -slope * f.exp(log_ratio))

    return _slopes(law, in_shape, lambda: _signed(law, law.f.exp(-law.log_density)))


def _signed(law: Law, slope: Any) -> Any:
    return -slope if law.upper else slope


def _beta_quantile(f: Any, a: Any, b: Any, p: Any, upper: bool) -> Slopes:
    """Beside 1, the quantile has lost the digits of 1 - x. The mirrored law's has them."""
    inverse, mirror = (f.betainccinv, f.betaincinv) if upper else (f.betaincinv, f.betainccinv)
    x = inverse(a, b, p)
    flip = (x > 0.5) & (p > _LEAST_MIRRORED)
    arguments = f.where(flip, b, a), f.where(flip, a, b), f.where(flip, mirror(b, a, p), x)
    first, second, in_p = map(cache, _quantile(Beta(f, *arguments, upper)))
    return (
        lambda: f.where(flip, -second(), first()),
        lambda: f.where(flip, -first(), second()),
        in_p,
    )


def _times(slopes: Slopes, factors: Sequence[float]) -> Slopes:
    def product(slope: Formula, factor: float) -> Any:
        return slope() * factor

    return tuple(partial(product, *pair) for pair in zip(slopes, factors, strict=True))


def _chi_squared(f: Any, df: Any, x: Any, upper: bool) -> Slopes:
    return _times(_probability(Gamma(f, df / 2, x / 2, upper)), (0.5, 0.5))


def _chdtri(f: Any, df: Any, q: Any) -> Slopes:
    return _times(_quantile(Gamma(f, df / 2, f.gammainccinv(df / 2, q), upper=True)), (1, 2))


def _poisson(f: Any, k: Any, mean: Any, upper: bool) -> tuple[Lacking, Formula]:
    return Lacking("its count"), _probability(Gamma(f, f.floor(k) + 1, mean, not upper))[1]


SLOPES: dict[str, Formula] = {
    "gammainc": lambda f, a, x: _probability(Gamma(f, a, x, upper=False)),
    "gammaincc": lambda f, a, x: _probability(Gamma(f, a, x, upper=True)),
    "log_gammainc": lambda f, a, x: _logarithm(Gamma(f, a, x, upper=False)),
    "log_gammaincc": lambda f, a, x: _logarithm(Gamma(f, a, x, upper=True)),
    "gammaincinv": lambda f, a, p: _quantile(Gamma(f, a, f.gammaincinv(a, p), upper=False)),
    "gammainccinv": lambda f, a, q: _quantile(Gamma(f, a, f.gammainccinv(a, q), upper=True)),
    "chdtr": partial(_chi_squared, upper=False),
    "chdtrc": partial(_chi_squared, upper=True),
    "chdtri": _chdtri,
    "pdtr": partial(_poisson, upper=False),
    "pdtrc": partial(_poisson, upper=True),

    "betainc": lambda f, a, b, x: _probability(Beta(f, a, b, x, upper=False)),
    "betaincc": lambda f, a, b, x: _probability(Beta(f, a, b, x, upper=True)),
    "log_betainc": lambda f, a, b, x: _logarithm(Beta(f, a, b, x, upper=False)),
    "log_betaincc": lambda f, a, b, x: _logarithm(Beta(f, a, b, x, upper=True)),
    "betaincinv": partial(_beta_quantile, upper=False),
    "betainccinv": partial(_beta_quantile, upper=True),
    "stdtr": lambda f, df, t: _probability(Student(f, df, t)),
    "stdtrit": lambda f, df, p: _quantile(Student(f, df, f.stdtrit(df, p))),
    "fdtr": lambda f, m, n, x: _probability(Fisher(f, m, n, x, upper=False)),
    "fdtrc": lambda f, m, n, x: _probability(Fisher(f, m, n, x, upper=True)),
    "fdtri": lambda f, m, n, p: _quantile(Fisher(f, m, n, f.fdtri(m, n, p), upper=False)),
}  # fmt: skip
