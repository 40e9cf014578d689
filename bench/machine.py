"""What the figures were measured on."""

import platform
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

from mathkern.compiler.host import host


@cache
def processor() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return name[1] if name else platform.machine()


def is_intel() -> bool:
    return "Intel" in processor()


def describe() -> str:
    packages = ", ".join(f"{name} {version(name)}" for name in ("mathkern", "numpy", "scipy"))
    return f"{processor()} ({host().cpu}, {host().vector_bits}-bit vectors), {packages}"
