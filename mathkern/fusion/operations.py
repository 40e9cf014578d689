"""The two things that can happen to a stand-in: a step is written down, or NumPy does the work."""

import operator
import sys
from collections.abc import Callable, Sequence
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
from numpy._core._multiarray_umath import _extobj_contextvar

from mathkern.formats import dtype_named
from mathkern.fusion.entrance import LONGEST_SEQUENCE, TRACE_FROM
from mathkern.fusion.formula import agrees_with_numpy
from mathkern.fusion.graph import (
    C_ORDER,
    EXPORTED,
    F_ORDER,
    ON_GPU,
    Node,
    Number,
    Shape,
    are_equal,
    is_on_gpu,
    layout_of,
    native,
)
from mathkern.fusion.session import (
    DEFER_FROM,
    HANDLES,
    NANOSECONDS_PER_EVENT,
    Handle,
    Session,
    may_overlap,
    not_exportable,
)
from mathkern.fusion.shells import Shell
from mathkern.fusion.steps import CHOOSING, Step, has_lanes, steps_for
from mathkern.patches import local
from mathkern.patches.counterparts import SCIPY_PREFIX

_NUMBERS = int, float, complex
_INERT = (
    *(*_NUMBERS, str, slice, np.number, np.bool, np.dtype, type),
    *map(type, (None, ..., vars(np)["_NoValue"])),
)
"""What can neither hold an array nor do anything to one."""

_BOOL = np.dtype(bool)
_COPIED_SHARE = 8
"""An array that is not ours is copied if the result is so many times as large. Else it is used."""


class OnGpu:
    """The stand-in for a GPU's array. One that outlives its call goes on forwarding to that."""

    __slots__ = ("array_on_gpu",)
    array_on_gpu: Any


def stand_in(session: Session, node: Node) -> Handle:
    return Handle(session, OnGpu() if node.layout is ON_GPU else Shell(), node)


def leaf(array: Any) -> Node | None:
    """For a plain array of numbers."""
    if type(array) is np.ndarray:
        dtype, layout = array.dtype, layout_of(array)
    elif is_on_gpu(array):
        dtype, layout = dtype_named(str(array.dtype).removeprefix("torch.")), ON_GPU
    else:
        return None
    is_numeric = _has_lanes(native(dtype))
    return Node(tuple(array.shape), dtype, layout, array=array) if is_numeric else None


_has_lanes = lru_cache(maxsize=64)(has_lanes)


def defer(
    session: Session,
    function: Any,
    operands: Sequence[Any],
    constant: Any = None,
    suits: Callable[[Step], bool] = bool,
) -> list[Node]:
    """A node for each result, or none if the operation cannot wait. An operand may be a node."""
    session.gain -= NANOSECONDS_PER_EVENT
    given, types, arrays, foreign = list[Any](), list[Any](), list[Node](), list[Node]()
    for x in operands:
        cls = type(x)
        if cls in _NUMBERS:
            given.append(x)
            types.append(cls)
            continue
        if handle := HANDLES.get(id(x)):
            if handle.session is not session or handle.labels:
                return []
            x = handle.node
        elif cls is bool or issubclass(cls, np.generic) or (cls is np.ndarray and not x.ndim):
            given.append(np.asarray(x)[()])
            types.append(_BOOL if cls is bool else x.dtype)
            continue
        elif cls is not Node:
            if not (x := leaf(x)):
                return []
            foreign.append(x)
        given.append(x)
        types.append(native(x.dtype))
        arrays.append(x)
    if not (arrays and (form := _form(arrays))):
        return []
    shape, layout, mask = form
    is_on_cpu = layout is not ON_GPU and layout is not EXPORTED
    steps = steps_for(function, constant, local.choosers() if is_on_cpu else None, *types)
    if not steps or not suits(steps[0]) or (is_on_cpu and not _is_safe(session, steps[0], given)):
        return []
    try:
        pairs = zip(given, steps[0].takes, strict=True)
        inputs = [x if type(x) is Node else Number(x, dtype.type(x)) for x, dtype in pairs]
    except (OverflowError, TypeError, ValueError):
        return []
    for x in arrays:
        if x.shape != shape and x.array is None:
            session.compute([x])  # and not once for each element that it is broadcast to
    nodes = [Node(shape, step.dtype, layout, step, inputs, mask) for step in steps]
    session.weight += steps[0].weight
    for x in foreign:  # the function may go on to change it
        if is_on_cpu and x.array.size * _COPIED_SHARE <= prod(shape):
            x.array = x.array.copy("K")
        else:
            session.compute(nodes)
    if session.is_exposed:
        session.compute(nodes)
    return nodes


def _form(arrays: list[Node]) -> tuple[Shape, Any, Node | None] | None:
    """The result's shape, layout and mask, if those are certain and it is worth a loop."""
    first = arrays[0]
    shape, layout, mask = first.shape, first.layout, first.mask
    for x in arrays:
        if x.mask is not mask and not (x.mask and mask and are_equal(x.mask, mask)):
            return None
        if x.shape != shape:
            try:
                shape = _broadcast(shape, x.shape)
            except ValueError:
                return None
        if x.layout != layout:
            layout = None
    if layout is None or layout is F_ORDER:
        tables = {(x.layout, x.shape) for x in arrays if not _is_row_or_column(x)}
        if tables != {(F_ORDER, shape)}:
            return None
        layout = F_ORDER
    is_small = layout in (C_ORDER, F_ORDER) and prod(shape) < DEFER_FROM
    return None if is_small else (shape, layout, mask)


def _is_row_or_column(x: Node) -> bool:
    """That suits either order."""
    return x.layout is C_ORDER and sum(n > 1 for n in x.shape) < 2


