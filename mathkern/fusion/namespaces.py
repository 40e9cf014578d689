"""A copy of a function that sees other globals, so that fusing goes on past `np.asarray`.

The real `np.asarray` and `isinstance` would turn a stand-in into an array. The copy's do not. The
copy also has each global examined as it reads it, so a branch that is not taken costs nothing.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from inspect import getattr_static
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from mathkern.fusion import deferring
from mathkern.fusion.operations import attempt, real
from mathkern.fusion.reach import TRUSTED, attachments, package
from mathkern.fusion.session import HANDLES, NANOSECONDS_PER_EVENT, Session
from mathkern.fusion.shells import Shell
from mathkern.fusion.uses import Use, of_attributes, of_globals, tested_classes


def adapted(function: Any, session: Session, arguments: list[Any] | None = None) -> Any:
    """`arguments` are those of the call, if they have yet to be examined. Some may be replaced."""
    arguments = arguments or []
    if session.is_over:
        return function
    if type(function) is MethodType:
        given = [function.__self__, *arguments]
        method = MethodType(adapted(function.__func__, session, given), given[0])
        arguments[:] = given[1:]
        return method
    if type(function) is not FunctionType or (uses := of_globals(function.__code__)) is None:
        session.guard([function, *arguments])
        return function
    code = function.__code__
    names = _Globals(function, uses, session)
    for k, x in enumerate(arguments[: code.co_argcount]):
        is_object = type(x).__dictoffset__ and id(x) not in HANDLES
        if is_object and (read := of_attributes(code, code.co_varnames[k])) is not None:
            arguments[k] = _Attributes(x, names, read.__getitem__)
    session.guard(
        [*attachments(function), *(x for x in arguments if type(x) is not _Attributes)], code
    )
    cells = tuple(_cell(cell, function, session) for cell in function.__closure__ or ())
    session.gain -= NANOSECONDS_PER_EVENT
    copy = FunctionType(function.__code__, names, function.__name__, function.__defaults__, cells)
    copy.__kwdefaults__, copy.__dict__ = function.__kwdefaults__, function.__dict__
    return copy


def _cell(cell: CellType, function: FunctionType, session: Session) -> CellType:
    """A decorator's wrapper gets a copy of the function that it wraps."""
    with suppress(ValueError):  # the cell is still empty
        value = cell.cell_contents
        if type(value) is FunctionType and value is getattr(function, "__wrapped__", None):
            return CellType(adapted(value, session))
    session.guard([cell])
    return cell


class _Globals(dict[str, Any]):
    """The names that the code reads are missing, so that each is looked up when it is read."""

    def __init__(self, function: FunctionType, uses: dict[str, Use], session: Session) -> None:
        self.real: dict[str, Any] = getattr(function.__globals__, "real", function.__globals__)
        self.builtins = function.__builtins__  # type: ignore[attr-defined, unused-ignore]
        self.uses, self.session = uses, session
        self.real.setdefault("__warningregistry__", {})  # so that a warning is still given once
        super().__init__(self.real)
        self["__builtins__"] = {**self.builtins, "__import__": partial(_import, session)}
        for name in uses:
            self.pop(name, None)

    def __missing__(self, name: str) -> Any:
        value = self.real[name] if name in self.real else self.builtins[name]
        if (frame := sys._getframe(1)).f_lasti in tested_classes(frame.f_code):
            return value
        return self.seen(value, self.uses.get(name, Use.ANYTHING))

    def seen(self, value: Any, use: Use) -> Any:
        session = self.session
        if session.is_over:
            return value
        session.gain -= NANOSECONDS_PER_EVENT // 10
        if use is not Use.ANYTHING and session.handles:
            if id(value) in _SUBSTITUTES:
                return _SUBSTITUTES[id(value)]
            if type(value) is ModuleType and _is_copied(value.__name__, use, _SEARCHED):
                return _Attributes(value, self, lambda _: use)
            function = value.__func__ if type(value) is MethodType else value
            is_called = type(function) is FunctionType and use is Use.CALLS
            if is_called and _is_copied(str(function.__module__), use):
                return adapted(value, session)
        session.guard([value])
        return value


