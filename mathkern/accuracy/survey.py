"""Measure many functions, in worker processes."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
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
from mathkern.accuracy.tally import Tally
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
    tally: Tally = field(default_factory=Tally)
    numpy: Tally | None = None
    """For comparison, a quick search of what people call today."""
    reused: bool = True
    """Whether all of the tally comes from an earlier run."""
    own: Own | None = None

    @property
    def subject(self) -> Subject:
        return _subject(self.own or self.name, self.dtype, self.library)


def _subject(function: str | Own, dtype: str, library: str) -> Subject:
    if isinstance(function, Own):
        return function.subject(dtype)
    subject = Subject.named(function, dtype, library)
    if library != "numpy" or not (stalls := guide(subject.function).rival_stalls):
        return subject

    def spared(*arguments: Array) -> Array:
        return subject(*arguments[:-1], np.where(stalls(*arguments), np.nan, arguments[-1]))[0]

    return replace(subject, call=spared)


@dataclass(frozen=True)
class Job:
    name: str
    dtype: str
    libraries: tuple[str, ...]
    count: int = QUICK
    part: int | None = None
    """Of a sweep. A search has none."""
    kept: bool = False
    fresh: bool = False
    for_comparison: bool = False
    own: Own | None = None

    def __call__(self) -> dict[str, tuple[Tally, bool]]:
        """For each library, a tally and whether it comes from the store."""
        subjects = {x: _subject(self.own or self.name, self.dtype, x) for x in self.libraries}
        found = {}
        for library, subject in subjects.items():
            if self.kept and not self.fresh and (old := store.load(*self._entry(library, subject))):
                found[library] = old, True
        missing = {library: subjects[library] for library in subjects if library not in found}
        tallies = self._measure(list(missing.values())) if missing else []
        for (library, subject), tally in zip(missing.items(), tallies, strict=True):
            found[library] = tally, False
            if self.kept:
                store.save(*self._entry(library, subject), tally)
        return found

    def _measure(self, subjects: list[Subject]) -> list[Tally]:
        if self.part is None:
            return [search(subject, self.count) for subject in subjects]
        return sweep(subjects, (self.own.binades if self.own else BINADES)[self.part :: _PARTS])

    def _entry(self, library: str, subject: Subject) -> tuple[str, str]:
        part, count = ("search", self.count) if self.part is None else (self.part, "all")
        return (
            f"{self.name}-{self.dtype}-{library}-{part}",
            f"{store.key(subject, library)} {count}",
        )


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
    findings: dict[tuple[str, str], list[Finding]] = {}
    jobs = []
    for function, dtype in product(names, dtypes):
        name, own = (function.name, function) if isinstance(function, Own) else (function, None)
        present = ("own",) if own else _offering(libraries, name, dtype)
        if not present:
            continue
        subject = _subject(function, dtype, present[0])
        swept = exhaustive and can_sweep(subject)
        is_complete = swept or is_exhaustive(subject)
        findings[name, dtype] = [Finding(name, dtype, x, is_complete, own=own) for x in present]
        kept = exhaustive and not own  # a user's code may change unseen
        for part in range(_PARTS) if swept else [None]:
            jobs.append(Job(name, dtype, present, count, part, kept, fresh, own=own))
        if not own and "numpy" not in present and _offering(["numpy"], name, dtype):
            jobs.append(Job(name, dtype, ("numpy",), min(count, QUICK), for_comparison=True))

    with (
        _pool(workers) as pool,
        tqdm(total=len(jobs), disable=None, leave=False, unit="part") as bar,
    ):
        futures = {pool.submit(job): job for job in jobs}
        for future in as_completed(futures):
            future.result()  # an error ends the run now
            bar.set_description(f"{futures[future].name} {futures[future].dtype}", refresh=False)
            bar.update()
    for future, job in futures.items():  # in order, so that ties and sums come out the same
        for finding in findings[job.name, job.dtype]:
            if job.for_comparison:
                finding.numpy = future.result()["numpy"][0]
            else:
                tally, reused = future.result()[finding.library]
                finding.tally.add(tally)
                finding.reused &= reused
    return [finding for group in findings.values() for finding in group]


def _offering(libraries: Sequence[str], name: str, dtype: str) -> tuple[str, ...]:
    return tuple(each for each in libraries if offers(each, MEASURED[name], FORMATS[dtype]))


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
