"""The array functions. What a call does here, it does every time, so it is kept short."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

import mathkern
from mathkern.catalogue import UFUNCS
from mathkern.compiler.operands import Loop
from mathkern.compiler.promotion import RULES, Rules
from mathkern.cuda.launches import Call, Chooser, prepare
from mathkern.cuda.libraries import cupy, library_of, refusal
from mathkern.cuda.variants import VECTOR_BYTES


def array_function(name: str, correctly_rounded: bool = False) -> Callable[..., Any]:
    @cache
    def rules() -> Rules:
        return RULES[getattr(mathkern.correctly_rounded if correctly_rounded else mathkern, name)]

    function = UFUNCS[name]
    call = _caller(rules, function.complex_signature or function.signature, f"mathkern.cuda.{name}")
    call.__name__ = name
    call.__qualname__ = "correctly_rounded." * correctly_rounded + name
    call.__module__ = "mathkern.cuda"
    call.__doc__ = f"{function.summary}, for CuPy arrays or CUDA tensors, with the CPU's bits."
    return call


def from_ufunc(ufunc: np.ufunc) -> Callable[..., Any]:
    """The form for CuPy arrays and CUDA tensors of a ufunc that `mathkern.approximate` made."""
    if not isinstance(ufunc, np.ufunc) or ufunc not in RULES:
        raise TypeError(f"from_ufunc takes one of mathkern's ufuncs, not {ufunc!r}")
    rules = RULES[ufunc]
    return _caller(lambda: rules, ufunc.types[0], str(rules))


def loop_function(loop: Loop) -> Callable[..., Any]:
    """For operands whose types are known to suit this loop."""
    return _caller(lambda: loop, loop.function.signature, "a fused formula")


def _caller(rules: Chooser, signature: str, name: str) -> Callable[..., Any]:
    """The signature has a letter for each operand, as in `ff->c`."""
    inputs, outputs = map(len, signature.split("->"))

    def call(*arguments: Any, out: Any = None) -> Any:
        operands = list(arguments)
        if out is not None:
            operands += out if type(out) is tuple else [out]
            is_valid = len(arguments) == inputs and len(operands) == inputs + outputs
        else:
            is_valid = inputs <= len(operands) <= inputs + outputs
            operands += [None] * (inputs + outputs - len(operands))
        if not is_valid:
            raise TypeError(
                f"{name} takes {inputs} input(s), and up to {outputs} output(s) "
                "either by position or all in out="
            )
        _run(rules, operands, inputs)
        return operands[-1] if outputs == 1 else tuple(operands[inputs:])

    return call


def _run(rules: Chooser, operands: list[Any], inputs: int) -> None:
    """New outputs take the place of each None."""
    words: list[int] = []
    facts: list[Any] = []
    for k, operand in enumerate(operands):
        fact: object
        if library := library_of(operand.__class__):
            address, fact = library.describe(operand)
        elif k < inputs:
            address, fact = 0, type(operand)
        elif operand is None:
            address, fact = 0, None
        else:
            raise refusal(f"{type(operand).__name__} for out")
        words.append(address)
        facts.append(fact)
    chosen, cuda = prepare(rules, *facts), cupy().cuda
    library, device, dtypes = chosen.library, chosen.device, chosen.variant.loop.dtypes
    if cuda.runtime.getDevice() != device:
        with cuda.Device(device):
            return _run(rules, operands, inputs)

    last, misalignment, imaginary = None, 0, []
    for k, fact in enumerate(facts):
        if fact is None:
            operands[k] = library.empty(chosen.shape, dtypes[k], device, chosen.axes)
            words[k] = library.address(operands[k])
        elif type(fact) is not tuple:
            scalar = np.array(operands[k], dtypes[k])
            data = scalar.tobytes()
            words[k] = int.from_bytes(data[:8], "little", signed=True)
            if data[8:]:
                imaginary.append(int.from_bytes(data[8:], "little", signed=True))
            if k == inputs - 1 and chosen.shortcuts and float(scalar) in chosen.shortcuts:
                last = float(scalar)
            continue
        elif k >= inputs:
            library.note_write(operands[k])
            if (clobbered := _clobbered(chosen, words, k, inputs)) is not None:
                operands[clobbered] = library.copy(operands[clobbered])
                return _run(rules, operands, inputs)
        misalignment |= words[k] % VECTOR_BYTES
    if chosen.count:
        layout = (0, *chosen.layout[1:]) if misalignment else chosen.layout
        launch = chosen.launches.get(last) or chosen.launch(last)
        arguments = (*words, chosen.count, *layout, *imaginary)
        stream = library.stream(device)
        launch.function(launch.grid, launch.block, arguments, launch.shared_bytes, stream)


def _clobbered(chosen: Call, addresses: Sequence[int], output: int, inputs: int) -> int | None:
    """An input that one thread could overwrite before another has read it."""
    start, end, _ = written = chosen.extents[output]
    for k, read in chosen.extents.items():
        gap = addresses[k] - addresses[output]
        overlaps = gap + read[0] < end and start < gap + read[1]
        if k < inputs and overlaps and (gap or read != written) and chosen.count:
            return k
    return None
