"""Meeting numba-cuda, which runs no entry point before it compiles for a given signature."""

import warnings
from importlib import import_module
from types import ModuleType


def meet(cuda: ModuleType) -> None:
    """Takes `numba.cuda` once it is imported. Whatever that is, the ufuncs must still work."""
    if getattr(cuda, "implementation", None) != "NVIDIA" or cuda.config.ENABLE_CUDASIM:
        return  # Numba's retired target, or the simulator, which calls the ufuncs themselves
    try:
        import_module("mathkern.cuda.jit").register()
    except ImportError as error:
        warnings.warn(f"mathkern needs numba-cuda 0.30 in @cuda.jit code: {error}", stacklevel=2)
