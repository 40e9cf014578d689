"""The ufuncs of `scipy.special`, with mathkern's loops in them."""

from contextlib import AbstractContextManager
from functools import cache
from importlib import import_module

from mathkern.patches import counterparts
from mathkern.patches.switch import Chooser, Switch
from mathkern.patches.tables import Tables


def patch_scipy(*, correctly_rounded: bool = False) -> AbstractContextManager[object]:
    """Make `scipy.special.ndtr` and the rest run mathkern's float32 and float64 loops.

    SciPy's special values stay, and errors still go to `scipy.special.errstate`. In all else
    this is like `patch_numpy`.
    """
    import_module("scipy.special")
    return _switch.hold(correctly_rounded)


def unpatch_scipy() -> None:
    """Give SciPy its own loops back. This does nothing if it has them."""
    _switch.release_all()


@cache
def _tables() -> Tables:
    return Tables(counterparts.in_scipy(), kinds="f", owner_reports=True)


def _apply(choose: Chooser | None) -> None:
    _tables().fill(choose and (lambda loop: counterparts.as_in_scipy(choose(loop))))


_switch = Switch(_apply)
