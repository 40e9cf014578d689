"""mathkern's functions inside Numba's compiled code.

`rules` picks the types, `overloads` turns a call into a call of a `Form`, LLVM's loop vectorizer
widens it, and `linking` then puts the kernel itself in its place.
"""

from typing import Any

PREFIX = "mathkern.form."
"""How the LLVM name of every form begins."""


def register() -> None:
    """The `numba_extensions` entry point. It makes no ufunc and compiles nothing."""
    from numba.core.rewrites.registry import register_rewrite

    from mathkern.jit import internals, literals, overloads
    from mathkern.ufuncs import factory

    register_rewrite("before-inference")(literals.MarkConstants)
    internals.around_optimization(PREFIX, _optimize)
    factory.observe(overloads.install)


def _optimize(library: Any) -> None:
    from mathkern.jit.linking import optimize  # programs that never call a kernel are spared this

    optimize(library)
