"""The complex functions, beside NumPy's and SVML's."""

from collections.abc import Sequence
from functools import partial

import numpy as np

import mathkern
from bench import inputs, native, rivals
from bench.arguments import Selection
from bench.races import JUDGED, Race, details, summary
from bench.report import LEGEND, publish
from bench.timing import Call, alternate
from mathkern.accuracy import reference
from mathkern.accuracy.floats import Array, distance
from mathkern.catalogue import COMPLEX
from mathkern.compiler.host import host
from mathkern.formats import FORMATS

SECONDS = 0.1
EXPONENTS = 2.5, 3, -7
RIVALS = {"numpy": "NumPy", "svml-ha": "SVML HA", "svml": "SVML"}


def _race(title: str, name: str, parts: Sequence[Array], seconds: float) -> Race:
    function, format, bits = COMPLEX[name], FORMATS[parts[0].dtype.name], host().vector_bits
    z, *others = (x + 1j * y for x, y in zip(parts[::2], parts[1::2], strict=True))
    out = np.empty_like(z)
    calls: dict[str, Call] = {
        library.__name__: partial(getattr(library, name), z, *others, out)
        for library in (mathkern, np)
    }
    svml = rivals.load("svml")
    if isinstance(svml, rivals.Svml):
        for rival, tier in (("svml-ha", "_ha"), ("svml", "")):
            lanes = bits // 8 // z.itemsize
            if address := svml.address(function.name, format.bits == 32, lanes, tier, bits):
                calls[rival] = native.over_registers(address, bits, [z, *others], out)
    exact = reference.estimate(function, format, [part[:JUDGED] for part in parts])

    modulus = np.hypot(exact[0].nearest, exact[1].nearest)

    def error(call: Call) -> float:
        out.fill(0)
        call()
        pairs = zip((out.real[:JUDGED].copy(), out.imag[:JUDGED].copy()), exact, strict=True)
        if others:
            gaps = (p - e.nearest - e.offset * np.spacing(abs(e.nearest)) for p, e in pairs)
            return max(float(np.abs(gap / np.spacing(modulus)).max()) for gap in gaps)
        return max(np.abs(distance(part, e.nearest) - e.offset).max() for part, e in pairs)  # type: ignore[no-any-return]

    errors = {contender: error(call) for contender, call in calls.items()}
    return Race(title, alternate(calls, inputs.SIZE, seconds), errors)


def complex(selection: Selection) -> None:
    """The complex64 and complex128 functions, and exp(1j*phase)."""
    seconds, groups = SECONDS * selection.patience, {}
    for dtype in selection.dtypes():
        names = [name for name in COMPLEX if name in (selection.names or COMPLEX)]
        races = [_race(n, n, inputs.ordinary(COMPLEX[n], dtype), seconds) for n in names]
        _, phase = inputs.ordinary(COMPLEX["exp"], dtype)
        races.append(_race("exp(1j*phase)", "exp", [np.zeros_like(phase), phase], seconds))
        x, y, *_ = inputs.ordinary(COMPLEX["power"], dtype)
        for exponent in EXPONENTS if "power" in names else ():
            parts = [x, y, np.full_like(x, exponent), np.zeros_like(x)]
            races.append(_race(f"power(z, {exponent})", "power", parts, seconds))
        groups[np.result_type(dtype, 1j).name] = races
    method = f"""Each function runs on one thread, with `out=`, on {inputs.SIZE} elements from its
    ordinary range. {LEGEND} An error is that of the worse part, in ULP of that part or, for
    `power`, of the modulus."""
    tables = [summary(groups, RIVALS), *(details(*group, list(RIVALS)) for group in groups.items())]
    publish("complex", "Complex functions", method, tables, command="python -m bench complex",
            setting=rivals.describe(["svml"]), write=selection.is_whole)  # fmt: skip
