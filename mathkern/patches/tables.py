"""Putting our loops into the tables of another library's ufuncs, and taking them out again."""

from collections.abc import Mapping

import numpy as np

from mathkern.catalogue import Function
from mathkern.compiler import loader, native
from mathkern.compiler.operands import Loop
from mathkern.patches.switch import Chooser
from mathkern.ufuncs import capi, factory
from mathkern.ufuncs.records import Relay


class Tables:
    def __init__(
        self, ufuncs: Mapping[np.ufunc, Function], kinds: str, owner_reports: bool
    ) -> None:
        """Only rows whose first type is of these kinds are taken. See `relays_module` too."""
        self._entry = factory.runtime()("entry")  # which first checks that the tables can be read
        self._rows = {
            (ufunc, row.types): (row.function, loop)
            for ufunc, function in ufuncs.items()
            for row in reversed(capi.rows(ufunc))  # NumPy replaces the first of two equal rows
            if row.dtypes[0].kind in kinds and (loop := Loop.serving(function, row.dtypes))
        }
        # A direct call would report its warnings to NumPy.
        self._direct = [] if owner_reports else list(ufuncs)
        count = len(self._rows)
        name = f"relays-{count}{'-reporting' * owner_reports}"
        emitter = "ufuncs.codegen.relays.relays_module"
        self._relays = loader.link(name, emitter, count, owner_reports)

    def fill(self, choose: Chooser | None) -> None:
        """With None, every row gets its own loop back."""
        if choose is None:
            for row, (original, _) in self._rows.items():
                capi.replace_loop(*row, original)
            for ufunc in self._direct:
                capi.restore_vectorcall(ufunc)
            return
        ours = {row: factory.row(choose(loop)) for row, (_, loop) in self._rows.items()}
        for index, (row, (original, _)) in enumerate(self._rows.items()):
            slot = ours[row].data or 0
            record = {Relay.ENTRY: self._entry, Relay.SLOT: slot, Relay.ORIGINAL: original}
            for field, word in record.items():
                native.write_word(self._relays("table"), index * len(Relay) + field, word)
            capi.replace_loop(*row, self._relays(f"relay{index}"))
        for ufunc in self._direct:
            factory.call_directly(ufunc, (each for row, each in ours.items() if row[0] is ufunc))
