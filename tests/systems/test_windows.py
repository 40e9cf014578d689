"""`.ci/systems` runs this under Wine."""

import os
import sys

import numpy as np
import pytest

from mathkern.accuracy import reference, survey
from mathkern.catalogue import FUNCTIONS
from mathkern.compiler import sources
from mathkern.formats import FLOAT64
from mathkern.ufuncs import threads

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="runs on Windows")


def test_the_thread_limit_follows_the_affinity_mask():
    import psutil

    process = psutil.Process()
    before = process.cpu_affinity()
    process.cpu_affinity(before[:1])
    try:
        assert threads.usable_cores() == 1
    finally:
        process.cpu_affinity(before)


def test_a_file_that_is_rewritten_in_place_counts_as_changed(tmp_path, monkeypatch):
    path = tmp_path / "kernel.py"
    path.touch()
    created = path.stat().st_ctime
    monkeypatch.setattr(sources, "files", lambda: [path])
    monkeypatch.setattr(sources.mathkern, "_IMPORT_TIME", created + 10)
    assert sources.are_as_imported()
    os.utime(path, (created + 20, created + 20))
    assert not sources.are_as_imported()


def test_the_accuracy_report_takes_any_number_of_jobs():
    (row,) = survey.survey(["saturate"], ["float32"], count=100, workers=100)
    assert row.tally.holds


def test_the_reference_does_not_trust_the_c_library_s_zero():
    (value,) = reference.estimate(FUNCTIONS["gamma"], FLOAT64, [np.array([-175.99999999999997])])
    assert value.nearest[0] == pytest.approx(1.7778e-307, rel=1e-3, abs=0)
