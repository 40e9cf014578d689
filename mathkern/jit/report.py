"""Telling a user whether the calls in a compiled function were vectorized."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numba  # noqa: F401  (importing it imports `internals`, which must not be half done)

from mathkern.jit import internals, require_numba

Graph = dict[str, set[str]]
"""From each block of a function to those that it may jump to."""

_LABEL = r'(?:"[^"]*"|[\w.$-]+)'
_FUNCTION = re.compile(r"^define .*?\n(.*?)^}", re.MULTILINE | re.DOTALL)
_CALL = re.compile(rf"call [^@\n]*@{internals.PREFIX}([\w-]+)\.(\d+)x")


@dataclass(frozen=True)
class Vectorization:
    """True if there are mathkern calls in loops, and every one of them is vectorized.

    A scalar call in a loop around a vectorized one, such as a logarithm for each row, is left out.
    """

    lanes: dict[str, int]
    """For each function and type, such as `exp-float64`, the lanes of a call; 1 is scalar."""

    def __bool__(self) -> bool:
        return min(self.lanes.values(), default=1) > 1

    def __str__(self) -> str:
        lines = (
            f"{name}: {f'{lanes} lanes' if lanes > 1 else 'not vectorized'}"
            for name, lanes in self.lanes.items()
        )
        return "\n".join(lines) or "no loop calls a mathkern function"


def vectorization(function: Any) -> Vectorization:
    """Say whether the mathkern calls in a Numba function's loops were vectorized.

    The answer covers every signature that has been compiled, and the helpers that are called.
    """
    require_numba()
    with internals.COMPILER_LOCK:
        notes = internals.notes(function)
    if notes is None:
        raise TypeError(
            "vectorization takes a function made by numba.njit, cfunc, vectorize or guvectorize "
            f"with its default target, not {function!r}"
        )
    if not notes:
        raise ValueError(f"{function.__name__} is not compiled yet: call it once first")
    calls = [call for note in notes if note for call in json.loads(note).items()]
    calls.sort(key=lambda call: (call[0], -call[1]))  # of equal names, the least lanes come last
    return Vectorization(dict(calls))


def summarize(module: str) -> str:
    """The lanes of each form that an optimized module's loops call, as JSON."""
    calls = sorted((int(lanes), name) for name, lanes in _CALL.findall(module))
    widest = {name: lanes for lanes, name in calls if lanes > 1}
    scalar, outer = set[str](), set[str]()
    for loop in _loops_with_calls(module):
        names, lanes = map(set, zip(*_CALL.findall(loop), strict=True))
        if lanes != {"1"}:
            outer |= names - widest.keys()  # LLVM may copy such a loop for when its rows are empty
        elif _has_mark(module, loop, "llvm.loop.isvectorized"):  # it finishes a vector loop
            scalar |= names - widest.keys()
        else:
            scalar |= names
    return json.dumps(widest | dict.fromkeys(sorted(scalar - outer), 1))


def _has_mark(module: str, loop: str, mark: str) -> bool:
    marks = set(re.findall(rf'^(!\d+) = !{{!"{mark}"', module, re.MULTILINE))
    lists = (
        re.findall(rf"^{node} = distinct !{{(.*)}}", module, re.MULTILINE)
        for node in re.findall(r"!llvm\.loop (!\d+)", loop)
    )
    return any(marks.intersection(items.split(", ")) for found in lists for items in found)


def _loops_with_calls(module: str) -> Iterator[str]:
    """The text of the smallest loop around each call of a form."""
    for body in filter(_CALL.search, _FUNCTION.findall(module)):
        _, *parts = re.split(rf"^({_LABEL}):", body, flags=re.MULTILINE)
        blocks = dict(zip(parts[::2], parts[1::2], strict=True))
        graph = {k: set(re.findall(rf"label %({_LABEL})", text)) for k, text in blocks.items()}
        loops = {_smallest_loop(graph, k) for k, text in blocks.items() if _CALL.search(text)}
        for loop in filter(None, loops):
            yield "".join(blocks[k] for k in loop)


def _smallest_loop(graph: Graph, block: str) -> frozenset[str]:
    """The smallest loop around a block, or nothing if there is none."""
    loop = frozenset[str]()
    while cycle := _reachable(graph, block) & _reachable(_reversed(graph), block):
        # With the jumps back to the loop's head cut, only loops inside it remain.
        heads = {to for k, targets in graph.items() if k not in cycle for to in targets} & cycle
        loop = frozenset(cycle)
        graph = {k: graph[k] & cycle - (heads or {block}) for k in cycle}
    return loop


def _reachable(graph: Graph, start: str) -> set[str]:
    found, edge = set[str](), {start}
    while edge := {to for block in edge for to in graph[block]} - found:
        found |= edge
    return found


def _reversed(graph: Graph) -> Graph:
    sources: Graph = {block: set() for block in graph}
    for block, targets in graph.items():
        for target in targets:
            sources[target].add(block)
    return sources
