"""After a kernel changes: rewrite the digests, sweep and search what changed, and record it.

The table goes to docs/accuracy.md, and each worst input to the tests. Exit 1 if a bound is broken.
"""

import argparse
import json
import re
import sys
import textwrap
from pathlib import Path

from mathkern.accuracy import digests, page, report
from mathkern.accuracy.survey import Row, survey
from mathkern.catalogue import FUNCTIONS
from mathkern.formats import FORMATS
from mathkern.ufuncs.threads import get_num_threads

ROOT = Path(__file__).resolve().parents[1]
MANUAL = ROOT / "docs" / "accuracy.md"
WORST = ROOT / "tests" / "accuracy" / "worst_inputs.json"
KEPT = 4
"""Worst inputs for each function and type: today's, and those of the kernels before."""


def is_main(row: Row) -> bool:
    """Whether a row is in the full table. The others are summed up."""
    return row.library == "mathkern" and FORMATS[row.dtype].bits > 16


def record_worst(rows: list[Row]) -> None:
    known: dict[str, list[str]] = json.loads(WORST.read_text())
    for row in filter(is_main, rows):
        cases = (row.tally.worst, row.tally.worst_scaled)
        if points := [" ".join(case.arguments) for case in cases if case.error > 0]:
            key = f"{row.name} {row.dtype}"
            known[key] = list(dict.fromkeys(points + known.get(key, [])))[:KEPT]
    lines = (f"{json.dumps(key)}: {json.dumps(points)}" for key, points in sorted(known.items()))
    WORST.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def summary(rows: list[Row]) -> str:
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        form = row.dtype if row.library == "mathkern" else f"`{row.library}` {row.dtype}"
        groups.setdefault((form, "exhaustive" if row.exhaustive else "searched"), []).append(row)
    lines = [
        "| form | inputs | functions | worst | misrounded | reversals | bounds broken |",
        "| --- | --- | --: | --: | --: | --: | --: |",
    ]
    for (form, method), group in sorted(groups.items()):
        tallies = [row.tally for row in group]
        lines.append(
            f"| {form} | {method} | {len(group)} | {max(t.worst.error for t in tallies):.3f} "
            f"| {sum(t.misrounded for t in tallies)} | {sum(t.unmonotonic for t in tallies)} "
            f"| {sum(not t.holds for t in tallies)} |"
        )
    return "\n".join(lines)


def write_manual(rows: list[Row]) -> None:
    parts = [
        textwrap.fill(report.setting(rows), 100),
        summary([row for row in rows if not is_main(row)]),
        textwrap.fill(report.LEGEND.replace("*", r"\*"), 100),
        report.markdown(list(filter(is_main, rows))),
    ]
    generated = re.compile(r"(?<=<!-- measured -->\n).*(?=<!-- end -->)", re.DOTALL)
    text = generated.sub(lambda _: "\n\n".join(parts) + "\n", MANUAL.read_text("utf-8"))
    MANUAL.write_text(text, "utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    effort = parser.add_mutually_exclusive_group()
    effort.add_argument("--digests", action="store_true", help="rewrite the digests and stop")
    effort.add_argument("--quick", action="store_true", help="short searches, and no sweep")
    parser.add_argument("--jobs", type=int, default=get_num_threads(), help="worker processes")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write the page of plots")
    args = parser.parse_args()
    digests.regenerate()
    if args.digests:
        return 0
    libraries = ["mathkern", "correctly_rounded"]
    rows = survey([*FUNCTIONS], [*FORMATS], libraries, exhaustive=not args.quick, workers=args.jobs)
    record_worst(rows)
    write_manual(rows)
    if args.html:
        args.html.write_text(page.html(rows), "utf-8")
    broken = [row for row in rows if not row.tally.holds]
    for row in broken:
        print(*report.faults(row), sep="\n  ")
    print(f"{len(rows) - len(broken)} of {len(rows)} hold their bounds")
    return int(bool(broken))


if __name__ == "__main__":
    sys.exit(main())
