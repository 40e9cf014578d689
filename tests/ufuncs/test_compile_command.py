"""`mathkern compile` leaves a program nothing to compile."""

import subprocess
import sys

import pytest

from mathkern.cli import main


def test_what_it_compiles_is_what_the_ufunc_and_the_patches_load(python, tmp_path, monkeypatch):
    monkeypatch.setenv("MATHKERN_CACHE_DIR", str(tmp_path))
    command = sys.executable, "-m", "mathkern", "compile", "np.deg2rad, EXPIT", "--dtype", "f64"
    assert subprocess.check_output(command, text=True).startswith("compiled 3 of 3 loops")
    script = """
        import scipy.special
        with mk.patch_numpy(), mk.patch_scipy():
            for x in (np.ones(3), np.ones(100_000)):
                np.radians(x), mk.expit(x), scipy.special.expit(x)
        print("mathkern.compiler.backend" in sys.modules)
    """
    assert python(script) == "False"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["gamainc"], "did you mean gammainc"),
        (["exp", "--dtype", "int8"], "cannot compile for int8"),
        (["erfinv", "--dtype", "complex64"], "none of these functions has a loop"),
    ],
)
def test_bad_input(words, message, capsys):
    assert main(["compile", *words]) == 2
    assert message in capsys.readouterr().err


def test_a_cache_that_keeps_nothing_is_refused(tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MATHKERN_CACHE_DIR", str(tmp_path / "file"))
    assert main(["compile", "exp"]) == 2
    assert "nothing can be kept" in capsys.readouterr().err
