"""Introducing the ufuncs to libraries that keep a table of those they know."""

from math import inf
from types import ModuleType
from typing import Any

import numpy as np

from mathkern.catalogue import Function
from mathkern.compiler.promotion import Rules, numpy_twin


def mask_like_numpy(ma: ModuleType, rules: Rules) -> None:
    """A masked array masks what lies outside a function's domain."""
    made, function, twin = rules.ufunc, rules.function, numpy_twin(rules.ufunc.__name__)
    domains, fills = ma.core.ufunc_domain, ma.core.ufunc_fills
    lowest, highest = function.domain if isinstance(function, Function) else (-inf, inf)
    if twin in domains:
        domains[made], fills[made] = domains[twin], fills[twin]
    elif twin is None and (lowest, highest) != (-inf, inf):  # its finite ends are poles
        domains[made] = lambda x: (x <= lowest) | (x >= highest) & (highest < inf)
        fills[made] = 0.5


def convert_units_like_numpy(units: ModuleType, rules: Rules) -> None:
    """astropy asks a helper how to convert the arguments, and what unit each result has."""
    made, function, twin = rules.ufunc, rules.function, numpy_twin(rules.ufunc.__name__)
    helpers = units.quantity_helper.UFUNC_HELPERS

    names = function.units if isinstance(function, Function) else ()
    models = [twin] if twin else [getattr(np, name) for name in names]
    if not models and function.signature == "f->f":
        models = [np.exp]

    def in_turn(ufunc: np.ufunc, unit: Any) -> Any:
        converters, result = helpers[models[0]](ufunc, unit)
        for model in models[1:]:
            result = helpers[model](ufunc, result)[1]
        return converters, result if made.nout == 1 else (result,) * made.nout

    if models and (helper := helpers.get(twin) if twin else in_turn):
        helpers[made] = helper
