"""Formulas on other libraries' arrays, such as pandas', xarray's and dask's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from mathkern.fusion.formula import operands_of
from mathkern.fusion.graph import Input, Kind, Literal, Step, in_order, input_node, literal, step
from mathkern.fusion.twins import as_patched

Evaluate = Callable[[Step, Sequence[Any]], Any]


@dataclass(frozen=True, eq=False)
class Program:
    """A formula with its numbers, as plain data that pickles.

    A container takes it for a ufunc: it aligns or splits its data, and calls this with the arrays.
    """

    evaluate: Evaluate
    nin: int
    """How many arrays it takes."""
    numbers: list[Any]
    literals: list[Any]
    steps: list[tuple[Callable[..., Any], list[int]]]
    """Each operation, and its operands' places among arrays, numbers, literals and steps."""

    __name__: ClassVar[str] = "fused"
    nout: ClassVar[int] = 1
    signature: ClassVar[None] = None

    def __call__(self, *arrays: Any) -> Any:
        values = [*arrays, *self.numbers]
        inputs = [
            input_node(k, x.__class__, getattr(x, "dtype", None)) for k, x in enumerate(values)
        ]
        return self.evaluate(self.replay([*inputs, *map(literal, self.literals)], step), values)

    def replay(self, values: list[Any], apply: Callable[..., Any]) -> Any:
        for operation, places in self.steps:
            values.append(apply(operation, *(values[place] for place in places)))
        return values[-1]


def through_containers(result: Step, values: Sequence[Any], evaluate: Evaluate) -> Any:
    """Fused if a container offers its arrays with their types intact, and else step by step."""
    nodes, inputs = in_order([result]), operands_of([result])
    literals = [node for node in nodes if isinstance(node, Literal)]
    steps = [node for node in nodes if isinstance(node, Step)]
    places = {node: place for place, node in enumerate((*inputs, *literals, *steps))}
    given = [node for node in inputs if node.kind is not Kind.NUMBER]
    arrays = [values[node.slot] for node in given]
    program = Program(
        evaluate,
        len(arrays),
        [values[node.slot] for node in inputs[len(given) :]],
        [node.value for node in literals],
        [(node.operation, [places[operand] for operand in node.operands]) for node in steps],
    )
    for node, array in zip(given, arrays, strict=True):
        if node.kind is Kind.CONTAINER and _keep_their_types(given):
            fused = array.__array_ufunc__(program, "__call__", *arrays)
            if fused is not NotImplemented:
                return fused
    return program.replay([*arrays, *program.numbers, *program.literals], as_patched)


def _keep_their_types(arrays: Sequence[Input]) -> bool:
    """pandas gives all of a table's columns one type if a ufunc has other arrays beside it."""
    return len(arrays) == 1 or all(x.has_dtype and x.kind is not Kind.OTHER for x in arrays)
