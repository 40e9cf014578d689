"""Running another processor's loop on this one, for checks that its bits are the same."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mathkern.lanes.compiler import object_code
from mathkern.target import Target
from mathkern.ufuncs import capi, linker
from mathkern.ufuncs.abi import Flag, Loop
from mathkern.ufuncs.codegen.loop import loop_module

Outcome = tuple[tuple[NDArray[Any], ...], Flag]


def compile_loop(loop: Loop, target: Target, lanes: int | None = None) -> Callable[..., Outcome]:
    """A function from one array for each input to the outputs and the flags. Nothing is cached.

    This processor must have the target's instructions.
    """
    address = linker.load(object_code(loop_module(loop, target, lanes), target))("loop")
    function = loop.function

    def run(*arguments: NDArray[Any]) -> Outcome:
        inputs = [np.ascontiguousarray(array) for array in np.broadcast_arrays(*arguments)]
        if [array.itemsize for array in inputs] != loop.sizes[: len(function.inputs)]:
            raise TypeError(f"{loop} cannot take {[str(array.dtype) for array in inputs]}")
        dtypes = {"f": inputs[0].dtype, "i": np.int32, "?": np.bool_}
        outputs = tuple(np.empty(inputs[0].shape, dtypes[kind]) for kind in function.outputs)
        return outputs, Flag(capi.call_loop(address, [*inputs, *outputs]))

    return run
