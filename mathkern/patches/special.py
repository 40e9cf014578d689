"""The ufuncs of `scipy.special` that are served beyond those which the catalogue names.

This is read whenever SciPy is patched, so it imports no kernel until one is to be compiled.
"""

from dataclasses import replace
from functools import partial
from importlib import import_module
from math import inf
from typing import Any

from mathkern.catalogue import UFUNCS
from mathkern.operation import Formula, Operation, always
from mathkern.patches.services import Service

_LONGEST = 2.0**23
"""For an order below this, n + 1/2 is a float32."""

_REACH = 2.0**52
"""Up to here k + 1 and n - k are exact. No density of such shapes has an extreme factor."""


def _kernel(family: str, name: str) -> Any:
    return getattr(import_module(f"mathkern.kernels.{family}"), name)


def _is_whole(n: Any) -> Any:
    from mathkern.lanes import rint

    return n == rint(n)


def _has_whole_order(n: Any, x: Any) -> Any:
    """SciPy truncates any other order, with a warning."""
    return _is_whole(n) & (abs(n) < _LONGEST)


def _hankel(name: str) -> Service:
    def define() -> Any:
        """The kernel takes the real part alone."""
        kernel = _kernel("bessel_orders", name)
        return replace(kernel, body=lambda v, x, _: kernel.body(v, x))

    operation = Operation(f"{name}_on_axis", signature="fff->ff", define=define, underflows=always)
    return Service(name, operation, lambda v, x, y: (x > 0) & (y == 0))


def _spherical(name: str) -> Service:
    define = partial(_kernel, "bessel_orders", name)
    operation = Operation(name, signature="ff->f", define=define, underflows=always)
    return Service(f"_{name}", operation, lambda n, x: (n >= 0) & (n < _LONGEST) & (x > 0))


def _distribution(name: str, serves: Formula | None = None) -> Service:
    """One of the private ufuncs behind `scipy.stats.binom`, `nbinom` and `beta`."""
    define = partial(_kernel, "binomial", name)
    operation = Operation(name, signature="fff->f", define=define, range=(0, inf))
    return Service(f"_{name}", operation, serves)


def _is_count(k: Any) -> Any:
    return (k >= 0) & (k < _REACH) & _is_whole(k)


def _is_shape(a: Any) -> Any:
    return (a > 1 / _REACH) & (a < _REACH)


def _is_fraction(x: Any) -> Any:
    return (x > x.format.min_normal**0.75) & (x < 1)


def _binomial(k: Any, n: Any, p: Any) -> Any:
    return _is_count(k) & _is_count(n) & (k <= n) & _is_fraction(p)


def _negative_binomial(k: Any, n: Any, p: Any) -> Any:
    return _is_count(k) & _is_shape(n) & _is_fraction(p)


def _binomial_quantile(q: Any, n: Any, p: Any) -> Any:
    return (q > 0) & (q < 1) & (n > 0) & _is_count(n) & _is_fraction(p)


def _negative_binomial_quantile(q: Any, n: Any, p: Any) -> Any:
    return (q > 0) & (q < 1) & _is_shape(n) & _is_fraction(p)


SERVICES = (
    _distribution("beta_ppf"),
    _distribution("beta_pdf", lambda x, a, b: _is_fraction(x) & _is_shape(a) & _is_shape(b)),
    *(_distribution(f"binom_{name}", _binomial) for name in ("pmf", "cdf", "sf")),
    *(_distribution(f"nbinom_{name}", _negative_binomial) for name in ("pmf", "cdf", "sf")),
    *(_distribution(f"binom_{name}", _binomial_quantile) for name in ("ppf", "isf")),
    *(_distribution(f"nbinom_{name}", _negative_binomial_quantile) for name in ("ppf", "isf")),
    Service("yn", UFUNCS["yv"], _has_whole_order),
    Service("kn", UFUNCS["kv"], _has_whole_order),
    *map(_hankel, ("hankel1", "hankel2")),
    *map(_spherical, ("spherical_jn", "spherical_yn")),
    Service("_zeta", UFUNCS["zeta"]),  # which the Python functions `zeta` and `polygamma` call
)
