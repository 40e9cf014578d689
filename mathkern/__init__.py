"""A vectorized libm: below 1 ULP, with the same bits on every CPU and GPU.

`mathkern.sin` and the rest are NumPy ufuncs. Each is made when it is first named, so importing the
package loads and compiles nothing.
"""

import time as _time
from importlib import import_module as _import_module
from importlib.machinery import PathFinder as _PathFinder

from mathkern.imports import when_imported as _when_imported
from mathkern.startup import first_use as _first_use

__version__ = "0.3.0"

_IS_RELOADED = "_IMPORT_TIME" in globals()  # which renews no submodule
_IMPORT_TIME: float = globals().get("_IMPORT_TIME", _time.time())
_SUBMODULES = ("correctly_rounded", "cuda", "export", "remez")
_HOMES = {
    "approximate": "approximation.request",
    "fuse": "fusion.calls",
    **dict.fromkeys(("logsumexp", "softmax", "log_softmax"), "axes.functions"),
    "get_num_threads": "ufuncs.threads",
    "set_num_threads": "ufuncs.threads",
    "patch_numba": "patches.numba",
    "patch_numpy": "patches.numpy",
    "patch_scipy": "patches.scipy",
    "unpatch_numba": "patches.numba",
    "unpatch_numpy": "patches.numpy",
    "unpatch_scipy": "patches.scipy",
    "vectorization": "jit.report",
}
"""The module of each public name that is no ufunc."""
_NEIGHBOURS = {"numba": "jit", "numba.cuda": "jit", "threadpoolctl": "ufuncs.threads"}
"""Libraries, and the module that meets each of them in a program that imports it."""


def __getattr__(name: str) -> object:
    is_part = name not in _SUBMODULES and _PathFinder.find_spec(name, __path__)
    value = None if is_part else _first_use(_find, name)
    if value is None:
        raise AttributeError(f"module 'mathkern' has no attribute {name!r}")
    return globals().setdefault(name, value)


def _find(name: str) -> object:
    catalogue = _import_module("mathkern.catalogue")
    ufuncs = *catalogue.UFUNCS, *catalogue.OTHER_NAMES
    if name in _SUBMODULES:
        return _import_module(f"mathkern.{name}")
    if name in _HOMES:
        return getattr(_import_module(f"mathkern.{_HOMES[name]}"), name)
    if name in catalogue.REEXPORTS:
        return getattr(_import_module("numpy"), name)
    if name in ufuncs:
        return _import_module("mathkern.ufuncs.factory").ufunc(catalogue.ALIASES.get(name, name))
    return sorted((*ufuncs, *catalogue.REEXPORTS, *_HOMES)) if name == "__all__" else None


def __dir__() -> list[str]:
    return sorted({*globals(), *__getattr__("__all__"), *_SUBMODULES})  # type: ignore[misc]


def load_ipython_extension(shell: object) -> None:
    """`%load_ext mathkern`: patch NumPy, SciPy and Numba, each as soon as it is imported."""
    _import_module("mathkern.patches.automatic").begin()


def unload_ipython_extension(shell: object) -> None:
    _import_module("mathkern.patches.automatic").end()


def _meet(library: object) -> None:
    _import_module(f"mathkern.{_NEIGHBOURS[library.__name__]}").meet(library)  # type: ignore[attr-defined]


for _library in () if _IS_RELOADED else _NEIGHBOURS:
    _when_imported(_library, _meet)
