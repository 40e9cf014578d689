"""The processor that this process runs on."""

import os
from functools import cache
from typing import TYPE_CHECKING

from llvmlite import binding

if TYPE_CHECKING:
    from mathkern.lanes.target import Target


@cache
def description() -> tuple[str, str, str]:
    """LLVM's triple, CPU and features for this machine, or those that Numba's variables ask for."""
    cpu = os.environ.get("NUMBA_CPU_NAME") or binding.get_host_cpu_name()
    features = os.environ.get("NUMBA_CPU_FEATURES")
    if features is None:
        try:
            features = "" if cpu == "generic" else binding.get_host_cpu_features().flatten()
        except RuntimeError:  # LLVM cannot list them on every system
            features = ""
    return binding.get_process_triple(), cpu, features


def host() -> "Target":
    from mathkern.lanes.targets import target_for  # a warm start needs only the description

    return target_for(*description())
