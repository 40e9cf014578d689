"""The findings of a survey as one self-contained HTML page, with error plotted against input."""

import itertools
import math
from collections.abc import Mapping, Sequence
from html import escape

import numpy as np

from mathkern.accuracy import report
from mathkern.accuracy.subject import rival
from mathkern.accuracy.survey import Finding
from mathkern.accuracy.tally import BINS, ErrorTally, bin_of

_LEFT, _TOP, _HEIGHT = 34, 6, 130
"""Of a plot's frame, which is one unit wide for each bin."""
_CEILING = 4
"""Larger errors are drawn along the top, unless the bound is higher."""
_TICKS = {1e-9: "10⁻⁹", 1: "1", 1e9: "10⁹"}

_STYLE = """
:root { color-scheme: light dark; --ours: #1f6fd6; --numpy: #d9822b; --rule: #8884 }
body { font: 14px/1.45 system-ui, sans-serif; max-width: 90rem; margin: 2rem auto; padding: 0 1rem }
p { max-width: 60rem } a { color: inherit }
.table { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 13px }
th, td { padding: .15rem .5rem; border-bottom: 1px solid var(--rule); text-align: right }
td { white-space: nowrap } td.at { white-space: normal } .left { text-align: left }
.broken { color: #d22; font-weight: 600 }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(21rem, 100%), 1fr));
  gap: 1.2rem }
figure { margin: 0 } figure:target { outline: 2px solid var(--rule); outline-offset: 4px }
svg text { font-size: 10px; fill: currentColor } svg line { stroke: var(--rule) }
svg line.bound { stroke: currentColor; stroke-dasharray: 3 3 }
svg path { fill: none; stroke: currentColor; stroke-width: 1.3; stroke-linejoin: round }
.ours { color: var(--ours) } .numpy { color: var(--numpy) }
"""


def html(findings: Sequence[Finding]) -> str:
    broken = [finding for finding in findings if not finding.tally.holds]
    verdict = f"{len(broken)} of {len(findings)} break a bound." if broken else "Every bound holds."
    faults = (f"<p class=broken>{'<br>'.join(map(escape, report.faults(r)))}</p>" for r in broken)
    headings = {heading: heading for heading in report.cells(findings[0])}
    return f"""<!doctype html>
<html lang=en><meta charset=utf-8><meta name=viewport content="width=device-width">
<title>mathkern accuracy</title><style>{_STYLE}</style>
<h1>mathkern accuracy</h1>
<p><b>{verdict}</b> {escape(report.setting(findings))}</p>
{"".join(faults)}
<div class=table><table><tr>{_tags("th", headings)}</tr>
{"".join(map(_table_row, findings))}</table></div>
<p>{escape(report.LEGEND)}</p>
<h2>Error against input</h2>
<p>The worst error in ULP for each stretch of the first argument, on an axis that is finest around
±1. The dashed line is the bound. Errors beyond the axis are drawn at the top.</p>
<div class=plots>{"".join(map(_figure, findings))}</div></html>
"""


def _tags(tag: str, cells: Mapping[str, str]) -> str:
    def classes(heading: str) -> str:
        return "left" * (heading in report.LEFT_ALIGNED) + " at" * (heading in ("at", "rival at"))

    return "".join(f'<{tag} class="{classes(h)}">{escape(cells[h])}</{tag}>' for h in cells)


def _table_row(finding: Finding) -> str:
    cells = report.cells(finding)
    name = escape(cells.pop("function"))
    link = f'<td class=left><a href="#{name}-{finding.dtype}">{name}</a></td>'
    return f"<tr{'' if finding.tally.holds else ' class=broken'}>{link}{_tags('td', cells)}</tr>\n"


def _figure(finding: Finding) -> str:
    name, right, bottom = escape(report.title(finding)), _LEFT + BINS, _TOP + _HEIGHT
    curves = {"ours": ("worst" if finding.own else report.author(finding), finding.tally)}
    curves |= {"numpy": (rival(finding.subject.function), finding.numpy)} if finding.numpy else {}
    highest = max(max(tally.profile) for _, tally in curves.values())
    top = 1 if highest <= 1 else 2 if highest <= 2 else _CEILING
    top = max(top, 2 ** math.ceil(math.log2(finding.subject.bound)))
    marks = []
    for error in sorted({*np.linspace(0, top, 5), finding.subject.bound}):
        y = bottom - error / top * _HEIGHT
        kind = "bound" if error == finding.subject.bound else "rule"
        marks.append(f'<line class={kind} x1={_LEFT} x2={right} y1="{y}" y2="{y}"/>')
        marks.append(f'<text x={_LEFT - 4} y="{y + 3}" text-anchor=end>{error:g}</text>')
    ticks = {_LEFT + BINS / 2: "0"}
    for (size, label), sign in itertools.product(_TICKS.items(), (-1, 1)):
        ticks[_LEFT + int(bin_of(np.array(sign * size)))] = "−" * (sign < 0) + label
    for x, label in ticks.items():
        marks.append(f'<line x1="{x}" x2="{x}" y1="{_TOP}" y2="{bottom}"/>')
        marks.append(f'<text x="{x}" y="{bottom + 13}" text-anchor=middle>{label}</text>')
    for kind, (_, tally) in reversed(curves.items()):
        marks.append(f'<path class={kind} d="{_path(tally, top)}"/>')
    key = "".join(
        f"<br><span class={kind}>{whose} {report.worst(tally)}{_at(finding, tally)}</span>"
        for kind, (whose, tally) in curves.items()
    )
    return (
        f'<figure id="{name}-{finding.dtype}"><figcaption><b>{escape(finding.name)}</b> '
        f'{finding.dtype}{key}</figcaption><svg viewBox="0 0 {right + 4} {bottom + 18}" role=img '
        f'aria-label="Error of {name} against its input">{"".join(marks)}</svg></figure>\n'
    )


def _at(finding: Finding, tally: ErrorTally) -> str:
    inputs = report.worst_inputs(finding, tally)
    return inputs and f" at {inputs}"


def _path(tally: ErrorTally, top: float) -> str:
    """A step for each bin, with gaps where nothing was measured."""
    steps = []
    for i, (before, error) in enumerate(itertools.pairwise([-1, *tally.profile])):
        y = round(_TOP + _HEIGHT * (1 - min(error / top, 1)))
        if error >= 0:
            steps.append(f"V{y}h1" if before >= 0 else f"M{_LEFT + i} {y}h1")
    return "".join(steps)