_broadcast = lru_cache(maxsize=256)(np.broadcast_shapes)


def _is_safe(session: Session, step: Step, given: list[Any]) -> bool:
    """Whether a loop would give NumPy's bits, and lose no exception that `errstate` asks for."""
    if (errstate := _extobj_contextvar.get()) is not session.errstate:
        session.errstate, modes = errstate, np.geterr()
        session.raises = not {*modes.values()} <= {"ignore", "warn"}
        ignored = {kind: mode for kind, mode in modes.items() if mode == "ignore"}
        session.error_modes = dict.fromkeys(modes, "warn") | session.error_modes | ignored
    is_doubted = step.is_platform_dependent
    if step.name in CHOOSING:  # two zeros cannot meet if all but one operand are other numbers
        is_doubted &= sum(type(x) is Node or x == 0 for x in given) > 1
    if session.raises or (is_doubted and not agrees_with_numpy(step)):
        return False
    if not (step.loop and step.loop.function.name.startswith(SCIPY_PREFIX)):
        return True
    modes = sys.modules["scipy.special"].geterr()
    return all(mode != "raise" for kind, mode in modes.items() if kind != "memory")


def real(x: Any) -> Any:
    """What other code may have in place of anything that could be a stand-in."""
    if handle := HANDLES.get(id(x)):
        return handle.session.reveal(handle)
    return x.array_on_gpu if type(x) is OnGpu else x


def run(
    function: Callable[..., Any], arguments: Any, options: Any, only_reads: bool = False
) -> Any:
    """Let one of NumPy's functions, methods or operators work on the real arrays.

    It may write to them and return views of them, but it keeps none. So they can stay stand-ins.
    """
    handles: list[Handle] = []
    foreign: list[Any] = []
    is_plain = _search([*arguments, *options.values()], handles, foreign)
    session = handles[0].session if handles else None
    if not session or not is_plain or any(h.labels or h.session is not session for h in handles):
        return function(*replaced(arguments, real), **replaced(options, real))
    with session.lock:
        if session.is_export:
            raise not_exportable()
        session.gain -= 2 * NANOSECONDS_PER_EVENT
        if only_reads:
            session.pending()
            session.compute([handle.node for handle in handles])
        else:
            session.flush()
        result = function(*replaced(arguments, _array), **replaced(options, _array))
        result = _taken_back(session, result, handles, foreign)
        session.review()
        return result


def _array(x: Any) -> Any:
    return handle.node.array if (handle := HANDLES.get(id(x))) else real(x)


def replaced(x: Any, replace: Callable[[Any], Any]) -> Any:
    """The same container, unless something in it is replaced."""
    if type(x) is dict:
        return {name: replaced(item, replace) for name, item in x.items()} if x else x
    if type(x) not in (tuple, list):
        return replace(x)
    if len(x) > LONGEST_SEQUENCE and id(x[0]) not in HANDLES:
        return x
    items = [replaced(item, replace) for item in x]
    return x if all(map(operator.is_, items, x)) else type(x)(items)


def _search(items: Sequence[Any], handles: list[Handle], foreign: list[Any]) -> bool:
    """Collect the stand-ins and the other arrays, and tell whether all else is inert."""
    is_plain = True
    for x in items:
        cls = type(x)
        if handle := HANDLES.get(id(x)):
            handles.append(handle)
        elif cls is tuple or cls is list:
            is_plain &= len(x) <= LONGEST_SEQUENCE and _search(x, handles, foreign)
        elif (cls is np.ndarray and not x.dtype.hasobject) or is_on_gpu(x):
            foreign.append(x)
        else:
            is_plain &= issubclass(cls, _INERT)
    return is_plain


def is_visible(x: Any, arguments: Any, options: Any) -> bool:
    """Whether `run` would find this stand-in."""
    handles: list[Handle] = []
    _search([*arguments, *options.values()], handles, [])
    return HANDLES[id(x)] in handles


def _taken_back(session: Session, result: Any, handles: list[Handle], foreign: list[Any]) -> Any:
    """A stand-in for a result, so that the formula goes on, and writes through a view are seen."""
    if issubclass(type(result), _INERT):
        return result
    if type(result) in (tuple, list) and len(result) <= LONGEST_SEQUENCE:
        return type(result)(_taken_back(session, x, handles, foreign) for x in result)
    for handle in handles:
        if result is handle.node.array:
            return handle.stand_in
    node = leaf(result)
    is_array = type(result) is np.ndarray
    viewed = [h for h in handles if not is_array or may_overlap(result, h.node.array)]
    is_foreign = any(result is x or may_overlap(result, x) for x in foreign)
    if not node or is_foreign:
        for handle in viewed:
            session.reveal(handle)
        return result
    if not (viewed or node.layout is ON_GPU or result.size >= TRACE_FROM):
        return result
    for handle in viewed:
        handle.is_private = False
    made = stand_in(session, node)
    made.is_private = not viewed and result.base is None
    return made.stand_in


def attempt(lazily: Callable[..., Any], subject: Any, arguments: Any, options: Any = None) -> Any:
    """What `lazily` makes of a call that has this stand-in among its arguments, or None."""
    if not (handle := HANDLES.get(id(subject))):
        return None
    with handle.session.lock:
        handle.session.keep_within_limits()
        if id(subject) not in HANDLES:
            return None
        try:
            return lazily(handle, *arguments, **options) if options else lazily(handle, *arguments)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:  # the arguments were accepted
                raise
            return None


def is_worth_a_loop(node: Node) -> bool:
    return node.layout in (ON_GPU, EXPORTED) or bool(node.layout and prod(node.shape) >= DEFER_FROM)
