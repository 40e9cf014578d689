"""Applying each patch as a program imports its library, under `mathkern run` or `%load_ext`."""

import os
import sys
from contextlib import ExitStack
from importlib import import_module
from types import ModuleType

from mathkern import imports, startup
from mathkern.compiler import tuning

VARIABLE, ROUNDED = "MATHKERN_RUN", "correctly-rounded"
"""The environment variable that `mathkern run` sets, and one of its values."""

REPORT = "MATHKERN_RUN_REPORT"
"""It sets this one for the program alone, and not for the program's children."""

_PATCHES = {"numpy": "numpy", "scipy.special": "scipy", "numba": "numba"}

_due: list[str] = []
_wanted: set[str] = set()
_applied = ExitStack()


def begin() -> None:
    if os.environ.pop(REPORT, None):
        import_module("mathkern.patches.report").begin()
    if VARIABLE in os.environ:
        tuning.QUICK_ELEMENTS = tuning.QUICK_ELEMENTS_UNDER_RUN
    _wanted.update(_PATCHES.values())
    imports.after_each_import("mathkern", _catch_up)
    for library in _PATCHES:
        imports.when_imported(library, _arrive)


def end() -> None:
    _wanted.clear()
    _applied.close()


def _arrive(library: ModuleType) -> None:
    _due.append(_PATCHES[library.__name__])
    _catch_up(library)


def _catch_up(finished: ModuleType) -> None:
    """If it is mathkern that imports a library, the patch waits until our own modules are whole."""
    while _due and not any(
        name.startswith("mathkern.") and module is not finished and imports.is_loading(module)
        for name, module in list(sys.modules.items())
    ):
        startup.on_this_thread(_apply, _due.pop(0))


def _apply(name: str) -> None:
    if name in _wanted:
        patch = getattr(import_module(f"mathkern.patches.{name}"), f"patch_{name}")
        _applied.enter_context(patch(correctly_rounded=os.environ.get(VARIABLE) == ROUNDED))
