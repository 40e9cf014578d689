"""How many threads a large array may use."""

import inspect
import math
import operator
import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType

import mathkern
from mathkern.compiler import native
from mathkern.startup import outlive
from mathkern.ufuncs.records import MAX_THREADS, Pool

pool, pool_address = native.words([0] * (Pool.NATIVE_IDS + MAX_THREADS))


def _see_helpers_out() -> None:
    """A call does not wait for its helpers to end. A fork must, or Python warns of them."""
    if threading.active_count() == 1:  # else the warning is due, and the pool may be in use
        deadline = time.monotonic() + 1
        while pool[Pool.BUSY] and time.monotonic() < deadline:
            time.sleep(0)
        outlive(pool[Pool.NATIVE_IDS :][: pool[Pool.ENDED]])
        pool[Pool.ENDED] = 0


if hasattr(os, "register_at_fork"):  # no other thread lives on in a child
    os.register_at_fork(
        before=_see_helpers_out, after_in_child=lambda: pool.__setitem__(Pool.BUSY, 0)
    )


def set_num_threads(n: int) -> None:
    """Let large arrays use up to `n` threads, counted over all callers in this process."""
    if isinstance(n, bool) or not hasattr(n, "__index__"):
        raise TypeError(f"the number of threads must be an integer, not {n!r}")
    if not 1 <= operator.index(n) <= MAX_THREADS:
        raise ValueError(f"the number of threads must be from 1 to {MAX_THREADS}, not {n}")
    pool[Pool.LIMIT] = operator.index(n)


def get_num_threads() -> int:
    """The most threads that large arrays use.

    Until it is set, this is MATHKERN_NUM_THREADS, else OMP_NUM_THREADS, else the number of cores
    that the process may use.
    """
    if not pool[Pool.LIMIT]:
        pool[Pool.LIMIT] = _default()
    return int(pool[Pool.LIMIT])


def meet(threadpoolctl: ModuleType) -> None:
    """It finds a pool by the file of a library. Ours has none, so NumPy's stands in."""
    if not {"register", "LibController"} <= set(dir(threadpoolctl)):  # before its release 3.2
        return
    base: type = threadpoolctl.LibController
    members = {
        "user_api": "mathkern",
        "internal_api": "mathkern",
        "filename_prefixes": ("_multiarray_umath",),
        "get_num_threads": lambda _: get_num_threads(),
        "set_num_threads": lambda _, n: set_num_threads(min(max(n, 1), MAX_THREADS)),
        "get_version": lambda _: mathkern.__version__,
    }
    controller = type("MathkernController", (base,), members)
    if not inspect.isabstract(controller):  # else every call of theirs would fail
        threadpoolctl.register(controller)


def _default() -> int:
    if own := os.environ.get("MATHKERN_NUM_THREADS", "").strip():
        if count := _parse(own):
            return count
        raise ValueError(
            f"MATHKERN_NUM_THREADS must be a whole number from 1 to {MAX_THREADS}, not {own!r}"
        )
    # OpenMP's is a list, outermost level first. It is not ours to refuse.
    return _parse(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]) or usable_cores()


def _parse(text: str) -> int | None:
    is_number = re.fullmatch(r"\s*\+?\d{1,9}\s*", text)
    return int(text) if is_number and 0 < int(text) <= MAX_THREADS else None


def usable_cores(root: Path = Path("/")) -> int:
    """The cores in the affinity mask, or fewer if a container's quota says so."""
    if sys.platform == "win32":
        import psutil

        cores = len(psutil.Process().cpu_affinity())
    else:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS, *_quotas(root))


def _quotas(root: Path) -> Iterator[int]:
    """The limits of this process's control groups and of their ancestors, in cores."""
    groups = ""
    with suppress(OSError):
        groups = (root / "proc/self/cgroup").read_text(errors="replace")
    version_1, version_2 = ("cpu.cfs_quota_us", "cpu.cfs_period_us"), ("cpu.max",)
    for controllers, group in re.findall(r"(?m)^\d+:(|.*\bcpu\b.*?):/(.*)$", groups):
        mount, names = ("cpu", version_1) if controllers else ("", version_2)
        for level in (Path(group), *Path(group).parents):
            folder = root / "sys/fs/cgroup" / mount / level
            with suppress(OSError, ValueError):  # no such file, or the word `max`
                quota, period = " ".join((folder / name).read_text() for name in names).split()
                if int(quota) > 0:
                    yield math.ceil(int(quota) / int(period))
