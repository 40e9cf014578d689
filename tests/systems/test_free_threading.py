"""`.ci/systems` runs this on a free-threaded Python, and names an ordinary one."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import mathkern

pytestmark = pytest.mark.skipif(
    not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="runs on a free-threaded Python"
)


def test_a_cache_that_an_ordinary_python_filled(tmp_path):
    program = """
import ml_dtypes, numpy as np, mathkern as mk
from mathkern.compiler.sources import fingerprint
print(mk.hypot(np.array([1.5], ml_dtypes.bfloat16), 2.0), fingerprint())
"""
    (tmp_path / "mathkern").symlink_to(Path(mathkern.__file__).parent)
    variables = {"MATHKERN_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": str(tmp_path)}
    first, second = (
        subprocess.check_output([python, "-c", program], env=os.environ | variables, text=True)
        for python in (os.environ["ORDINARY_PYTHON"], sys.executable)
    )
    assert first == second and first.startswith("[2.5]")


def test_first_calls_from_many_threads_at_once(python):
    script = """
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(8) as pool:
            names = ["exp", "cos", "cosh", "exp2"] * 4
            print(sum(pool.map(lambda name: getattr(mk, name)(np.zeros(9)).sum(), names)))
    """
    assert python(script) == "144.0"
