"""Running a walk, on as many threads as it repays."""

import ctypes
import struct
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mathkern.axes.walks import MOST_FOLDS, PARTIAL_BYTES, Shape, Walk, plan
from mathkern.compiler import loader
from mathkern.startup import outlive
from mathkern.ufuncs import capi, threads
from mathkern.ufuncs.records import Pool

ELEMENTS_PER_THREAD = 1 << 19
"""Several times what starting one of Python's threads costs."""

_Entry = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_char_p)


def run(name: str, inputs: list[NDArray[Any]], outputs: list[NDArray[Any]], axes: Shape) -> None:
    arrays = inputs + outputs
    walk = plan(name, inputs[0].dtype, len(inputs), axes, *[(a.shape, a.strides) for a in arrays])
    entry, record = _compiled(walk)

    def share(*range_and_team: int) -> int:
        """A thread that outlasts an interrupted call keeps the arrays alive through this."""
        call = ctypes.addressof(record), *range_and_team, *map(capi.data_address, arrays)
        return entry(struct.pack(f"{len(call)}q", *call))

    count, raised = inputs[0].size // ELEMENTS_PER_THREAD, None
    if count > 1 and (count := min(count, threads.get_num_threads() - threads.pool[Pool.BUSY])) > 1:
        raised = _together(share, walk, count)
    if raised is None:
        raised = share(0, walk.groups, 0, walk.run, 0, 1, 0, 0)
    if raised:
        capi.warn(name.removeprefix("weighted_"), raised)


@lru_cache(maxsize=1024)
def _compiled(walk: Walk) -> tuple[Callable[..., int], Any]:
    link = loader.in_default_mode(loader.link)
    symbols = link(str(walk.variant), "axes.rows.rows_module", walk.variant)
    return _Entry(symbols("rows")), (ctypes.c_int64 * len(walk.record))(*walk.record)


def _together(share: Callable[..., int], walk: Walk, count: int) -> int | None:
    """Deal out the groups or, if they are few, each group's run. None if a thread cannot start."""
    barrier, raised = threading.Barrier(count), [0] * count
    wait = ctypes.CFUNCTYPE(ctypes.c_int64)(barrier.wait)
    partials = np.empty(2 * MOST_FOLDS * count * PARTIAL_BYTES, np.uint8)

    def work(part: int) -> None:
        team = count, capi.data_address(partials), ctypes.cast(wait, ctypes.c_void_p).value
        with suppress(threading.BrokenBarrierError):
            barrier.wait()
            if walk.groups >= 4 * count or walk.groups > walk.run:
                raised[part] = share(*_parts(walk.groups, count)[part], 0, walk.run, 0, 1, 0, 0)
            else:
                raised[part] = share(0, walk.groups, *_parts(walk.run, count)[part], part, *team)

    workers = [threading.Thread(target=work, args=[part]) for part in range(count)]
    try:
        for worker in workers:
            worker.start()
    except BaseException as error:
        if not all(worker.ident for worker in workers):
            barrier.abort()
        if isinstance(error, RuntimeError):
            return None
        raise
    for worker in workers:
        worker.join()
    outlive(worker.native_id or 0 for worker in workers)
    return int(np.bitwise_or.reduce(raised))


def _parts(length: int, count: int) -> Sequence[tuple[int, int]]:
    return list(pairwise(length * part // count for part in range(count + 1)))
