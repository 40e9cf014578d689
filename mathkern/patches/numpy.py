"""NumPy's own ufuncs, with mathkern's loops in them."""

from contextlib import AbstractContextManager
from functools import cache

from mathkern.patches import counterparts
from mathkern.patches.switch import Switch
from mathkern.patches.tables import Tables


def patch_numpy(*, correctly_rounded: bool = False) -> AbstractContextManager[object]:
    """Make `np.sin`, `**`, `%` and the rest run mathkern's loops for floats and complex numbers.

    This takes effect at once, in every thread and library of the process. Used in a `with`
    statement, it ends with the block, unless another block or call still wants it. With
    `correctly_rounded`, it uses the correctly rounded loops wherever they exist.
    """
    return switch.hold(correctly_rounded)


def unpatch_numpy() -> None:
    """Give NumPy its own loops back. This does nothing if it has them."""
    switch.release_all()


@cache
def _tables() -> Tables:
    return Tables(counterparts.in_numpy(), counterparts.numpy_loop, owner_reports=False)


switch: Switch = Switch(lambda choose: _tables().fill(choose, switch.thread_key))
