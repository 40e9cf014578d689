"""NumPy's and Python's C interfaces: the only use of ctypes or of a private NumPy name."""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int, c_void_p, py_object
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy._core import _multiarray_umath  # type: ignore[attr-defined]

Kept = TypeVar("Kept")

NUMPY_NAMES = vars(_multiarray_umath)
"""Where NumPy's own ufuncs are, even if a program has bound `np.sin` to something else."""

_IDENTITY_NONE, _IDENTITY_VALUE = -1, -3


class Row(NamedTuple):
    """One line of a ufunc's table of loops."""

    types: tuple[int, ...]
    function: int
    data: int | None


class _Ufunc(ctypes.Structure):
    """The start of `PyUFuncObject`, from `numpy/ufuncobject.h`."""

    _fields_ = (
        ("head", ctypes.c_byte * object.__basicsize__),
        *((name, c_int) for name in ("nin", "nout", "nargs", "identity")),
        *((name, POINTER(c_void_p)) for name in ("functions", "data")),
        *((name, c_int) for name in ("ntypes", "reserved")),
        ("name", c_char_p),
        ("types", POINTER(ctypes.c_ubyte)),
        *((name, c_void_p) for name in ("doc", "ptr", "obj", "userloops")),
        *((name, c_int) for name in ("core_enabled", "core_num_dim_ix")),
        *((f"core_{name}", c_void_p) for name in ("num_dims", "dim_ixs", "offsets", "signature")),
        ("type_resolver", c_void_p),
    )


def python_function(name: str) -> int:
    return ctypes.cast(getattr(ctypes.pythonapi, name), c_void_p).value or 0


def _call(address: int, returns: Any, *arguments: Any) -> Any:
    """Call with the GIL held, and raise any exception that the function sets."""
    return ctypes.PYFUNCTYPE(returns, *map(type, arguments))(address)(*arguments)


def immortal(kept: Kept) -> Kept:
    """Machine code may use this until the process ends, even while Python shuts down."""
    _call(python_function("Py_IncRef"), None, py_object(kept))
    return kept


def _api(name: str, returns: Any) -> Any:
    capsule = py_object(getattr(_multiarray_umath, name))
    return _call(python_function("PyCapsule_GetPointer"), POINTER(returns), capsule, c_char_p())


def _numpy_function(index: int) -> int:
    return int(_api("_UFUNC_API", c_void_p)[index])


def default_type_resolver() -> int:
    """`PyUFunc_DefaultTypeResolver`."""
    return _numpy_function(39)


def python_number_dtypes() -> list[type]:
    """`PyArray_PyLongDType` and `PyArray_PyFloatDType`: what NumPy takes `2` and `2.0` for."""
    return list(_api("_ARRAY_API", py_object)[355:357])


def _array(element: Any, values: Sequence[Any]) -> Any:
    return immortal((element * len(values))(*values))


def words(values: Sequence[int]) -> tuple[Any, int]:
    """A record of 64-bit words that is never freed, and its address."""
    record = _array(ctypes.c_int64, values)
    return record, ctypes.addressof(record)


def write_word(address: int, index: int, value: int) -> None:
    ctypes.cast(address, POINTER(ctypes.c_int64))[index] = value


def call_loop(address: int, arrays: Sequence[Any]) -> int:
    """Run a loop on contiguous arrays of one size, and return its flags."""
    operands = (c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))
    word = ctypes.c_int64
    return int(_call(address, word, word(arrays[0].size), operands, word(0)))


def call_with_object(address: int, argument: object) -> Any:
    return _call(address, py_object, py_object(argument))


def rows(ufunc: np.ufunc) -> list[Row]:
    fields, count = _Ufunc.from_address(id(ufunc)), ufunc.nargs
    return [
        Row(tuple(fields.types[i * count : (i + 1) * count]), fields.functions[i], fields.data[i])
        for i in range(fields.ntypes)
    ]


def new_ufunc(name: str, doc: str, inputs: int, table: Sequence[Row], like: Any) -> np.ufunc:
    """`PyUFunc_FromFuncAndDataAndSignatureAndIdentity`, with the identity of `like`, if any."""
    identity = _Ufunc.from_address(id(like)).identity if like else _IDENTITY_NONE
    ufunc: np.ufunc = _call(
        _numpy_function(42),
        py_object,
        _array(c_void_p, [row.function for row in table]),
        _array(c_void_p, [row.data for row in table]),
        _array(ctypes.c_ubyte, [number for row in table for number in row.types]),
        *map(c_int, (len(table), inputs, len(table[0].types) - inputs, identity)),
        *(c_char_p(immortal(text.encode())) for text in (name, doc)),
        c_int(0),
        c_char_p(),
        py_object(like.identity) if identity == _IDENTITY_VALUE else c_void_p(),
    )
    return ufunc


def register_loop(ufunc: np.ufunc, user_type: int, row: Row) -> None:
    """`PyUFunc_RegisterLoopForType`."""
    loop = c_void_p(row.function), _array(c_int, row.types), c_void_p(row.data)
    _call(_numpy_function(2), c_int, py_object(ufunc), c_int(user_type), *loop)


def add_promoter(ufunc: np.ufunc, dtypes: Sequence[type | None], promoter: int) -> None:
    """`PyUFunc_AddPromoter`."""
    name = c_char_p(immortal(b"numpy._ufunc_promoter"))
    capsule = _call(
        python_function("PyCapsule_New"), py_object, c_void_p(promoter), name, c_void_p()
    )
    _call(_numpy_function(44), c_int, *map(py_object, (ufunc, tuple(dtypes), capsule)))


def set_type_resolver(ufunc: np.ufunc, resolver: int) -> None:
    _Ufunc.from_address(id(ufunc)).type_resolver = resolver


def replace_loop(ufunc: np.ufunc, types: Sequence[int], function: int) -> int:
    """`PyUFunc_ReplaceLoopBySignature`, which leaves the loop's data. Returns the old function."""
    old, signature = c_void_p(), (c_int * len(types))(*types)
    arguments = py_object(ufunc), c_void_p(function), signature, ctypes.pointer(old)
    if _call(_numpy_function(30), c_int, *arguments) or not old.value:
        raise RuntimeError(f"NumPy refused to replace a loop of {ufunc.__name__}")
    return old.value
