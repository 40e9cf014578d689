"""The operations that may wait. Each takes the handle of a stand-in among its arguments.

None of them raises an error of its own. In any doubt it returns None, and NumPy does the work.
"""

import operator
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from mathkern.formats import DType
from mathkern.fusion import steps
from mathkern.fusion.containers import defer_labelled
from mathkern.fusion.graph import F_ORDER, Node, are_equal, in_order, unmasked
from mathkern.fusion.operations import defer, is_worth_a_loop, stand_in
from mathkern.fusion.session import HANDLES, Handle

COMMON_EXPONENTS = 2, 0.5, -1
"""These are compiled in, so that `power` takes its shortcuts."""

MAX_UNDER_MASK = 3 * steps.FUNCTION_WEIGHT
"""A loop computes every element. More work than this is done on the chosen ones alone."""

_REALS = int, float, np.integer, np.floating, np.bool


def _is_real(x: Any) -> bool:
    return issubclass(type(x), _REALS)


def elementwise(
    handle: Handle, function: Any, operands: Sequence[Any], as_written: Any = None
) -> Any:
    """For a ufunc or `where`. `as_written` is the operator that stands for it."""
    written = operands
    if as_written is operator.pow:
        function, operands = _power(*operands)
    constant = _constant(function, operands)
    for x in operands:
        if (other := HANDLES.get(id(x))) and other.labels:

            def on_twins(twins: list[Any]) -> Any:
                return (as_written or function)(*twins, *written[len(twins) :])

            return defer_labelled(other, function, operands, constant, on_twins)
    nodes = defer(handle.session, function, operands, constant)
    results = [stand_in(handle.session, node).stand_in for node in nodes]
    return results[0] if len(results) == 1 else tuple(results) or None


def _power(base: Any, exponent: Any) -> tuple[np.ufunc, Sequence[Any]]:
    """NumPy's `**` has shortcuts, and they differ between its releases."""
    handle = HANDLES.get(id(base))
    if handle and _is_real(exponent) and -1 <= exponent <= 2 and exponent % 0.5 == 0:
        dtype = handle.node.dtype
        if dtype.kind not in "biu" or type(exponent) is int:
            ufunc = _ufunc_for_power(dtype, exponent)
            return ufunc, (base, exponent)[: ufunc.nin]
    return np.power, (base, exponent)


class _Witness(np.ndarray):  # type: ignore[type-arg, unused-ignore]
    def __array_ufunc__(self, ufunc: np.ufunc, *_: Any, **__: Any) -> Any:
        return ufunc


@lru_cache(maxsize=None, typed=True)
def _ufunc_for_power(dtype: DType, exponent: Any) -> Any:
    return _Witness(1, dtype) ** exponent


def _constant(function: Any, operands: Sequence[Any]) -> Any:
    name, last = function.__name__, operands[-1]
    if name == "clip":
        return all(map(_is_real, operands[1:]))
    if name not in ("power", "float_power") or not _is_real(last):
        return None
    base = HANDLES.get(id(operands[0]))
    if type(last) is int and base and base.node.dtype.kind in "biu":
        return last  # a power of integers is multiplied out
    return float(last) if last in COMMON_EXPONENTS else None


def into(
    handle: Handle, function: Any, operands: Sequence[Any], out: Any, where: Any = True
) -> Any:
    """A ufunc with `out=`, or `operator.pow` in place."""
    target = HANDLES.get(id(out))
    if not (target and target.session is handle.session and _is_own(target)):
        return None
    if function is operator.pow:
        function, operands = _power(*operands)
    nodes = defer(handle.session, function, operands, _constant(function, operands))
    if len(nodes) != 1 or not np.can_cast(nodes[0].dtype, target.node.dtype, "same_kind"):
        return None
    if where is not True and _mask_node(where) is None:
        return None
    return _overwrite(target, nodes[0], where)


def _is_own(handle: Handle) -> bool:
    return handle.is_private and not handle.labels


def _mask_node(x: Any) -> Node | None:
    handle = HANDLES.get(id(x))
    return handle.node if handle and not handle.labels and handle.node.dtype.kind == "b" else None


def _overwrite(target: Handle, value: Any, where: Any = True) -> Any:
    """No view can see the old values, so the stand-in just moves on to a new node."""
    session, old, new = target.session, target.node, [value]
    if type(value) is Node and value.dtype != old.dtype:
        new = defer(session, steps.astype, new, old.dtype)
    if new and where is not True:
        new = defer(session, np.where, (where, *new, old))
    if not new or (new[0].shape, new[0].layout) != (old.shape, old.layout):
        return None
    if new[0].dtype != old.dtype or not are_equal(new[0].mask, old.mask):
        return None
    session.retained += old.array is not None
    target.node = new[0]
    return target.stand_in


def get_item(handle: Handle, x: Any, key: Any) -> Any:
    node, mask = handle.node, _mask_over(handle, key)
    if not mask or not is_worth_a_loop(node) or handle.session.is_exposed:
        return None
    picked = Node(node.shape, node.dtype, node.layout, operands=(node, mask), mask=mask)
    return stand_in(handle.session, picked).stand_in


def set_item(handle: Handle, x: Any, key: Any, value: Any) -> Any:
    dtype, mask, source = handle.node.dtype, _mask_over(handle, key), HANDLES.get(id(value))
    if not (mask and _is_own(handle)):
        return None
    if type(value) in (int, bool) or (_is_real(value) and dtype.kind in "fc"):
        try:
            return _overwrite(handle, dtype.type(value), mask)
        except OverflowError:
            return None
    if not (source and source.session is handle.session and are_equal(source.node.mask, mask)):
        return None
    work = sum(node.step.weight for node in in_order([source.node]) if node.mask and node.step)
    whole = unmasked(source.node) if work <= MAX_UNDER_MASK or handle.session.is_export else None
    return whole and _overwrite(handle, whole, mask)


