"""float32 functions that return the nearest float32 for every input.

Each is a NumPy ufunc, made when it is first named. float64 arguments are refused, not narrowed.
"""

from mathkern import catalogue as _catalogue
from mathkern.startup import first_use as _first_use

__all__ = sorted(
    name
    for name in (*_catalogue.UFUNCS, *_catalogue.OTHER_NAMES)
    if _catalogue.OTHER_NAMES.get(name, name) in _catalogue.CORRECTLY_ROUNDED
)


def __getattr__(name: str) -> object:
    if name not in __all__:
        message = f"module {__name__!r} has no attribute {name!r}"
        if _catalogue.OTHER_NAMES.get(name, name) in (*_catalogue.FUNCTIONS, *_catalogue.REEXPORTS):
            message += f": it has the inexact functions of one argument. Use mathkern.{name}"
        raise AttributeError(message)
    return globals().setdefault(name, _first_use(_make, name))


def _make(name: str) -> object:
    from mathkern.ufuncs.factory import ufunc

    return ufunc(_catalogue.ALIASES.get(name, name), correctly_rounded=True)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
