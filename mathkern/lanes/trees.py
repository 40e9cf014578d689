"""What passes through a branch or a loop: lanes, bits and masks, in tuples and dataclasses."""

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

from llvmlite import ir

from mathkern.lanes.values import Lanes, Vector

Tree = TypeVar("Tree")
"""A `bool` in it is a fact that is known while compiling, such as `HiLo.normalized`."""


def leaves(tree: Any) -> Iterator[Vector]:
    return (node for node in _nodes(tree) if isinstance(node, Vector))


def facts(tree: Any) -> list[bool]:
    return [node if isinstance(node, bool) else _is_absent(node) for node in _nodes(tree)]


def map_leaves(operation: Callable[..., Vector], *trees: Any, keep_absent: bool = True) -> Any:
    """Apply `operation` to the matching leaves of trees that have one shape.

    A fact is true of the result if it is true of every tree.
    """
    model = trees[-1]
    if isinstance(model, Vector):
        return model if keep_absent and all(map(_is_absent, trees)) else operation(*trees)
    if isinstance(model, bool):
        return all(trees)
    groups = zip(*map(_children, trees), strict=True)
    children = [map_leaves(operation, *group, keep_absent=keep_absent) for group in groups]
    return tuple(children) if type(model) is tuple else type(model)(*children)


def phis(value: Vector, block: ir.Block) -> Vector:
    """Lanes that hold this value if control comes from this block."""
    merged = value.holding([value.scope.builder.phi(value.type) for _ in value.registers])
    return add_incoming(merged, value, block)


def add_incoming(merged: Vector, value: Vector, block: ir.Block) -> Vector:
    for phi, register in zip(merged.registers, value.registers, strict=True):
        phi.add_incoming(register, block)
    return merged


def _is_absent(value: Vector) -> bool:
    return isinstance(value, Lanes) and value.absent


def _children(tree: Any) -> list[Any]:
    return [getattr(tree, f.name) for f in fields(tree)] if is_dataclass(tree) else list(tree)


def _nodes(tree: Any) -> Iterator[Vector | bool]:
    if isinstance(tree, Vector | bool):
        yield tree
    else:
        for child in _children(tree):
            yield from _nodes(child)
