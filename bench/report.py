"""Results as tables, for the terminal and for Markdown."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isnan
from statistics import geometric_mean

from tabulate import tabulate

from bench.timing import OURS, Result

MISS = "!"
LEGEND = (
    "Times are ns per element. A ratio (×) is the rival's time over mathkern's, so above 1 "
    f"mathkern is faster; {MISS} marks a missed goal."
)
WIDEST = 14
"""Columns in a table, beyond which each rival gets a table of its own."""


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]

    def render(self, markdown: bool = False) -> str:
        body = tabulate(
            self.rows,
            self.header,
            "pipe" if markdown else "plain",
            disable_numparse=True,
            colalign=["left", *["right"] * (len(self.header) - 1)],
        )
        return f"### {self.title}\n\n{body}" if markdown else f"{self.title}\n{body}"


def figure(value: float) -> str:
    if isnan(value):
        return "-"
    return f"{value:.{3 if value < 0.2 else 2 if value < 10 else 1 if value < 100 else 0}f}"


def ratio(value: float, missed: bool) -> str:
    return MISS * missed + figure(value)


def distinct(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))


def by_table(results: Sequence[Result]) -> Iterator[tuple[str, list[Result]]]:
    for table in distinct(result.table for result in results):
        yield table, [result for result in results if result.table == table]


def _column(results: Sequence[Result], rows: list[str], rival: str, goal: float) -> list[str]:
    """Mathkern's times or its ratios to a rival, then their geometric mean and the worst."""
    values = {r.row: r.times[OURS] if rival == OURS else r.speedup(rival) for r in results}
    missed = {result.row for result in results if result.misses(rival)}
    cells = [ratio(values[row], row in missed) if row in values else "-" for row in rows]
    present = [value for value in values.values() if not isnan(value)]
    if not present:
        return [*cells, "-", "-"]
    worst = max(present) if rival == OURS else min(present)
    mean = geometric_mean(present)
    return [*cells, ratio(mean, mean < goal), figure(worst)]


def grids(results: Sequence[Result], mean_goals: Mapping[str, float] = {}) -> Iterator[Table]:
    """A row for each function, and a column for each variant and contender."""
    for title, group in by_table(results):
        rows = distinct(result.row for result in group)
        variants = distinct(result.column for result in group)
        names = distinct(form.partition("@")[0] for result in group for form in result.times)
        together = len(names) * len(variants) <= WIDEST
        for part in [names] if together else [[name] for name in names]:
            units = {name: "ns" if name == OURS else f"× {name}" for name in part}
            keys = [(name, variant) for name in part for variant in variants]
            columns = [
                _column([r for r in group if r.column == v], rows, n, mean_goals.get(n, 0))
                for n, v in keys
            ]
            header = [f"{v} {units[n]}".strip() if together else v for n, v in keys]
            lines = zip([*rows, "geometric mean", "worst"], *columns, strict=True)
            heading = title if together else f"{title}: {units[part[0]]}"
            yield Table(heading, ["", *header], [list(line) for line in lines])
