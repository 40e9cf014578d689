"""Access to the generated numbers in `coefficients/`."""

import re
import tomllib
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

from mathkern.formats import FLOAT32, FLOAT64, SHORT, WIDE, Format

Values = tuple[float, ...]

_LENDERS = {WIDE: FLOAT64, SHORT: FLOAT32}
"""Whose numbers a format uses where it has none of its own."""


class Entry:
    """What one recipe made, for each format."""

    def __init__(self, by_format: dict[str, Any], read: Callable[[Any], Any] = dict) -> None:
        self._by_format, self._read = by_format, read

    def __getitem__(self, format: Format) -> Values:
        """A polynomial (lowest power first), the parts of a constant, or a table."""
        return tuple(map(float.fromhex, self._record(format)["values"]))

    def columns(self, format: Format) -> tuple[Values, ...]:
        """Several tables that share an index."""
        return tuple(tuple(map(float.fromhex, c)) for c in self._record(format)["columns"])

    def _record(self, format: Format) -> Any:
        stored = self._by_format.get(format.name) or self._by_format[_LENDERS[format].name]
        return self._read(stored)


@cache
def load(family: str) -> dict[str, Entry]:
    """The entries of one family, by the name of their recipe.

    Each table is parsed when it is first used. Parsing them all would double a first call's wait.
    """
    text = files("mathkern.coefficients").joinpath(f"{family}.toml").read_text("utf-8")
    parts = re.split(r"\n\[(\w+)\.(\w+)\](?=\n)", text)
    tables: dict[str, dict[str, str]] = {}
    for name, format, table in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        tables.setdefault(name, {})[format] = table
    return {name: Entry(by_format, cache(tomllib.loads)) for name, by_format in tables.items()}
