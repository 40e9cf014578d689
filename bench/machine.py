"""What the figures were measured on."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

import mathkern
from mathkern.compiler.host import host

HELD_TO_AVX2 = {
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+f16c,+bmi2,+sse4.2,-avx512f",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}
"""The environment in which mathkern and NumPy do without AVX-512. The other peers follow."""


def cores() -> int:
    return len(os.sched_getaffinity(0))


def describe(*packages: str) -> str:
    """The processor, and the versions of mathkern, NumPy, SciPy and these other packages."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else platform.machine()
    others = (f"{name} {version(name)}" for name in ("numpy", "scipy", *packages))
    versions = f"mathkern {mathkern.__version__}", *others
    return f"{processor} ({host().cpu}, {host().vector_bits}-bit vectors), {', '.join(versions)}"
