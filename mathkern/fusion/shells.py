"""Objects that can turn into real ones where they lie.

So a stand-in needs no finding: whether it has gone into a dictionary, a dataclass, an attribute or
a Series, whoever holds it ends up holding the real thing.
"""

import ctypes
from ctypes import c_char_p, c_int, c_uint, c_void_p, py_object
from typing import Any

import numpy as np

from mathkern.compiler import native
from mathkern.compiler.abi import WORD
from mathkern.fusion.entrance import symbol
from mathkern.ufuncs.capi import HEAD

_TYPE = HEAD - WORD
"""Where an object's type lies. All that follows it is the array's own."""

_GET_BUFFER = 1
"""`Py_bf_getbuffer`."""

_Body = ctypes.c_char * (np.ndarray.__basicsize__ - _TYPE)


class _Spec(ctypes.Structure):
    """`PyType_Spec`."""

    _fields_ = (
        *(("name", c_char_p), ("basicsize", c_int), ("itemsize", c_int)),
        *(("flags", c_uint), ("slots", c_void_p)),
    )


def _shell_type() -> Any:
    """A class statement would give its objects a header for the collector, which arrays lack."""
    slots = native.words([_GET_BUFFER, symbol("get_buffer"), 0, 0])[1]
    spec = native.immortal(_Spec(b"mathkern.StandIn", np.ndarray.__basicsize__, 0, 0, slots))
    return native.call(native.python_function("PyType_FromSpec"), py_object, ctypes.pointer(spec))


Shell: Any = native.immortal(_shell_type())
"""Its objects are allocated as arrays are, and hold nothing."""


def become_array(shell: Any, array: Any) -> None:
    """Exchange the two. Nothing else may refer to the array, which is left an empty shell."""
    ours, theirs = _Body.from_address(id(shell) + _TYPE), _Body.from_address(id(array) + _TYPE)
    empty, full = ours.raw, theirs.raw
    theirs.raw = empty  # in this order, an interruption can only leak
    ours.raw = full


def replace_fields(holder: Any, changes: dict[int, tuple[Any, Any]]) -> None:
    """In a tuple, a cell or slots, which Python cannot set. By `id`, the old and the new."""
    length = tuple.__len__(holder) if issubclass(type(holder), tuple) else 0
    count = (type(holder).__basicsize__ - HEAD) // WORD + length
    fields = (ctypes.c_size_t * count).from_address(id(holder) + HEAD)
    for k, address in enumerate(fields):
        if address in changes:
            old, new = changes[address]
            ctypes.pythonapi.Py_IncRef(py_object(new))
            fields[k] = id(new)
            ctypes.pythonapi.Py_DecRef(py_object(old))


def become_object(shell: Any, real: Any) -> None:
    """For an object of a subclass that adds no state. The two then share all of theirs."""
    object.__setattr__(shell, "__class__", type(real))
    copy_state(real, shell)


def copy_state(source: Any, destination: Any) -> None:
    state = object.__getstate__(source)
    for name, value in state[1].items() if isinstance(state, tuple) else ():
        object.__setattr__(destination, name, value)
    if type(source).__dictoffset__:
        object.__setattr__(destination, "__dict__", source.__dict__)
