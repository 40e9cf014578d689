"""From what a user asks for to loops, and their names in C."""

import difflib
import inspect
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from mathkern.catalogue import MEASURED, OTHER_NAMES, REEXPORTS, UFUNCS, Function
from mathkern.compiler.operands import Loop
from mathkern.compiler.promotion import RULES
from mathkern.export.interface import Entries, c_name
from mathkern.export.libm.symbols import C_NAMES
from mathkern.formats import FLOAT32, FLOAT64, Format
from mathkern.fusion.calls import Fused
from mathkern.operation import Operation
from mathkern.options import type_name

_KNOWN = MEASURED | UFUNCS
_FORMATS = {format.name: format for format in (FLOAT32, FLOAT64)}


def select(functions: Any, dtypes: Any, correctly_rounded: bool) -> Entries:
    formats = list(map(_format, _listed(dtypes or list(_FORMATS))))
    if isinstance(functions, Mapping):
        named = list(functions.items())
    else:
        given = _listed(functions)
        if "all" in given:
            given.remove("all")
            given += [name for name in _KNOWN if any(_loops(name, formats, correctly_rounded))]
        named = [(getattr(each, "__name__", each), each) for each in given]
    entries: Entries = {}
    for name, function in named:
        if not (loops := list(_loops(function, formats, correctly_rounded))):
            form = "correctly rounded form" if correctly_rounded else "form"
            raise ValueError(f"{name} has no {form} in {' or '.join(f.name for f in formats)}")
        if not re.fullmatch(r"[A-Za-z0-9_]+", str(name)):
            raise ValueError(f"{name} is no name in C: pass a dictionary from names to functions")
        for loop in loops:
            symbol = c_name(name, loop)
            if entries.setdefault(symbol, loop) != loop:
                raise ValueError(f"two different functions would both be named {symbol}")
    if not entries:
        raise ValueError("name at least one function to export")
    return entries


def select_for_libm(functions: Any, dtypes: Any, correctly_rounded: bool) -> list[Loop]:
    """By default, all. A function that has no correctly rounded form keeps its ordinary one."""
    formats = dict.fromkeys(map(_format, _listed(dtypes or list(_FORMATS))))
    by_c_name = {name: function for function, name in C_NAMES.items()}
    names = [getattr(each, "__name__", each) for each in _listed(functions or "all")]
    chosen = C_NAMES if "all" in names else [by_c_name.get(x) or _function_named(x) for x in names]
    if lacking := [function.name for function in chosen if function not in C_NAMES]:
        raise ValueError(f"the library has no {lacking[0]}: export it as a header or an object")
    return [
        Loop.of(f, format, correctly_rounded=correctly_rounded and format in f.rounded_formats)
        for f in dict.fromkeys(chosen)
        for format in formats
    ]


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _format(dtype: Any) -> Format:
    name = type_name(dtype) if isinstance(dtype, str) else np.dtype(dtype).name
    if name not in _FORMATS:
        advice = "; a complex function has C's name, such as cexp" * name.startswith("complex")
        raise ValueError(f"functions are exported in float32 and float64, not {name}{advice}")
    return _FORMATS[name]


def _loops(given: Any, formats: list[Format], rounded: bool) -> Iterator[Loop]:
    if isinstance(given, Loop):
        yield from [] if rounded else [given]
    elif isinstance(given, Fused):
        parameters = inspect.signature(given).parameters.values()
        count = sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)
        yield from (given.loop(*[format.dtype] * count) for format in formats if not rounded)
    else:
        if isinstance(given, str):
            function: Operation = _function_named(given)
        elif isinstance(given, np.ufunc) and given in RULES:
            function, rounded = RULES[given].function, rounded or RULES[given].correctly_rounded
        else:
            raise TypeError(
                f"cannot export {given!r}: give a name, one of mathkern's ufuncs, or a function "
                "from mathkern.fuse or mathkern.approximate"
            )
        for format in formats:
            if not rounded or format in getattr(function, "rounded_formats", ()):
                yield Loop.of(function, format, correctly_rounded=rounded)


def _function_named(name: str) -> Function:
    if name in REEXPORTS:
        raise ValueError(f"{name} is exact, so C's own function or operator gives the same bits")
    if function := _KNOWN.get(OTHER_NAMES.get(name, name)):
        return function
    close = difflib.get_close_matches(name, [*_KNOWN, *OTHER_NAMES])
    raise ValueError(
        f"no function {name!r} to export" + f"; did you mean {' or '.join(close)}?" * bool(close)
    )
