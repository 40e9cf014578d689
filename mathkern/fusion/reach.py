"""All that a traced function can get hold of, besides its stand-ins.

Code can write to an argument under another name, or look at a stand-in without asking it, only
through something that it can reach. So each value is examined before the function has it: all of
its data, and those of its methods and of their globals that some code names.
"""

import dis
import gc
import sys
import weakref
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from datetime import date, timedelta
from functools import lru_cache
from importlib.machinery import ExtensionFileLoader
from itertools import pairwise
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from mathkern.fusion.shells import Shell, replace_fields

MAX_EXAMINED, MAX_SEARCHED = 500, 20_000
"""Objects in a call, at about a microsecond each: before it, and for an argument that it stored."""

ASKING = "numpy", "mathkern", "math", "cmath", "_operator", "time", "itertools", "ml_dtypes"
"""The extensions that ask an object what it is. Any other may just look."""

TRUSTED = {*ASKING, "pandas", "xarray", *sys.stdlib_module_names}
"""These packages work only on what they are given, so their code is neither read nor copied."""

_UNASKING = {*map(id, (type, memoryview, bytes, bytearray, np.frombuffer, weakref, weakref.ref))}
_UNBOUND = type(np.ndarray.sum), type(np.ndarray.__add__)
_HIDDEN = type
"""In place of what cannot be examined."""

ATTRIBUTE_READS = "LOAD_ATTR", "LOAD_METHOD"
_ANY_GLOBAL = {"globals", "exec", "eval"}
_FREEZING = {"setflags", "writeable"}
_CONSTRUCTORS = "__new__", "__init__", "__post_init__"
_ANY_NAME = {"getattr", "vars", "attrgetter", "methodcaller", "__dict__", "__getattribute__"}
_INERT: tuple[type, ...] = (
    *(int, float, complex, str, bytes, range, date, timedelta, np.number, np.bool, np.dtype),
    *(np.datetime64, Shell, CodeType, *map(type, (None, ..., NotImplemented, np.sum))),
)
_IS_COLLECTED = 1 << 14
"""`Py_TPFLAGS_HAVE_GC`. What any other object holds cannot be seen."""


class Reach:
    def __init__(self, stand_ins: Container[int]) -> None:
        self.stand_ins = stand_ins
        self.found: dict[int, Any] = {}
        self.stores: list[Any] = []
        """What else it could leave an object in."""
        self.names: set[str] = set()
        self.scopes: dict[int, Any] = {}
        """The modules and classes, whose attributes count once they are named."""

    def is_harmless(
        self, values: Iterable[Any], code: CodeType | None, is_ours: Callable[[Any], Any]
    ) -> bool:
        """Whether no array that `is_ours`, and nothing unasking, comes with these or this code."""
        waiting = [*values, *(self._named_by(code) if code else ())]
        while waiting:
            x = waiting.pop()
            cls: Any = type(x)
            if is_inert(x) or id(x) in self.found or id(x) in self.stand_ins:
                continue
            self.found[id(x)] = x
            if len(self.found) > MAX_EXAMINED or _asks_nothing(x):
                return False
            if issubclass(cls, np.ndarray):
                if x.dtype.hasobject or is_ours(np.asarray(x)):
                    return False
                waiting += gc.get_referents(x)
            elif cls is FunctionType:
                waiting += [*(x.__closure__ or ()), *attachments(x)]
                if package(x.__globals__.get("__name__")) not in TRUSTED:
                    waiting += self._read_by(x)
            elif issubclass(cls, ModuleType):
                waiting += self._enter([x])
            elif issubclass(cls, type):
                classes = [each for each in x.__mro__ if package(each.__module__) not in TRUSTED]
                waiting += [vars(each).get(name) for each in classes for name in _CONSTRUCTORS]
                waiting += self._enter([*classes, *cls.__mro__])
            elif cls is BuiltinFunctionType and issubclass(type(x.__self__), ModuleType):
                continue
            elif package(cls.__module__) == "mathkern":
                waiting.append(getattr(x, "__wrapped__", None))
            elif cls.__flags__ & _IS_COLLECTED or cls is object:
                parts = [x()] if issubclass(cls, weakref.ref) else gc.get_referents(x)
                if not {*map(type, parts)} <= {int, float, str}:
                    waiting += [part for part in parts if part is not cls]
                waiting += self._enter(cls.__mro__)
            else:
                return False
        return True

    def _enter(self, scopes: Iterable[Any]) -> Iterator[Any]:
        for scope in scopes:
            is_read = (
                issubclass(type(scope), ModuleType) or package(scope.__module__) not in TRUSTED
            )
            if is_read and id(scope) not in self.scopes:
                self.scopes[id(scope)] = scope
                yield from self._attributes(scope)

    def _named_by(self, code: CodeType) -> Iterator[Any]:
        names = names_in(code)
        if names.needs_real_arrays:
            yield _HIDDEN
        if not names.all <= self.names:
            self.names |= names.all
            for scope in self.scopes.values():
                yield from self._attributes(scope)

    def _read_by(self, function: Any) -> Iterator[Any]:
        yield from self._named_by(function.__code__)
        names = names_in(function.__code__)
        for name in names.imports:  # what has yet to be imported cannot be examined
            yield from (sys.modules.get(each, _HIDDEN) for each in (name, package(name)))
        space = getattr(function.__globals__, "real", function.__globals__)
        self.stores.append(space)
        for name in names.globals:
            builtin = _HIDDEN if name in _ANY_GLOBAL else function.__builtins__.get(name)
            yield space.get(name, builtin)

    def _attributes(self, scope: Any) -> list[Any]:
        """Python calls a class's special methods without naming them."""
        space = vars(scope)
        is_module = issubclass(type(scope), ModuleType)
        names = space.keys() & self.names
        if self.names & _ANY_NAME and not is_module:
            names = set(space)
        elif not is_module:
            skipped = () if "__class__" in self.names else _CONSTRUCTORS
            names |= {k for k in space if k[:2] == "__" and k not in skipped and callable(space[k])}
        return [space[name] for name in names]

    def replace(
        self, roots: list[Any], by: Callable[[Any], Any], is_done: Callable[[], bool]
    ) -> None:
        """Wherever the function can have left an object, put what `by` gives for it."""
        waiting, seen = (
            deque([roots, *self.found.values(), *self.stores, *self.scopes.values()]),
            set[int](),
        )
        while waiting and len(seen) < MAX_SEARCHED and not is_done():
            holder = waiting.popleft()
            if id(holder) not in seen:
                seen.add(id(holder))
                waiting += _replace_within(holder, by, self.names)


