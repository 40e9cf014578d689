"""mathkern's functions inside Numba's compiled code.

`overloads` turns a call into a call of a `Form`, LLVM's loop vectorizer widens it, and `linking`
then puts the kernel itself in its place. `gpu` does the same job for numba-cuda.
"""

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any

from mathkern.startup import load

_misfits: dict[str, str] = {}
"""For a library whose private names are not as expected, the message that says so."""


def meet(library: ModuleType) -> None:
    """Takes `numba` or `numba.cuda` once it is imported, and never makes that import fail.

    It makes no ufunc and compiles nothing.
    """
    try:
        require_numba()
        (_meet_numba if library.__name__ == "numba" else _meet_cuda)(library)
    except Exception as error:
        _misfits[library.__name__] = message = _misfits.get("numba") or (
            f"mathkern does not work inside this release of {library.__name__} ({error}): "
            "upgrade mathkern, or install an earlier release"
        )
        with suppress(Exception):
            _refuse_calls(library.__name__, message)


def require_numba() -> None:
    if "numba" in _misfits:
        raise RuntimeError(_misfits["numba"])


def _meet_numba(numba: ModuleType) -> None:
    from numba.core.rewrites.registry import register_rewrite

    from mathkern.compiler import promotion
    from mathkern.jit import internals, iteration, literals, overloads

    internals.check()
    register_rewrite("before-inference")(literals.MarkConstants)
    internals.around_lowering(iteration.choose)
    # Programs that never call a kernel are spared the import.
    internals.around_optimization(internals.names_a_form, lambda x: load("jit.linking").optimize(x))
    internals.refuse_stale_kernels()
    promotion.observe(overloads.install)


def _meet_cuda(cuda: ModuleType) -> None:
    """Numba's retired target is left alone, and the simulator calls the ufuncs themselves."""
    if getattr(cuda, "implementation", None) == "NVIDIA" and not cuda.config.ENABLE_CUDASIM:
        import_module("mathkern.jit.gpu").register()


def _refuse_calls(library: str, message: str) -> None:
    """Make our ufuncs a typing error that says why. This uses public names alone."""
    import numpy as np
    from numba import TypingError, extending

    from mathkern.compiler.promotion import RULES

    typeof = import_module(f"{library}.extending").typeof_impl
    usual: Callable[..., Any] = typeof.dispatch(np.ufunc)

    def refuse(ufunc: np.ufunc, context: Any) -> Any:
        if ufunc in RULES:
            raise TypingError(message)
        return usual(ufunc, context)

    if library == "numba" or typeof is not extending.typeof_impl:  # the CPU's must go on working
        typeof.register(np.ufunc, refuse)
