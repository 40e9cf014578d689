"""What the patches have in common: who wants one, and which loops it then uses."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from typing import Any

from mathkern.catalogue import Function
from mathkern.compiler.operands import Loop
from mathkern.startup import first_use

Chooser = Callable[[Loop], Loop]
"""From an ordinary loop to the one that a patch uses for it."""


def ordinary(loop: Loop) -> Loop:
    return loop


def rounded(loop: Loop) -> Loop:
    """The correctly rounded loop, where there is one."""
    formats = loop.entry.rounded_formats if isinstance(loop.function, Function) else ()
    exists = any(loop.dtypes[0] == format.dtype for format in formats)
    return replace(loop, correctly_rounded=exists)


class Patch(ExitStack):
    """One call's hold on a patch."""

    def _ipython_display_(self) -> None:
        """A notebook shows nothing for it."""


class Switch:
    """A patch is on while any call wants it, and rounds correctly while any call wants that."""

    def __init__(
        self, apply: Callable[[Chooser | None], None], exclusively: Callable[..., Any] = first_use
    ) -> None:
        self._apply, self._exclusively = apply, exclusively
        self._holders: dict[object, bool] = {}
        self.chooser: Chooser = ordinary
        self.thread_key = 0

    def stand_by(self, thread_key: int) -> None:
        """While the patch is off, keep it for the threads that have this key. Hold the lock."""
        self.thread_key = thread_key
        if not self._holders:
            try:
                self._apply(None)
            except RuntimeError:  # it has no effect on this release, and has been taken back
                self.thread_key = 0

    def hold(self, correctly_rounded: bool) -> AbstractContextManager[object]:
        """Turn it on now. Leaving the context that is returned takes back this call alone."""
        holder, undo = object(), Patch()
        self._exclusively(self._change, {holder: correctly_rounded}, set())
        undo.callback(self._exclusively, self._change, {}, {holder})
        return undo

    def release_all(self) -> None:
        self._exclusively(self._change, {}, self._holders)

    def _change(self, coming: dict[object, bool], going: set[object]) -> None:
        holders = {key: value for key, value in self._holders.items() if key not in going} | coming
        if holders or self._holders:
            chooser = rounded if any(holders.values()) else ordinary
            self._apply(chooser if holders else None)
            self.chooser = chooser
        self._holders = holders
