"""Numbers among a call's arguments. They stay numbers, so `if`, `range` and `math` work on them.

But `np.exp(-rate * years)` must have mathkern's bits, as it would under the patches. So they are
watched: each is of a subclass that survives arithmetic, and takes ufuncs to mathkern's.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from mathkern.fusion.twins import as_patched


def watched(value: Any) -> Any:
    convert = WATCHED.get(value.__class__)
    return convert(value) if convert else value


def plain(value: Any) -> Any:
    convert = PLAIN.get(value.__class__)
    return convert(value) if convert else value


def _operator(operation: Callable[..., Any], reflected: bool = False) -> Callable[..., Any]:
    def method(self: Any, other: Any) -> Any:
        if hasattr(other, "__array_function__"):  # an array, which comes back with a ufunc
            return NotImplemented
        x, y = plain(self), plain(other)
        return watched(operation(y, x) if reflected else operation(x, y))

    return method


def _ufunc(self: Any, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    arguments = [plain(x) for x in inputs]
    if options:
        options = {name: plain(option) for name, option in options.items()}
        if "out" in options:
            options["out"] = tuple(map(plain, options["out"]))
    if method == "__call__" and all(type(x) in WATCHED for x in arguments):
        return watched(as_patched(ufunc, *arguments, **options))
    return watched(getattr(ufunc, method)(*arguments, **options))


def _cupy_ufunc(self: Any, ufunc: Callable[..., Any], *inputs: Any, **options: Any) -> Any:
    """CuPy knows numbers by their exact types."""
    return ufunc(*map(plain, inputs), **options)


class _Array(np.ndarray):  # type: ignore[type-arg, unused-ignore]
    """What a watched number and an enclosed array give."""

    __array_ufunc__ = _ufunc


_BINARY = "add", "sub", "mul", "truediv", "floordiv", "mod", "pow"
_METHODS = {
    **{f"__{name}__": _operator(getattr(operator, name)) for name in _BINARY},
    **{f"__r{name}__": _operator(getattr(operator, name), reflected=True) for name in _BINARY},
    "__neg__": lambda self: watched(-plain(self)),
    "__abs__": lambda self: watched(abs(plain(self))),
    "__reduce__": lambda self: (plain, (plain(self),)),
    "__array_ufunc__": _ufunc,
    "__cupy_override_elementwise_kernel__": _cupy_ufunc,
    "__slots__": (),
}

NUMBERS: dict[type, type] = {
    cls: type(cls.__name__, (cls,), _METHODS)
    for cls in (float, int, np.float64, np.float32, np.float16, np.int64, np.int32)
}
"""The watched subclass of each."""

_SUBCLASSES = NUMBERS | {
    cls: type(cls.__name__, (cls,), {"__array_ufunc__": _ufunc}) for cls in (list, tuple)
}
WATCHED: dict[type, Callable[[Any], Any]] = {**_SUBCLASSES, np.ndarray: lambda x: x.view(_Array)}
PLAIN: dict[type, Callable[[Any], Any]] = {_Array: np.asarray}
PLAIN |= {subclass: cls for cls, subclass in _SUBCLASSES.items()}
