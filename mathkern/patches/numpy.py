"""Putting mathkern's loops into NumPy's own ufuncs, and taking them out again."""

from contextlib import AbstractContextManager, ExitStack

import numpy as np

from mathkern.catalogue import FUNCTIONS, TWINS
from mathkern.compiler import loader, native
from mathkern.compiler.operands import Loop
from mathkern.compiler.promotion import numpy_twin
from mathkern.startup import first_use
from mathkern.ufuncs import capi, factory

_originals: dict[tuple[np.ufunc, tuple[int, ...]], int] = {}
_holders: set[object] = set()
"""One for each call of `patch_numpy` that is still in force."""


def patch_numpy() -> AbstractContextManager[object]:
    """Make `np.sin` and the rest run mathkern's float16, float32 and float64 loops.

    This takes effect at once, in every thread and library of the process. Used in a `with`
    statement, it ends with the block, unless another block or call still wants it.
    """
    holder, undo = object(), ExitStack()
    first_use(_hold, holder)
    undo.callback(first_use, _release, {holder})
    return undo


def unpatch_numpy() -> None:
    """Give NumPy its own loops back. This does nothing if it has them."""
    first_use(_release, _holders)


def _hold(holder: object) -> None:
    entry = factory.runtime()("entry")
    slots = {
        (twin, row.types): factory.slot(loop)
        for name in (*FUNCTIONS, *TWINS)
        if (twin := numpy_twin(name))
        for row in capi.rows(twin)
        if (loop := Loop.serving(FUNCTIONS[TWINS.get(name, name)], row.dtypes))
    }
    relays = loader.link(f"relays-{len(slots)}", "ufuncs.codegen.relays.relays_module", len(slots))
    for index, word in enumerate((*slots.values(), entry)):
        native.write_word(relays("table"), index, word)
    _holders.add(holder)
    for index, row in enumerate(slots):
        if row not in _originals:
            _originals[row] = capi.replace_loop(*row, relays(f"relay{index}"))


def _release(holders: set[object]) -> None:
    _holders.difference_update(set(holders))
    while _originals and not _holders:
        row, original = _originals.popitem()
        capi.replace_loop(*row, original)
