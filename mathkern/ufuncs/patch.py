"""Putting mathkern's loops into NumPy's own ufuncs, and taking them out again."""

from contextlib import AbstractContextManager, ExitStack

import numpy as np

from mathkern.catalogue import FUNCTIONS, TWINS
from mathkern.ufuncs import capi, factory, linker

_originals: dict[tuple[np.ufunc, tuple[int, ...]], int] = {}
_holders: set[object] = set()
"""One for each call of `patch_numpy` that is still in force."""
_lock = linker.fork_safe_lock()


def patch_numpy() -> AbstractContextManager[object]:
    """Make `np.sin` and the rest run mathkern's float16, float32 and float64 loops.

    This takes effect at once, in every thread and library of the process. Used in a `with`
    statement, it ends with the block, unless another block or call still wants it.
    """
    slots = {
        (twin, row.types): factory.slot(loop)
        for name in (*FUNCTIONS, *TWINS)
        if (twin := factory.numpy_twin(name))
        for row in capi.rows(twin)
        if (loop := factory.loop_for(name, row.types))
    }
    relays = linker.link(f"relays-{len(slots)}", "relays", len(slots))
    for index, word in enumerate((*slots.values(), linker.runtime()("entry"))):
        capi.write_word(relays("table"), index, word)
    holder, undo = object(), ExitStack()
    undo.callback(_release, holder)
    with _lock:
        _holders.add(holder)
        for index, row in enumerate(slots):
            if row not in _originals:
                _originals[row] = capi.replace_loop(*row, relays(f"relay{index}"))
    return undo


def unpatch_numpy() -> None:
    """Give NumPy its own loops back. This does nothing if it has them."""
    with _lock:
        _holders.clear()
        for row in list(_originals):
            capi.replace_loop(*row, _originals[row])
            del _originals[row]


def _release(holder: object) -> None:
    with _lock:
        _holders.discard(holder)
        if not _holders:
            unpatch_numpy()
