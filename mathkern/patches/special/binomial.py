"""The private ufuncs behind `scipy.stats.binom`, `nbinom` and `beta`."""

from importlib import import_module
from math import inf
from typing import Any

from mathkern.operation import Formula, Operation
from mathkern.patches.special.service import Service

_REACH = 2.0**52
"""Up to here k + 1 and n - k are exact. No density of such shapes has an extreme factor."""


def _is_count(k: Any) -> Any:
    from mathkern.lanes import rint

    return (k >= 0) & (k < _REACH) & (k == rint(k))


def _is_shape(a: Any) -> Any:
    return (a > 1 / _REACH) & (a < _REACH)


def _is_fraction(x: Any) -> Any:
    return (x > x.format.min_normal**0.75) & (x < 1)


def _service(name: str, serves: Formula | None = None) -> Service:
    def define() -> Any:
        return getattr(import_module("mathkern.kernels.binomial"), name)

    operation = Operation(name, signature="fff->f", define=define, range=(0, inf))
    return Service(f"_{name}", operation, serves)


def _binomial(k: Any, n: Any, p: Any) -> Any:
    return _is_count(k) & _is_count(n) & (k <= n) & _is_fraction(p)


def _negative_binomial(k: Any, n: Any, p: Any) -> Any:
    return _is_count(k) & _is_shape(n) & _is_fraction(p)


def _binomial_quantile(q: Any, n: Any, p: Any) -> Any:
    return (q > 0) & (q < 1) & (n > 0) & _is_count(n) & _is_fraction(p)


def _negative_binomial_quantile(q: Any, n: Any, p: Any) -> Any:
    return (q > 0) & (q < 1) & _is_shape(n) & _is_fraction(p)


SERVICES = (
    _service("beta_ppf"),
    _service("beta_pdf", lambda x, a, b: _is_fraction(x) & _is_shape(a) & _is_shape(b)),
    *(_service(f"binom_{name}", _binomial) for name in ("pmf", "cdf", "sf")),
    *(_service(f"nbinom_{name}", _negative_binomial) for name in ("pmf", "cdf", "sf")),
    *(_service(f"binom_{name}", _binomial_quantile) for name in ("ppf", "isf")),
    *(_service(f"nbinom_{name}", _negative_binomial_quantile) for name in ("ppf", "isf")),
)
