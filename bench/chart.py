"""The table of peers as a picture: each library's time as a multiple of mathkern's."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bench.races import Race

STYLES = {
    # by the start of a contender's name: its label, marker and colour
    "numpy": ("NumPy, SciPy", "o", "#6b6b6b"),
    "libmvec": ("libmvec", "s", "#d55e00"),
    "sleef": ("SLEEF", "^", "#0072b2"),
    "svml": ("Intel SVML", "D", "#009e73"),
    "torch": ("PyTorch", "v", "#cc79a7"),
    "jax": ("JAX", "p", "#e69f00"),
}


def _points(races: Sequence[Race], family: str, accurate: bool) -> list[tuple[float, int]]:
    return [
        (race.speedup(name), row)
        for row, race in enumerate(races)
        for name, error in race.errors.items()
        if name.startswith(family) and (error < 1) == accurate
    ]


def draw(by_type: Mapping[str, Sequence[Race]], file: Path) -> None:
    groups = list(by_type.items())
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
        axes.axvline(1, color="black", linewidth=1)
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:.3g}×")
        axes.set_yticks(range(len(group)), [race.name for race in group], fontsize=8)
        axes.set(ylim=(len(group) - 0.5, -0.5), title=dtype)
        axes.grid(color="#e8e8e8")
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    figure.legend(key.values(), key, loc="outside upper center", ncols=4, frameon=False)
    figure.supxlabel(
        "Time as a multiple of mathkern's: right of the line, mathkern is faster. "
        "Hollow marks err by 1 ULP or more.",
        fontsize=10,
    )
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "mathkern"}):
        figure.savefig(file, metadata={"Date": None})
