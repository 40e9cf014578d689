"""A copy of a function that sees other globals, so that fusing goes on past `np.asarray`.

The real `np.asarray` and `isinstance` would turn a stand-in into an array. The copy's do not. The
copy also ends the tracing when it names something that would take a stand-in for what it is.
"""

import dis
import sys
import weakref
from collections.abc import Callable, Iterator
from functools import lru_cache
from importlib.machinery import ExtensionFileLoader
from itertools import pairwise
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from mathkern.fusion import deferring
from mathkern.fusion.operations import attempt
from mathkern.fusion.session import HANDLES, NANOSECONDS_PER_EVENT, Session
from mathkern.fusion.shells import Shell

_UNDECEIVED = {*map(id, (type, memoryview, bytes, bytearray, np.frombuffer, weakref, weakref.ref))}
"""These ask an object nothing. Nor may an extension, so every other one counts too."""

_TRUSTED = "numpy", "mathkern", "math", "cmath", "_operator", "time", "itertools", "ml_dtypes"


def adapted(function: Any, session: Session) -> Any:
    if type(function) is MethodType:
        return MethodType(adapted(function.__func__, session), function.__self__)
    if type(function) is not FunctionType or session.is_over:
        return function
    for cell in function.__closure__ or ():
        try:
            session.guard(cell.cell_contents)
        except ValueError:  # it is still empty
            continue
    uses = _uses(function.__code__)
    if not uses:
        return function
    session.gain -= NANOSECONDS_PER_EVENT
    copy = FunctionType(
        function.__code__,
        _Globals(function, uses, session),
        function.__name__,
        function.__defaults__,
        function.__closure__,
    )
    copy.__kwdefaults__, copy.__dict__ = function.__kwdefaults__, function.__dict__
    return copy


@lru_cache(maxsize=1024)
def _uses(code: CodeType) -> dict[str, bool]:
    """The globals that it reads, and whether each is only called or asked for an attribute.

    Then another object can take its place unnoticed. There are none if it may bind a global.
    """
    uses: dict[str, bool] = {}
    for instruction, following in _instructions(code):
        name = instruction.argval
        if instruction.opname in ("STORE_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME"):
            return {}
        if instruction.opname == "LOAD_GLOBAL":
            is_hidden = instruction.arg & 1 or following.opname in ("LOAD_ATTR", "LOAD_METHOD")
            uses[name] = uses.get(name, True) and bool(is_hidden)
    return {} if uses.keys() & {"globals", "exec", "eval"} else uses


def _instructions(code: CodeType) -> Iterator[tuple[Any, Any]]:
    yield from pairwise(dis.get_instructions(code))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


class _Globals(dict[str, Any]):
    """The names that the code reads are missing, so that each is looked up when it is read."""

    def __init__(self, function: FunctionType, uses: dict[str, bool], session: Session) -> None:
        self._real: dict[str, Any] = getattr(function.__globals__, "_real", function.__globals__)
        self._builtins = function.__builtins__
        self._uses, self._session = uses, session
        self._real.setdefault("__warningregistry__", {})  # so that a warning is still given once
        super().__init__(self._real)
        for name in uses:
            self.pop(name, None)

    def __missing__(self, name: str) -> Any:
        value = self._real[name] if name in self._real else self._builtins[name]
        session = self._session
        if session.is_over or not session.handles:
            return value
        session.gain -= NANOSECONDS_PER_EVENT // 10
        if _could_be_deceived(value):
            session.give_up()
        session.guard(value)
        return _substitute(value, session) if self._uses.get(name) else value


def _could_be_deceived(value: Any) -> bool:
    if id(value) in _UNDECEIVED:
        return True
    if type(value) is not ModuleType:
        if not callable(value) or type(value) in (FunctionType, np.ufunc):
            return False
        value = sys.modules.get(getattr(value, "__module__", None) or "")
    is_compiled = isinstance(getattr(value, "__loader__", None), ExtensionFileLoader)
    return is_compiled and value.__name__.partition(".")[0] not in _TRUSTED


def _substitute(value: Any, session: Session) -> Any:
    if id(value) in _SUBSTITUTES:
        return _SUBSTITUTES[id(value)]
    if type(value) is ModuleType:
        return _Module(value, session) if _is_searched(value.__name__) else value
    if type(value) is FunctionType:
        home = str(value.__module__)
        is_foreign = home.partition(".")[0] in (*_TRUSTED, *_STANDARD)
        return adapted(value, session) if _is_searched(home) or not is_foreign else value
    return value


_STANDARD = sys.stdlib_module_names - {"__main__"}


def _is_searched(module: str) -> bool:
    return module in ("numpy", "numpy._core.numeric") or module.startswith("numpy.polynomial")


class _Module:
    def __init__(self, module: ModuleType, session: Session) -> None:
        self.__module, self.__session = module, session

    def __getattr__(self, name: str) -> Any:
        value = getattr(self.__module, name)
        if id(value) in _UNDECEIVED:
            self.__session.give_up()
        is_numpys_own = type(value) is FunctionType and id(value) not in _SUBSTITUTES
        if is_numpys_own and not self.__module.__name__.startswith("numpy.polynomial"):
            return value
        return _substitute(value, self.__session)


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
