import dataclasses
import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from mathkern.accuracy import store, survey
from mathkern.accuracy.subject import Subject
from mathkern.accuracy.tally import Case, ErrorTally
from mathkern.cli import main
from mathkern.kernels import angles


@pytest.fixture
def private_store(monkeypatch, tmp_path):
    monkeypatch.setenv("MATHKERN_CACHE_DIR", str(tmp_path))
    return tmp_path


def test_table_and_page(capsys, tmp_path):
    page = tmp_path / "report.html"
    assert (
        main(["accuracy", "LN,", "np.asin", "--inputs", "1e3", "--jobs", "1", "--html", str(page)])
        == 0
    )
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[1:5]]
    assert [row[:2] for row in rows] == [
        [f, t] for f in ("log", "arcsin") for t in ("float32", "float64")
    ]
    assert all(0.5 <= float(row[2]) < 1 and row[-1] == "holds" for row in rows)
    html = page.read_text("utf-8")
    assert html.count("<path class=ours") == html.count("<path class=numpy") == 4
    assert not re.search(r"src=|<script|<link|url\(|https?:", html)


def test_the_page_names_each_rival_and_its_worst_input(capsys, tmp_path):
    page = tmp_path / "report.html"
    options = [
        "--dtype",
        "float32",
        "--inputs",
        "1e3",
        "--jobs",
        "1",
        "--json",
        "--html",
        str(page),
    ]
    assert main(["accuracy", "expit", "rsqrt", *options]) == 0
    rows = json.loads(capsys.readouterr().out)["results"]
    for row, rival in zip(rows, ["SciPy", "NumPy formula"], strict=True):
        worst = np.float32(float.fromhex(row["numpy"]["worst"]["arguments"][0]))
        assert row["rival"] == rival
        assert re.search(
            rf"<span class=numpy>{rival} \S+ at {re.escape(str(worst))}<", page.read_text("utf-8")
        )


