"""A vectorized libm: below 1 ULP, with the same bits on every CPU and GPU.

`mathkern.sin` and the rest are NumPy ufuncs. Each is made when it is first named, so importing the
package loads and compiles nothing.
"""

import time as _time
from importlib import import_module as _import_module

__version__ = "0.1.0"

_IMPORT_TIME: float = globals().get("_IMPORT_TIME", _time.time())  # a reload renews no submodule
_SUBMODULES = ("correctly_rounded", "cuda", "remez")
_CONTROLS = {
    "get_num_threads": "threads",
    "set_num_threads": "threads",
    "patch_numpy": "patch",
    "unpatch_numpy": "patch",
}


def __getattr__(name: str) -> object:
    value: object
    catalogue = _import_module("mathkern.catalogue")
    if name in _SUBMODULES:
        value = _import_module(f"mathkern.{name}")
    elif name in _CONTROLS:
        value = getattr(_import_module(f"mathkern.ufuncs.{_CONTROLS[name]}"), name)
    elif name in catalogue.REEXPORTS:
        value = getattr(_import_module("numpy"), name)
    elif name in (*catalogue.FUNCTIONS, *catalogue.TWINS, *catalogue.ALIASES):
        value = _import_module("mathkern.ufuncs.factory").ufunc(catalogue.ALIASES.get(name, name))
    elif name == "__all__":
        names = *catalogue.FUNCTIONS, *catalogue.TWINS, *catalogue.ALIASES, *catalogue.REEXPORTS
        value = sorted((*names, *_CONTROLS))
    else:
        raise AttributeError(f"module 'mathkern' has no attribute {name!r}")
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__getattr__("__all__"), *_SUBMODULES})  # type: ignore[misc]
