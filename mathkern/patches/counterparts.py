"""Which of NumPy's and SciPy's ufuncs we have, and the loop that a patch gives each row."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from inspect import unwrap
from itertools import starmap
from typing import Any

import numpy as np

from mathkern.catalogue import COMPLEX, COMPLEX_VALUED, FUNCTIONS, TWINS, UFUNCS, Function
from mathkern.compiler import loader, native
from mathkern.compiler.operands import Loop
from mathkern.compiler.promotion import numpy_twin
from mathkern.formats import DType
from mathkern.patches.services import ServedRow, Service
from mathkern.patches.special import SERVICES
from mathkern.patches.switch import Chooser
from mathkern.startup import on_this_thread
from mathkern.ufuncs import capi

SCIPY_PREFIX = "scipy_"
"""How the name of every loop for one of SciPy's rows begins."""


@cache
def in_numpy() -> dict[np.ufunc, Function]:
    names = {name: name for name in UFUNCS} | TWINS | {"float_power": "power"}
    return {twin: UFUNCS[ours] for name, ours in names.items() if (twin := numpy_twin(name))}


@cache
def in_scipy() -> dict[np.ufunc, Function]:
    """Call this, and all below, once `scipy.special` is imported."""
    return {
        theirs: function
        for function in FUNCTIONS.values()
        for name in (function.name, str(function.usual).removeprefix("scipy.special."))
        if (theirs := _ufunc_named(name))
    }


def numpy_loop(ufunc: np.ufunc, dtypes: tuple[DType, ...], choose: Chooser) -> Loop | None:
    """The loop that `patch_numpy` gives a row, if any."""
    loop = Loop.serving(in_numpy()[ufunc], dtypes) if dtypes[0].kind in "fc" else None
    return loop and choose(loop)


def scipy_loop(ufunc: np.ufunc, dtypes: tuple[DType, ...], choose: Chooser) -> Loop | None:
    """The loop that `patch_scipy` gives a row, if any. It has SciPy's special values."""
    row = served_rows().get((ufunc, dtypes))
    return _loop(row, choose(Loop.of(row.service.operation, row.format))) if row else None


@cache
def served_rows() -> dict[tuple[np.ufunc, tuple[DType, ...]], ServedRow]:
    return on_this_thread(_find_rows)  # under the lock, so that no patch has yet changed them


@cache
def _find_rows() -> dict[tuple[np.ufunc, tuple[DType, ...]], ServedRow]:
    capi.check_layout()
    found = {}
    for ufunc, service in _services():
        for theirs in capi.rows(ufunc):
            row = ServedRow(ufunc.__name__, theirs.dtypes, service)
            if (ufunc, row.dtypes) not in found and row.fits(ufunc.nin):
                found[ufunc, row.dtypes] = row
                loader.provided[row.symbol] = native.words([theirs.function, theirs.data or 0])[1]
    return found


def _services() -> Iterator[tuple[np.ufunc, Service]]:
    """The first that fits a row gets it."""
    named = *SERVICES, *starmap(Service, (COMPLEX | COMPLEX_VALUED).items())
    yield from ((ufunc, each) for each in named if (ufunc := _ufunc_named(each.ufunc)))
    yield from ((ufunc, Service(ufunc.__name__, ours)) for ufunc, ours in in_scipy().items())


def _ufunc_named(name: str) -> np.ufunc | None:
    """For the array API, SciPy wraps its public ufuncs."""
    for module in ("scipy.special", "scipy.special._ufuncs"):
        found = getattr(sys.modules.get(module), "__dict__", {}).get(name)
        if isinstance(found := unwrap(found), np.ufunc):  # type: ignore[arg-type]
            return found
    return None


@cache
def _loop(row: ServedRow, plain: Loop) -> Loop:
    letters = "".join("n" if dtype.kind == "i" else "f" for dtype in row.parts)
    operation = replace(
        plain.function,
        name=SCIPY_PREFIX + row.name + "_rounded" * plain.correctly_rounded,
        signature=f"{letters[: len(plain.inputs)]}->{plain.function.outputs}",
        define=partial(_kernel, row, plain),
    )
    return Loop(operation, row.dtypes)


def _kernel(row: ServedRow, plain: Loop) -> Any:
    from mathkern.patches.deferring import kernel_for  # a warm start is spared the compiler

    return kernel_for(row, plain)
