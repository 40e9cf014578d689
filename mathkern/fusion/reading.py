"""What a call has been given and has read, so that a later call can be seen to find the same.

A description holds no array and none of the user's objects. An object is known by its class and
by its place among those met, and what is read from it has a description of its own.
"""

import gc
from collections import OrderedDict
from collections.abc import Callable, Hashable
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from mathkern.fusion.graph import is_on_gpu

Lookup = Callable[[Any, str], Any]
Reads = dict[tuple[Lookup, int, str], Hashable]
"""By the way of reading, the owner's place and the name."""

MAX_ITEMS = 500
"""In all the containers of a call."""

PARTS: dict[type, Callable[[Any], Any]] = {
    **dict.fromkeys((tuple, list), iter),
    **dict.fromkeys((dict, OrderedDict), lambda x: (*x, *x.values())),
    **dict.fromkeys((CellType, MethodType), gc.get_referents),
}
NUMPY_NUMBERS = {np.dtype(code).type for code in "?efdFD" + np.typecodes["AllInteger"]}
_LITERALS = {int, bool, str, type(None)}
_DEFINITIONS = FunctionType, ModuleType, np.ufunc, type(np.sum), BuiltinFunctionType, type, CodeType


class Reading:
    def __init__(self) -> None:
        self.objects: list[Any] = []
        self.places: dict[int, int] = {}
        self.reads: Reads = {}
        self.room = MAX_ITEMS

    def describe(self, x: Any) -> Any:
        cls: type = type(x)
        if cls in _LITERALS:
            return cls, x
        if cls is float:
            return x.hex()  # which tells the two zeros apart
        if cls in NUMPY_NUMBERS or cls is complex:
            return cls, np.asarray(x).tobytes()
        if id(x) in self.places:
            return self.places[id(x)]
        self.places[id(x)] = len(self.objects)
        self.objects.append(x)
        if issubclass(cls, _DEFINITIONS):
            return id(x), x
        if cls in PARTS:
            self.room -= 2 if cls in (CellType, MethodType) else 1 + len(x)
            return (cls, *map(self.describe, PARTS[cls](x))) if self.room >= 0 else cls
        if cls is np.ndarray or is_on_gpu(x):
            return cls, x.dtype, x.shape, getattr(x, "strides", None)
        return cls

    def note(self, lookup: Lookup, owner: Any, name: str, value: Any) -> bool:
        """False if the owner has come by some other way."""
        if (place := self.places.get(id(owner))) is None:
            return False
        if (lookup, place, name) not in self.reads:
            self.reads[lookup, place, name] = self.describe(value)
        return True

    def finds(self, reads: Reads) -> bool:
        """It stops at the first difference, and so reads only what the function would."""
        try:
            for (lookup, place, name), description in reads.items():
                if self.describe(lookup(self.objects[place], name)) != description:
                    return False
        except (AttributeError, KeyError):
            return False
        return True
