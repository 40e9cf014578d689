"""The functions that NumPy knows the addresses of. Every first call waits for these to compile.

So they do little. Until a row has its tuned loop, they run its quick one in the simplest way.
After that they only pass its calls on to the runtime, which comes with the first tuned loop.
"""

from functools import partial

from llvmlite import ir

from mathkern.compiler import tuning
from mathkern.compiler.abi import WORD
from mathkern.compiler.float_mode import default_float_mode
from mathkern.compiler.words import Code, Word, module_of
from mathkern.lanes.target import Target
from mathkern.ufuncs.codegen.dispatch import hook, promote, resolve
from mathkern.ufuncs.codegen.overlap import each_pair, is_clear, one_by_one
from mathkern.ufuncs.codegen.strides import classify
from mathkern.ufuncs.records import Hook, Slot


def entry_module(target: Target) -> ir.Module:
    return module_of(
        target,
        entry=entry,
        resolve=resolve,
        vectorcall=vectorcall,
        promote_to_bfloat16=partial(promote, Hook.BFLOAT16),
        promote_to_float64=partial(promote, Hook.FLOAT64),
    )


def vectorcall(code: Code, ufunc: Word, arguments: Word, count: Word, names: Word) -> Word:
    return hook(code, Hook.VECTORCALL)(ufunc, arguments, count, names)


def entry(code: Code, operands: Word, dimensions: Word, steps: Word, slot: Word) -> None:
    """NumPy's `PyUFuncGenericFunction`, for every loop."""
    with code.when(slot.shared(Slot.LOOP) == 0, likely=False):
        is_done = code.call(_untuned, slot, operands, steps, dimensions[0])
        with code.when(is_done):
            code.leave()
    hook(code, Hook.RUN)(operands, dimensions, steps, slot)


def _untuned(code: Code, slot: Word, operands: Word, steps: Word, count: Word) -> Word:
    """Run the quick loop, and return 1, unless the tuned one turns out to be there or due."""
    scalars, strided = classify(code, slot, steps)
    is_plain = code.variable(strided == 0)
    with each_pair(slot, operands, steps) as (read, written):
        is_plain.set(is_plain & is_clear(read, written, count))
    cost = count * is_plain.choose(1, tuning.LONE_ELEMENT)
    slot.atomic("sub", Slot.PATIENCE, cost.max(tuning.SHORTEST_CALL))
    with default_float_mode(code) as raised:
        with code.when(_lacks_loop(slot)):
            _build(code, slot)  # in the default mode, as the kernels' constants need
        is_untuned, quick = slot.shared(Slot.LOOP) == 0, slot.shared(Slot.QUICK)
        with code.when(is_untuned & (quick != 0)), code.either(is_plain) as (plain, general):
            with plain:
                raised.set(quick(count, operands, scalars))
            with general:
                raised.set(one_by_one(quick, slot, operands, steps, count))
    return is_untuned


def _lacks_loop(slot: Word) -> Word:
    quick_will_do = (slot.shared(Slot.QUICK) != 0) & (slot.shared(Slot.PATIENCE) > 0)
    return (slot.shared(Slot.LOOP) | quick_will_do) == 0


def _build(code: Code, slot: Word) -> None:
    """Call Python for a loop. An exception stays set, and NumPy raises it when the call ends.

    NumPy copies its buffers to the output even if no loop has filled them. So after Ctrl-C this
    asks once more, and the call finishes first, as one of NumPy's own would.
    """

    def ask() -> None:
        code.external("Py_DecRef", code.external("PyObject_CallNoArgs", slot[Slot.BUILD]))

    state, exception = code.external("PyGILState_Ensure"), code.stack(3 * WORD)
    with code.when(code.external("PyErr_Occurred") == 0):
        ask()
        with code.when((slot.shared(Slot.LOOP) | slot.shared(Slot.QUICK)) == 0):
            code.external("PyErr_Fetch", *map(exception.field, range(3)))
            ask()
            code.external("PyErr_Restore", exception[0], exception[1], exception[2])
    code.external("PyGILState_Release", state)
