"""Repeating a traced call without its function, where that could only do the same again.

It could if the call reached nothing but data and pure functions, saw no element of an array, and
left everything as it was, and if all that it read is still so. Any other call is traced again.
"""

import math
import operator
import re
import sys
from collections import OrderedDict
from collections.abc import Callable, Hashable
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from mathkern.compiler.promotion import RULES
from mathkern.fusion import deferring, stand_ins
from mathkern.fusion.reach import Reach, is_inert
from mathkern.fusion.reading import NUMPY_NUMBERS, PARTS, Reading, Reads
from mathkern.patches import local

RESULT_TYPES = tuple, list, dict, OrderedDict

_PURE = {
    id(each)
    for each in (
        *(abs, min, max, sum, pow, round, len, any, all, callable, reversed, sorted),
        *(bool, int, float, complex, str, tuple, list, dict, OrderedDict, range, zip, enumerate),
        *(each for each in vars(math).values() if type(each) is type(math.exp)),
        *(*NUMPY_NUMBERS, np.errstate, np.finfo, np.iinfo, np.sum, np.any, np.all, np.allclose),
        *(AttributeError, KeyError, TypeError, ValueError),
        *(*deferring.FUNCTIONS, *stand_ins.IN_PYTHON),
    )
}
_LEADING_OUT = re.compile("tofile|dump|__(?!name__|module__).*")
"""These attributes lead from pure data to the world outside."""


class Repeat(NamedTuple):
    reads: Reads
    loop: Callable[..., Any]
    places: list[int]
    """Of the loop's arrays, among the objects that the arguments hold."""
    numbers: list[Any]
    container: Any
    """The type that holds the results, if there is one."""
    names: list[str] | None

    def __call__(self, reading: Reading) -> Any:
        results = self.loop(*[reading.objects[k] for k in self.places], *self.numbers)
        if not self.container:
            return results
        results = results if isinstance(results, tuple | list) else [results]
        return self.container(zip(self.names, results, strict=True) if self.names else results)


def key_of(function: Any, arguments: Any, keywords: dict[str, Any]) -> tuple[Hashable, Reading]:
    """All that a call's steps and numbers depend on, apart from what it goes on to read."""
    reading = Reading()
    key = [*map(reading.describe, (function, *arguments, *keywords.values())), *keywords]
    if special := sys.modules.get("scipy.special"):
        key += special.geterr().values()
    return (*key, *np.geterr().values(), local.choosers()), reading


def is_unchanged(key: Hashable, before: Reading, *call: Any) -> bool:
    """Whether the call has left all as it was. Two arrays in a list may have changed places."""
    key_after, after = key_of(*call)
    are_in_place = all(map(operator.is_, after.objects, before.objects))
    return key_after == key and are_in_place and after.finds(before.reads)


def only_computed(reading: Reading, reach: Reach) -> bool:
    """All that was not copied for the function has been examined, unless it is inert."""
    met = (*reach.found.values(), *filter(is_inert, reading.objects))
    leads_out = any(map(_LEADING_OUT.fullmatch, reach.names))
    return reading.room >= 0 and not leads_out and all(map(_is_pure, met))


def _is_pure(x: Any) -> bool:
    if type(x) is not np.ufunc:
        return id(x) in _PURE or type(x) in PARTS or type(x) is CodeType
    homes = (vars(sys.modules.get(name, np)) for name in ("numpy", "scipy.special"))
    return x in RULES or any(home.get(x.__name__) is x for home in homes)
