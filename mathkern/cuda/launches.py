"""All about a call that follows from its operands' types and layouts, worked out once."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

import numpy as np

from mathkern.catalogue import Function
from mathkern.compiler import cache as disk
from mathkern.compiler.layout import Shape
from mathkern.compiler.loader import in_default_mode
from mathkern.compiler.operands import Loop
from mathkern.compiler.promotion import Rules
from mathkern.cuda.libraries import ArrayLayout, Library, cupy, load_kernel, refusal
from mathkern.cuda.variants import TABLE_BYTES, GridVariant, resolve
from mathkern.cuda.walks import arrange, extent
from mathkern.formats import FORMATS, DType, is_real, part_format
from mathkern.startup import first_use

Chooser = Callable[[], Rules | Loop]
"""Gives the rules that pick a call's loop, or the loop itself."""

TABULATE_FROM = 1 << 23
"""16-bit elements, enough to repay copying a table to each processor."""

_TILES_PER_TABLE = 3
"""Fewer would copy it too often, and more would leave some processors idle at the end."""


@dataclass(frozen=True)
class Launch:
    function: Callable[..., None]
    grid: Shape
    block: Shape
    shared_bytes: int


@dataclass(frozen=True)
class Call:
    library: Library
    device: int
    variant: GridVariant
    count: int
    shape: Shape
    """Of a new output as it lies in memory. `axes` turns that into the caller's order."""
    axes: Shape | None
    layout: Shape
    """The kernel's parameters after the count, for arrays that start on a vector's boundary."""
    extents: dict[int, tuple[int, int, Shape]]
    """For each array given: its first byte, the one past its last, and its broadcast strides."""
    shortcuts: Sequence[float]
    launches: dict[float | None, Launch] = field(default_factory=dict)

    def launch(self, last: float | None) -> Launch:
        """Call this on the call's device."""
        ampere = int(cupy().cuda.Device(self.device).compute_capability) >= 80
        variant = replace(self.variant, last=last, ampere=ampere)
        blocks, shared_bytes = -(-self.count // variant.tiling.size), 0
        if variant.tabulated:
            blocks, shared_bytes = -(-blocks // _TILES_PER_TABLE), TABLE_BYTES
        function = _kernel(variant, self.device, shared_bytes)
        self.launches[last] = Launch(function, (blocks,), (variant.tiling.threads,), shared_bytes)
        return self.launches[last]


@lru_cache(maxsize=1024)
def prepare(rules: Chooser, *operands: Any) -> Call:
    """Each operand is the fields of an `ArrayLayout`, a scalar's type, or None for a new output."""
    arrays = {k: ArrayLayout(*fields) for k, fields in enumerate(operands) if type(fields) is tuple}
    library, device = _place(list(arrays.values()))
    choice = rules()
    inputs = len(choice.inputs) if isinstance(choice, Loop) else choice.ufunc.nin
    types = [arrays[k].dtype if k in arrays else _scalar_type(operands[k]) for k in range(inputs)]
    loop = choice if isinstance(choice, Loop) else resolve(choice, types)
    dtypes = loop.dtypes
    shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
    for k, array in arrays.items():
        if k >= inputs:
            _check_output(array, dtypes[k], shape)

    strides = {k: _broadcast_strides(array, shape) for k, array in arrays.items()}
    extents = {k: (*extent(arrays[k].dtype.itemsize, shape, s), s) for k, s in strides.items()}
    # The last array that fills the shape, an output if there is one, sets the order of the walk.
    whole = [strides[k] for k, array in arrays.items() if array.shape == shape]
    order = sorted(range(len(shape)), key=lambda a: -abs(whole[-1][a]) if whole else 0)
    if whole and any(n > 1 and not step for n, step in zip(shape, whole[-1], strict=True)):
        order.sort()
    lengths = tuple(shape[axis] for axis in order)
    stored = tuple(
        arrays[k].dtype if k in arrays else None if k < inputs else dtype
        for k, dtype in enumerate(dtypes)
    )
    variant, count = GridVariant(loop, stored), math.prod(shape)
    walks = [
        tuple(strides[k][axis] for axis in order) if k in arrays else _dense_strides(size, lengths)
        for k, size in variant.sizes.items()
    ]
    variant, layout = arrange(variant, lengths, walks)
    variant = replace(variant, tabulated=_repays_table(variant, count, device))
    layout = (count - count % variant.tiling.size, *layout)

    axes = None if order == sorted(order) else tuple(map(order.index, range(len(order))))
    has_scalar_last = stored[inputs - 1] is None
    shortcuts = _generated("shortcuts", GridVariant(loop, ())).split() if has_scalar_last else []
    return Call(
        library,
        device,
        variant,
        count=count,
        shape=lengths,
        axes=axes,
        layout=layout,
        extents=extents,
        shortcuts=list(map(float, shortcuts)),
    )


def _place(arrays: Sequence[ArrayLayout]) -> tuple[Library, int]:
    if not arrays:
        raise refusal("numbers alone")
    if len({array.library for array in arrays}) > 1:
        raise TypeError("cannot mix CuPy arrays and tensors: cupy.asarray(tensor) copies nothing")
    if len(devices := {array.device for array in arrays}) > 1:
        raise ValueError(f"the operands are on different GPUs: {sorted(devices)}")
    for array in arrays:
        if not array.dtype.isnative or not (is_real(array.dtype) or part_format(array.dtype)):
            raise TypeError(f"mathkern.cuda takes real and complex numbers, not {array.dtype}")
    return arrays[0].library, arrays[0].device


def _scalar_type(kind: type) -> Any:
    """Python's numbers adapt to the arrays, and NumPy's keep their types."""
    if issubclass(kind, bool | np.generic):
        return np.dtype(kind)
    for number in (int, float, complex):
        if issubclass(kind, number):
            return number
    raise refusal("a NumPy array" if issubclass(kind, np.ndarray) else kind.__name__)


def _check_output(array: ArrayLayout, result: DType, shape: Shape) -> None:
    if array.shape != shape:
        raise ValueError(f"out has shape {tuple(array.shape)}, but the result has {shape}")
    if not _can_hold(array.dtype, result):
        raise TypeError(f"cannot store {result} results in out, whose type is {array.dtype}")
    if all(shape) and any(n > 1 and not s for n, s in zip(shape, array.strides, strict=True)):
        raise ValueError("out is a broadcast view, whose elements share their memory")


def _can_hold(stored: DType, result: DType) -> bool:
    if result.kind == "c":  # ml_dtypes would let a bfloat16 drop the imaginary part
        return stored.kind == "c"
    return stored.name in FORMATS or np.can_cast(result, stored, "same_kind")


def _broadcast_strides(array: ArrayLayout, shape: Shape) -> Shape:
    own = [step if n > 1 else 0 for n, step in zip(array.shape, array.strides, strict=True)]
    return (*[0] * (len(shape) - len(own)), *own)


def _dense_strides(size: int, lengths: Shape) -> Shape:
    return tuple(size * math.prod(lengths[axis + 1 :]) for axis in range(len(lengths)))


def _repays_table(variant: GridVariant, count: int, device: int) -> bool:
    function, format = variant.loop.function, variant.loop.format
    return (
        format.bits == 16
        and variant.vectors
        and count >= TABULATE_FROM
        and isinstance(function, Function)
        and function.rounds_correctly
        and not function.cheap
        and [str(dtype) for dtype in variant.stored] == [format.name] * 2
        and cupy().cuda.Device(device).attributes["MaxSharedMemoryPerBlockOptin"] >= TABLE_BYTES
    )


@cache
def _kernel(variant: GridVariant, device: int, shared_bytes: int) -> Callable[..., None]:
    name = f"mathkern_{variant.loop.function.name}"
    return load_kernel(_generated("kernel_ptx", variant), name, shared_bytes)


@cache
def _generated(emitter: str, variant: GridVariant) -> str:
    """What a function of `grid` returns, from the disk if it can. The driver keeps its own part."""

    @in_default_mode
    def make() -> bytes:
        text: str = getattr(import_module("mathkern.cuda.grid"), emitter)(variant)
        return text.encode()

    return first_use(disk.obtain, f"{emitter}-{variant.loop}", str(variant), make).decode()
