"""Running another processor's loop on this one, for checks that its bits are the same."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mathkern.compiler import loader, native
from mathkern.compiler.abi import Flag
from mathkern.compiler.backend import loadable_code
from mathkern.compiler.host import host
from mathkern.compiler.loop import loop_module
from mathkern.compiler.operands import Loop
from mathkern.lanes.target import Target

Outcome = tuple[tuple[NDArray[Any], ...], Flag]


def compile_loop(loop: Loop, target: Target, lanes: int | None = None) -> Callable[..., Outcome]:
    """A function from one array for each input to the outputs and the flags. Nothing is cached.

    This processor must have the target's instructions.
    """
    here = replace(target, triple=host().triple)
    address = loader.load(loadable_code(loop_module(loop, target, lanes), here))("loop")

    def run(*arguments: NDArray[Any]) -> Outcome:
        inputs = [np.ascontiguousarray(array) for array in np.broadcast_arrays(*arguments)]
        if [array.itemsize for array in inputs] != loop.sizes[: len(loop.inputs)]:
            raise TypeError(f"{loop} cannot take {[str(array.dtype) for array in inputs]}")
        outputs = tuple(np.empty(inputs[0].shape, dtype) for dtype in loop.outputs)
        return outputs, Flag(native.call_loop(address, [*inputs, *outputs]))

    return run
