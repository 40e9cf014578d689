"""mathkern's functions inside Numba's compiled code.

`rules` picks the types, `overloads` turns a call into a call of a `Form`, LLVM's loop vectorizer
widens it, and `linking` then puts the kernel itself in its place.
"""


def register() -> None:
    """The `numba_extensions` entry point. It makes no ufunc and compiles nothing."""
    from mathkern.jit import internals, linking, overloads
    from mathkern.ufuncs import factory

    internals.around_optimization(linking.needs_kernels, linking.optimize)
    factory.observe(overloads.install)
