"""`mathkern fit`, and the code that it prints."""

import argparse
import json
import runpy
import shlex
import shutil
import subprocess

import numpy as np
import pytest

from mathkern.remez import FitError, command, fit, to_c, to_python


@pytest.fixture
def run(capsys):
    def run(line):
        parser = argparse.ArgumentParser()
        command.add_arguments(parser.add_subparsers().add_parser("fit"))
        assert command.run(parser.parse_args(["fit", *shlex.split(line)])) == 0
        return capsys.readouterr().out

    return run


@pytest.fixture(scope="module", params=["float32", "float64"])
def tangent(request):
    options = {"parity": "odd", "fixed": {1: 1}, "denominator": 4, "dtype": request.param}
    return fit("tan(x)", (0, 0.8), 5, **options)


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
    ],
)
def test_bad_options(run, line, message):
    with pytest.raises(FitError, match=message):
        run(line)


def test_plot(run, tmp_path):
    pytest.importorskip("matplotlib")
    path = tmp_path / "error.svg"
    run(f"exp(x) --interval 0 1 --degree 5 --error absolute --plot {shlex.quote(str(path))}")
    assert "minimax: 1.130e-06" in path.read_text()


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
