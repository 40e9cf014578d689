"""Measure many functions, in worker processes."""

import multiprocessing
import operator
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import product
from unittest.mock import patch

import numpy as np
from tqdm import tqdm

from mathkern.accuracy import store
from mathkern.accuracy.families import guide
from mathkern.accuracy.floats import Array
from mathkern.accuracy.own import Own
from mathkern.accuracy.search import QUICK, is_exhaustive, search
from mathkern.accuracy.subject import Subject, offers
from mathkern.accuracy.sweep import BINADES, can_sweep, sweep
from mathkern.accuracy.tally import ErrorTally
from mathkern.catalogue import MEASURED
from mathkern.formats import FORMATS

THOROUGH = 10_000_000
_PARTS = 4
"""Of a sweep. Each takes a few seconds, and that is all that an interruption loses."""
_MOST_ON_WINDOWS = 61
_ONE_THREAD = dict.fromkeys(
    ("MATHKERN_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"
)


@dataclass
class Finding:
    """What was measured of one function of one library, for one type."""

    name: str
    dtype: str
    library: str
    exhaustive: bool = False
    tally: ErrorTally = field(default_factory=ErrorTally)
    numpy: ErrorTally | None = None
    """For comparison, a quick search of what people call today."""
    reused: bool = True
    """Whether all of the tally comes from an earlier run."""
    own: Own | None = None

    @property
    def subject(self) -> Subject:
        if self.own:
            return self.own.subject(self.dtype)
        subject = Subject.named(self.name, self.dtype, self.library)
        if self.library != "numpy" or not (stalls := guide(subject.function).rival_stalls):
            return subject

        def spared(*arguments: Array) -> Array:
            return subject(*arguments[:-1], np.where(stalls(*arguments), np.nan, arguments[-1]))[0]

        return replace(subject, call=spared)


@dataclass(frozen=True)
class Assay:
    """What a worker does at a time: a search or a part of a sweep, of one function's forms."""

    forms: Sequence[Finding]
    count: int
    part: int | None = None
    """Of a sweep. A search has none."""
    kept: bool = False
    fresh: bool = False

    def __call__(self) -> list[tuple[ErrorTally, bool]]:
        """For each form, a tally and whether it comes from the store."""
        reuses = self.kept and not self.fresh
        stored = [store.load(*self._entry(form)) if reuses else None for form in self.forms]
        missing = [form for form, old in zip(self.forms, stored, strict=True) if not old]
        measured = iter(self._measure(missing) if missing else [])
        return [(old or next(measured), bool(old)) for old in stored]

    def _measure(self, forms: list[Finding]) -> list[ErrorTally]:
        subjects, own = [form.subject for form in forms], forms[0].own
        if self.part is None:
            tallies = [search(subject, self.count) for subject in subjects]
        else:
            tallies = sweep(subjects, (own.binades if own else BINADES)[self.part :: _PARTS])
        if self.kept:
            for form, tally in zip(forms, tallies, strict=True):
                store.save(*self._entry(form), tally)
        return tallies

    def _entry(self, form: Finding) -> tuple[str, str]:
        part, count = ("search", self.count) if self.part is None else (self.part, "all")
        name = f"{form.name}-{form.dtype}-{form.library}-{part}"
        return name, f"{store.key(form.subject, form.library)} {count}"


def survey(
    names: Sequence[str | Own],
    dtypes: Sequence[str],
    libraries: Sequence[str] = ("mathkern",),
    *,
    exhaustive: bool = False,
    count: int | None = None,
    workers: int = 1,
    fresh: bool = False,
) -> list[Finding]:
    """A finding for each combination that exists.

    An exhaustive run keeps its results and reuses them. A search draws `count` inputs.
    """
    count = count or (THOROUGH if exhaustive else QUICK)
    findings, assays = [], []
    for function, dtype in product(names, dtypes):
        if not (forms := _forms(function, dtype, libraries)):
            continue
        findings += forms
        swept = exhaustive and can_sweep(forms[0].subject)
        kept = exhaustive and not forms[0].own  # a user's code may change unseen
        parts = range(_PARTS) if swept else [None]
        assays += [Assay(forms, count, part, kept, fresh) for part in parts]
        rivals = [] if "numpy" in libraries or forms[0].own else _forms(function, dtype, ["numpy"])
        assays += [Assay([rival], min(count, QUICK)) for rival in rivals]
        for form in forms:
            form.exhaustive = swept or is_exhaustive(form.subject)
            form.numpy = rivals[0].tally if rivals else None

    with _pool(workers) as pool, tqdm(assays, disable=None, leave=False, unit="part") as bar:
        # In order, so that ties and sums come out the same.
        for assay, results in zip(bar, pool.map(operator.call, assays), strict=True):
            for form, (tally, reused) in zip(assay.forms, results, strict=True):
                form.tally.add(tally)
                form.reused &= reused
                bar.set_description(f"{form.name} {form.dtype}", refresh=False)
    return findings


def _forms(function: str | Own, dtype: str, libraries: Sequence[str]) -> list[Finding]:
    """An empty finding for each library that has the function in this type."""
    if isinstance(function, Own):
        return [Finding(function.name, dtype, "own", own=function)]
    offering = (each for each in libraries if offers(each, MEASURED[function], FORMATS[dtype]))
    return [Finding(function, dtype, library) for library in offering]


@contextmanager
def _pool(workers: int) -> Iterator[ProcessPoolExecutor]:
    """Workers with one thread each."""
    context = multiprocessing.get_context("spawn")
    workers = min(workers, _MOST_ON_WINDOWS) if os.name == "nt" else workers
    pool = ProcessPoolExecutor(workers, context, _end_with_parent)
    with patch.dict(os.environ, _ONE_THREAD):
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    """Ctrl-C ends a worker without a traceback, and so does its parent's death."""

    def watch() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()
