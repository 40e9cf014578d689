"""A graph as a `Loop`, which the compiler, the ufunc runtime and the GPU serve like any other."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from mathkern.compiler.operands import Loop
from mathkern.formats import format_of
from mathkern.fusion.graph import Input, Kind, Literal, Node, Step, in_order, number_type
from mathkern.operation import Operation

_loops: dict[str, Loop] = {}
"""By name. Graphs that differ only in their slots share a loop."""


def operands_of(results: Sequence[Step]) -> list[Input]:
    """The arrays, and then the numbers."""
    inputs = [node for node in in_order(results) if isinstance(node, Input)]
    return sorted(inputs, key=lambda node: node.kind is Kind.NUMBER)


def loop_of(
    results: Sequence[Step], inputs: Sequence[Input], numbers: Mapping[Node, Any] | None = None
) -> Loop:
    """The loop that takes these inputs. `numbers` has the values of any others."""
    nodes = in_order(results)
    passed_as = {  # a number is the operand of one step alone
        operand: number_type(dtype)
        for node in nodes
        if isinstance(node, Step)
        for operand, dtype in zip(node.operands, node.takes, strict=False)
    }
    frozen = numbers or {}
    dtypes = (
        *(passed_as[x] if x.kind is Kind.NUMBER else np.dtype(x.dtype) for x in inputs),
        *(result.dtype for result in results),
    )
    scalars = sum(node.kind is Kind.NUMBER for node in inputs)
    listing = [dtypes, scalars, *_listing([*inputs, *nodes], results, frozen)]
    name = f"fused_{hashlib.sha256(str(listing).encode()).hexdigest()[:32]}"

    @cache
    def define() -> Any:
        make = import_module("mathkern.fusion.kernel").formula_kernel
        return make(nodes, inputs, results, frozen, loop.format)

    letters = "".join("f" if format_of(dtype) else "n" for dtype in dtypes)
    signature = f"{letters[: len(inputs)]}->{letters[len(inputs) :]}"
    loop = Loop(Operation(name, signature=signature, define=define), dtypes, scalars=scalars)
    return _loops.setdefault(name, loop)


def _listing(
    nodes: Sequence[Node], results: Sequence[Step], frozen: Mapping[Node, Any]
) -> list[object]:
    """All that the machine code depends on, in words that are the same in every process."""
    places = {node: place for place, node in enumerate(dict.fromkeys(nodes))}

    def line(node: Node) -> object:
        if not isinstance(node, Step):
            return node.value if isinstance(node, Literal) else frozen.get(node)
        name = str(node.loop or node.operation.__name__)
        return name, [places[operand] for operand in node.operands], node.takes, node.gives

    return [*map(line, places), [places[result] for result in results]]
