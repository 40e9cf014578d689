"""Introducing the ufuncs to libraries that keep a table of those they know."""

from math import inf
from types import ModuleType
from typing import Any

import numpy as np

from mathkern.catalogue import Function


def mask_like_numpy(ma: ModuleType, made: np.ufunc, function: Function, twin: Any) -> None:
    """A masked array masks what lies outside a function's domain."""
    domains, fills = ma.core.ufunc_domain, ma.core.ufunc_fills
    lowest, highest = function.domain
    if twin in domains:
        domains[made], fills[made] = domains[twin], fills[twin]
    elif twin is None and function.domain != (-inf, inf):  # its finite ends are poles
        domains[made] = lambda x: (x <= lowest) | (x >= highest) & (highest < inf)
        fills[made] = 0.5


def convert_units_like_numpy(
    units: ModuleType, made: np.ufunc, function: Function, twin: Any
) -> None:
    """astropy asks a helper how to convert the arguments, and what unit each result has."""
    helpers = units.quantity_helper.UFUNC_HELPERS

    def sincos(ufunc: np.ufunc, unit: Any) -> Any:
        converters, result = helpers[np.sin](ufunc, unit)
        return converters, (result, result)

    def rsqrt(ufunc: np.ufunc, unit: Any) -> Any:
        converters, result = helpers[np.sqrt](ufunc, unit)
        return converters, result**-1

    dimensionless = np.exp if function.signature == "f->f" else None
    model = twin or {"isnormal": np.isfinite, "round_away": np.rint}.get(
        function.name, dimensionless
    )
    if helper := {"sincos": sincos, "rsqrt": rsqrt}.get(function.name) or helpers.get(model):
        helpers[made] = helper
