"""SciPy's Bessel functions of a whole order, its Hankel functions, and its spherical ones."""

from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

from mathkern.catalogue import UFUNCS
from mathkern.operation import Operation, always
from mathkern.patches.special.service import Service

_LONGEST = 2.0**23
"""Below this, n + 1/2 is a float32."""


def _is_whole(n: Any, x: Any) -> Any:
    """SciPy truncates any other order, with a warning."""
    from mathkern.lanes import rint

    return (n == rint(n)) & (abs(n) < _LONGEST)


def _kernel(name: str) -> Any:
    return getattr(import_module("mathkern.kernels.bessel_orders"), name)


def _of_real_part(name: str) -> Any:
    kernel = _kernel(name)
    return replace(kernel, body=lambda v, x, _: kernel.body(v, x))


def _hankel(name: str) -> Service:
    define = partial(_of_real_part, name)
    operation = Operation(f"{name}_on_axis", signature="fff->ff", define=define, underflows=always)
    return Service(name, operation, lambda v, x, y: (x > 0) & (y == 0))


def _spherical(name: str) -> Service:
    operation = Operation(name, signature="ff->f", define=partial(_kernel, name), underflows=always)
    return Service(f"_{name}", operation, lambda n, x: (n >= 0) & (n < _LONGEST) & (x > 0))


SERVICES = (
    Service("yn", UFUNCS["yv"], _is_whole),
    Service("kn", UFUNCS["kv"], _is_whole),
    *map(_hankel, ("hankel1", "hankel2")),
    *map(_spherical, ("spherical_jn", "spherical_yn")),
)
