"""Values that wait to be computed, and how a set of them becomes a `Formula`."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from mathkern.cuda.libraries import library_of
from mathkern.formats import DType
from mathkern.fusion.formula import Formula
from mathkern.fusion.steps import Step

Shape = tuple[int, ...]

C_ORDER, F_ORDER, ON_GPU, EXPORTED = "C", "F", "GPU", "exported"
"""Layouts. A dask array's is its chunks, and that of an array in no plain order is None."""


class Number(NamedTuple):
    given: Any
    value: Any
    """In the type that its step takes."""


class Node:
    """An array, or the step that will give one. What it stands for never changes."""

    __slots__ = "array", "dtype", "is_repeated", "layout", "mask", "operands", "shape", "step"

    def __init__(
        self,
        shape: Shape,
        dtype: DType,
        layout: Any,
        step: Step | None = None,
        operands: Sequence[Any] = (),
        mask: "Node | None" = None,
        array: Any = None,
    ) -> None:
        self.shape, self.dtype, self.layout = shape, dtype, layout
        self.step, self.operands, self.array = step, operands, array
        self.mask = mask
        """For `x[mask]`, which has no step, and what follows from it. `shape` is then x's."""
        self.is_repeated = False
        """Whether a loop has computed it on the way to something else, and not kept it."""

    def settle(self, array: Any) -> None:
        self.array, self.step, self.operands, self.mask = array, None, (), None


def native(dtype: DType) -> DType:
    """In the processor's byte order, which NumPy converts a loop's operands to."""
    return dtype if dtype.isnative else dtype.newbyteorder()


def is_on_gpu(x: Any) -> bool:
    cls: type = type(x)
    return bool(library_of(cls)) and getattr(x, "is_cuda", True)


def layout_of(array: Any) -> str | None:
    """The order that NumPy gives the results of operations on this array, if that is plain."""
    if array.ndim < 2 or array.flags.c_contiguous:
        return C_ORDER
    strides = [abs(step) for step, n in zip(array.strides, array.shape, strict=True) if n > 1]
    if len(strides) < 2 or (all(strides) and strides == sorted(strides, reverse=True)):
        return C_ORDER
    return F_ORDER if all(strides) and strides == sorted(set(strides)) else None


def in_order(results: Iterable[Node]) -> list[Node]:
    """All that must be computed for these, each after its operands."""
    done: dict[Node, None] = {}
    waiting = [node for node in results if node.array is None][::-1]
    while waiting:
        for x in waiting[-1].operands:
            if type(x) is Node and x.array is None and x not in done:
                waiting.append(x)
                break
        else:
            done[waiting.pop()] = None
    return list(done)


def formula_of(
    nodes: Sequence[Node], results: Sequence[Node], arrays: Sequence[Node] = ()
) -> tuple[Formula, list[Any]]:
    """The formula for these nodes in order, and its inputs. What it repeats is computed once."""
    inside, leaves = set(nodes), dict.fromkeys(arrays)
    numbers: dict[object, Any] = {}
    for node in nodes:
        for x in node.operands:
            if type(x) is Number:
                numbers[id(x.given), x.value.dtype] = x.value
            elif x not in inside:
                leaves[x] = None
    places = {key: place for place, key in enumerate((*leaves, *numbers))}
    first, lines = len(places), dict[Any, int]()
    for node in nodes:
        keys = [(id(x.given), x.value.dtype) if type(x) is Number else x for x in node.operands]
        line = node.step, tuple([places[key] for key in keys])
        places[node] = lines.setdefault(line, first + len(lines))
    formula = Formula(
        tuple([native(x.dtype) for x in leaves]),
        tuple([x.dtype for x in numbers.values()]),
        tuple(lines),
        tuple([places[x] for x in results]),
    )
    return formula, [*[x.array for x in leaves], *numbers.values()]


def are_equal(x: Any, y: Any, depth: int = 3) -> bool:
    """Whether two masks are certainly the same, as when `~mask` is written twice."""
    if type(x) is Number or type(y) is Number:
        return type(x) is type(y) and x.given is y.given
    if x is y or not (depth and x and y and x.step and x.step is y.step):
        return x is y
    return all(are_equal(*pair, depth - 1) for pair in zip(x.operands, y.operands, strict=True))


def unmasked(selection: Node) -> Node | None:
    """The same steps on all the elements, unless some part has been computed for the chosen."""
    whole: dict[Node, Node] = {}
    for node in in_order([selection]):
        if node.mask and node.step:
            if any(type(x) is Node and x not in whole for x in node.operands):
                return None
            operands = [whole[x] if type(x) is Node else x for x in node.operands]
            whole[node] = Node(node.shape, node.dtype, node.layout, node.step, operands)
        elif node.mask:
            whole[node] = node.operands[0]
    return whole.get(selection)
