"""Access to the generated numbers in `mathkern/coefficients/`."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from mathkern.formats import FLOAT64, WIDE, Format

Values = tuple[float, ...]


class Entry:
    """What one recipe made, for each format. WIDE borrows float64's numbers if it has none."""

    def __init__(self, by_format: dict[str, Any]) -> None:
        self._by_format = by_format

    def __getitem__(self, format: Format) -> Values:
        """A polynomial (lowest power first), the parts of a constant, or a table."""
        return tuple(map(float.fromhex, self._record(format)["values"]))

    def columns(self, format: Format) -> tuple[Values, ...]:
        """Several tables that share an index."""
        return tuple(tuple(map(float.fromhex, c)) for c in self._record(format)["columns"])

    def _record(self, format: Format) -> Any:
        borrows = format is WIDE and format.name not in self._by_format
        return self._by_format[(FLOAT64 if borrows else format).name]


@cache
def load(family: str) -> dict[str, Entry]:
    """The entries of one family, by the name of their recipe."""
    text = files("mathkern").joinpath("coefficients", f"{family}.toml").read_text("utf-8")
    return {name: Entry(by_format) for name, by_format in tomllib.loads(text).items()}
