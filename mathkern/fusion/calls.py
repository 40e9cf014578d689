"""The decorator: from a call's arguments to their stand-ins, and from its results to a plan."""

import sys
from collections.abc import Callable
from functools import update_wrapper
from itertools import repeat
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from mathkern.compiler.operands import Loop
from mathkern.fusion.formula import loop_of, operands_of
from mathkern.fusion.functions import FUNCTIONS
from mathkern.fusion.graph import Input, Step, refusal, step
from mathkern.fusion.numbers import NUMBERS, plain, watched
from mathkern.fusion.plans import deliver, plan
from mathkern.fusion.tracing import Traced, admit, enter, is_array, overwrite

Traced.functions = FUNCTIONS


def fuse(function: Callable[..., Any]) -> "Fused":
    """Run an elementwise NumPy function as one vector loop, or as one GPU kernel.

    The result is what the function returns under `patch_numpy` and `patch_scipy`, with the same
    types and, in float32 and float64, the same bits. What cannot be fused raises a `TypeError`.
    """
    if not callable(function):
        raise TypeError(f"mathkern.fuse takes a function, not {type(function).__name__}")
    return Fused(function)


class Fused:
    """A function that `fuse` made. It also takes `out=`, and `__wrapped__` is the plain one."""

    __wrapped__: Callable[..., Any]

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function, updated=())
        self._function = _with_watched_defaults(function)

    def __call__(self, /, *arguments: Any, out: Any = None, **keywords: Any) -> Any:
        values: list[Any] = []
        stand_ins, named = [], {}
        try:
            for argument in arguments:  # a comprehension would cost a call
                stand_ins.append(_stand_in(argument, values))
            for name in keywords:
                named[name] = _stand_in(keywords[name], values)
        except _NestedError:
            returned = self._function(*arguments, **keywords)
            return returned if out is None else overwrite(out, returned)
        returned = self._function(*stand_ins, **named) if named else self._function(*stand_ins)
        is_traced = returned.__class__ is Traced and returned.values is values
        if is_traced and returned.node.__class__ is Step:
            return plan(returned.node)(values, out)
        return _finish(returned, values, out)

    def loop(self, *dtypes: Any, **keywords: Any) -> Loop:
        """The loop for positional arguments of these types. Other numbers are compiled in."""
        values: list[Any] = []
        stand_ins = [_stand_in(np.empty(0, dtype), values) for dtype in dtypes]
        inputs = [x.node for x in stand_ins]
        returned = self._function(*stand_ins, **{k: watched(x) for k, x in keywords.items()})
        parts = returned if isinstance(returned, tuple) else (returned,)
        if not all(type(part) is Traced for part in parts):
            raise refusal("a result that depends on no argument", "leave it out")
        results = [_as_step(admit(part, values)) for part in parts]
        others = [node for node in operands_of(results) if node not in inputs]
        if any(np.ndim(values[node.slot]) for node in others):
            raise refusal("an enclosed array into a function of its own", "make it an argument")
        return loop_of(results, inputs, {x: np.asarray(values[x.slot]).item() for x in others})

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> Any:
        """A decorated function has lost its name to this object, so `pickle` is shown the way.

        Going by that name instead would keep cloudpickle from sending a script's own functions.
        """
        function = self.__wrapped__
        if isinstance(function, FunctionType):
            named: object = sys.modules.get(function.__module__)
            for name in function.__qualname__.split("."):
                named = getattr(named, name, None)
            if named is self:
                function.__qualname__ += ".__wrapped__"
        return Fused, (function,)

    def __repr__(self) -> str:
        return f"mathkern.fuse({self.__wrapped__!r})"


class _NestedError(Exception):
    """The call comes from another fused function, and is a part of that one's formula."""


def _with_watched_defaults(function: Callable[..., Any]) -> Callable[..., Any]:
    if not isinstance(function, FunctionType):
        return function
    defaults = tuple(map(watched, function.__defaults__ or ()))
    copy = FunctionType(
        function.__code__, function.__globals__, None, defaults, function.__closure__
    )
    copy.__kwdefaults__ = {k: watched(x) for k, x in (function.__kwdefaults__ or {}).items()}
    return copy


def _stand_in(argument: Any, values: list[Any]) -> Any:
    cls = argument.__class__
    if cls in NUMBERS:
        return NUMBERS[cls](argument)
    if cls is Traced:
        raise _NestedError
    if cls is not np.ndarray and not is_array(cls):
        is_sequence = cls in (tuple, list)
        return watched(cls(map(_stand_in, argument, repeat(values)))) if is_sequence else argument
    stand_in = Traced()
    stand_in.node, stand_in.values, stand_in.is_argument = enter(argument, values), values, True
    return stand_in


def _finish(returned: Any, values: list[Any], out: Any) -> Any:
    """For a tuple of results, and for results that take no computing."""
    returned = plain(returned)
    is_several = isinstance(returned, tuple | list)
    parts = [plain(part) for part in (returned if is_several else [returned])]
    places = [k for k, part in enumerate(parts) if part.__class__ is Traced]
    for part in parts if values else ():
        if not (is_array(part.__class__) or np.isscalar(part)):
            raise refusal(f"a result of type {type(part).__name__}", "return arrays, in a tuple")
    if places and not values:  # only an enclosing fused function's values are traced
        return returned
    if places:
        is_direct = len(places) == len(parts)
        results = [_as_step(admit(parts[k], values)) for k in places]
        computed = plan(*results)(values, out if is_direct else None)
        out = None if is_direct else out
        for k, result in zip(places, computed if len(places) > 1 else [computed], strict=True):
            parts[k] = result
    if not is_several:
        return deliver(parts[0], out)
    return getattr(returned, "_make", type(returned))(deliver(tuple(parts), out))


def _as_step(node: Input | Step) -> Step:
    return node if isinstance(node, Step) else step(np.copy, node)
