"""mathkern's functions inside Numba's compiled code.

`overloads` turns a call into a call of a `Form`, LLVM's loop vectorizer widens it, and `linking`
then puts the kernel itself in its place.
"""

from types import ModuleType
from typing import Any


def meet(numba: ModuleType) -> None:
    """Takes Numba once it is imported. This makes no ufunc and compiles nothing."""
    from numba.core.rewrites.registry import register_rewrite

    from mathkern.compiler import literals, promotion
    from mathkern.jit import internals, iteration, overloads

    register_rewrite("before-inference")(literals.MarkConstants)
    iteration.install()
    internals.around_optimization(_names_a_form, _optimize)
    internals.refuse_stale_kernels()
    promotion.observe(overloads.install)


def _names_a_form(module: Any) -> bool:
    from mathkern.jit.internals import PREFIX

    return any(function.name.startswith(PREFIX) for function in module.functions)


def _optimize(library: Any) -> None:
    from mathkern.jit.linking import optimize  # programs that never call a kernel are spared this

    optimize(library)
