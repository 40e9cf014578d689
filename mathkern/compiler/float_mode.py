"""The processor's floating-point mode and its exception flags."""

from collections.abc import Iterator
from contextlib import contextmanager

from llvmlite import ir

from mathkern.compiler.words import Code, Variable, Word, module_of
from mathkern.lanes.target import Target


@contextmanager
def default_float_mode(code: Code) -> Iterator[Variable]:
    """Run a block in the default mode, then put back the mode and the flags that were found.

    Kernels raise flags that mean nothing. Each `Flag` added to the variable lasts, and no other.
    A write to most such registers stalls the pipeline, so none is made that would change nothing.
    """
    target, flags = code.target, code.variable(0)

    def read(name: str) -> Word:
        return code.word(target.read_register(code.builder, name))

    def write(name: str, state: Word) -> None:
        target.write_register(code.builder, name, state.value)

    found = [(register, read(register.name)) for register in target.float_registers]
    for register, state in found:
        with code.when(state & register.mode != register.default, likely=False):
            write(register.name, code.word(register.default))
    yield flags
    for register, state in found:
        for flag, position in enumerate(register.flags):
            state |= (flags & (1 << flag)) << (position - flag)
        if register.is_quick_to_write:
            write(register.name, state)
        else:
            with code.when((read(register.name) ^ state) & register.watched, likely=False):
                write(register.name, state)


def guard_module(target: Target) -> ir.Module:
    def call_in_default_mode(code: Code, task: Word) -> Word:
        with default_float_mode(code):
            result = code.external("PyObject_CallNoArgs", task)
        return result

    return module_of(target, call_in_default_mode=call_in_default_mode)
