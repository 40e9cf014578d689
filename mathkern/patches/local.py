"""The patches for one thread at a time, which is how a fused function gets mathkern's bits.

The relays stay in NumPy's and SciPy's tables, and pass every other thread to the original loops.
"""

import sys
from ctypes import c_int, c_void_p
from functools import cache

import numpy as np

from mathkern.compiler import native
from mathkern.compiler.operands import Loop
from mathkern.formats import DType
from mathkern.imports import when_imported
from mathkern.patches import counterparts, numpy, scipy
from mathkern.patches.switch import Chooser, ordinary
from mathkern.startup import on_this_thread

Choosers = tuple[Chooser, Chooser]
"""For NumPy's loops, and for SciPy's."""

ORDINARY: Choosers = ordinary, ordinary


@cache
def thread_key() -> int:
    """A thread is patched while it has a value for this key. Call this within `first_use`."""
    key: int = native.call(native.python_function("PyThread_tss_alloc"), c_void_p)
    if not key or native.call(native.python_function("PyThread_tss_create"), c_int, c_void_p(key)):
        raise MemoryError("no thread-specific key is left for mathkern.fuse")
    numpy.switch.stand_by(key)
    when_imported("scipy.special", lambda _: on_this_thread(scipy.switch.stand_by, key))
    return key


def choosers() -> Choosers:
    """Those in force now."""
    return numpy.switch.chooser, scipy.switch.chooser


def loop_of(ufunc: np.ufunc, dtypes: tuple[DType, ...], chosen: Choosers) -> Loop | None:
    """What a patched thread runs for a row of another library's ufunc, if it is a loop of ours."""
    if ufunc in counterparts.in_numpy():
        is_built_in = all(dtype.isbuiltin != 2 for dtype in dtypes)
        return counterparts.numpy_loop(ufunc, dtypes, chosen[0]) if is_built_in else None
    has_scipy = "scipy.special" in sys.modules
    return counterparts.scipy_loop(ufunc, dtypes, chosen[1]) if has_scipy else None
