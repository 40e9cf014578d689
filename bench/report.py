"""A benchmark's tables, printed and written to `docs/tables/`. A whole benchmark reads so:

times = alternate({"mathkern": ours, "NumPy": theirs}, elements, seconds=0.1)
rows = [["exp", times["mathkern"], times["NumPy"] / times["mathkern"]], ...]
table = Table("float64", ["", "ns", "× NumPy"], with_mean(rows))
publish("name", "Title", "What was timed.", [table])
"""

import shlex
import sys
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import isnan, nan
from pathlib import Path
from statistics import geometric_mean

from tabulate import tabulate

from bench import machine

TABLES = Path(__file__).parents[1] / "docs" / "tables"
LEGEND = "A ratio (×) is the other's time over mathkern's, so above 1 mathkern is faster."

Row = Sequence[str | float]


@dataclass
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Row]
    """Numbers are rounded for display, and NaN is shown as a dash."""

    def render(self, markdown: bool = False) -> str:
        cells = [[c if isinstance(c, str) else figure(c) for c in row] for row in self.rows]
        body = tabulate(
            cells,
            self.header,
            "pipe" if markdown else "plain",
            disable_numparse=True,
            colalign=["left", *["right"] * (len(self.header) - 1)] if cells else None,
        )
        return f"## {self.title}\n\n{body}" if markdown else f"{self.title}\n{body}"


def figure(value: float) -> str:
    if isnan(value):
        return "-"
    return f"{value:.{3 if value < 0.2 else 2 if value < 10 else 1 if value < 100 else 0}f}"


def mean(values: Iterable[str | float]) -> float:
    """The geometric mean of those that are positive numbers."""
    numbers = [value for value in values if not isinstance(value, str) and value > 0]
    return geometric_mean(numbers) if numbers else nan


def with_mean(rows: Sequence[Row]) -> list[Row]:
    """The rows, under one that gives each column's geometric mean."""
    columns = list(zip(*rows, strict=True))[1:]
    return [["geometric mean", *map(mean, columns)], *rows]


def publish(
    name: str,
    title: str,
    method: str,
    tables: Iterable[Table],
    *,
    command: str | None = None,
    setting: str | None = None,
    write: bool = True,
) -> None:
    """Print the tables, and write them to `docs/tables/NAME.md`. Put the summary first.

    By default the command is the one now running, and the setting is `machine.describe()`. A
    partial run passes `write=False`, so that it does not replace the page.
    """
    command = command or shlex.join(["python", *sys.orig_argv[1:]])
    origin = f"Written by `{command}` on {setting or machine.describe()}."
    notes = [textwrap.fill(" ".join(text.split()), 100) for text in (method, origin)]
    print(f"# {title}", *notes, sep="\n", end="\n\n", flush=True)
    parts = [f"# {title}", *notes]
    for table in tables:
        print(table.render(), end="\n\n", flush=True)
        parts.append(table.render(markdown=True))
    if write:
        TABLES.mkdir(exist_ok=True)
        (TABLES / f"{name}.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")
