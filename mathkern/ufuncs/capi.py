"""NumPy's C interface, and all that depends on the layout of its structures."""

import ctypes
import sys
from collections.abc import Iterator, Sequence
from ctypes import POINTER, c_char_p, c_int, c_void_p, py_object
from enum import IntEnum, IntFlag
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy._core import _multiarray_umath  # type: ignore[attr-defined, unused-ignore]

from mathkern.compiler.abi import WORD
from mathkern.compiler.native import array, call, immortal, python_function
from mathkern.formats import DType
from mathkern.ufuncs.records import Hook

HEAD = object.__basicsize__
"""The bytes that every Python object starts with. The last word of them is its type."""

_ABI_VERSION = 2
_DIRECT_ROWS = "_mathkern_direct_rows"
_IDENTITY_NONE, _IDENTITY_VALUE = -1, -3
_BUILT_IN: dict[int, DType] = {np.dtype(code).num: np.dtype(code) for code in np.typecodes["All"]}
_STAND_IN = np.dtype(np.uint16).num  # for bfloat16


class Row(NamedTuple):
    """One line of a ufunc's table of loops."""

    types: tuple[int, ...]
    function: int
    data: int | None

    @property
    def dtypes(self) -> tuple[DType, ...]:
        return tuple(_BUILT_IN[number] for number in self.types)

    def is_built_in(self) -> bool:
        return all(number in _BUILT_IN for number in self.types)


class Array(IntEnum):
    """The words of `PyArrayObject_fields` that follow the head."""

    DATA, AXES, SHAPE, STRIDES, BASE, DTYPE, FLAGS = range(7)


class ArrayFlag(IntFlag):
    CONTIGUOUS = 1
    ALIGNED = 1 << 8
    WRITEABLE = 1 << 10
    WARNS_ON_WRITE = 1 << 31


class _UfuncObject(ctypes.Structure):
    """The start of `PyUFuncObject`, from `numpy/ufuncobject.h`."""

    _fields_ = (
        ("head", ctypes.c_byte * HEAD),
        *((name, c_int) for name in ("nin", "nout", "nargs", "identity")),
        *((name, POINTER(c_void_p)) for name in ("functions", "data")),
        *((name, c_int) for name in ("ntypes", "reserved")),
        ("name", c_char_p),
        ("types", POINTER(ctypes.c_ubyte)),
        *((name, c_void_p) for name in ("doc", "ptr", "obj", "userloops")),
        *((name, c_int) for name in ("core_enabled", "core_num_dim_ix")),
        *((f"core_{name}", c_void_p) for name in ("num_dims", "dim_ixs", "offsets", "signature")),
        *((name, c_void_p) for name in ("type_resolver", "dict", "vectorcall")),
    )


def offset(field: str) -> int:
    """Of a field in a ufunc."""
    return int(getattr(_UfuncObject, field).offset)


def _api(name: str, returns: Any) -> Any:
    capsule = py_object(getattr(_multiarray_umath, name))
    return call(python_function("PyCapsule_GetPointer"), POINTER(returns), capsule, c_char_p())


def _numpy_function(index: int) -> int:
    return int(_api("_UFUNC_API", c_void_p)[index])


def default_type_resolver() -> int:
    """`PyUFunc_DefaultTypeResolver`."""
    return _numpy_function(39)


def python_number_dtypes() -> list[type]:
    """`PyArray_PyLongDType` and `PyArray_PyFloatDType`: what NumPy takes `2` and `2.0` for."""
    return list(_api("_ARRAY_API", py_object)[355:357])


def any_integer_dtype() -> type:
    """`PyArray_IntAbstractDType`, which stands for Python's integers too."""
    return python_number_dtypes()[0].__base__  # type: ignore[return-value]


@cache
def check_layout() -> None:
    """Refuse a NumPy or a Python whose structures are not as described here."""
    if not all(_layout_facts()):
        raise RuntimeError(
            f"NumPy {np.__version__} lays out its ufuncs in a way that this release of mathkern "
            "does not know: upgrade mathkern, or install an earlier NumPy 2"
        )


def _layout_facts() -> Iterator[bool]:
    """They come in such an order that no pointer is followed before it is known to be one."""
    ufunc = _multiarray_umath.frexp
    fields = _UfuncObject.from_address(id(ufunc))
    yield call(_api("_ARRAY_API", c_void_p)[0], c_int) >> 24 == _ABI_VERSION
    yield type(ufunc).__basicsize__ >= ctypes.sizeof(_UfuncObject)
    yield all(getattr(fields, n) == getattr(ufunc, n) for n in ("nin", "nout", "nargs", "ntypes"))
    yield fields.type_resolver == default_type_resolver() and fields.dict == id(vars(ufunc))
    called = call(python_function("PyVectorcall_Function"), c_void_p, py_object(ufunc))
    yield bool(called) and fields.vectorcall == called and fields.name == b"frexp"
    yield "".join(dtype.char for dtype in rows(ufunc)[0].dtypes) == ufunc.types[0].replace("->", "")

    for number in (0.1, np.float64(0.1)):
        yield ctypes.c_double.from_address(id(number) + HEAD).value == number
    sample = np.ones((2, 3))
    words = (c_void_p * len(Array)).from_address(id(sample) + HEAD)
    axes, flags = (c_int.from_buffer(words, k * WORD).value for k in (Array.AXES, Array.FLAGS))
    yield c_void_p.from_address(id(sample) + HEAD - WORD).value == id(np.ndarray)
    yield (words[Array.DATA], words[Array.DTYPE]) == (sample.ctypes.data, id(sample.dtype))
    yield (axes, flags) == (sample.ndim, sample.flags.num)
    yield tuple((ctypes.c_int64 * axes).from_address(words[Array.SHAPE] or 0)) == sample.shape


