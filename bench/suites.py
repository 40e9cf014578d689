"""Every suite, and what it times when no function or type is named."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from bench import peers, report, unusual, usage
from bench.rivals import RIVALS
from bench.timing import Case, Result
from mathkern.catalogue import CORRECTLY_ROUNDED, FUNCTIONS, Function
from mathkern.formats import FORMATS


@dataclass(frozen=True)
class Suite:
    summary: str
    cases: Callable[[Function, str, Namespace], Iterable[Case]]
    functions: Sequence[str]
    seconds: float = 0.05
    """For each case."""
    dtypes: Sequence[str] = ("float32", "float64")
    tables: Callable[[Sequence[Result]], Iterable[report.Table]] = report.grids
    peers: Sequence[str] = ()


_ALL = tuple(FUNCTIONS)
_SAMPLE = ("exp", "log", "sin", "tanh", "arctan2", "power")

# fmt: off
SUITES = {
    "peers": Suite("beside every vector math library, with their errors", peers.cases,
                   peers.COMMON, 0.25, tables=peers.tables, peers=tuple(RIVALS)),
    "functions": Suite("every function and type, beside its usual NumPy or SciPy form",
                       usage.functions, _ALL, dtypes=tuple(FORMATS)),
    "rounded": Suite("correctly rounded float32, beside NumPy or SciPy and the default kernel",
                     usage.rounded, CORRECTLY_ROUNDED, 0.1, dtypes=("float32",),
                     tables=partial(report.grids, mean_goals={"numpy": 3})),
    "patched": Suite("NumPy's functions under patch_numpy", usage.patched, _ALL),
    "exponents": Suite("power with a scalar 2, 0.5 or -1", usage.exponents, ("power",)),
    "sizes": Suite("1 to 10^8 elements on all threads, with and without out=", usage.sizes,
                   ("exp", "sin")),
    "layouts": Suite("strides, broadcasts, scalars, integers and where=", usage.layouts, _SAMPLE),
    "unusual": Suite("NaN, zeros, infinities, masked logits, tiny values and huge angles",
                     unusual.cases, (*_SAMPLE, "fmod"), 0.03, peers=("sleef",)),
}
# fmt: on
