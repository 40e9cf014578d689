"""Putting our loops into the tables of another library's ufuncs, and taking them out again."""

from collections.abc import Callable, Collection, Iterator
from ctypes import c_int64, c_void_p
from time import perf_counter
from typing import Any

import numpy as np

from mathkern.compiler import loader, native
from mathkern.compiler.operands import Loop
from mathkern.formats import DType
from mathkern.patches import report
from mathkern.patches.switch import Chooser, ordinary
from mathkern.ufuncs import capi, factory
from mathkern.ufuncs.records import RELAYS, Relay

LoopFor = Callable[[np.ufunc, tuple[DType, ...], Chooser], Loop | None]


class Tables:
    def __init__(
        self, ufuncs: Collection[np.ufunc], loop_for: LoopFor, owner_reports: bool
    ) -> None:
        """Only the rows that have a loop are taken. `Relay` explains `owner_reports`."""
        self._entry = factory.entry()("entry")  # which first checks that the tables can be read
        self._loop_for = loop_for
        self._rows = {
            (ufunc, row.types): row
            for ufunc in ufuncs
            for row in reversed(capi.rows(ufunc))  # NumPy replaces the first of two equal rows
            if loop_for(ufunc, row.dtypes, ordinary)
        }
        # A direct call would report its warnings to NumPy, and would pass no relay to be timed.
        self._direct = [] if owner_reports or report.is_wanted else list(ufuncs)
        code = loader.object_code("relays", "ufuncs.codegen.relays.relays_module", quickly=True)
        self._records: list[Any] = []
        while len(self._records) < len(self._rows):
            self._symbols = loader.load(code)
            table = native.call(self._symbols("list_relays"), c_void_p)
            self._records += native.words_at(table, RELAYS, len(Relay))
        del self._records[len(self._rows) :]
        for record in self._records:
            record[Relay.OWNER_REPORTS], record[Relay.IS_TIMED] = owner_reports, report.is_wanted
        if report.is_wanted:
            self._began = self._now()
            report.sources.append(self._tallies)

    def fill(self, choose: Chooser | None, thread_key: int = 0) -> None:
        """With None, every row gets its own loop back, except in the threads that have the key."""
        for record in self._records:
            record[Relay.THREAD_KEY] = 0 if choose else thread_key
        for ufunc in self._direct:
            capi.restore_vectorcall(ufunc)
        if choose is None and not thread_key:
            for (ufunc, types), theirs in self._rows.items():
                capi.replace_loop(ufunc, types, theirs.function)
            return
        ours: dict[np.ufunc, list[capi.Row]] = {}
        for index, ((ufunc, _), theirs) in enumerate(self._rows.items()):
            row = self._replace(index, ufunc, theirs, choose or ordinary)
            ours.setdefault(ufunc, []).append(row)
        if missed := self._unreached():
            self.fill(None)
            raise RuntimeError(
                f"the patch has no effect on {', '.join(missed)}, whose loops this release of its "
                "library finds in another way: upgrade mathkern, or install an earlier release"
            )
        for ufunc in self._direct if choose else ():
            factory.call_directly(ufunc, ours.get(ufunc, ()))

    def _replace(self, index: int, ufunc: np.ufunc, theirs: capi.Row, choose: Chooser) -> capi.Row:
        loop, record = self._loop_for(ufunc, theirs.dtypes, choose), self._records[index]
        assert loop
        ours = factory.row(loop)
        record[Relay.ENTRY], record[Relay.SLOT] = self._entry, ours.data
        record[Relay.ORIGINAL] = theirs.function
        capi.replace_loop(ufunc, theirs.types, record[Relay.ADDRESS])
        return ours

    def _now(self) -> tuple[int, float]:
        return native.call(self._symbols("ticks"), c_int64), perf_counter()

    def _tallies(self) -> Iterator[report.Tally]:
        """The time of each row, without its wait for the compiler."""
        ticks, seconds = np.subtract(self._now(), self._began)
        for record, (ufunc, _) in zip(self._records, self._rows, strict=True):
            spent = record[Relay.TICKS] * seconds / ticks - factory.waits[record[Relay.SLOT]]
            calls, elements = record[Relay.CALLS], record[Relay.ELEMENTS]
            yield report.Tally(ufunc.__name__, calls, elements, max(spent, 0.0))

    def _unreached(self) -> list[str]:
        """The ufuncs with a row whose relay a call does not reach. No kernel runs for this."""
        element = np.zeros(1, np.complex128)
        missed, address = set(), element.ctypes.data
        for record, ((ufunc, _), row) in zip(self._records, self._rows.items(), strict=True):
            record[Relay.PROBE] = address
            arguments = [element.view(dtype)[:1] for dtype in row.dtypes[: ufunc.nin]]
            with np.errstate(all="ignore"):
                ufunc(*arguments, signature=row.dtypes)
            if record[Relay.PROBE]:
                record[Relay.PROBE] = 0
                missed.add(ufunc.__name__)
        return sorted(missed)
