"""The peers suite as a picture: each library's time as a multiple of mathkern's."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bench.peers import LIBRARIES, YARDSTICKS, with_yardsticks
from bench.report import by_table
from bench.timing import Result

STYLES = {
    # by the start of a contender's name: its label, marker and colour
    "numpy": ("NumPy, SciPy", "o", "#6b6b6b"),
    "libmvec": ("libmvec", "s", "#d55e00"),
    "sleef": ("SLEEF", "^", "#0072b2"),
    "mkl": ("MKL as shipped", "D", "#009e73"),
    "torch": ("PyTorch", "v", "#cc79a7"),
    "jax": ("JAX", "p", "#e69f00"),
}
TUNED = {"marker": "|", "color": "black", "markersize": 9, "linestyle": ""}


def _points(results: Sequence[Result], family: str, accurate: bool) -> list[tuple[float, int]]:
    return [
        (result.speedup(name), row)
        for row, result in enumerate(results)
        for name in LIBRARIES
        if name.startswith(family) and (form := result.fastest_form(name))
        if (result.errors[form] < 1) == accurate
    ]


def draw(results: Sequence[Result], file: Path) -> None:
    groups = list(by_table([with_yardsticks(result) for result in results]))
    rows = max(len(group) for _, group in groups)
    figure = Figure(figsize=(9, 1.7 + 0.2 * rows), layout="constrained")
    key = {}
    for axes, (dtype, group) in zip(np.ravel(figure.subplots(1, len(groups))), groups, strict=True):
        for family, (label, marker, colour) in STYLES.items():
            look = {"marker": marker, "color": colour, "markersize": 5, "linestyle": ""}
            for accurate in (True, False):
                if points := _points(group, family, accurate):
                    face = colour if accurate else "none"
                    axes.plot(*zip(*points, strict=True), markerfacecolor=face, **look)
                    key[label] = Line2D([], [], **look)  # type: ignore[arg-type]
        tuned = axes.plot([r.speedup("tuned MKL") for r in group], range(len(group)), **TUNED)
        axes.axvline(1, color="black", linewidth=1)
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:.3g}×")
        axes.set_yticks(range(len(group)), [result.row for result in group], fontsize=8)
        axes.set(ylim=(len(group) - 0.5, -0.5), title=dtype)
        axes.grid(color="#e8e8e8")
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    key[YARDSTICKS["tuned MKL"][0]] = tuned[0]
    figure.legend(key.values(), key, loc="outside upper center", ncols=4, frameon=False)
    figure.supxlabel(
        "Time as a multiple of mathkern's: right of the line, mathkern is faster. "
        "Hollow marks err by 1 ULP or more.",
        fontsize=10,
    )
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "mathkern"}):
        figure.savefig(file, metadata={"Date": None} if file.suffix == ".svg" else None)
