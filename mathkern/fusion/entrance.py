"""Python's side of `gate`, which decides for each call whether to trace it."""

from collections.abc import Callable
from ctypes import addressof, c_char_p, c_int64, c_void_p, cast, py_object
from enum import IntEnum
from functools import cache
from typing import Any

import numpy as np

from mathkern.compiler import loader, native
from mathkern.patches import local
from mathkern.startup import first_use

TRACE_FROM = 256
"""Elements in an argument. Even so few can broadcast to an array that is worth a loop."""

LONGEST_SEQUENCE = 256
"""A longer list or tuple is taken for data, and is not searched for arrays."""

PASSED: dict[type, None] = dict.fromkeys((float, int, bool, str, type(None)))
"""The types that are known to get no stand-in."""

_ELEMENTS_PER_NANOSECOND_LOST = 200
"""An element takes at least a quarter of a nanosecond, so tracing in vain costs at most 2%."""

_FASTCALL_WITH_KEYWORDS = 0x82


class Field(IntEnum):
    DOUBTED_BELOW, DEBT = 0, 1  # smaller calls go untraced until their elements have paid this
    FUNCTION, TRACER, THREAD_KEY, PASSED, OUT, ARRAY, TUPLE, LIST = range(2, 10)


class Entrance:
    def __init__(self, function: Callable[..., Any], tracer: Callable[..., Any]) -> None:
        method, key = _shared()
        objects = PASSED, "out", np.ndarray, tuple, list
        words = 0, 0, id(function), id(tracer), key, *map(id, objects)
        self._record = (c_int64 * len(Field))(*words)
        state = addressof(self._record), self._record, function, tracer, objects
        arguments = c_void_p(method), py_object(state), c_void_p()
        self.call = native.call(native.python_function("PyCFunction_NewEx"), py_object, *arguments)

    def traces(self, size: float) -> bool:
        """The gate's own test, for the arguments that it cannot size."""
        if TRACE_FROM <= size < self._record[Field.DOUBTED_BELOW]:
            self._record[Field.DEBT] -= int(size)
            return bool(self._record[Field.DEBT] <= 0)
        return size >= TRACE_FROM

    def note_loss(self, size: int, nanoseconds: float) -> None:
        """A traced call, whose largest argument had this size, was slower than a plain one."""
        self._record[Field.DOUBTED_BELOW] = 2 * size
        self._record[Field.DEBT] = int(nanoseconds * _ELEMENTS_PER_NANOSECOND_LOST)


def symbol(name: str) -> int:
    return loader.link("gate", "fusion.gate.gate_module")(name)


@cache
def _shared() -> tuple[int, int]:
    """The address of a `PyMethodDef`, and the thread key."""
    key, gate = first_use(local.thread_key), symbol("gate")
    name = cast(native.immortal(c_char_p(b"fused")), c_void_p).value or 0
    return native.words([name, gate, _FASTCALL_WITH_KEYWORDS, 0])[1], key
