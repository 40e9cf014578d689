"""A copy of a function that sees other globals, so that fusing goes on past `np.asarray`.

The real `np.asarray` and `isinstance` would turn a stand-in into an array. The copy's do not. The
copy also ends the tracing when it names something that would take a stand-in for what it is.
"""

import dis
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from importlib.machinery import ExtensionFileLoader
from itertools import pairwise
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from mathkern.fusion import deferring
from mathkern.fusion.operations import attempt
from mathkern.fusion.session import HANDLES, NANOSECONDS_PER_EVENT, Session
from mathkern.fusion.shells import Shell

_UNASKING = {*map(id, (type, memoryview, bytes, bytearray, np.frombuffer, weakref, weakref.ref))}
"""These look at an object without asking it anything. So may any extension but the next few."""

_ASKING = "numpy", "mathkern", "math", "cmath", "_operator", "time", "itertools", "ml_dtypes"

_LEFT_ALONE = {*_ASKING, *sys.stdlib_module_names} - {"__main__"}
"""The packages whose functions are not copied."""


class _Use(IntEnum):
    """What code does with a global. The less that is, the more safely another can replace it."""

    CALLS = 0  # it, or an attribute of it
    READS_ATTRIBUTES = 1
    ANYTHING = 2


def adapted(function: Any, session: Session) -> Any:
    if type(function) is MethodType:
        return MethodType(adapted(function.__func__, session), function.__self__)
    if type(function) is not FunctionType or session.is_over:
        return function
    cells = tuple(_cell(cell, function, session) for cell in function.__closure__ or ())
    uses = _uses(function.__code__)
    if uses is None:
        return function
    session.gain -= NANOSECONDS_PER_EVENT
    names = _Globals(function, uses, session)
    copy = FunctionType(function.__code__, names, function.__name__, function.__defaults__, cells)
    copy.__kwdefaults__, copy.__dict__ = function.__kwdefaults__, function.__dict__
    return copy


def _cell(cell: CellType, function: FunctionType, session: Session) -> CellType:
    """A decorator's wrapper gets a copy of the function that it wraps."""
    with suppress(ValueError):  # the cell is still empty
        session.guard(value := cell.cell_contents)
        if type(value) is FunctionType and value is getattr(function, "__wrapped__", None):
            return CellType(adapted(value, session))
    return cell


@lru_cache(maxsize=1024)
def _uses(code: CodeType) -> dict[str, _Use] | None:
    """Of each global that it reads. None if it may bind one, or look one up in another way."""
    uses: dict[str, _Use] = {}
    for instruction, following in _instructions(code):
        if instruction.opname in ("STORE_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME"):
            return None
        if instruction.opname == "LOAD_GLOBAL":
            use = _Use.READS_ATTRIBUTES if following.opname == "LOAD_ATTR" else _Use.ANYTHING
            if "NULL" in instruction.argrepr.split() or following.opname == "LOAD_METHOD":
                use = _Use.CALLS
            uses[instruction.argval] = max(use, uses.get(instruction.argval, use))
    return None if uses.keys() & {"globals", "exec", "eval"} else uses


def _instructions(code: CodeType) -> Iterator[tuple[dis.Instruction, dis.Instruction]]:
    yield from pairwise(dis.get_instructions(code))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


class _Globals(dict[str, Any]):
    """The names that the code reads are missing, so that each is looked up when it is read."""

    def __init__(self, function: FunctionType, uses: dict[str, _Use], session: Session) -> None:
        self.real: dict[str, Any] = getattr(function.__globals__, "real", function.__globals__)
        self.builtins = function.__builtins__  # type: ignore[attr-defined]
        self.uses, self.session = uses, session
        self.package = _package(self.real.get("__name__"))
        self.real.setdefault("__warningregistry__", {})  # so that a warning is still given once
        super().__init__(self.real)
        for name in uses:
            self.pop(name, None)

    def __missing__(self, name: str) -> Any:
        value = self.real[name] if name in self.real else self.builtins[name]
        return self.seen(value, self.uses.get(name, _Use.ANYTHING))

    def seen(self, value: Any, use: _Use) -> Any:
        session = self.session
        if session.is_over or not session.handles:
            return value
        session.gain -= NANOSECONDS_PER_EVENT // 10
        if _asks_nothing(value):
            session.give_up()
        session.guard(value)
        if use is _Use.ANYTHING:
            return value
        if type(value) is ModuleType:
            is_own = use is _Use.CALLS and _package(value.__name__) == self.package
            is_searched = _is_searched(value.__name__) or (is_own and self.package != "numpy")
            return _Module(value, self, use) if is_searched else value
        if type(value) is FunctionType and id(value) not in _SUBSTITUTES:
            home = str(value.__module__)
            is_copied = home.startswith("numpy.polynomial") or _package(home) not in _LEFT_ALONE
            return adapted(value, session) if is_copied and use is _Use.CALLS else value
        return _SUBSTITUTES.get(id(value), value)


class _Module:
    def __init__(self, module: ModuleType, names: _Globals, use: _Use) -> None:
        self.__module, self.__names, self.__use = module, names, use

    def __getattr__(self, name: str) -> Any:
        return self.__names.seen(getattr(self.__module, name), self.__use)


def _package(module: object) -> str:
    return str(module).partition(".")[0]


def _is_searched(module: str) -> bool:
    return module in ("numpy", "numpy._core.numeric") or module.startswith("numpy.polynomial")


def _asks_nothing(value: Any) -> bool:
    if id(value) in _UNASKING:
        return True
    if type(value) is not ModuleType:
        if not callable(value) or type(value) in (FunctionType, np.ufunc):
            return False
        value = sys.modules.get(str(getattr(value, "__module__", None)))
    is_compiled = isinstance(getattr(value, "__loader__", None), ExtensionFileLoader)
    return is_compiled and _package(value.__name__) not in _ASKING


def _isinstance(x: Any, classes: Any) -> bool:
    return isinstance(_ANY_ARRAY if type(x) is Shell else x, classes)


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
    id(isinstance): _isinstance,
    id(np.isscalar): lambda element: id(element) not in HANDLES and np.isscalar(element),
    id(np.asarray): _converter(np.asarray, deferring.asarray),
    id(np.asanyarray): _converter(np.asanyarray, deferring.asarray),
    id(np.array): _converter(np.array, _array),
    id(np.atleast_1d): _converter(np.atleast_1d, _at_least_1d),
    id(np.where): _dispatcher(np.where),
    id(np.polyval): _dispatcher(np.polyval),
}
