"""One function on ordinary inputs in the cache, beside other libraries, with each one's error."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import isnan, nan

import numpy as np

from bench import inputs, rivals
from bench.report import LEGEND, Row, Table, figure, mean
from bench.timing import Call, alternate
from mathkern.accuracy import reference
from mathkern.accuracy.families import guide
from mathkern.accuracy.floats import Array, Exact, distance
from mathkern.catalogue import Function
from mathkern.formats import FORMATS

OURS = "mathkern"
METHOD = f"""Each function runs on one thread, with `out=`, on {inputs.SIZE} elements from its
ordinary range. {LEGEND} `numpy` is NumPy's function, else SciPy's, else the usual expression."""
JUDGED = 4096
"""How many of the timed inputs the errors are measured on."""


@dataclass(frozen=True)
class Race:
    name: str
    times: dict[str, float]
    """Nanoseconds per element."""
    errors: dict[str, float]
    """The worst in ULP."""

    @classmethod
    def of(
        cls,
        function: Function,
        dtype: str,
        peers: Sequence[str],
        seconds: float,
        **others: Callable[..., object],
    ) -> "Race":
        """`others` are more contenders, or take the place of some. They are given the operands."""
        arguments, out = inputs.ordinary(function, dtype), inputs.outputs(function, dtype)
        ours, usual = inputs.pair(function, arguments, out)
        calls: dict[str, Call] = {OURS: ours, "numpy": usual}
        calls |= rivals.forms(peers, function, arguments, out[0])
        calls |= {name: partial(other, *ours.args) for name, other in others.items()}
        judged = [x[:JUDGED] for x in arguments]
        exact = reference.estimate(function, FORMATS[dtype], judged)[0]
        shares = _ulp_shares(function, judged, exact)
        times = alternate(calls, inputs.SIZE, seconds)
        # Of a library's variants, the fastest stands for it.
        forms = {form.partition("@")[0]: form for form in sorted(times, key=lambda f: -times[f])}
        return cls(
            function.name,
            {name: times[form] for name, form in forms.items()},
            {name: _error(calls[form], out[0], exact, shares) for name, form in forms.items()},
        )

    def speedup(self, rival: str) -> float:
        """`any` is the fastest peer, and `accurate` the fastest under 1 ULP. NaN if none ran."""
        if rival in ("any", "accurate"):
            peers = [n for n, e in self.errors.items() if n != OURS and (e < 1 or rival == "any")]
            return min(map(self.speedup, peers), default=nan)
        return self.times.get(rival, nan) / self.times[OURS]

    def cell(self, name: str) -> str:
        if name not in self.times:
            return "-"
        speed = self.times[OURS] if name == OURS else self.speedup(name)
        return f"{figure(speed)} ({self.errors[name]:.2f})"


def _ulp_shares(function: Function, arguments: Sequence[Array], exact: Exact) -> Array | float:
    """Each result's ULP over that of the function's unit, such as an amplitude, if it has one."""
    if not (unit := guide(function).unit) or exact.nearest.itemsize == 2:
        return 1.0
    size = np.abs(exact.nearest)
    measure = np.fmax(size, unit(*(x.astype(np.float64) for x in arguments))).astype(size.dtype)
    return np.nan_to_num(np.spacing(size) / np.spacing(measure), nan=1.0)


def _error(call: Call, out: Array, exact: Exact, shares: Array | float) -> float:
    """Of the very call that is timed. Of several results, the first."""
    out.fill(0)
    returned = call()
    result = returned[0] if isinstance(returned, tuple) else out if returned is None else returned
    values = np.asarray(result)[:JUDGED].astype(exact.nearest.dtype)
    return float((np.abs(distance(values, exact.nearest) - exact.offset) * shares).max())


def summary(groups: Mapping[str, Sequence[Race]], yardsticks: Mapping[str, str]) -> Table:
    """For each group and each rival, given by name and description, the mean and the worst."""
    rows: list[Row] = []
    for group, races in groups.items():
        for rival, description in yardsticks.items():
            ratios = {r.name: r.speedup(rival) for r in races if not isnan(r.speedup(rival))}
            if ratios:
                worst = min(ratios, key=ratios.__getitem__)
                cells = str(len(ratios)), mean(ratios.values()), f"{worst} {figure(ratios[worst])}"
                rows.append([f"{group}: {description}", *cells])
    return Table("Summary", ["times as fast as", "functions", "geometric mean", "least"], rows)


def details(title: str, races: Sequence[Race], order: Sequence[str]) -> Table:
    names = [name for name in order if any(name in race.times for race in races)]
    rows = [[race.name, *map(race.cell, (OURS, *names))] for race in races]
    header = ["", f"{OURS} ns", *(f"× {name}" for name in names)]
    return Table(f"{title} (in brackets, the worst ULP on {JUDGED} inputs)", header, rows)
