"""Running a traced formula on the values that its call has met."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from operator import itemgetter
from typing import Any

import numpy as np

from mathkern.cuda.calls import loop_function
from mathkern.fusion.containers import through_containers
from mathkern.fusion.formula import loop_of, operands_of
from mathkern.fusion.graph import Kind, Step, fits
from mathkern.fusion.twins import ufunc_of

Plan = Callable[[Sequence[Any], Any], Any]
"""From the values, and `out` or None, to a result or a tuple of them."""


def evaluate(result: Step, values: Sequence[Any]) -> Any:
    return plan(result)(values, None)


@cache
def plan(*results: Step) -> Plan:
    inputs = operands_of(results)
    kinds = {node.kind for node in inputs}
    if kinds & {Kind.CONTAINER, Kind.OTHER}:
        return partial(_apart, partial(through_containers, evaluate=evaluate), results)
    if len(results) > 1 and not fits(list(results)):
        return partial(_apart, evaluate, results)
    loop = loop_of(results, inputs)
    call = loop_function(loop) if Kind.GPU_ARRAY in kinds else ufunc_of(loop)
    slots = [node.slot for node in inputs]
    pick = itemgetter(*slots) if len(slots) > 1 else itemgetter(slice(slots[0], slots[0] + 1))
    conversions = [
        (k, float if dtype.kind == "f" else dtype.type)
        for k, (node, dtype) in enumerate(zip(inputs, loop.inputs, strict=True))
        if node.kind is Kind.NUMBER and not (node.dtype is float and dtype.kind == "f")
    ]

    def run(values: Sequence[Any], out: Any) -> Any:
        operands = pick(values)
        if conversions:
            operands = list(operands)
            for k, convert in conversions:
                operands[k] = convert(operands[k])
        return call(*operands) if out is None else call(*operands, out=out)

    sources = {
        frozenset(node.slot for node in operands_of([result]) if node.kind is not Kind.NUMBER)
        for result in results
    }

    def run_if_alike(values: Sequence[Any], out: Any) -> Any:
        """A loop's results have one shape."""
        shapes = [{values[slot].shape for slot in source} for source in sources]
        if len(set.union(*shapes)) == 1 or len({np.broadcast_shapes(*s) for s in shapes}) == 1:
            return run(values, out)
        return _apart(evaluate, results, values, out)

    return run if len(sources) == 1 else run_if_alike


def _apart(
    compute: Callable[[Step, Sequence[Any]], Any],
    results: Sequence[Step],
    values: Sequence[Any],
    out: Any,
) -> Any:
    computed = tuple(compute(result, values) for result in results)
    return deliver(computed if len(computed) > 1 else computed[0], out)


def deliver(results: Any, out: Any) -> Any:
    """Copy results that no loop has stored to `out`, if that is given."""
    if out is None:
        return results
    sources, outs = (x if isinstance(x, tuple) else (x,) for x in (results, out))
    if len(sources) != len(outs):
        raise ValueError(f"out must have an array for each of the {len(sources)} results")
    for source, destination in zip(sources, outs, strict=True):
        if destination is not None:
            np.copyto(destination, source)
    stored = tuple(s if o is None else o for s, o in zip(sources, outs, strict=True))
    return stored if isinstance(results, tuple) else stored[0]