def _replace_within(holder: Any, by: Callable[[Any], Any], names: set[str]) -> list[Any]:
    """Returns its parts."""
    cls: Any = type(holder)
    if cls is FunctionType:
        return list(holder.__closure__ or ())
    if issubclass(cls, (type, ModuleType)):
        named = {name: vars(holder)[name] for name in vars(holder).keys() & names}
        for name in [name for name, x in named.items() if by(x) is not x]:
            setattr(holder, name, by(named[name]))
        return [x for x in named.values() if not issubclass(type(x), (type, ModuleType))]
    parts = gc.get_referents(holder)
    if any(by(x) is not x for x in parts):
        if base := next((each for each in (dict, list, deque) if issubclass(cls, each)), None):
            items: Any = dict.items(holder) if base is dict else enumerate(holder)
            for key, x in list(items):
                base.__setitem__(holder, key, by(x))
        else:
            replace_fields(holder, {id(x): (x, by(x)) for x in parts if by(x) is not x})
        if cls.__dictoffset__:
            _replace_within(object.__getattribute__(holder, "__dict__"), by, names)
    return [x for x in map(by, parts) if type(x).__flags__ & _IS_COLLECTED]


def is_inert(x: Any) -> bool:
    """A ufunc with one loop may be `frompyfunc`'s, and hold a function."""
    return issubclass(type(x), _INERT) or (type(x) is np.ufunc and x.ntypes > 1)


def attachments(function: FunctionType) -> list[Any]:
    attributes = [x for name, x in vars(function).items() if name[:2] != "__"]
    return [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values(), *attributes]


def _codes(code: CodeType) -> Iterator[CodeType]:
    """With those of the functions within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


class _Names(NamedTuple):
    all: set[str]
    globals: set[str]
    imports: set[str]
    needs_real_arrays: bool
    """To freeze the caller's own array, or for a method of `ndarray`, which takes no stand-in."""
    needs_real_globals: bool
    """To bind one, or to look one up by other means than naming it."""


@lru_cache(maxsize=1024)
def names_in(code: CodeType) -> _Names:
    every = [each for part in _codes(code) for each in dis.get_instructions(part)]
    names = {name for part in _codes(code) for name in part.co_names}
    owners = (a.argval for a, b in pairwise(every) if b.opname in ATTRIBUTE_READS)
    read = {each.argval for each in every if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    binds = any(each.opname in ("STORE_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME") for each in every)
    return _Names(
        names,
        read,
        {each.argval for each in every if each.opname == "IMPORT_NAME"},
        needs_real_arrays=bool(names & _FREEZING) or "ndarray" in owners,
        needs_real_globals=binds or bool(read & _ANY_GLOBAL),
    )


def package(module: object) -> str:
    return str(module).partition(".")[0]


def _asks_nothing(value: Any) -> bool:
    if id(value) in _UNASKING or (type(value) in _UNBOUND and value.__objclass__ is np.ndarray):
        return True
    if type(value) is not ModuleType:
        if not callable(value) or type(value) in (FunctionType, np.ufunc):
            return False
        value = sys.modules.get(str(getattr(value, "__module__", None)))
    is_compiled = isinstance(getattr(value, "__loader__", None), ExtensionFileLoader)
    return is_compiled and package(value.__name__) not in ASKING
