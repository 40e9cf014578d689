"""A list of steps with no data, and the ways to run it: by NumPy, as a loop, and on blocks."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib import import_module
from itertools import product
from typing import Any, NamedTuple

import numpy as np

import mathkern
from mathkern.compiler import loader
from mathkern.compiler.operands import Loop
from mathkern.formats import DType, format_of
from mathkern.fusion.steps import CHOOSING, Step
from mathkern.operation import Operation
from mathkern.patches import local
from mathkern.startup import first_use
from mathkern.ufuncs import capi, factory


class Formula(NamedTuple):
    """A value is known by its place: first the arrays, then the numbers, then the lines."""

    arrays: tuple[DType, ...]
    numbers: tuple[DType, ...]
    lines: tuple[tuple[Step, tuple[int, ...]], ...]
    results: tuple[int, ...]

    @property
    def inputs(self) -> tuple[DType, ...]:
        return self.arrays + self.numbers

    @property
    def outputs(self) -> tuple[DType, ...]:
        return tuple(self.lines[x - len(self.inputs)][0].dtype for x in self.results)

    @property
    def saved_passes(self) -> float:
        return sum([step.passes for step, _ in self.lines]) - len(self.results)

    @property
    def is_outdated(self) -> bool:
        """Whether a patch has changed since a step was written down, and so NumPy's bits too."""
        now = local.choosers()
        return any(step.loop and step.choosers != now for step, _ in self.lines)

    def replay(self, *inputs: Any) -> list[Any]:
        """One step at a time. Each value is dropped after its last use."""
        last_use = {x: k for k, (_, operands) in enumerate(self.lines) for x in operands}
        values = list(inputs)
        for k, (step, operands) in enumerate(self.lines):
            values.append(step(*[values[x] for x in operands]))
            for x in operands:
                if last_use[x] == k and x not in self.results:
                    values[x] = None
        return [
            values[x].copy("K") if x in self.results[:k] else values[x]
            for k, x in enumerate(self.results)
        ]


def on_blocks(formula: Formula, inputs: Sequence[Any]) -> list[Any]:
    """Lazy results for dask's arrays, whose blocks are each fused in turn."""
    count, dask = len(formula.arrays), import_module("dask.array")
    return [
        dask.map_blocks(
            mathkern.fuse(partial(_block, formula._replace(results=(x,)), inputs[count:])),
            *inputs[:count],
            meta=np.empty((0,) * inputs[0].ndim, dtype),
            token="fused",
        )
        for x, dtype in zip(formula.results, formula.outputs, strict=True)
    ]


def _block(formula: Formula, numbers: Sequence[Any], *arrays: Any) -> Any:
    return formula.replay(*arrays, *numbers)[0]


_loops: dict[str, Loop] = {}
ufuncs: dict[Formula, Callable[..., Any]] = {}
"""Those that have been loaded."""


def loop_of(formula: Formula, frozen: Sequence[Any] | None = None) -> Loop:
    """With `frozen`, the numbers have these values and are no operands."""
    inputs = formula.inputs if frozen is None else formula.arrays
    outputs = formula.outputs
    lines = [
        (str(step.loop or step.name), step.takes, step.gives, step.constant, step.result, operands)
        for step, operands in formula.lines
    ]
    listing = [formula.arrays, formula.numbers, lines, formula.results, frozen]
    name = f"fused_{hashlib.sha256(str(listing).encode()).hexdigest()[:32]}"

    @cache
    def define() -> Any:
        kernel = import_module("mathkern.fusion.kernel")  # a warm start is spared the compiler
        return kernel.formula_kernel(formula, frozen or (), loop.format)

    operation = Operation(name, signature=f"{_letters(inputs)}->{_letters(outputs)}", define=define)
    loop = Loop(operation, inputs + outputs, scalars=len(inputs) - len(formula.arrays))
    return _loops.setdefault(name, loop)


def _letters(dtypes: Sequence[DType]) -> str:
    return "".join("ff" if d.kind == "c" else "f" if format_of(d) else "n" for d in dtypes)


def ufunc_of(formula: Formula) -> Callable[..., Any]:
    """A ufunc of one row, which gives a loop NumPy's broadcasting and the runtime's threads."""
    if not (ufunc := ufuncs.get(formula)):
        ufunc = ufuncs[formula] = first_use(_make_ufunc, loop_of(formula))
    return ufunc


def _make_ufunc(loop: Loop) -> Callable[..., Any]:
    loader.in_default_mode(loader.loop_address)(loop)
    loop.function.define.cache_clear()  # type: ignore[union-attr]  # the kernel holds all its IR
    row = factory.row(loop)
    added = [dtype.num for dtype in loop.dtypes if dtype.isbuiltin == 2]  # bfloat16
    built_in = tuple(np.dtype(np.uint16).num if n in added else n for n in row.types)
    table = [row._replace(types=built_in)]
    ufunc = capi.new_ufunc("a fused formula", "", len(loop.inputs), table, None)
    if not added:
        return ufunc
    capi.register_loop(ufunc, added[0], row)
    return partial(ufunc, signature=loop.dtypes)


@cache
@np.errstate(all="ignore")
def agrees_with_numpy(step: Step) -> bool:
    """Whether this machine's NumPy gives our bits: for contiguous, strided and scalar operands."""
    sizes = [0, 1e-320, 1e-40, 0.3, 1.7, 300.7, 70000.1, 3e9, 1e19, 1e30, 1e300, np.inf, np.nan]
    sample = np.array([*sizes, *np.negative(sizes)])
    if step.takes[0].kind == "c":
        sample = np.array(list(product(sample, repeat=2))).view(complex).ravel()
    first, count = sample.astype(step.takes[0]), len(step.takes)
    ours = ufunc_of(Formula(step.takes, (), ((step, tuple(range(count))),), (count,)))
    others = [first[::-1], *(np.roll(first, k) for k in range(0, len(first), 29)), *first[::43]]
    pairs = [pair for other in others for pair in ((first, other), (other, first))]
    cases = pairs if count == 2 else [(first,), (first[::-1],), (first[::3],)]
    if step.name in CHOOSING:
        cases = _zeros(step)
    return all(_have_same_bits(ours(*case), step(*case)) for case in cases)


def _zeros(step: Step) -> list[Any]:
    """Of each sign in each operand. 127 elements take a vector loop through all of its tails."""
    zeros = [np.full(127, zero, step.takes[0]) for zero in (0.0, -0.0)]
    arrays, numbers = [*zeros, *(x.repeat(2)[::2] for x in zeros)], [x[0] for x in zeros]
    others = numbers if step.constant else arrays + numbers
    return list(product(arrays + numbers, *[others] * (len(step.takes) - 1)))


def _have_same_bits(ours: Any, theirs: Any) -> bool:
    x, y = (np.stack([each.real, each.imag]) for each in (ours, theirs))
    return bool(np.all((x == y) & (np.signbit(x) == np.signbit(y)) | (x != x) & (y != y)))
