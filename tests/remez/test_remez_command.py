"""`mathkern fit`, and the code that it prints."""

import json
import os
import runpy
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest

from mathkern.cli import main
from mathkern.remez import command, fit, to_c, to_python


@pytest.fixture
def run(capsys):
    def run(line, status=0):
        assert main(["fit", *shlex.split(line)]) == status
        return capsys.readouterr()[bool(status)]

    return run


RATIONAL = {"degree": 5, "parity": "odd", "fixed": {1: 1}, "denominator": 4}


@pytest.fixture(
    scope="module",
    params=[
        RATIONAL | {"dtype": "float32"},
        RATIONAL,
        {"degree": 3, "centre": 0.4, "error": "absolute", "dtype": "float32"},
        {"degree": 0, "error": "absolute", "dtype": "float32"},
    ],
)
def tangent(request):
    return fit("tan(x)", (0, 0.8), **request.param)


def test_json(run):
    record = json.loads(run('"exp(x)" --interval 0 1 --degree 5 --error absolute --json'))
    assert record["minimax_error"] == pytest.approx(1.129570e-6, rel=1e-6)
    assert np.polyval(record["coefficients"][::-1], 1) == pytest.approx(np.e, abs=1.13e-6)
    assert [float.fromhex(c) for c in record["coefficients_hex"]] == record["coefficients"]


@pytest.mark.parametrize(
    "line",
    [
        "-sin(x) --interval -2^-7 pi/4 --degree 3 --odd --fixed 1=-1",
        "--powers 1,3 --fixed 'x^1 = -1' --interval [-0x1p-7, π/4] -sin(x)",
    ],
)
def test_values_that_start_with_a_minus_get_through_argparse(run, line):
    table = run(line)
    assert table.startswith("-sin(x) on [-0.0078125, 0.7853981634], degree 3, float64")
    assert "-0x1p+0  fixed" in table


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--interval 0 1 --degree 1", "give a formula"),
        ("x --interval 0 1 --powers 1.5", "whole numbers"),
        ("x --interval 0 1 --degree 2 --fixed 1", "POWER=COEFFICIENT"),
        ("x --interval 0 1 --degree 2 --fixed 1=1 1=2", "twice"),
        ("x --interval 0 x --degree 2", "without x"),
        ("x --interval 0 1", "give one of --degree"),
        ("x --interval 0 1 --pieces --degree 0", "takes no options but"),
        ("exp(x) --interval 0 1 --target 1e-300", "beyond the precision of float64"),
    ],
)
def test_bad_options(run, line, message):
    assert message in run(line, status=2)


@pytest.mark.parametrize(
    ("path", "message"),
    [("no/such/a.png", f"no folder no{os.sep}such"), (".", "is a folder"), ("a.pgf", "not .pgf")],
)
def test_a_plot_that_cannot_be_written_is_refused_before_the_fit(run, monkeypatch, path, message):
    monkeypatch.delattr(command, "fit")
    assert message in run(f"x --interval 0 1 --degree 1 --plot {path}", status=2)


def test_a_formula_that_starts_like_the_help_option(run):
    assert run("-hypot(x,1) --interval 0 1 --degree 1").startswith("-hypot(x, 1) on [0, 1]")


def test_printed_pieces_are_the_function(run):
    line = "exp(x) --interval 1 2 --pieces --target 1e-5 --error abs"
    assert "or an absolute error of 1e-05\n\nfloat32: 16 pieces" in run(f"{line} --dtype f32")
    for piece in json.loads(run(f"{line} --json"))["pieces"]["float64"]:
        x, coefficients = piece["start"], map(sum, piece["coefficients"][::-1])
        assert np.polyval([*coefficients], x - piece["centre"]) == pytest.approx(
            np.exp(x), abs=1e-5
        )


def test_long_work_says_what_it_is_doing(capsys, monkeypatch):
    monkeypatch.setattr(command, "_QUIET_SECONDS", 0)
    assert main(shlex.split("fit exp(x) --interval 0 1 --target 1e-3 --json")) == 0
    printed, progress = capsys.readouterr()
    assert json.loads(printed)["degree"] == 3
    assert "degree 3: choosing float64 coefficients" in progress


def test_options_as_people_type_them(run):
    clean = run("x^2 --interval 0 16 --degree 1 --dtype float32 --error absolute --format python")
    for dtype in ("F32", "single"):
        assert (
            run(f"x^2 --interval 0 0x10 --degree 1 --dtype {dtype} --error ABS --format py")
            == clean
        )


def test_a_closed_pipe_is_no_error_and_loses_no_plot(tmp_path):
    pytest.importorskip("matplotlib")
    reader, writer = os.pipe()
    os.close(reader)
    line = [
        sys.executable,
        *shlex.split("-m mathkern fit x^2 --interval 1 2 --degree 1 --plot a.svg"),
    ]
    done = subprocess.run(line, stdout=writer, stderr=subprocess.PIPE, cwd=tmp_path)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
    assert (tmp_path / "a.svg").exists()


def test_plot(run, tmp_path):
    pytest.importorskip("matplotlib")
    path = tmp_path / "error.svg"
    run(f"exp(x) --interval 0 1 --degree 5 --error absolute --plot {shlex.quote(str(path))}")
    assert "minimax: 1.130e-06" in path.read_text("utf-8")


def test_printed_python_gives_the_simulated_bits(tangent, tmp_path):
    (tmp_path / "fitted.py").write_text(to_python(tangent))
    approximation = runpy.run_path(tmp_path / "fitted.py")["approximation"]
    x = np.linspace(0, 0.8, 100, dtype=tangent.format.name)
    assert approximation(x).dtype == x.dtype
    assert approximation(x).tolist() == [tangent(value) for value in x]


@pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler")
def test_printed_c_gives_the_simulated_bits(tangent, tmp_path):
    main = 'int main(void) { for (int i = 0; i < 99; i++) printf("%a ", approximation(i / 128.)); }'
    (tmp_path / "fitted.c").write_text(f"#include <stdio.h>\n{to_c(tangent)}\n{main}\n")
    subprocess.run(["cc", "-Wall", "-Werror", "fitted.c", "-lm"], cwd=tmp_path, check=True)
    words = subprocess.check_output([tmp_path / "a.out"], text=True).split()
    assert [float.fromhex(word) for word in words] == [tangent(i / 128) for i in range(99)]
