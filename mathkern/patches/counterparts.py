"""Which of NumPy's and SciPy's ufuncs we have, and our loops as SciPy wants them."""

import sys
from dataclasses import replace
from functools import cache, partial
from inspect import unwrap
from typing import Any

import numpy as np

from mathkern.catalogue import FUNCTIONS, TWINS, UFUNCS, Function
from mathkern.compiler.operands import Loop
from mathkern.compiler.promotion import numpy_twin

SCIPY_PREFIX = "scipy_"
"""How the name of every loop from `as_in_scipy` begins."""


@cache
def in_numpy() -> dict[np.ufunc, Function]:
    names = {name: name for name in UFUNCS} | TWINS | {"float_power": "power"}
    return {twin: UFUNCS[ours] for name, ours in names.items() if (twin := numpy_twin(name))}


@cache
def in_scipy() -> dict[np.ufunc, Function]:
    """Call this once `scipy.special` is imported. For the array API, it wraps its ufuncs."""
    special = vars(sys.modules["scipy.special"])
    return {
        theirs: function
        for function in FUNCTIONS.values()
        for name in (function.name, str(function.usual).removeprefix("scipy.special."))
        if isinstance(theirs := unwrap(special.get(name)), np.ufunc)  # type: ignore[arg-type]
    }


@cache
def as_in_scipy(loop: Loop) -> Loop:
    """The same loop, but for the special values in which SciPy departs from C."""
    name = SCIPY_PREFIX + loop.function.name + "_rounded" * loop.correctly_rounded
    return Loop(replace(loop.function, name=name, define=partial(_kernel, loop)), loop.dtypes)


def _kernel(loop: Loop) -> Any:
    from mathkern.compiler.expansion import kernel_of
    from mathkern.lanes import select

    kernel = kernel_of(loop)

    def body(*arguments: Any) -> Any:
        result = kernel(*arguments)
        for argument, value in loop.entry.scipy_at:
            result = select(arguments[0] == argument, value, result)
        for ours, value in loop.entry.scipy_for:
            result = select(result == ours, value, result)
        return result

    return replace(kernel, body=body)
