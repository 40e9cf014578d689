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
from functools import partial
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from mathkern.compiler.promotion import RULES
from mathkern.fusion import deferring, stand_ins
from mathkern.fusion.reach import Reach, is_inert
from mathkern.fusion.reading import NUMPY_NUMBERS, PARTS, Reading, Reads
from mathkern.patches import local

RESULT_TYPES = tuple, list, dict, OrderedDict

_MOST_REPEATS = 16
_ATTEMPTS, _ATTEMPTS_IN = 4, 32
"""In a long run of traced calls, as in a fit, only so many are examined for a repeat."""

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

    def run(self, reading: Reading) -> Any:
        results = self.loop(*[reading.objects[k] for k in self.places], *self.numbers)
        if not self.container:
            return results
        results = results if isinstance(results, tuple | list) else [results]
        return self.container(zip(self.names, results, strict=True) if self.names else results)


class _Arguments(Reading):
    """Its key has all that a call depends on, apart from what the function goes on to read."""

    def __init__(self, function: Any, arguments: Any, keywords: dict[str, Any]) -> None:
        super().__init__()
        described = map(self.describe, (function, *arguments, *keywords.values()))
        special = sys.modules.get("scipy.special")
        modes = *np.geterr().values(), *(special.geterr().values() if special else ())
        self.key = *described, *keywords, *modes, local.choosers()


class Repeats(dict[Hashable, Repeat]):
    """Those of one function. Each method takes a call's arguments and keywords."""

    def __init__(self, function: Any) -> None:
        self.function = function
        self.misses = 0
        """The calls that have been traced since the last repeat."""

    def find(self, *call: Any) -> Callable[[], Any] | None:
        if self:
            reading = _Arguments(self.function, *call)
            if (repeat := self.get(reading.key)) and reading.finds(repeat.reads):
                self.misses = 0
                return partial(repeat.run, reading)
        return None

    def begin(self, *call: Any) -> _Arguments | None:
        """For a call that is about to be traced."""
        self.misses += 1
        return _Arguments(self.function, *call) if self.misses % _ATTEMPTS_IN <= _ATTEMPTS else None

    def keep(self, repeat: Repeat, before: _Arguments, *call: Any) -> bool:
        """If the call has left all as it was. Tells whether the next is likely to be a repeat."""
        after = _Arguments(self.function, *call)
        are_in_place = all(map(operator.is_, after.objects, before.objects))  # as a list's arrays
        if not (after.key == before.key and are_in_place and after.finds(repeat.reads)):
            return False
        is_hopeful = self.misses == 1 or not self
        if len(self) >= _MOST_REPEATS:
            self.clear()
        self[before.key] = repeat
        return is_hopeful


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
