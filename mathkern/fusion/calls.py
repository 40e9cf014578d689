"""The decorator: from a call's arguments to their stand-ins, and from those to real results."""

import inspect
import sys
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, update_wrapper
from math import prod
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from mathkern.compiler.operands import Loop
from mathkern.cuda.libraries import library_of
from mathkern.fusion.containers import labelled_size, labels_for
from mathkern.fusion.entrance import LONGEST_SEQUENCE, PASSED, Entrance
from mathkern.fusion.formula import loop_of
from mathkern.fusion.graph import EXPORTED, ON_GPU, Node, formula_of, in_order, is_on_gpu
from mathkern.fusion.namespaces import adapted
from mathkern.fusion.operations import OnGpu, stand_in
from mathkern.fusion.reading import Reading
from mathkern.fusion.repeats import RESULT_TYPES, Repeat, Repeats, only_computed
from mathkern.fusion.session import (
    HANDLES,
    NANOSECONDS_PER_ELEMENT,
    NANOSECONDS_PER_EVENT,
    Handle,
    Pass,
    Session,
    as_one_loop,
    loop_for,
    not_exportable,
)
from mathkern.fusion.shells import Shell, copy_state
from mathkern.fusion.stand_ins import enter

_MOST_EVICTED = 1 << 19
"""Arrays drive our own code out of the caches. That costs two passes, up to so many elements."""

_NANOSECONDS_PER_READ, _LEAST_READS = 500, 30
"""What a repeat takes to check each thing that was read, and what all else in it amounts to."""


def fuse(function: Callable[..., Any]) -> "Fused":
    """Run the elementwise parts of any NumPy function as vector loops, or as GPU kernels.

    The result is what the function returns under `patch_numpy` and `patch_scipy`.
    """
    if not callable(function):
        raise TypeError(f"mathkern.fuse takes a function, not {type(function).__name__}")
    return Fused(function)


@dataclass(frozen=True)
class Explanation:
    """How a call ran. Print it."""

    result: Any
    passes: list[Pass]

    @property
    def loops(self) -> int:
        return sum(each.is_loop for each in self.passes)

    def __str__(self) -> str:
        lines = [
            f"{'a loop' if each.is_loop else 'NumPy':>8}: {each.operations} operation(s) on "
            f"{each.elements} elements, ended by {each.ended_by}"
            for each in self.passes
        ]
        return "\n".join([f"{self.loops} loop(s)", *lines])


class Fused:
    """A function that `fuse` made. It also takes `out=`, and `__wrapped__` is the plain one."""

    __slots__ = "__call__", "__dict__", "__weakref__"  # so a call runs no Python of ours
    __call__: Callable[..., Any]
    __wrapped__: Callable[..., Any]

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function, updated=())
        self.__call__ = self._first_call
        self._repeats = Repeats(function)

    def _first_call(self, /, *arguments: Any, **keywords: Any) -> Any:
        self.__call__ = self._entrance.call
        return self(*arguments, **keywords)

    @cached_property
    def _entrance(self) -> Entrance:
        return Entrance(self.__wrapped__, self._traced)

    @cached_property
    def _has_own_out(self) -> bool:
        try:
            return "out" in inspect.signature(self.__wrapped__).parameters
        except (TypeError, ValueError):
            return False

    def _traced(self, /, *arguments: Any, **keywords: Any) -> Any:
        out = self._take_out(keywords)
        if not self._entrance.traces(max(map(_size, (*arguments, *keywords.values())), default=0)):
            return _delivered(self.__wrapped__(*arguments, **keywords), out)
        if out is None and (repeat := self._repeats.find(arguments, keywords)):
            return repeat()
        call = _Call()
        call.reading = before = self._repeats.begin(arguments, keywords)
        result = call.run(self.__wrapped__, arguments, keywords, out)
        if before and call.repeat and self._repeats.keep(call.repeat, before, arguments, keywords):
            return result
        evicted = min(2 * call.size, _MOST_EVICTED)
        cost = 5 * NANOSECONDS_PER_EVENT + evicted * NANOSECONDS_PER_ELEMENT
        if call.size and call.gain < cost:
            self._entrance.note_loss(call.size, cost - call.gain)
        return result

    def _take_out(self, keywords: dict[str, Any]) -> Any:
        return None if "out" not in keywords or self._has_own_out else keywords.pop("out")

    def explain(self, /, *arguments: Any, **keywords: Any) -> Explanation:
        """Make the call, and tell how many loops it took and which line ended each."""
        call, out = _Call(), self._take_out(keywords)
        call.passes = []
        result = _patched(lambda: call.run(self.__wrapped__, arguments, keywords, out))
        return Explanation(result, call.passes)

    def loop(self, *dtypes: Any, **keywords: Any) -> Loop:
        """The loop for positional arguments of these types. Other numbers are compiled in."""
        session = Session()
        session.is_export = True
        inputs = [Node((1,), np.dtype(dtype), EXPORTED, array=NotImplemented) for dtype in dtypes]

        def trace() -> list[Node]:
            arguments = [stand_in(session, node).stand_in for node in inputs]
            returned = adapted(self.__wrapped__, session)(*arguments, **keywords)
            parts = returned if issubclass(type(returned), tuple) else (returned,)
            if not all(id(part) in HANDLES for part in parts):
                raise not_exportable()
            parts = [x if HANDLES[id(x)].node.step else x.copy() for x in parts]
            return [HANDLES[id(x)].node for x in parts]

        try:
            results = _patched(trace)
        finally:
            session.is_over = True
            for handle in session.handles:
                del HANDLES[id(handle.stand_in)]
        if any(node.mask for node in results):
            raise not_exportable()
        formula, values = formula_of(in_order(results), results, inputs)
        return loop_of(formula, values[len(inputs) :])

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


