"""Access to the generated numbers in `coefficients/`."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from mathkern.formats import FLOAT32, FLOAT64, SHORT, WIDE, Format

Values = tuple[float, ...]

_LENDERS = {WIDE: FLOAT64, SHORT: FLOAT32}
"""Whose numbers a format uses where it has none of its own."""


class Entry:
    """What one recipe made, for each format."""

    def __init__(self, by_format: dict[str, Any]) -> None:
        self._by_format = by_format

    def __getitem__(self, format: Format) -> Values:
        """A polynomial (lowest power first), the parts of a constant, or a table."""
        return tuple(map(float.fromhex, self._record(format)["values"]))

    def columns(self, format: Format) -> tuple[Values, ...]:
        """Several tables that share an index."""
        return tuple(tuple(map(float.fromhex, c)) for c in self._record(format)["columns"])

    def _record(self, format: Format) -> Any:
        return self._by_format.get(format.name) or self._by_format[_LENDERS[format].name]


@cache
def load(family: str) -> dict[str, Entry]:
    """The entries of one family, by the name of their recipe."""
    text = files("mathkern.coefficients").joinpath(f"{family}.toml").read_text("utf-8")
    return {name: Entry(by_format) for name, by_format in tomllib.loads(text).items()}
