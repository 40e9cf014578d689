"""Calling machine code from Python, and keeping alive what it uses."""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, c_int64, c_void_p, py_object
from functools import cache
from typing import Any, TypeVar

Kept = TypeVar("Kept")

_prototype = cache(ctypes.PYFUNCTYPE)  # each is a new class, and a patch makes a thousand calls


def address_in(library: ctypes.CDLL, name: str) -> int:
    return ctypes.cast(library[name], c_void_p).value or 0


@cache
def python_function(name: str) -> int:
    return address_in(ctypes.pythonapi, name)


def call(address: int, returns: Any, *arguments: Any) -> Any:
    """Call with the GIL held, and raise any exception that the function sets."""
    return _prototype(returns, *map(type, arguments))(address)(*arguments)


def immortal(kept: Kept) -> Kept:
    """Machine code may use this until the process ends, even while Python shuts down."""
    call(python_function("Py_IncRef"), None, py_object(kept))
    return kept


def array(element: Any, values: Sequence[Any]) -> Any:
    return immortal((element * len(values))(*values))


def words(values: Sequence[int]) -> tuple[Any, int]:
    """A record of 64-bit words that is never freed, and its address."""
    record = array(c_int64, values)
    return record, ctypes.addressof(record)


def words_at(address: int, records: int, length: int) -> Any:
    """An array of records that lie at this address, each of so many words."""
    return (c_int64 * length * records).from_address(address)


def write_word(address: int, index: int, value: int) -> None:
    ctypes.cast(address, POINTER(c_int64))[index] = value


def call_loop(address: int, arrays: Sequence[Any]) -> int:
    """Run a loop on contiguous arrays of one size, and return its flags."""
    operands = (c_void_p * len(arrays))(*(each.ctypes.data for each in arrays))
    return int(call(address, c_int64, c_int64(arrays[0].size), operands, c_int64(0)))