def _size(x: Any) -> float:
    """As far as it tells whether tracing could pay."""
    if type(x) in PASSED:
        return 0
    return x.size if type(x) is np.ndarray else labelled_size(x)


def _patched(task: Callable[[], Any]) -> Any:
    return Entrance(task, task).call()


class _Call(Session):
    def __init__(self) -> None:
        super().__init__()
        self.repeat: Repeat | None = None
        self.entered: dict[int, Handle] = {}
        """By the `id` of each argument that has a stand-in."""
        self.lists: list[tuple[list[Any], list[Any], list[Any]]] = []
        """The caller's, the copy that the function gets, and that copy as it was."""
        self.size = 0
        self.outer: Session | None = None
        """Of the fused function that makes this call with its stand-ins, if one does."""

    def run(self, function: Any, arguments: Any, keywords: dict[str, Any], out: Any) -> Any:
        given = [HANDLES.get(id(x)) for x in (*arguments, *keywords.values())]
        self.outer = next((handle.session for handle in given if handle), None)
        plain = arguments, keywords
        arguments = [self._enter(x) for x in arguments]
        keywords = {name: self._enter(x) for name, x in keywords.items()}
        if not self.entered:
            if self.outer:
                self.outer.guard(keywords.values())
                function = adapted(function, self.outer, arguments)
            return _delivered(function(*arguments, **keywords), out)
        returned = []
        try:
            self.guard(keywords.values())
            copy = adapted(function, self, arguments)
            if not self.handles:  # it has been given up already
                copy, (arguments, keywords) = function, plain
            returned.append(copy(*arguments, **keywords))
            if out is not None and self._store(returned, out):
                return returned[0]
            if self.reading and only_computed(self.reading, self.reach):
                self._note_repeat(returned, self.reading)
        except BaseException:
            self.compiling_seconds = 0  # the traceback keeps every local value alive
            raise
        finally:
            del arguments, keywords
            self.finish()
            self._hand_back(returned)
            self.entered.clear()  # a cycle would keep the arguments alive
        return _delivered(returned[0], out)

    def _enter(self, x: Any, is_outermost: bool = True) -> Any:
        cls: type = type(x)
        if cls in PASSED:
            return x
        if cls in (tuple, list):
            if not is_outermost or len(x) > LONGEST_SEQUENCE:
                return x
            if copies := [copy for original, copy, _ in self.lists if original is x]:
                return copies[0]
            items = [self._enter(item, False) for item in x]
            if _are_identical(items, x):
                return x
            if cls is list:
                self.lists.append((x, items, items[:]))
            return items if cls is list else tuple(items)
        if id(x) in HANDLES:
            return x
        if not (cls in (np.ndarray, Shell, OnGpu) or library_of(cls) or labels_for(cls)):
            PASSED[cls] = None
            return x
        handle = self.entered.get(id(x)) or (None if self.outer else enter(self, x))
        if not handle:
            return x
        self.entered[id(x)] = handle
        self.size = max(self.size, prod(handle.node.shape))
        return handle.stand_in

    def _results(self, parts: Collection[Any]) -> list[Node]:
        """If they are all that is pending, and nothing else holds them. Else none."""
        handles = [h for x in parts if (h := HANDLES.get(id(x))) and h.session is self]
        alone = [h for h in handles if sys.getrefcount(h.stand_in) <= _HELD_BY_ONE]
        results = [handle.node for handle in alone if not handle.labels]
        return results if len(results) == len(parts) and {*self.pending()} == {*results} else []

    def _store(self, returned: list[Any], out: Any) -> bool:
        """Straight from the loop, if nothing else is pending that `out` could spoil."""
        outs = out if type(out) is tuple else (out,)
        results = self._results(returned[0] if type(returned[0]) is tuple else returned)
        are_plain = all(type(x) is np.ndarray or is_on_gpu(x) for x in outs)
        if not (are_plain and len(outs) == len(results) and (loop := as_one_loop(results))):
            return False
        self.is_over = True
        self.evaluate(*loop, results[0], outs)
        returned[0] = outs if type(returned[0]) is tuple else outs[0]
        return True

    def _note_repeat(self, returned: list[Any], reading: Reading) -> None:
        container = type(returned[0]) if type(returned[0]) in RESULT_TYPES else None
        parts: Any = returned[0] if container else returned
        names = [*parts] if isinstance(parts, dict) else None
        results = self._results(parts.values() if names else parts)
        if any(each.labels for each in self.entered.values()) or not (loop := as_one_loop(results)):
            return
        (formula, inputs), layout, count = loop, results[0].layout, len(loop[0].arrays)
        places = [reading.places[id(x)] for x in inputs[:count] if id(x) in self.entered]
        saved = formula.saved_passes * prod(results[0].shape) * NANOSECONDS_PER_ELEMENT
        cost = (_LEAST_READS + len(reading.reads)) * _NANOSECONDS_PER_READ
        if (saved >= cost or layout is ON_GPU) and len(places) == count:
            run = np.errstate(**self.error_modes)(loop_for(formula, layout))
            self.repeat = Repeat(reading.reads, run, places, inputs[count:], container, names)

    def finish(self) -> None:
        for handle in self.entered.values():
            if handle.labels and type(handle.stand_in) is type(handle.original):
                copy_state(handle.stand_in, handle.original)  # the function may have changed it
        super().finish()

    def _hand_back(self, returned: list[Any]) -> None:
        """An argument that is returned or stored is the caller's own, and no GPU's stand-in is."""
        originals = {id(handle.stand_in): handle.original for handle in self.entered.values()}
        originals |= {id(copy): original for original, copy, _ in self.lists}

        def restored(x: Any) -> Any:
            return originals.get(id(x), x.array_on_gpu if type(x) is OnGpu else x)

        def is_done() -> bool:
            counts = [
                sys.getrefcount(h.stand_in) - (h.node.array is h.stand_in)
                for h in self.entered.values()
            ]
            return max(counts) < _HELD_BY_ONE and not self.is_exposed

        changed = [(x, copy) for x, copy, before in self.lists if not _are_identical(copy, before)]
        for original, copy in changed:
            original[:] = copy
        if not is_done():
            self.reach.replace([returned, [x for x, _ in changed]], restored, is_done)


_HELD_BY_ONE = 3
"""What `getrefcount` gives for a stand-in that its handle and one container hold."""


def _are_identical(first: Sequence[Any], second: Sequence[Any]) -> bool:
    return [*map(id, first)] == [*map(id, second)]


def _delivered(results: Any, out: Any) -> Any:
    """Copy results that no loop has stored to `out`, if that is given."""
    if out is None:
        return results
    sources, outs = (x if isinstance(x, tuple) else (x,) for x in (results, out))
    if len(sources) != len(outs):
        raise ValueError(f"out must have an array for each of the {len(sources)} results")
    if len(sources) > 1:  # one result may lie in another's destination
        sources = tuple(x.copy() if type(x) is np.ndarray else x for x in sources)
    for source, destination in zip(sources, outs, strict=True):
        if is_on_gpu(destination):
            destination[...] = source
        elif destination is not None:
            np.copyto(destination, source)
    stored = tuple(s if o is None else o for s, o in zip(sources, outs, strict=True))
    return stored if isinstance(results, tuple) else stored[0]
