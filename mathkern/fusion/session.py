"""One traced call: its stand-ins, when their values are computed, and when they become real.

Two rules keep it right. All that is pending is computed before anything that might write to an
array. And before other code gets hold of an array, every stand-in for that memory becomes real.
"""

import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from math import prod
from time import process_time
from types import CodeType, FrameType
from typing import Any, NamedTuple

import numpy as np

from mathkern.compiler.abi import MAX_OPERANDS
from mathkern.cuda.calls import loop_function
from mathkern.fusion import shells
from mathkern.fusion.formula import Formula, loop_of, on_blocks, ufunc_of, ufuncs
from mathkern.fusion.graph import EXPORTED, F_ORDER, ON_GPU, Node, formula_of, in_order
from mathkern.fusion.reach import Reach
from mathkern.fusion.reading import Lookup, Reading
from mathkern.fusion.steps import FUNCTION_WEIGHT

DEFER_FROM = 4096
"""With fewer elements, NumPy finishes an operation before it could be written down."""

MAX_WEIGHT = 320
"""Of the steps in one loop, which then takes about a second to compile."""

COMPILING_SECONDS = 1.5
"""A call that has compiled for so long goes on step by step. The next call compiles more."""

MAX_STAND_INS, MAX_RETAINED = 512, 3
"""At a time, and the arrays that the function has dropped but that pending steps still read."""

NANOSECONDS_PER_EVENT, NANOSECONDS_PER_ELEMENT, ALLOWANCE = 8000, 0.25, 2_000_000
"""What it costs to meet a stand-in, what NumPy takes at least, and what a call may lose."""


class Pass(NamedTuple):
    """One pass over memory for operations that had waited."""

    operations: int
    elements: int
    is_loop: bool
    """Else NumPy ran them one at a time."""
    ended_by: str


class Handle:
    """What a stand-in stands for now."""

    __slots__ = "is_private", "labels", "node", "original", "session", "stand_in"

    def __init__(self, session: "Session", stand_in: Any, node: Node, labels: Any = None) -> None:
        self.session, self.stand_in, self.node, self.labels = session, stand_in, node, labels
        self.is_private = node.array is None
        """Whether nothing else can see its memory, so that a write may just give it a new node."""
        self.original: Any = None
        """For an argument, the caller's own object."""
        HANDLES[id(stand_in)] = self
        session.handles.append(self)


HANDLES: dict[int, Handle] = {}
"""By the `id` of each stand-in, which has no room for more."""

_UNREFERENCED = 2
"""What `getrefcount` gives for an object that only one attribute holds."""


