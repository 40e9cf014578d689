"""The generator and its toolkit, on a family of their own, and the shipped numbers."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from mpmath import mp

from mathkern.formats import FLOAT32
from mathkern.numerics.coefficients import Entry

ROOT = Path(__file__).parents[1]
RECIPES = '''
from mpmath import mp
from mathkern.formats import FLOAT32
from recipes import constant, piecewise, polynomial, recipe, rounded, table

@recipe(FLOAT32)
def exp(format):
    """exp(r) = 1 + r + r**2 * P(r)."""
    return polynomial(mp.exp, (-0.35, 0.35), range(2, 9), format, fixed={0: 1, 1: 1}, split=1)

@recipe(FLOAT32)
def steps(format):
    return piecewise(polynomial(lambda x: k + x, (1, 2), range(2), format) for k in (3, 4))

@recipe(FLOAT32)
def pi(format):
    return constant(mp.pi, format, parts=3, bits=(8,))

@recipe(FLOAT32)
def bounds(format):
    return table([rounded(-mp.pi, format, direction=d) for d in ("down", "up", "zero")], format)
'''


def generate(root, *arguments, **environment):
    return subprocess.run(
        [sys.executable, root / "scripts/generate_coefficients.py", *arguments],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    (root / "scripts/recipes").mkdir(parents=True)
    (root / "coefficients").mkdir(parents=True)
    for name in ("scripts/generate_coefficients.py", "scripts/recipes/__init__.py"):
        shutil.copy(ROOT / name, root / name)
    (root / "scripts/recipes/sample.py").write_text(RECIPES)
    done = generate(root)
    assert done.returncode == 0, done.stderr
    return root


@pytest.fixture(scope="module")
def sample(project):
    return tomllib.loads((project / "coefficients/sample.toml").read_text())


def test_a_polynomial_has_its_recipe_and_its_true_error(sample):
    record = sample["exp"]["float32"]
    assert record["recipe"] == "exp(r) = 1 + r + r**2 * P(r)."
    hi, lo, *rest = Entry(sample["exp"])[FLOAT32]
    x = np.linspace(*record["interval"], 5000)
    error = np.abs(np.polyval([*rest[::-1], hi + lo, 1, 1], x) / np.exp(x) - 1).max()
    assert error == pytest.approx(record["error"], rel=0.01, abs=0)


def test_columns(sample):
    assert Entry(sample["steps"]).columns(FLOAT32) == ((3, 4), (1, 1))


def test_constants(sample):
    parts = Entry(sample["pi"])[FLOAT32]
    assert parts[0] == 201 / 64
    with mp.workprec(100):
        assert abs(mp.fsum(parts) - mp.pi) < 2**-56
    down, up, zero = Entry(sample["bounds"])[FLOAT32]
    assert down < -np.pi < up == zero == np.nextafter(np.float32(down), np.float32(0))


def test_the_numbers_do_not_depend_on_gmpy2(project):
    assert generate(project, "--check", MPMATH_NOGMPY="1").returncode == 0


def test_check_finds_an_edited_number_and_a_stray_file(project, tmp_path):
    copy = shutil.copytree(project, tmp_path / "copy", copy_function=shutil.copy)
    path = copy / "coefficients/sample.toml"
    edited = path.read_text().replace("0x1.92p+1", "0x1.94p+1")
    path.write_text(edited)
    path.with_stem("stray").touch()
    done = generate(copy, "--check")
    assert done.returncode == 1
    assert "sample.toml is not" in done.stderr
    assert "stray.toml has no recipes" in done.stderr
    assert path.read_text() == edited


def test_shipped_float32_numbers_are_float32():
    records = [
        formats["float32"]
        for path in (ROOT / "coefficients").glob("*.toml")
        for formats in tomllib.loads(path.read_text("utf-8")).values()
        if "float32" in formats
    ]
    lists = [column for r in records for column in r.get("columns") or [r["values"]]]
    values = np.array([float.fromhex(value) for column in lists for value in column])
    assert values.size
    np.testing.assert_array_equal(values.astype(np.float32), values)


@pytest.mark.slow
def test_shipped_numbers_are_what_the_recipes_make_without_gmpy2():
    done = generate(ROOT, "--check", MPMATH_NOGMPY="1")
    assert done.returncode == 0, done.stderr
