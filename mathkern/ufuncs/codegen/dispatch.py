"""What NumPy calls while it picks a loop. A ctypes callback could raise no exception there."""

import numpy as np
from llvmlite import ir

from mathkern.compiler.words import Code, Word
from mathkern.formats import DType
from mathkern.lanes.scope import INT32
from mathkern.ufuncs import capi
from mathkern.ufuncs.records import Hook


def hook(code: Code, which: Hook) -> Word:
    return code.record("hooks", len(Hook))[which]


def c_int_at(address: Word) -> Word:
    return address.code.word(address.load(INT32))


def promote(
    common: Hook, code: Code, ufunc: Word, given: Word, signature: Word, promoted: Word
) -> None:
    """A promoter: every float takes the `common` type, unless `dtype=` is given."""
    count = c_int_at(ufunc + capi.offset("nargs"))
    asked = signature[count - 1]
    chosen = asked.choose(asked, hook(code, common))
    with code.range(0, count) as k:
        is_integer = first_row_has(ufunc, k, np.dtype(np.int64))
        own = is_integer.choose(hook(code, Hook.INT64), chosen)
        promoted[k] = signature[k].choose(signature[k], own)
        code.external("Py_IncRef", promoted[k])


def first_row_has(ufunc: Word, operand: Word, dtype: DType) -> Word:
    types = (ufunc + capi.offset("types"))[0]
    return ufunc.code.word((types + operand).load(ir.IntType(8))) == dtype.num


def resolve(
    code: Code, ufunc: Word, casting: Word, operands: Word, signature: Word, dtypes: Word
) -> Word:
    """A type resolver that lets Python refuse the argument in its own words."""
    accepted = code.external("PyObject_CallOneArg", hook(code, Hook.CHECK_ARGUMENT), operands[0])
    with code.when(accepted == 0):
        code.leave(-1)
    code.external("Py_DecRef", accepted)
    return hook(code, Hook.DEFAULT_RESOLVER)(ufunc, casting, operands, signature, dtypes)
