"""What the report knows of each function: one module for each family, with its `GUIDES` by name."""

from importlib import import_module

from mathkern.accuracy.guide import Guide, Guided
from mathkern.catalogue import Function


def guide(function: Function) -> Guide:
    if isinstance(function, Guided):
        return function.guide
    guides: dict[str, Guide] = import_module(f"{__name__}.{function.family}").GUIDES
    return guides[function.name]