class Session:
    def __init__(self) -> None:
        self.handles: list[Handle] = []
        self.reach = Reach(HANDLES)
        self.lock = threading.RLock()
        self.gain = 0.0
        """Over the plain function, in nanoseconds, as far as that can be told without a clock."""
        self.weight, self.retained, self.compiling_seconds = 0, 0, COMPILING_SECONDS
        self.cut_at: object = None
        self.errstate: object = None
        self.raises, self.error_modes = False, dict[str, Any]()
        """The mildest that any step has waited under. Those of the moment may be stricter."""
        self.is_exposed = False
        """Whether other code holds a GPU array of ours. No stand-in can turn into one of those."""
        self.is_export = self.is_over = False
        self.reading: Reading | None = None
        """While the call may still be one to repeat, which ends if it needs an array's elements."""
        self.passes: list[Pass] | None = None

    def pending(self) -> list[Node]:
        """Of the stand-ins that the function still holds. The others are dropped here."""
        alive = []
        for handle in self.handles:
            if sys.getrefcount(handle.stand_in) > _UNREFERENCED:
                alive.append(handle)
            else:
                del HANDLES[id(handle.stand_in)]
                self.retained += handle.is_private and handle.node.array is not None
        self.handles = alive
        return [handle.node for handle in alive if handle.node.array is None]

    def flush(self) -> None:
        self.compute(self.pending())
        self.weight = self.retained = 0

    def compute(self, targets: Sequence[Node]) -> None:
        """Other values on the way are left pending once, in case they are never needed."""
        self.reading = None
        if all(node.array is not None for node in targets):
            return
        alive = self.pending()
        for node in targets:
            if node.mask:
                self._select(node)
        groups: dict[object, list[Node]] = {}
        for node in targets:
            groups.setdefault((node.shape, node.layout), []).append(node)
        for group in groups.values():
            if nodes := in_order(group):
                kept = set(group)
                if any(node.is_repeated for node in nodes):
                    fresh = [node for node in nodes if not node.is_repeated]
                    wanted = {*alive, *_read_by(fresh)}
                    kept.update(node for node in nodes if node.is_repeated and node in wanted)
                self._run(nodes, kept)

    def _select(self, selection: Node) -> None:
        """Let NumPy pick the elements under a mask. What follows from them then has a shape."""
        nodes = [node for node in in_order([selection]) if node.mask]
        self.compute([x for node in nodes if not node.step for x in node.operands])
        for node in nodes:
            if node.step:
                node.shape = next(x.shape for x in node.operands if type(x) is Node)
            else:
                node.settle(node.operands[0].array[node.operands[1].array])
                node.shape = node.array.shape
            node.mask = None

    def _run(self, nodes: list[Node], kept: set[Node]) -> None:
        results = [node for node in nodes if node in kept]
        formula, inputs = formula_of(nodes, results)
        if not _fits(formula):
            first, second = nodes[: len(nodes) // 2], nodes[len(nodes) // 2 :]
            del nodes[:], results, inputs  # so that each value is freed after its last use
            self._run(first, kept | _read_by(second))
            first.clear()
            return self._run(second, kept)
        for node in nodes:
            node.is_repeated = True
        arrays = self.evaluate(formula, inputs, results[0])
        for node, array in zip(results, arrays, strict=True):
            node.settle(array)

    def evaluate(
        self, formula: Formula, inputs: list[Any], model: Node, out: tuple[Any, ...] | None = None
    ) -> Sequence[Any]:
        layout, size, is_loop = model.layout, prod(model.shape), True
        options: dict[str, Any] = {"out": out} if out else {}
        if layout is EXPORTED:
            raise not_exportable()
        if layout is ON_GPU:
            results = _gpu_function(formula)(*inputs, **options)
        elif type(layout) is tuple:
            results = on_blocks(formula, inputs)
        else:
            is_worth_it = len(formula.lines) > 1 and size >= DEFER_FROM
            needs_loop = bool(out) or formula.is_outdated
            is_loop = needs_loop or (is_worth_it and self._has_loop(formula))
            with np.errstate(**self.error_modes):
                run = loop_for(formula, layout) if is_loop else formula.replay
                results = run(*inputs, **options)
        if is_loop:
            self.gain += formula.saved_passes * size * NANOSECONDS_PER_ELEMENT
        self.gain -= 4 * NANOSECONDS_PER_EVENT
        if self.passes is not None:
            self.passes.append(Pass(len(formula.lines), size, is_loop, self._culprit()))
        return results if isinstance(results, tuple | list) else (results,)

    def _has_loop(self, formula: Formula) -> bool:
        if formula not in ufuncs and self.compiling_seconds > 0:
            start = process_time()
            ufunc_of(formula)
            self.compiling_seconds -= process_time() - start
        return formula in ufuncs

    def _culprit(self) -> str:
        frame = _callers_frame()
        return "the return" if self.is_over else f"{frame.f_code.co_filename}:{frame.f_lineno}"

    def keep_within_limits(self) -> None:
        """Cutting a Python loop at the same instruction each time gives the same formula."""
        if self.weight > MAX_WEIGHT // 2 and not self.is_export:
            frame = _callers_frame()
            place = frame.f_code, frame.f_lasti
            if self.weight >= MAX_WEIGHT or place == self.cut_at:
                self.cut_at = place
                self.flush()
                self.review()
        if self.retained > MAX_RETAINED:
            self.flush()

    def review(self) -> None:
        """Give up on a call that tracing only slows, such as one that loops over elements."""
        if self.gain < -ALLOWANCE or len(self.handles) > MAX_STAND_INS:
            self.flush()
            is_slowed = self.gain < -ALLOWANCE or len(self.handles) > MAX_STAND_INS // 2
            if is_slowed and all(handle.node.layout is not ON_GPU for handle in self.handles):
                self.give_up()

    def give_up(self) -> None:
        with self.lock:
            if not self.is_export:
                self.flush()
                self._become_real(self.handles)

    def guard(self, values: Iterable[Any], code: CodeType | None = None) -> None:
        """Give up if with these the function could write to our memory, or tell a stand-in."""
        count = len(self.reach.found)
        if self.is_over:
            return
        if not self.handles:
            self.reach.stores += values
        elif not self.reach.is_harmless(values, code, self.sharing):
            self.give_up()
        self.gain -= (len(self.reach.found) - count) * NANOSECONDS_PER_EVENT // 4

    def read(self, lookup: Lookup, owner: Any, name: str) -> Any:
        value = lookup(owner, name)
        if self.reading and not self.reading.note(lookup, owner, name, value):
            self.reading = None
        return value

    def sharing(self, array: Any) -> list[Handle]:
        return [handle for handle in self.handles if may_overlap(array, handle.node.array)]

    def reveal(self, handle: Handle) -> Any:
        """The real object. From now on it may be written to at any time."""
        with self.lock:
            if self.is_export:
                raise not_exportable()
            if id(handle.stand_in) in HANDLES:
                self.flush()
                sharing = () if handle.is_private else self.sharing(handle.node.array)
                self._become_real({handle, *sharing})
        return handle.node.array if handle.node.layout is ON_GPU else handle.stand_in

    def _become_real(self, handles: Iterable[Handle]) -> None:
        for handle in handles:
            node, stand_in = handle.node, handle.stand_in
            if node.layout is ON_GPU:
                self.is_exposed, handle.is_private = True, False
                if not self.is_over:
                    continue
                object.__setattr__(stand_in, "array_on_gpu", node.array)
            elif handle.labels:
                real = handle.original
                shells.become_object(
                    stand_in, handle.labels.around(node.array) if real is None else real
                )
            else:
                is_alone = sys.getrefcount(node.array) == _UNREFERENCED
                donor, node.array = node.array if is_alone else node.array.view(), stand_in
                shells.become_array(stand_in, donor)
            del HANDLES[id(stand_in)]
        self.handles = [handle for handle in self.handles if id(handle.stand_in) in HANDLES]

    def finish(self) -> None:
        self.is_over = True
        self.give_up()


def may_overlap(x: Any, y: Any) -> bool:
    return type(x) is np.ndarray and type(y) is np.ndarray and np.may_share_memory(x, y)


def not_exportable() -> TypeError:
    return TypeError(
        "only elementwise operations on the arguments can be exported: this function also has a "
        "reduction, a branch, indexing, an enclosed array or a function that has no kernel"
    )


def as_one_loop(results: Sequence[Node]) -> tuple[Formula, list[Any]] | None:
    """The formula and its inputs, if one loop can give all these."""
    nodes = in_order(results)
    kinds = {(node.shape, node.layout, node.mask, node.array is None) for node in results}
    if len(kinds) > 1 or not nodes or nodes[-1].mask or type(nodes[-1].layout) is tuple:
        return None
    formula, inputs = formula_of(nodes, results)
    return (formula, inputs) if _fits(formula) else None


def loop_for(formula: Formula, layout: Any) -> Callable[..., Any]:
    if layout is ON_GPU:
        return _gpu_function(formula)
    return partial(ufunc_of(formula), order=layout) if layout is F_ORDER else ufunc_of(formula)


def _fits(formula: Formula) -> bool:
    """The function that passes the limit on weight is let in, unless it is one that iterates."""
    weight = sum([step.weight for step, _ in formula.lines]) - 2 * FUNCTION_WEIGHT
    return len(formula.inputs) + len(formula.results) <= MAX_OPERANDS and weight <= MAX_WEIGHT


def _read_by(nodes: Iterable[Node]) -> set[Node]:
    return {x for node in nodes for x in node.operands if type(x) is Node}


@cache
def _gpu_function(formula: Formula) -> Callable[..., Any]:
    return loop_function(loop_of(formula))


def _callers_frame() -> FrameType:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_OUR_PARTS):
        frame = frame.f_back
    return frame


_OUR_PARTS = "mathkern.fusion.", "numpy."