def _mask_over(handle: Handle, key: Any) -> Node | None:
    node, mask = handle.node, _mask_node(key)
    if not mask or HANDLES[id(key)].session is not handle.session or node.mask or mask.mask:
        return None
    is_alike = (mask.shape, mask.layout) == (node.shape, node.layout)
    return mask if is_alike and node.layout is not F_ORDER else None


def _is_plain(handle: Handle) -> bool:
    """Whether a ufunc's result would have the type and the order of this array's copy."""
    node = handle.node
    return is_worth_a_loop(node) and node.layout is not F_ORDER and node.dtype.isnative


def _like(x: Any, function: Any, dtype: Any, *others: Any) -> Any:
    handle = HANDLES.get(id(x))
    if not handle or handle.labels:
        return None
    try:
        dtype = handle.node.dtype if dtype is None else np.dtype(dtype)
    except TypeError:
        return None
    nodes = defer(handle.session, function, (x, *others), dtype)
    return stand_in(handle.session, nodes[0]).stand_in if nodes else None


# The rest have NumPy's names for their parameters. A call with any others goes to NumPy.
def astype(handle: Handle, x: Any, dtype: Any, *, copy: Any = True) -> Any:
    if dtype is None or handle.labels:
        return None
    return x if not copy and handle.node.dtype == dtype else _like(x, steps.astype, dtype)


def copy(handle: Handle, x: Any) -> Any:
    """The method, which gives C order."""
    return None if handle.node.layout is F_ORDER else _like(x, steps.astype, None)


def asarray(handle: Handle, a: Any, dtype: Any = None, *, copy: Any = None) -> Any:
    if handle.labels or copy not in (None, True):
        return None
    return astype(handle, a, handle.node.dtype if dtype is None else dtype, copy=copy)


def where(handle: Handle, condition: Any, x: Any, y: Any, /) -> Any:
    return elementwise(handle, np.where, (condition, x, y))


def full_like(_: Handle, a: Any, fill_value: Any, dtype: Any = None) -> Any:
    return _like(a, steps.fill, dtype, fill_value) if _is_real(fill_value) else None


def round(handle: Handle, x: Any, decimals: Any = 0, out: Any = None) -> Any:
    """Up to 22 decimals, the power of ten is exact."""
    dtype = handle.node.dtype
    if out is not None or type(decimals) is not int or abs(decimals) > 22:
        return None
    if dtype.kind in "iu" and decimals >= 0 and handle.session.is_export:
        return copy(handle, x)
    if dtype.char not in "fd" or not _is_plain(handle):
        return None
    scale = 10.0 ** abs(decimals)
    if decimals > 0:
        return np.rint(x * scale) / scale
    return np.rint(x / scale) * scale if decimals else np.rint(x)


def nan_to_num(
    handle: Handle, x: Any, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    dtype = handle.node.dtype
    if handle.stand_in is not x or dtype.kind != "f" or not _is_plain(handle):
        return None
    largest = float(np.finfo(dtype).max)
    ends = largest if posinf is None else posinf, -largest if neginf is None else neginf
    if not all(type(number) in (int, float) for number in (nan, *ends)):
        return None
    return np.where(x != x, nan, np.where(x == np.inf, ends[0], np.where(x == -np.inf, ends[1], x)))


def select(handle: Handle, condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    if {type(condlist), type(choicelist)} - {list, tuple} or len(condlist) != len(choicelist):
        return None
    masks, choices = [*map(_mask_node, condlist)], [*choicelist, default]
    nodes = [*masks, *(HANDLES[id(x)].node for x in choices if id(x) in HANDLES)]
    forms = {node and not node.mask and (node.shape, node.layout) for node in nodes}
    if not masks or len(forms) > 1 or not all(forms) or not is_worth_a_loop(handle.node):
        return None
    if not all(_is_real(x) or type(x) is type(handle.stand_in) for x in choices):
        return None
    dtype = np.result_type(*(x if _is_real(x) else x.dtype for x in choices))
    if handle.node.layout is F_ORDER or any(_is_real(x) and not _holds(dtype, x) for x in choices):
        return None
    *others, result = (dtype.type(x) if _is_real(x) else x.astype(dtype) for x in choices)
    for condition, choice in reversed(list(zip(condlist, others, strict=True))):
        result = np.where(condition, choice, result)
    return result


def _holds(dtype: DType, number: Any) -> bool:
    return dtype.kind not in "iu" or np.iinfo(dtype).min <= number <= np.iinfo(dtype).max


def result_type(_: Handle, *arrays_and_dtypes: Any) -> Any:
    return np.result_type(*(x.dtype if id(x) in HANDLES else x for x in arrays_and_dtypes))


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: where,
    np.select: select,
    np.nan_to_num: nan_to_num,
    np.result_type: result_type,
    np.copy: lambda _, a: _like(a, steps.astype, None),
    np.full_like: full_like,
    np.zeros_like: lambda handle, a, dtype=None: full_like(handle, a, 0, dtype),
    np.ones_like: lambda handle, a, dtype=None: full_like(handle, a, 1, dtype),
    np.empty_like: lambda _, prototype, dtype=None: _like(prototype, steps.empty, dtype),
}
