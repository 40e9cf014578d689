"""A copy of a function that sees other globals, so that fusing goes on past `np.asarray`.

The real `np.asarray` and `isinstance` would turn a stand-in into an array. The copy's do not. The
copy also has each global examined as it reads it, so a branch that is not taken costs nothing.
"""

import sys
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from inspect import getattr_static
from types import CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from mathkern.fusion import deferring
from mathkern.fusion.operations import attempt, real
from mathkern.fusion.reach import TRUSTED, attachments, names_in, package
from mathkern.fusion.session import HANDLES, NANOSECONDS_PER_EVENT, Session
from mathkern.fusion.shells import Shell
from mathkern.fusion.uses import Use, of_attributes, of_globals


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
    if type(function) is not FunctionType or names_in(function.__code__).needs_real_globals:
        session.guard([function, *arguments])
        return function
    code = function.__code__
    session.read(_definition, function, "")
    for k, x in enumerate(arguments[: code.co_argcount]):
        is_object = type(x).__dictoffset__ and id(x) not in HANDLES
        if is_object and (read := of_attributes(code, code.co_varnames[k])) is not None:
            arguments[k] = _Attributes(x, session, read)
    session.guard(
        [*attachments(function), *(x for x in arguments if type(x) is not _Attributes)], code
    )
    cells = tuple(_cell(cell, function, session) for cell in function.__closure__ or ())
    session.gain -= NANOSECONDS_PER_EVENT
    names = _Globals(function, session)
    copy = FunctionType(code, names, function.__name__, function.__defaults__, cells)
    copy.__kwdefaults__, copy.__dict__ = function.__kwdefaults__, function.__dict__
    return copy


@cache
def with_substitutes(function: FunctionType) -> FunctionType:
    """The copy of one of NumPy's pure functions, whose globals need no examining."""

    def substituted(x: Any) -> Any:
        if type(x) is not ModuleType or package(x.__name__) != "numpy":
            return _SUBSTITUTES.get(id(x), x)
        return SimpleNamespace(**{k: _SUBSTITUTES.get(id(v), v) for k, v in vars(x).items()})

    code = function.__code__
    names = {name: substituted(_global(function, name)) for name in names_in(code).globals}
    copy = FunctionType(code, function.__globals__ | names, None, function.__defaults__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _definition(function: FunctionType, _: str) -> Any:
    """Most functions have only their code, which a repeat checks faster without the tuple."""
    extras = function.__defaults__, function.__kwdefaults__, function.__closure__, vars(function)
    return (function.__code__, *extras) if any(extras) else function.__code__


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

    def __init__(self, function: FunctionType, session: Session) -> None:
        self.function, self.session = function, session
        self.real: dict[str, Any] = getattr(function.__globals__, "real", function.__globals__)
        self.real.setdefault("__warningregistry__", {})  # so that a warning is still given once
        super().__init__(self.real)
        builtins = function.__builtins__  # type: ignore[attr-defined, unused-ignore]
        self["__builtins__"] = {**builtins, "__import__": partial(_import, session)}
        for name in names_in(function.__code__).globals:
            self.pop(name, None)

    def __missing__(self, name: str) -> Any:
        frame = sys._getframe(1)
        uses = of_globals(frame.f_code) if frame.f_globals is self else {}
        path, use = uses.get(frame.f_lasti, ([], Use.ANYTHING))
        return _seen(self.session, self.session.read(_global, self.function, name), use, path)


def _global(function: Any, name: str) -> Any:
    space = getattr(function.__globals__, "real", function.__globals__)
    return space[name] if name in space else function.__builtins__[name]


def _seen(session: Session, value: Any, use: Use, path: Sequence[str] = ()) -> Any:
    """What code gets for a value, from which it reads the attributes in `path` to use the last."""
    if session.is_over:
        return value
    session.gain -= NANOSECONDS_PER_EVENT // 10
    if path:
        if type(value) is ModuleType and value is not weakref:
            attribute = _seen(session, session.read(getattr, value, path[0]), use, path[1:])
            return SimpleNamespace(**{path[0]: attribute})
    elif use is Use.TESTS_FOR and issubclass(type(value), (type, tuple)):
        return value
    elif use is Use.CALLS and session.handles:
        if id(value) in _SUBSTITUTES:
            return _SUBSTITUTES[id(value)]
        function = value.__func__ if type(value) is MethodType else value
        if type(function) is FunctionType and _is_copied(str(function.__module__)):
            return adapted(value, session)
    session.guard([value])
    return value


def _import(session: Session, *arguments: Any) -> Any:
    session.guard([module := __import__(*arguments)])
    return module


class _Attributes:
    """For an object of which code uses only attributes. Each is `_seen` in turn."""

    def __init__(self, owner: Any, session: Session, uses: dict[str, Use]) -> None:
        object.__setattr__(self, "state", (owner, session, uses))

    def __getattribute__(self, name: str) -> Any:
        owner, session, uses = object.__getattribute__(self, "state")
        if _runs_code(owner, name):
            session.guard([owner])
        return _seen(session, session.read(getattr, owner, name), uses[name])

    def __setattr__(self, name: str, value: Any) -> None:
        owner, session, _ = object.__getattribute__(self, "state")
        has_setter = hasattr(type(getattr_static(owner, name, None)), "__set__")
        if has_setter or type(type(owner).__setattr__) is FunctionType:
            session.guard([owner])
        session.reach.stores.append(owner)
        session.reading = None
        setattr(owner, name, value)


def _runs_code(owner: Any, name: str) -> bool:
    kind = type(getattr_static(owner, name, property()))
    is_computed = hasattr(kind, "__get__") and kind not in (FunctionType, staticmethod, classmethod)
    return is_computed or type(type(owner).__getattribute__) is FunctionType


def _is_copied(module: str) -> bool:
    return package(module) not in TRUSTED or module.startswith("numpy.polynomial")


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
