"""The ufuncs of `scipy.special`, with mathkern's loops in them."""

from contextlib import AbstractContextManager
from functools import cache
from importlib import import_module

from mathkern.patches import counterparts
from mathkern.patches.switch import Switch
from mathkern.patches.tables import Tables


def patch_scipy(*, correctly_rounded: bool = False) -> AbstractContextManager[object]:
    """Make `scipy.special.ndtr` and the rest run mathkern's loops.

    SciPy's special values stay, and errors still go to `scipy.special.errstate`. In all else
    this is like `patch_numpy`.
    """
    import_module("scipy.special")
    return switch.hold(correctly_rounded)


def unpatch_scipy() -> None:
    """Give SciPy its own loops back. This does nothing if it has them."""
    switch.release_all()


@cache
def _tables() -> Tables:
    ufuncs = dict.fromkeys(ufunc for ufunc, _ in counterparts.served_rows())
    return Tables(ufuncs, counterparts.scipy_loop, owner_reports=True)


switch: Switch = Switch(lambda choose: _tables().fill(choose, switch.thread_key))
