"""After a kernel changes: renew its digests, sweep and search it, and record what that found.

Each record holds the digest that it certifies, so only loops whose bits have changed are measured.
The tables under docs/ are written from the records. Exit 1 if a bound is broken.
"""

import argparse
import json
import sys
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mathkern.accuracy import digests, first_stage, report
from mathkern.accuracy.survey import Finding, survey
from mathkern.accuracy.tally import ErrorTally
from mathkern.catalogue import MEASURED
from mathkern.compiler.operands import Loop
from mathkern.formats import FLOAT64, FORMATS
from mathkern.ufuncs.threads import get_num_threads

ROOT = Path(__file__).resolve().parents[1]
TABLES = ROOT / "docs" / "tables" / "accuracy.md"
RECORDS = ROOT / "tests" / "accuracy" / "certified"
WORST = ROOT / "tests" / "accuracy" / "worst_inputs.json"
KEPT = 4
"""Worst inputs for each function and type: today's, and those of the kernels before."""


def read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text("utf-8")) if path.exists() else {}


def update(path: Path, key: str, value: object) -> None:
    """A line for each key keeps the differences between commits small."""
    entries = sorted((read(path) | {key: value}).items())
    lines = (f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries)
    path.parent.mkdir(exist_ok=True)
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8", newline="\n")


def records_of(loop: Loop) -> Path:
    return RECORDS / f"{loop.function.name}.json"


def library_of(loop: Loop) -> str:
    return "correctly_rounded" if loop.correctly_rounded else "mathkern"


def is_main(finding: Finding) -> bool:
    """Whether a finding is in the full table. The others are summed up."""
    return finding.library == "mathkern" and FORMATS[finding.dtype].bits > 16


def has_first_stage(loop: Loop) -> bool:
    return loop.correctly_rounded and loop.format is FLOAT64 and len(loop.outputs) == 1


def certify(loop: Loop, digest: str, finding: Finding) -> None:
    def figures(tally: ErrorTally) -> dict[str, Any]:
        return {name: value for name, value in asdict(tally).items() if value and name != "profile"}

    record = {"digest": digest, "exhaustive": finding.exhaustive, "tally": figures(finding.tally)}
    if has_first_stage(loop):
        record["first_stage"] = share = first_stage.worst_share(loop.entry)
        if not share < 1:
            sys.exit(f"the first stage of {loop} errs by {share:g} times its bound")
    update(
        records_of(loop), str(loop), record | {"numpy": finding.numpy and figures(finding.numpy)}
    )
    cases = (finding.tally.worst, finding.tally.worst_scaled)
    if is_main(finding) and (points := [" ".join(c.arguments) for c in cases if c.error > 0]):
        key = f"{finding.name} {finding.dtype}"
        update(WORST, key, list(dict.fromkeys(points + read(WORST).get(key, [])))[:KEPT])


def recorded(loop: Loop) -> Finding | None:
    if not (record := read(records_of(loop)).get(str(loop))):
        return None
    tally, numpy = (
        record[part] and ErrorTally.from_json(record[part]) for part in ("tally", "numpy")
    )
    facts = loop.function.name, loop.format.name, library_of(loop)
    return Finding(*facts, record["exhaustive"], tally, numpy)


def summary(findings: list[Finding]) -> str:
    groups: dict[tuple[str, str], list[ErrorTally]] = {}
    for finding in findings:
        form = (
            finding.dtype
            if finding.library == "mathkern"
            else f"`{finding.library}` {finding.dtype}"
        )
        method = "exhaustive" if finding.exhaustive else "searched"
        groups.setdefault((form, method), []).append(finding.tally)
    rows = [
        {
            "form": form,
            "inputs": method,
            "functions": len(tallies),
            "worst": report.figure(max(tally.worst.error for tally in tallies)),
            "misrounded": sum(tally.misrounded for tally in tallies),
            "reversals": sum(tally.unmonotonic for tally in tallies),
            "bounds broken": sum(not tally.holds for tally in tallies),
        }
        for (form, method), tallies in sorted(groups.items())
    ]
    return report.table(rows, "pipe")


def full_table(findings: list[Finding]) -> str:
    rows = (report.cells(finding).items() for finding in findings if is_main(finding))
    return report.table([{h: cell.replace("*", r"\*") for h, cell in row} for row in rows], "pipe")


def first_stages() -> str:
    heading = "worst error found, as a share of the bound"
    rows = [
        {"function": loop.function.name, heading: report.figure(record["first_stage"])}
        for loop in filter(has_first_stage, digests.loops())
        if (record := read(records_of(loop)).get(str(loop)))
    ]
    return report.table(rows, "pipe")


def write_tables() -> None:
    findings = [finding for loop in digests.loops() if (finding := recorded(loop))]
    parts = [
        "# Measured errors",
        "<!-- Written by scripts/update_accuracy.py. -->",
        "[Accuracy](../accuracy.md) explains how these figures are measured.",
        textwrap.fill(report.setting(findings), 100),
        summary(findings),
        textwrap.fill(report.LEGEND.replace("*", r"\*"), 100),
        full_table(findings),
        "## The first stages of correctly rounded float64, before rounding",
        first_stages(),
    ]
    TABLES.write_text("\n\n".join(parts) + "\n", "utf-8", newline="\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", metavar="FUNCTION", help="by default, all of them")
    effort = parser.add_mutually_exclusive_group()
    effort.add_argument("--digests", action="store_true", help="renew the digests and stop")
    effort.add_argument("--tables", action="store_true", help="write the tables and stop")
    effort.add_argument("--fresh", action="store_true", help="measure unchanged loops too")
    parser.add_argument("--jobs", type=int, default=get_num_threads(), help="worker processes")
    args = parser.parse_args()
    if unknown := sorted(set(args.functions) - set(MEASURED)):
        parser.error(f"no function {', '.join(unknown)}")
    if args.tables:
        write_tables()
        return 0

    broken = 0
    for name in args.functions or MEASURED:
        changed = {}
        for loop in (loop for loop in digests.loops() if loop.function.name == name):
            digest = digests.digest(loop, digests.ufunc(loop))
            update(digests.FILE, str(loop), digest)
            if args.fresh or read(records_of(loop)).get(str(loop), {}).get("digest") != digest:
                changed[loop.format.name, library_of(loop)] = loop, digest
        if args.digests or not changed:
            continue
        dtypes, libraries = (list(dict.fromkeys(column)) for column in zip(*changed, strict=True))
        for finding in survey([name], dtypes, libraries, exhaustive=True, workers=args.jobs):
            print(f"{report.title(finding)} {finding.dtype}: {finding.tally}", flush=True)
            broken += not finding.tally.holds
            if finding.tally.holds and (finding.dtype, finding.library) in changed:
                certify(*changed[finding.dtype, finding.library], finding)
    if not (args.functions or args.digests):
        write_tables()
    return int(bool(broken))


if __name__ == "__main__":
    sys.exit(main())
