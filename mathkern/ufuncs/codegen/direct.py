"""A ufunc's own way to be called, for short calls that need none of NumPy's machinery.

Finding the loop and setting up an iterator costs as much as a thousand exponentials. So a call goes
straight to the loop if its arguments are floats, or contiguous arrays of one shape, and all have
one type. Every other call is NumPy's, and so is every error but a floating-point warning.
"""

import sys

from mathkern.compiler import tuning
from mathkern.compiler.abi import MAX_OPERANDS, WORD
from mathkern.compiler.float_mode import default_float_mode
from mathkern.compiler.words import Code, Word
from mathkern.ufuncs import capi
from mathkern.ufuncs.capi import HEAD, Array, ArrayFlag
from mathkern.ufuncs.codegen.dispatch import c_int_at, hook
from mathkern.ufuncs.codegen.overlap import Strided, is_clear
from mathkern.ufuncs.records import Hook, Slot

_DECLINED = -1
_RELEASE_GIL_FROM = 501
"""As in NumPy."""
_PLAIN = ArrayFlag.CONTIGUOUS | ArrayFlag.ALIGNED


def vectorcall(code: Code, ufunc: Word, arguments: Word, marked_count: Word, names: Word) -> Word:
    """Python's calling convention. The top bit of the count is no part of it."""
    result = code.call(_directly, ufunc, arguments, marked_count & sys.maxsize, names)
    with code.when(result == _DECLINED):
        code.leave(hook(code, Hook.NUMPY_CALL)(ufunc, arguments, marked_count, names))
    return result


def _directly(code: Code, ufunc: Word, arguments: Word, positional: Word, names: Word) -> Word:
    inputs, given = c_int_at(ufunc + capi.offset("nin")), positional + (names != 0)
    with code.when(names):
        _require(code.external("PyTuple_Size", names) == 1)
        _require(code.external("PyTuple_GetItem", names, 0) == hook(code, Hook.OUT))
    has_out = given == inputs + 1
    _require(has_out | (positional == inputs))

    operands = code.stack(MAX_OPERANDS * WORD)
    model, dtype, scalars = _read_inputs(arguments, inputs, operands)
    slot, count = _slot_for(ufunc, dtype), size_of(model)
    _require((slot.shared(Slot.LOOP) != 0) & (count > 0) & (count < tuning.THREADS_FROM))

    result, number = code.variable(0), code.stack(WORD)
    with code.when(has_out):
        result.set(arguments[inputs])
        _require_output(result, model, operands, inputs, slot[Slot.SIZES])
        code.external("Py_IncRef", result)
    with code.when((has_out == 0) & (model != 0)):
        result.set(hook(code, Hook.NEW_ARRAY_LIKE)(model, 0, 0, 0))
        with code.when(result == 0, likely=False):
            code.leave(0)
    operands[inputs] = number
    with code.when(result):
        operands[inputs] = (result + HEAD)[Array.DATA]

    raised = _run(slot[Slot.LOOP], count, operands, scalars)
    with code.when(raised, likely=False):
        name = (ufunc + capi.offset("name"))[0]
        status = hook(code, Hook.WARN)(name, capi.numpy_flags(raised))
        with code.when(status & 1):  # it is a C int, and -1 if the warning became an exception
            code.external("Py_DecRef", result)
            code.leave(0)
    with code.when(result == 0):
        result.set(hook(code, Hook.NEW_SCALAR)(number, dtype, 0))
    return result


def _read_inputs(arguments: Word, inputs: Word, operands: Word) -> tuple[Word, Word, Word]:
    """Fill in the operands. Returns the first array or 0, the dtype, and a bit for each float."""
    code = arguments.code
    model, dtype, scalars = code.variable(0), code.variable(0), code.variable(0)
    with code.range(0, inputs) as k:
        argument, own = arguments[k], code.variable(hook(code, Hook.FLOAT64_DTYPE))
        kind = type_of(argument)
        is_float = (kind == hook(code, Hook.FLOAT)) | (kind == hook(code, Hook.FLOAT64_SCALAR))
        with code.either(is_float) as (number, array):
            with number:
                operands[k] = argument + HEAD
                scalars.set(scalars | code.word(1) << k)
            with array:
                model.set(model.choose(model, argument))
                _require_like(argument, model, _PLAIN)
                operands[k] = (argument + HEAD)[Array.DATA]
                own.set((argument + HEAD)[Array.DTYPE])
        _require((k == 0) | (own == dtype))
        dtype.set(own)
    return model, dtype, scalars


def _require_output(out: Word, model: Word, operands: Word, inputs: Word, size: Word) -> None:
    """It may be an input too, but NumPy must copy one that it overlaps in part."""
    _require(model)
    _require_like(out, model, _PLAIN | ArrayFlag.WRITEABLE)
    _require((out + HEAD)[Array.DTYPE] == (model + HEAD)[Array.DTYPE])
    written, count = Strided((out + HEAD)[Array.DATA], size, size), size_of(model)
    with out.code.range(0, inputs) as k:
        _require(is_clear(Strided(operands[k], size, size), written, count))


def _require_like(array: Word, model: Word, flags: ArrayFlag) -> None:
    """An array of no subclass, with these flags and the model's shape, which has some axes."""
    _require(type_of(array) == hook(array.code, Hook.ARRAY))
    found = c_int_at((array + HEAD).field(Array.FLAGS)) & (flags | ArrayFlag.WARNS_ON_WRITE)
    _require((found == flags) & (_axes(array) > 0) & (_axes(array) == _axes(model)))
    with array.code.range(0, _axes(model)) as axis:
        _require((array + HEAD)[Array.SHAPE][axis] == (model + HEAD)[Array.SHAPE][axis])


def _slot_for(ufunc: Word, dtype: Word) -> Word:
    """The rows are pairs of a dtype and a slot, and end with a zero."""
    code, attributes = ufunc.code, (ufunc + capi.offset("dict"))[0]
    rows = code.external("PyDict_GetItem", attributes, hook(code, Hook.DIRECT_ROWS))
    _require(rows)
    pair = code.variable(code.external("PyLong_AsVoidPtr", rows))
    with code.repeat(lambda: pair[0] != dtype):
        _require(pair[0])
        pair.set(pair.field(2))
    return pair[1]


def size_of(model: Word) -> Word:
    code = model.code
    count = code.variable(1)
    with code.when(model), code.range(0, _axes(model)) as axis:
        count.set(count * (model + HEAD)[Array.SHAPE][axis])
    return count


def _run(loop: Word, count: Word, operands: Word, scalars: Word) -> Word:
    code = loop.code
    thread = code.variable(0)
    with code.when(count >= _RELEASE_GIL_FROM):
        thread.set(code.external("PyEval_SaveThread"))
    with default_float_mode(code):
        raised = loop(count, operands, scalars)
    with code.when(thread):
        code.external("PyEval_RestoreThread", thread)
    return raised


def _require(condition: Word) -> None:
    with condition.code.when(condition == 0, likely=False):
        condition.code.leave(_DECLINED)


def type_of(thing: Word) -> Word:
    return (thing + HEAD)[-1]


def _axes(array: Word) -> Word:
    return c_int_at((array + HEAD).field(Array.AXES))
