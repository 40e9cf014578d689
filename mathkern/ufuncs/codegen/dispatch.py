"""What NumPy calls while it picks a loop. A ctypes callback could raise no exception there."""

from llvmlite import ir

from mathkern.ufuncs.abi import WORD, Hook
from mathkern.ufuncs.codegen.words import Code, Word

_NARGS_OFFSET = object.__basicsize__ + WORD
"""In a `PyUFuncObject`, after the two ints `nin` and `nout`."""


def promote(code: Code, ufunc: Word, given: Word, signature: Word, promoted: Word) -> None:
    """A promoter: beside bfloat16, Python's numbers are bfloat16, unless `dtype=` is given."""
    count = code.word((ufunc + _NARGS_OFFSET).load(ir.IntType(32)))
    asked = signature[count - 1]
    common = asked.choose(asked, code.record("hooks", len(Hook))[Hook.BFLOAT16])
    with code.range(0, count) as k:
        promoted[k] = signature[k].choose(signature[k], common)
        code.external("Py_IncRef", promoted[k])


def resolve(
    code: Code, ufunc: Word, casting: Word, operands: Word, signature: Word, dtypes: Word
) -> Word:
    """A type resolver that lets Python refuse the argument in its own words."""
    hooks = code.record("hooks", len(Hook))
    accepted = code.external("PyObject_CallOneArg", hooks[Hook.CHECK_ARGUMENT], operands[0])
    with code.when(accepted == 0):
        code.leave(-1)
    code.external("Py_DecRef", accepted)
    return hooks[Hook.DEFAULT_RESOLVER](ufunc, casting, operands, signature, dtypes)
