"""The benchmark calls its rivals correctly and judges them fairly. Nothing here is timed."""

from argparse import Namespace

import numpy as np
import pytest

from bench import inputs, machine, native, peers, report, rivals
from bench.suites import SUITES
from bench.timing import Result
from mathkern.catalogue import FUNCTIONS


@pytest.mark.parametrize("rival", ["libmvec", "sleef", "mkl"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["exp", "arctan2"])
def test_native_loops_compute_the_function(name, dtype, rival):
    function = FUNCTIONS[name]
    arguments, (out,) = inputs.ordinary(function, dtype), inputs.outputs(function, dtype)
    forms = rivals.forms([rival], function, arguments, out)
    if not forms:
        pytest.skip(f"{rival} is not installed, or has no {name}")
    for call in forms.values():
        out.fill(np.nan)
        call()
        np.testing.assert_array_max_ulp(out, getattr(np, name)(*arguments), 8)


def test_an_absent_library_is_named():
    with pytest.raises(OSError, match=f"libnothing was not found.*{native.SEARCH_PATH}"):
        native.Library("nothing")


@pytest.mark.parametrize("intel", [False, True])
def test_yardsticks_judge_each_form_by_its_own_error(monkeypatch, intel):
    monkeypatch.setattr(machine, "is_intel", lambda: intel)
    times = {
        "mathkern": 1,
        "copy": 0.1,
        "numpy": 9,
        "libmvec@256": 4,
        "libmvec@512": 2,
        "mkl-ha": 3,
    }
    errors = {"numpy": 0.5, "libmvec@256": 0.9, "libmvec@512": 2.5, "mkl-ha": 0.5}
    result = peers.with_yardsticks(Result("float64", "exp", "", times, {}, errors))
    estimate = 2 * peers.TUNED_MKL["exp"][2]
    expected = [4, 2, 9, 3] if intel else [3, 2, 9, estimate]
    assert [result.speedup(name) for name in peers.YARDSTICKS] == expected


def test_misses_are_flagged():
    results = [
        Result("", name, "", {"mathkern": 2, "numpy": time}, {"numpy": 1}, {})
        for name, time in (("exp", 1), ("log", 16))
    ]
    (table,) = report.grids(results, mean_goals={"numpy": 3})
    assert [row[-1] for row in table.rows] == ["!0.50", "8.00", "!2.00", "0.50"]


def test_layouts_give_both_libraries_the_same_problem():
    for case in SUITES["layouts"].cases(FUNCTIONS["hypot"], "float32", Namespace()):
        contest = case.prepare()
        contest.ours.args[-1].fill(0)
        ours = contest.ours().copy()
        contest.ours.args[-1].fill(0)
        assert ours.size == contest.elements, case
        np.testing.assert_array_max_ulp(ours, contest.rivals["numpy"](), 2)
