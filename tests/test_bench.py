"""The benchmark calls its rivals correctly and judges them fairly. No time is asserted."""

import math
from itertools import product

import numpy as np
import pytest

import mathkern as mk
from bench import calls, inputs, machine, native, report, rivals
from bench.races import Race, summary
from mathkern.catalogue import FUNCTIONS


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("name", "rival"), [*product(["exp", "arctan2"], ["libmvec", "sleef", "svml"]), ("i0", "mkl")]
)
def test_native_loops_compute_the_function(name, dtype, rival):
    function = FUNCTIONS[name]
    arguments, (out,) = inputs.ordinary(function, dtype), inputs.outputs(function, dtype)
    forms = rivals.forms([rival], function, arguments, out)
    if not forms:
        pytest.skip(f"{rival} is not installed, or has no {name}")
    for call in forms.values():
        out.fill(np.nan)
        call()
        np.testing.assert_array_max_ulp(out, getattr(mk, name)(*arguments), 8)


def test_an_absent_library_is_named():
    with pytest.raises(OSError, match=f"libnothing was not found.*{native.SEARCH_PATH}"):
        native.Library("nothing")


def test_the_fastest_accurate_peer_is_chosen_by_its_error():
    times = {"mathkern": 1, "numpy": 9, "libmvec": 2, "svml-ha": 3}
    errors = {"mathkern": 0.6, "numpy": 0.5, "libmvec": 2.5, "svml-ha": 0.9}
    race = Race("exp", times, errors)
    assert [race.speedup(name) for name in ("accurate", "any", "numpy")] == [3, 2, 9]
    assert math.isnan(race.speedup("sleef"))


def test_the_summary_gives_the_geometric_mean_and_the_least():
    races = [
        Race(name, {"mathkern": 2, "numpy": time}, {}) for name, time in (("exp", 1), ("log", 16))
    ]
    (row,) = summary({"float32": races}, {"numpy": "NumPy", "sleef": "SLEEF"}).rows
    assert row == ["float32: NumPy", "2", pytest.approx(2), "exp 0.50"]


def test_a_page_names_its_command_and_machine(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "TABLES", tmp_path)
    monkeypatch.setattr(machine, "describe", lambda: "an abacus")
    table = report.Table("Times", ["", "ns"], report.with_mean([["a", 1], ["b", 4], ["c", np.nan]]))
    report.publish("partial", "Title", "Method.", [table], write=False)
    report.publish("whole", "Title", "Method.", [table], command="make it")
    (page,) = tmp_path.iterdir()
    assert page.name == "whole.md"
    assert "`make it` on an abacus" in page.read_text("utf-8")
    assert "| geometric mean | 2.00 |" in page.read_text("utf-8")


@pytest.mark.parametrize("layout", calls.LAYOUTS)
def test_layouts_give_both_libraries_the_same_problem(layout):
    ours, usual = calls.laid_out(FUNCTIONS["hypot"], "float32", layout)
    ours.args[-1].fill(0)
    result = ours().copy()
    ours.args[-1].fill(0)
    assert result.size == inputs.SIZE
    np.testing.assert_array_max_ulp(result, usual(), 2)
