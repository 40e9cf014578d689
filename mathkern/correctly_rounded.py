"""Functions that return the float nearest to the exact value, in float32 and float64.

Each is a NumPy ufunc, made when it is first named. One that has only a float32 form refuses float64
arguments, and does not narrow them.
"""

from mathkern import catalogue as _catalogue
from mathkern.startup import first_use as _first_use

__all__ = sorted(
    name
    for name in (*_catalogue.UFUNCS, *_catalogue.OTHER_NAMES)
    if _catalogue.UFUNCS[_catalogue.OTHER_NAMES.get(name, name)].rounded_formats
)


def __getattr__(name: str) -> object:
    if name not in __all__:
        message = f"module {__name__!r} has no attribute {name!r}"
        if _catalogue.OTHER_NAMES.get(name, name) in (*_catalogue.FUNCTIONS, *_catalogue.REEXPORTS):
            message += (
                ": it has most inexact functions of one argument, and power, arctan2 and hypot. "
                f"Use mathkern.{name}"
            )
        raise AttributeError(message)
    return globals().setdefault(name, _first_use(_make, name))


def _make(name: str) -> object:
    from mathkern.ufuncs.factory import ufunc

    return ufunc(_catalogue.ALIASES.get(name, name), correctly_rounded=True)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
