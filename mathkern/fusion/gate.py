"""The way into a fused function. It is machine code, so that a call on small arrays loses nothing.

It patches the calling thread, and then runs the plain function unless the call is worth tracing.
"""

from llvmlite import ir

from mathkern.compiler.words import Code, Word, define
from mathkern.fusion.entrance import LONGEST_SEQUENCE, TRACE_FROM, Field
from mathkern.lanes.target import Target
from mathkern.ufuncs.codegen.direct import size_of, type_of

_UNKNOWN = 1 << 62
"""The size of anything that Python must look at."""

_AS_NUMPY_ASKS = 0x11C
"""`PyBUF_FULL_RO`."""


def gate_module(target: Target) -> ir.Module:
    module = ir.Module("gate")
    for function in (gate, get_buffer):
        define(module, target, function)
    return module


def gate(code: Code, state: Word, arguments: Word, positional: Word, names: Word) -> Word:
    """A built-in function. The first item of its `state` is the address of a record of `Field`."""
    record = code.external("PyLong_AsVoidPtr", code.external("PyTuple_GetItem", state, 0))
    count, largest = code.variable(positional), code.variable(0)
    with code.when(names):
        count.set(count + code.external("PyTuple_Size", names))
        with code.when(code.external("PySequence_Contains", names, record[Field.OUT]) & 1):
            largest.set(_UNKNOWN)
    with code.range(0, count) as k:
        largest.set(largest.max(code.call(_size, record, arguments[k], 1)))

    traces = code.variable(largest >= TRACE_FROM)
    with code.when(traces & (largest < record[Field.DOUBTED_BELOW])):
        record[Field.DEBT] -= largest
        traces.set(record[Field.DEBT] <= 0)

    key = record[Field.THREAD_KEY]
    before = code.external("PyThread_tss_get", key)
    code.external("PyThread_tss_set", key, 1)
    chosen = traces.choose(record[Field.TRACER], record[Field.FUNCTION])
    result = code.external("PyObject_Vectorcall", chosen, arguments, positional, names)
    code.external("PyThread_tss_set", key, before)
    return result


def get_buffer(code: Code, shell: Word, view: Word, flags: Word) -> Word:
    """A stand-in's buffer is that of what the Python function in `revealer` gives for it.

    NumPy's own request is refused, so that it goes on to `__array__` and gets the very array.
    """
    with code.when(flags & 0xFFFF == _AS_NUMPY_ASKS):
        code.external("PyErr_BadArgument")
        code.leave(-1)
    array = code.external("PyObject_CallOneArg", code.record("revealer", 1)[0], shell)
    with code.when(array == 0):
        code.leave(-1)
    status = code.external("PyObject_GetBuffer", array, view, flags)
    code.external("Py_DecRef", array)
    return status


def _size(code: Code, record: Word, argument: Word, is_outermost: Word) -> Word:
    """Of the largest array that it is or holds."""
    kind = type_of(argument)
    with code.when(kind == record[Field.ARRAY]):
        code.leave(size_of(argument))
    with code.when((kind != record[Field.TUPLE]) & (kind != record[Field.LIST])):
        is_passed = code.external("PyDict_GetItem", record[Field.PASSED], kind)
        code.leave(is_passed.choose(0, _UNKNOWN))
    largest, length = code.variable(0), code.external("PySequence_Size", argument)
    with code.range(0, is_outermost * length * (length <= LONGEST_SEQUENCE)) as k:
        item = code.external("PySequence_GetItem", argument, k)
        largest.set(largest.max(code.call(_size, record, item, 0)))
        code.external("Py_DecRef", item)
    return largest
