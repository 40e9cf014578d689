"""Command-line values that the benchmark's programs share."""

from argparse import ArgumentTypeError
from collections.abc import Sequence
from dataclasses import dataclass

from mathkern.catalogue import COMPLEX_VALUED, FUNCTIONS, OTHER_NAMES, Function, elementary

ELEMENTARY = [function.name for function in elementary.DECLARED]
"""The functions that are timed on uniform draws. `special` has the others."""


def function_name(text: str) -> str:
    name = OTHER_NAMES.get(text.lower(), text.lower())
    if name != "all" and name not in FUNCTIONS | COMPLEX_VALUED:
        raise ArgumentTypeError(f"{text!r} is none of mathkern's kernels")
    return name


def named_functions(names: Sequence[str], default: Sequence[str]) -> list[str]:
    return list(FUNCTIONS if "all" in names else dict.fromkeys(names or default))


@dataclass(frozen=True)
class Selection:
    """The part of a benchmark that was asked for. By default, all of it."""

    names: Sequence[str] = ()
    types: Sequence[str] = ()
    patience: float = 1.0
    """A factor on the time that is spent on each case."""

    @property
    def is_whole(self) -> bool:
        return not (self.names or self.types)

    def functions(self, default: Sequence[str]) -> list[Function]:
        return [
            FUNCTIONS[name] for name in named_functions(self.names, default) if name in FUNCTIONS
        ]

    def dtypes(self, default: Sequence[str] = ("float32", "float64")) -> list[str]:
        return list(dict.fromkeys(self.types or default))
