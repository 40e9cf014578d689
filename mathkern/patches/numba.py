"""Numba's compiled code, with mathkern's kernels for `math`, NumPy and `scipy.special`."""

import operator
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache
from itertools import product
from types import ModuleType

import numba  # noqa: F401  (importing it imports `mathkern.jit`, which must not be half done)
import numpy as np

from mathkern.compiler.operands import Loop
from mathkern.compiler.promotion import Argument, Rules
from mathkern.formats import FLOAT32, FLOAT64, DType
from mathkern.imports import when_imported
from mathkern.jit import internals, names, overloads, require_numba, substitution
from mathkern.patches import counterparts
from mathkern.patches.switch import Chooser, Switch, ordinary, rounded


def patch_numba(*, correctly_rounded: bool = False) -> AbstractContextManager[object]:
    """Give mathkern's kernels to `math.exp`, `np.sin`, `**` and the rest in Numba's CPU code.

    It holds for the functions that are compiled while it is in force, which for most is at their
    first call. They may call `scipy.special` too. In all else this is like `patch_numpy`.
    """
    require_numba()
    return _switch.hold(correctly_rounded)


def unpatch_numba() -> None:
    """Let Numba compile as it usually does. What has been compiled stays as it is."""
    _switch.release_all()


class _ScipyRules(Rules):
    """SciPy's own table gives the types."""

    def __str__(self) -> str:
        return f"scipy.special.{self.ufunc.__name__}"

    def resolve(self, arguments: Sequence[Argument]) -> tuple[DType, ...]:
        dtypes = super().resolve(arguments)
        if not substitution.choose or dtypes not in _real_rows(self.ufunc):
            raise TypeError(self.refusal(arguments))
        return dtypes

    def loop(self, dtypes: tuple[DType, ...]) -> Loop | None:
        return counterparts.scipy_loop(self.ufunc, dtypes, substitution.choose or ordinary)

    def refusal(self, arguments: Sequence[object]) -> str:
        if not substitution.choose:
            return f"{self} compiles only under mathkern.patch_numba()"
        return super().refusal(arguments)


def _real_rows(ufunc: np.ufunc) -> list[tuple[DType, ...]]:
    rows = ((format.dtype,) * ufunc.nargs for format in (FLOAT32, FLOAT64))
    return [dtypes for dtypes in rows if (ufunc, dtypes) in counterparts.served_rows()]


def _teach_scipy(_: ModuleType) -> None:
    for ufunc, function in counterparts.in_scipy().items():
        overloads.install(_ScipyRules(ufunc, function))
        for dtypes, choose in product(_real_rows(ufunc), (ordinary, rounded)):
            if loop := counterparts.scipy_loop(ufunc, dtypes, choose):
                names.enter(loop)
    internals.add_symbols()


@cache
def _install() -> None:
    substitution.install(counterparts.in_numpy(), patched_only=counterparts.SCIPY_PREFIX)
    when_imported("scipy.special", _teach_scipy)


def _apply(choose: Chooser | None) -> None:
    _install()
    substitution.choose = choose


_switch = Switch(_apply, exclusively=internals.COMPILER_LOCK(operator.call))
