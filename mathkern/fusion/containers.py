"""Series, DataArrays and dask arrays of floats.

Their libraries' rules are not copied here. Each operation is also done on empty twins of its
operands, and the outcome says what the result is called and what type it has.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import inf, prod
from typing import Any

import numpy as np

from mathkern.fusion.graph import Node
from mathkern.fusion.operations import defer, leaf, stand_in
from mathkern.fusion.session import HANDLES, Handle, Session
from mathkern.fusion.steps import LOGIC, Step

LABELLED_FROM = 1 << 15
"""With fewer elements, the labels take longer than the arithmetic."""

_NUMEXPR_FROM = 1_000_001
"""From here pandas hands its operators to numexpr, which has its own powers and promotion."""

_FLOATS = np.dtype(np.float32), np.dtype(np.float64)


@dataclass(frozen=True)
class Labels:
    """For a dask array, which is its own twin since nothing is computed."""

    model: Any
    """One of the arguments, as it was."""
    twin: Any

    @classmethod
    def of(cls, x: Any) -> tuple["Labels", Any]:
        """With the array within it."""
        return cls(x, snapshot := x.copy()), snapshot

    def matches(self, other: "Labels") -> bool:
        return True  # the layouts hold the chunks

    def allows(self, step: Step, size: int) -> bool:
        return True

    def around(self, array: Any) -> Any:
        return array


class _SeriesLabels(Labels):
    @classmethod
    def of(cls, x: Any) -> tuple[Labels, Any]:
        return cls(x.index, x.iloc[:0]), x.values

    def matches(self, other: Labels) -> bool:
        return self.model is other.model or bool(self.model.identical(other.model))

    def allows(self, step: Step, size: int) -> bool:
        """pandas has its own zeros in floored division, and takes `power` for the operator."""
        if size >= _NUMEXPR_FROM and "numexpr" in sys.modules:
            is_power = step.name in ("power", "square", "sqrt", "reciprocal")
            if is_power or step.takes[0] == np.float32:
                return False
        return step.name not in ("floor_divide", "remainder") and step.constant != 0.5

    def around(self, array: Any) -> Any:
        series = type(self.twin)(array, index=self.model, name=self.twin.name, copy=False)
        return series.__finalize__(self.twin)


class _DataArrayLabels(Labels):
    @classmethod
    def of(cls, x: Any) -> tuple[Labels, Any]:
        return cls(x.copy(deep=False), x[(slice(0),) * x.ndim]), x.variable._data  # not loaded

    def matches(self, other: Labels) -> bool:
        x, y = self.model, other.model
        return x is y or (x.dims == y.dims and x.coords.identical(y.coords))

    def around(self, array: Any) -> Any:
        made = self.model.copy(deep=False, data=array)
        made.name, made.attrs, made.encoding = self.twin.name, self.twin.attrs, self.twin.encoding
        for name, coordinate in self.twin.coords.variables.items():
            made.coords.variables[name].attrs = coordinate.attrs
        return made


_KINDS = {
    "Series": ("pandas", _SeriesLabels),
    "DataArray": ("xarray.", _DataArrayLabels),
    "Array": ("dask.", Labels),
}


def labels_for(cls: type) -> type[Labels] | None:
    package, labels = _KINDS.get(cls.__name__, ("", None))
    return labels if labels and cls.__module__.startswith(package) else None


def labelled_size(x: Any) -> float:
    """0 if it is too small for a stand-in, and infinite if its size is not what decides."""
    if labels_for(type(x)) in (None, Labels) or id(x) in HANDLES:
        return inf
    size: int = prod(x.shape)
    return size if size >= LABELLED_FROM else 0


def labelled_leaf(x: Any) -> tuple[Labels, Node] | None:
    kind = labels_for(type(x))
    if not kind or x.dtype not in _FLOATS or not (x.size > 0 and labelled_size(x)):
        return None
    labels, array = kind.of(x)
    if labels_for(type(array)) is not Labels:
        node = leaf(array) if type(array) is np.ndarray else None
    else:
        is_dense = type(array._meta) is np.ndarray and array.ndim
        node = Node(array.shape, array.dtype, array.chunks, array=array) if is_dense else None
    return (labels, node) if node else None


def defer_labelled(
    handle: Handle,
    function: Any,
    operands: Sequence[Any],
    constant: Any,
    as_written: Callable[[list[Any]], Any],
) -> Any:
    """The stand-in for the result, or None. `handle` is of the first operand that has labels."""
    session, labels, shape = handle.session, handle.labels, handle.node.shape
    given, twins, dtypes = list(operands), list(operands), []
    for k, x in enumerate(operands):
        other = HANDLES.get(id(x))
        if other and other.labels:
            if other.session is not session or type(other.labels) is not type(labels):
                return None
            if other.node.shape != shape or not labels.matches(other.labels):
                return None
            given[k], twins[k] = other.node, other.labels.twin
            dtypes.append((k, other.node.dtype))
        elif other or (type(x) is np.ndarray and x.ndim):
            if x.shape != shape:
                return None
            twins[k] = np.empty((0,) * len(shape), x.dtype)
    nodes = defer(session, function, given, constant, lambda step: _suits(step, dtypes, handle))
    if len(nodes) != 1:
        return None
    twin, (node,) = as_written(twins), nodes
    if twin.dtype != node.dtype:
        return None
    if type(twin) is np.ndarray:
        return None if type(node.layout) is tuple else stand_in(session, node).stand_in
    session.error_modes = dict.fromkeys(session.error_modes, "ignore")  # as these libraries do
    shell = object.__new__(type(handle.stand_in))
    return Handle(session, shell, node, replace(labels, twin=twin)).stand_in


def _suits(step: Step, dtypes: list[tuple[int, Any]], handle: Handle) -> bool:
    """Floats keep their type, and truth values are combined, choose or multiply."""
    is_logic = step.name in (*LOGIC, "where", "multiply")
    return (
        all(is_logic if dtype.kind == "b" else step.takes[k] == dtype for k, dtype in dtypes)
        and (step.dtype in _FLOATS or step.dtype.kind == "b")
        and handle.labels.allows(step, prod(handle.node.shape))
    )


def enter_labelled(session: Session, x: Any, subclass: Callable[[type], type]) -> Handle | None:
    found = labelled_leaf(x)
    return found and Handle(session, object.__new__(subclass(type(x))), found[1], found[0])