def _import(session: Session, *arguments: Any) -> Any:
    session.guard([module := __import__(*arguments)])
    return module


class _Attributes:
    """For a module or an object of which code uses only attributes. Each is `seen` in turn."""

    def __init__(self, owner: Any, names: _Globals, use_of: Callable[[str], Use]) -> None:
        object.__setattr__(self, "state", (owner, names, use_of))

    def __getattribute__(self, name: str) -> Any:
        owner, names, use_of = object.__getattribute__(self, "state")
        if type(owner) is not ModuleType and _runs_code(owner, name):
            names.session.guard([owner])
        return names.seen(getattr(owner, name), use_of(name))

    def __setattr__(self, name: str, value: Any) -> None:
        owner, names, _ = object.__getattribute__(self, "state")
        has_setter = hasattr(type(getattr_static(owner, name, None)), "__set__")
        if has_setter or type(type(owner).__setattr__) is FunctionType:
            names.session.guard([owner])
        names.session.reach.stores.append(owner)
        setattr(owner, name, value)


def _runs_code(owner: Any, name: str) -> bool:
    kind = type(getattr_static(owner, name, property()))
    is_computed = hasattr(kind, "__get__") and kind not in (FunctionType, staticmethod, classmethod)
    return is_computed or type(type(owner).__getattribute__) is FunctionType


_SEARCHED = "numpy", "numpy._core.numeric"


def _is_copied(module: str, use: Use, others: tuple[str, ...] = ()) -> bool:
    is_called = use is Use.CALLS and package(module) not in TRUSTED
    return is_called or module in others or module.startswith("numpy.polynomial")


def _type(x: Any, /, *others: Any, **options: Any) -> Any:
    """A new class belongs to the module that asks for it."""
    if len(others) == 2 and type(others[1]) is dict:
        others = others[0], {"__module__": sys._getframe(1).f_globals.get("__name__")} | others[1]
    return type(real(x), *others, **options)


def _isinstance(x: Any, classes: Any) -> bool:
    return isinstance(_ANY_ARRAY if type(x) is Shell else x, classes)


def _is_scalar(element: Any) -> bool:
    return id(element) not in HANDLES and np.isscalar(element)


_ANY_ARRAY = np.empty(0)


def _converter(function: Callable[..., Any], lazily: Callable[..., Any]) -> Callable[..., Any]:
    def convert(*arguments: Any, **options: Any) -> Any:
        result = attempt(lazily, arguments[0], arguments, options) if arguments else None
        return function(*arguments, **options) if result is None else result

    return convert


def _dispatcher(function: Callable[..., Any]) -> Callable[..., Any]:
    """NumPy's own would ask a stand-in for its class, if a real array came before it."""

    def dispatch(*arguments: Any, **options: Any) -> Any:
        shells = [x for x in arguments if type(x) is Shell]
        if shells and all(type(x) in (Shell, np.ndarray, int, float) for x in arguments):
            return shells[0].__array_function__(function, (), arguments, options)
        return function(*arguments, **options)

    return dispatch


def _array(handle: Any, x: Any, dtype: Any = None, *, copy: Any = True) -> Any:
    return deferring.asarray(handle, x, dtype, copy=copy)


def _at_least_1d(handle: Any, x: Any) -> Any:
    return x if handle.node.shape and not handle.labels else None


_SUBSTITUTES: dict[int, Callable[..., Any]] = {
    id(type): _type,
    id(isinstance): _isinstance,
    id(np.isscalar): _is_scalar,
    id(np.asarray): _converter(np.asarray, deferring.asarray),
    id(np.asanyarray): _converter(np.asanyarray, deferring.asarray),
    id(np.array): _converter(np.array, _array),
    id(np.atleast_1d): _converter(np.atleast_1d, _at_least_1d),
    id(np.where): _dispatcher(np.where),
    id(np.polyval): _dispatcher(np.polyval),
}
