"""Fly a million random routes: the great-circle distance and first bearing of each.

The same few lines run on NumPy and on mathkern. Then each function in them is timed alone, and
its error is measured on the very arguments that it met.
"""

from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

import mathkern as mk
from bench.report import Row, Table
from bench.timing import Call, alternate
from mathkern.accuracy.floats import Array
from mathkern.accuracy.judge import judge
from mathkern.accuracy.subject import Subject

ROUTES, JUDGED, ROUNDS = 1_000_000, 50_000, 7
EARTH_RADIUS_KM = 6371.0088
USED = ("radians", "sin", "cos", "hypot", "arctan2", "degrees")
HEADER = ("", "NumPy ms", "mathkern ms", "speed-up", "NumPy worst ULP", "mathkern worst ULP")


def routes(xp: Any, *degrees: Array) -> tuple[Array, Array]:
    """Kilometres and bearing, by the form that is well conditioned at every distance."""
    start, end, longitude = map(xp.radians, degrees)
    sin_start, cos_start, sin_end, cos_end = xp.sin(start), xp.cos(start), xp.sin(end), xp.cos(end)
    across = cos_end * xp.cos(longitude)
    east, north = cos_end * xp.sin(longitude), cos_start * sin_end - sin_start * across
    angle = xp.arctan2(xp.hypot(east, north), sin_start * sin_end + cos_start * across)
    return EARTH_RADIUS_KM * angle, xp.degrees(xp.arctan2(east, north))


def arguments_met(places: list[Array]) -> dict[str, tuple[Array, ...]]:
    """What each function is last called with."""
    met = {}

    def noting(name: str, *arguments: Array) -> Any:
        met[name] = arguments
        return getattr(mk, name)(*arguments)

    routes(SimpleNamespace(**{name: partial(noting, name) for name in USED}), *places)
    return met


def speeds(theirs: Call, ours: Call) -> list[float]:
    """NumPy's milliseconds and mathkern's, and their ratio."""
    times = alternate({"theirs": theirs, "ours": ours}, 10**6, 0, ROUNDS)
    return [*times.values(), times["theirs"] / times["ours"]]


def worst_ulp(name: str, library: str, arguments: tuple[Array, ...]) -> float:
    subject = Subject.named(name, arguments[0].dtype.name, library)
    return float(judge(subject, [x[:JUDGED] for x in arguments])[1].max())


def main() -> None:
    random = np.random.default_rng(0)
    latitudes = np.degrees(np.arcsin(random.uniform(-1, 1, (2, ROUTES))))
    coordinates = [*latitudes, random.uniform(-180, 180, ROUTES)]
    print(f"Great-circle distance and bearing of {ROUTES:,} routes.")
    print(f"NumPy has one thread and mathkern {mk.get_num_threads()}. A first run compiles.")
    for dtype in ("float32", "float64"):
        places = [x.astype(dtype) for x in coordinates]
        rows: list[Row] = []
        for name, arguments in arguments_met(places).items():
            times = speeds(*(partial(getattr(xp, name), *arguments) for xp in (np, mk)))
            errors = (worst_ulp(name, library, arguments) for library in ("numpy", "mathkern"))
            rows.append([name, *times, *errors])
        rows.append(["whole program", *speeds(*(partial(routes, xp, *places) for xp in (np, mk)))])
        print(f"\n{Table(dtype, HEADER, rows).render()}")
    print(f"\nErrors are over the first {JUDGED:,} routes; the worst is confirmed by mpmath.")


if __name__ == "__main__":
    main()
