"""A copy of a function that sees other globals, so that fusing goes on past `np.asarray`.

The real `np.asarray` and `isinstance` would turn a stand-in into an array. The copy's do not. The
copy also has each global examined as it reads it, so a branch that is not taken costs nothing.
"""

import dis
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from itertools import dropwhile
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from mathkern.fusion import deferring
from mathkern.fusion.operations import attempt
from mathkern.fusion.reach import ANY_GLOBAL, TRUSTED, attachments, codes, exposed, package
from mathkern.fusion.session import HANDLES, NANOSECONDS_PER_EVENT, Session
from mathkern.fusion.shells import Shell


class _Use(IntEnum):
    """What code does with a global. The less that is, the more safely another can replace it."""

    TESTS = 0  # whether something is an instance of it
    CALLS = 1  # it, or an attribute of it
    READS_ATTRIBUTES = 2
    ANYTHING = 3


def adapted(function: Any, session: Session, arguments: Sequence[Any] = ()) -> Any:
    """`arguments` are what it will be called with, if those have yet to be examined."""
    if session.is_over:
        return function
    if type(function) is MethodType:
        owner = function.__self__
        return MethodType(adapted(function.__func__, session, [owner, *arguments]), owner)
    if type(function) is not FunctionType or (uses := _uses(function.__code__)) is None:
        session.guard([function, *arguments])
        return function
    code, cells = function.__code__, list(function.__closure__ or ())
    variables = list(zip(arguments, code.co_varnames[: code.co_argcount], strict=False))
    values = [*attachments(function), *arguments[code.co_argcount :]]
    for k, name in enumerate(code.co_freevars):
        with suppress(ValueError):  # the cell is still empty
            value = cells[k].cell_contents
            if type(value) is FunctionType and value is getattr(function, "__wrapped__", None):
                cells[k] = CellType(adapted(value, session))  # a decorator's wrapper gets a copy
            else:
                variables.append((value, name))
    session.guard([*values, *(x for pair in variables for x in exposed(code, *pair))], code)
    session.reach.stores += function.__closure__ or ()
    session.gain -= NANOSECONDS_PER_EVENT
    names = _Globals(function, uses, session)
    copy = FunctionType(
        function.__code__, names, function.__name__, function.__defaults__, (*cells,)
    )
    copy.__kwdefaults__, copy.__dict__ = function.__kwdefaults__, function.__dict__
    return copy


@lru_cache(maxsize=1024)
def _uses(code: CodeType) -> dict[str, _Use] | None:
    """Of each global that it reads. None if it may bind one, or look one up in another way."""
    uses: dict[str, _Use] = {}
    instructions = [each for part in codes(code) for each in dis.get_instructions(part)]
    for k, instruction in enumerate(instructions):
        if instruction.opname in ("STORE_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME"):
            return None
        if instruction.opname == "LOAD_GLOBAL":
            use = _use(instructions, k)
            uses[instruction.argval] = max(use, uses.get(instruction.argval, use))
    return None if uses.keys() & ANY_GLOBAL else uses


def _use(instructions: list[dis.Instruction], start: int) -> _Use:
    """A call has a NULL beside its function: before it up to Python 3.12, and since then after."""
    first = end = start + 1
    while instructions[first - 1].opname in ("LOAD_GLOBAL", "LOAD_ATTR") and first > 2:
        first -= 1
    if instructions[first - 2].argval == "isinstance" and _is_one_variable(instructions[first - 1]):
        rest = dropwhile(lambda each: each.opname in _IN_A_CLASS_LIST, instructions[end:])
        if (call := next(rest)).opname in ("PRECALL", "CALL") and call.arg == 2:
            return _Use.TESTS
    while instructions[end].opname == "LOAD_ATTR":
        end += 1
    marks = "LOAD_METHOD", "PUSH_NULL" if sys.version_info >= (3, 13) else None
    words = {word for each in instructions[start:end] for word in each.argrepr.split()}
    if words & {"NULL", "NULL|self"} or instructions[end].opname in marks:
        return _Use.CALLS
    return _Use.READS_ATTRIBUTES if end > start + 1 else _Use.ANYTHING


_IN_A_CLASS_LIST = "LOAD_GLOBAL", "LOAD_ATTR", "BUILD_TUPLE"


def _is_one_variable(instruction: dis.Instruction) -> bool:
    return instruction.opname in ("LOAD_FAST", "LOAD_FAST_BORROW", "LOAD_DEREF")


class _Globals(dict[str, Any]):
    """The names that the code reads are missing, so that each is looked up when it is read."""

    def __init__(self, function: FunctionType, uses: dict[str, _Use], session: Session) -> None:
        self.real: dict[str, Any] = getattr(function.__globals__, "real", function.__globals__)
        self.builtins = function.__builtins__  # type: ignore[attr-defined]
        self.uses, self.session = uses, session
        self.real.setdefault("__warningregistry__", {})  # so that a warning is still given once
        super().__init__(self.real)
        for name in uses:
            self.pop(name, None)

    def __missing__(self, name: str) -> Any:
        value = self.real[name] if name in self.real else self.builtins[name]
        return self.seen(value, self.uses.get(name, _Use.ANYTHING))

    def seen(self, value: Any, use: _Use) -> Any:
        session = self.session
        if session.is_over or use is _Use.TESTS:
            return value
        session.gain -= NANOSECONDS_PER_EVENT // 10
        if use is not _Use.ANYTHING and session.handles:
            if id(value) in _SUBSTITUTES:
                return _SUBSTITUTES[id(value)]
            if type(value) is ModuleType and _is_copied(value.__name__, use, _SEARCHED):
                return _Module(value, self, use)
            is_called = type(value) is FunctionType and use is _Use.CALLS
            if is_called and _is_copied(str(value.__module__), use):
                return adapted(value, session)
        session.guard([value])
        return value


class _Module:
    def __init__(self, module: ModuleType, names: _Globals, use: _Use) -> None:
        self.__module, self.__names, self.__use = module, names, use

    def __getattr__(self, name: str) -> Any:
        return self.__names.seen(getattr(self.__module, name), self.__use)


_SEARCHED = "numpy", "numpy._core.numeric"


def _is_copied(module: str, use: _Use, others: tuple[str, ...] = ()) -> bool:
    is_called = use is _Use.CALLS and package(module) not in TRUSTED
    return is_called or module in others or module.startswith("numpy.polynomial")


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