def numpy_flags(flags: Any) -> Any:
    """A set of `Flag` in NumPy's order, which has `invalid` last."""
    return flags >> 1 | (flags & 1) << 3


def warn(name: str, flags: int) -> None:
    """`PyUFunc_GiveFloatingpointErrors`."""
    call(_numpy_function(46), c_int, c_char_p(name.encode()), c_int(numpy_flags(flags)))


def direct_hooks() -> dict[Hook, int]:
    """The objects that a direct call knows, and the functions that it calls."""
    array_api = _api("_ARRAY_API", c_void_p)
    return {
        Hook.ARRAY: id(np.ndarray),
        Hook.FLOAT: id(float),
        Hook.FLOAT64_SCALAR: id(np.float64),
        Hook.FLOAT64_DTYPE: id(np.dtype(np.float64)),
        Hook.OUT: id(immortal(sys.intern("out"))),
        Hook.DIRECT_ROWS: id(immortal(_DIRECT_ROWS)),
        Hook.NUMPY_CALL: numpy_call(),
        Hook.NEW_ARRAY_LIKE: array_api[277],
        Hook.NEW_SCALAR: array_api[60],
        Hook.WARN: _numpy_function(46),
    }


def numpy_call() -> int:
    """No ufunc with two results is ever called directly, so this one keeps NumPy's own way."""
    return int(_UfuncObject.from_address(id(_multiarray_umath.frexp)).vectorcall)


def set_vectorcall(ufunc: np.ufunc, function: int, direct_rows: int) -> None:
    """The function finds the address of its rows among the ufunc's attributes."""
    vars(ufunc)[_DIRECT_ROWS] = direct_rows
    _UfuncObject.from_address(id(ufunc)).vectorcall = function


def restore_vectorcall(ufunc: np.ufunc) -> None:
    _UfuncObject.from_address(id(ufunc)).vectorcall = numpy_call()
    vars(ufunc).pop(_DIRECT_ROWS, None)


def rows(ufunc: np.ufunc) -> list[Row]:
    fields, count = _UfuncObject.from_address(id(ufunc)), ufunc.nargs
    return [
        Row(tuple(fields.types[i * count : (i + 1) * count]), fields.functions[i], fields.data[i])
        for i in range(fields.ntypes)
    ]


def new_ufunc(name: str, doc: str, inputs: int, table: Sequence[Row], like: Any) -> np.ufunc:
    """`PyUFunc_FromFuncAndDataAndSignatureAndIdentity`, with `like`'s identity and promotion.

    Its table can hold only NumPy's own types, so a row with another is registered afterwards.
    """
    identity = _UfuncObject.from_address(id(like)).identity if like else _IDENTITY_NONE
    ufunc: np.ufunc = call(
        _numpy_function(42),
        py_object,
        array(c_void_p, [row.function for row in table]),
        array(c_void_p, [row.data for row in table]),
        array(
            ctypes.c_ubyte, [n if n in _BUILT_IN else _STAND_IN for row in table for n in row.types]
        ),
        *map(c_int, (len(table), inputs, len(table[0].types) - inputs, identity)),
        *(c_char_p(immortal(text.encode())) for text in (name, doc)),
        c_int(0),
        c_char_p(),
        py_object(like.identity) if identity == _IDENTITY_VALUE else c_void_p(),
    )
    for row in table:
        if not row.is_built_in():
            register_loop(ufunc, max(row.types), row)
    if like:  # `remainder` and `floor_divide` have their own rules for the units of time
        set_type_resolver(ufunc, _UfuncObject.from_address(id(like)).type_resolver)
    return ufunc


def register_loop(ufunc: np.ufunc, user_type: int, row: Row) -> None:
    """`PyUFunc_RegisterLoopForType`."""
    loop = c_void_p(row.function), array(c_int, row.types), c_void_p(row.data)
    call(_numpy_function(2), c_int, py_object(ufunc), c_int(user_type), *loop)


def add_promoter(ufunc: np.ufunc, dtypes: Sequence[type | None], promoter: int) -> None:
    """`PyUFunc_AddPromoter`."""
    name = c_char_p(immortal(b"numpy._ufunc_promoter"))
    capsule = call(
        python_function("PyCapsule_New"), py_object, c_void_p(promoter), name, c_void_p()
    )
    call(_numpy_function(44), c_int, *map(py_object, (ufunc, tuple(dtypes), capsule)))


def set_type_resolver(ufunc: np.ufunc, resolver: int) -> None:
    _UfuncObject.from_address(id(ufunc)).type_resolver = resolver


def replace_loop(ufunc: np.ufunc, types: Sequence[int], function: int) -> int:
    """`PyUFunc_ReplaceLoopBySignature`, which leaves the loop's data. Returns the old function."""
    old, signature = c_void_p(), (c_int * len(types))(*types)
    arguments = py_object(ufunc), c_void_p(function), signature, ctypes.pointer(old)
    if call(_numpy_function(30), c_int, *arguments) or not old.value:
        raise RuntimeError(f"NumPy refused to replace a loop of {ufunc.__name__}")
    return old.value