@pytest.fixture
def judge_own(capsys, tmp_path, monkeypatch):
    """Functions in a file of the user's, in a folder whose name a page must escape."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    file = tmp_path / "R&D" / "my_functions.py"
    file.parent.mkdir()
    file.write_text(
        "import numpy as np, mathkern as mk\n"
        "def naive(x): return np.exp(x) - 1\n"
        "def good(x): assert abs(x).max() <= 1; return mk.expm1(x)\n"
        "def flawed(x): return np.where(x == np.float32(0.7654321), 1.15, mk.expm1(x))\n"
    )

    def run(names, options, status):
        line = [*(f"{file}:{name}" for name in names), "--formula", "exp(x) - 1", *options.split()]
        assert (
            main(["accuracy", *line, "--jobs", "1", "--json", "--html", f"{file}.html"]) == status
        )
        return json.loads(capsys.readouterr().out)["results"], Path(f"{file}.html").read_text(
            "utf-8"
        )

    return run


def test_a_users_function_is_held_to_a_formula(judge_own):
    (good, naive), page = judge_own(
        ["good", "naive"], "--interval -1 1/2 --dtype f64 --inputs 1e4", 1
    )
    assert good["holds"] and 0.5 < good["worst"]["error"] < 1
    assert naive["worst"]["error"] > 1e15
    assert "R&amp;D" in page and "R&D" not in page and "exp(x) - 1 on [-1, 0.5]" in page


@pytest.mark.slow
def test_a_sweep_finds_one_bad_input_of_a_users_function(judge_own):
    (row,), _ = judge_own(["flawed"], "--interval 0.3 0.9 --dtype f32 --exhaustive --bound 2", 1)
    first, last = np.float32([0.3, 0.9]).view(np.int32)
    assert (row["method"], row["measured"]) == ("exhaustive", last - first + 1)
    assert (row["beyond_bound"], row["wrong"]) == (1, 0)
    assert row["worst"]["arguments"] == [float(np.float32(0.7654321)).hex()]


def test_words_as_people_type_them(capsys):
    typed = "numpy.Rad2Deg --dtype F16,half scipy.special.erf(x) --inputs 1,000 --jobs 1 --json"
    assert main(["accuracy", *typed.split()]) == 0
    rows = json.loads(capsys.readouterr().out)["results"]
    assert [f"{r['function']} {r['dtype']}" for r in rows] == ["degrees float16", "erf float16"]


def test_a_broken_bound_is_exit_status_1(capsys):
    """np.sin(np.pi * x) is far from sinpi(x), whatever NumPy's release."""
    options = ["--library", "numpy", "--dtype", "float64", "--inputs", "1e3", "--jobs", "1"]
    assert main(["accuracy", "sinpi", "--json", *options]) == 1
    (row,) = json.loads(capsys.readouterr().out)["results"]
    assert (row["function"], row["method"], row["holds"]) == ("sinpi", "searched", False)
    assert row["worst"]["error"] > 1000


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("numpy:sin", "needs, say, --formula"),
        ("sin --formula x", "named as module:name"),
        ("nowhere:f --formula x --interval 0 1", "cannot import nowhere:f: ModuleNotFound"),
        ("numpy:pi --formula x --interval 0 1", "not a function"),
        ("math:sin --formula x --interval 0 1", "fails on an array of float32"),
        ("numpy:sum --formula x --interval 0 1", "a real number for each input"),
        ("numpy:log --formula log(x) --interval -pi 1", "no real value at x = -"),
        ("numpy:log --formula log(x) --interval 1e40 1e50", "no float32 in the interval"),
        ("numpy:sin --formula x --interval 0 1 --bound 0", "--bound is from 0.5"),
        ("sine", "did you mean sin"),
        ("sqrt", "NumPy's own"),
        ("sin float32", "write --dtype float32"),
        ("sin --dtype f32 double", "write --dtype double"),
        ("correctly_rounded.sin", "write --library correctly_rounded"),
        ("all --inputs 10^11", "not 1e+11"),
        ("--dtype int8", "not 'int8'"),
        ("--library mkl", "not 'mkl'"),
        ("--inputs 0", "--inputs is from 1"),
        ("--inputs nan", "--inputs is from 1"),
        ("--jobs 0", "--jobs is from 1"),
        ("--html no/such/folder.html", "cannot write"),
        ("fmod --library correctly-rounded", "cannot measure fmod"),
        ("gamma --library correctly_rounded --dtype float64", "only some in float64"),
    ],
)
def test_bad_options_are_refused_at_once(typed, message, capsys):
    assert main(["accuracy", *typed.split()]) == 2
    assert message in capsys.readouterr().err


def test_a_long_run_repeats_only_what_changed(private_store, monkeypatch):
    def reused(name, **changes):
        store.key.cache_clear()
        assay = survey.Assay([survey.Finding(name, "float64", "mathkern")], count=100, kept=True)
        return dataclasses.replace(assay, **changes)()[0][1]

    assert [reused(name) for name in ("degrees", "radians") * 2] == [False, False, True, True]
    with monkeypatch.context() as edit:
        edit.setattr(angles, "degrees", dataclasses.replace(angles.degrees, body=lambda x: x * 57))
        assert [reused("degrees"), reused("radians")] == [False, True]
    assert not reused("radians", fresh=True)
    assert not reused("radians", count=200)
    for file in private_store.iterdir():
        file.write_bytes(file.read_bytes()[:100])
    assert not reused("radians", count=200)


def test_the_store_returns_what_it_was_given(private_store):
    tally = ErrorTally(inputs=3, total_error=0.1, worst=Case(0.75, ("0x1.8p+0",)), faults=["a"])
    key = store.key(Subject.named("exp", "float32"), "mathkern")
    store.save("exp", key, tally)
    assert store.load("exp", key) == tally


@pytest.mark.slow
def test_an_exhaustive_run(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("MATHKERN_CACHE_DIR", str(tmp_path))
    libraries = ["--library", "mathkern,correctly_rounded"]
    for reused in (False, True):
        assert (
            main(["accuracy", "log", "--dtype", "float32", "--exhaustive", "--json", *libraries])
            == 0
        )
        default, nearest = json.loads(capsys.readouterr().out)["results"]
        assert (default["inputs"], default["reused"], nearest["misrounded"]) == (2**32, reused, 0)
        assert default["measured"] == 0x7F800000 + 2  # from 0 to infinity, and -0
