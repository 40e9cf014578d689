"""Command-line values that the benchmark's programs share."""

from argparse import ArgumentTypeError
from collections.abc import Sequence

from mathkern.catalogue import ALIASES, FUNCTIONS, TWINS


def function_name(text: str) -> str:
    name = (ALIASES | TWINS).get(text.lower(), text.lower())
    if name != "all" and name not in FUNCTIONS:
        raise ArgumentTypeError(f"{text!r} is none of mathkern's kernels")
    return name


def named_functions(names: Sequence[str], default: Sequence[str]) -> list[str]:
    return list(FUNCTIONS if "all" in names else dict.fromkeys(names or default))
