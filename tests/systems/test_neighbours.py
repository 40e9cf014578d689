"""Numba's cache, threadpoolctl, PyInstaller, and the accuracy report's workers."""

import shutil
import subprocess
import sys
import time

import psutil
import pytest

CACHED = """
import numba, mathkern as mk

@numba.njit(cache=True)
def ours(x):
    return mk.saturate(x)

@numba.njit(cache=True)
def other(x):
    return x

print(ours(3.0), other(3.0), len(ours.stats.cache_hits), len(other.stats.cache_hits))
"""


def test_a_cached_function_recompiles_for_another_release(python, package):
    (package.parent / "program.py").write_text(CACHED)
    variables = {"PYTHONPATH": package.parent, "PYTHONSAFEPATH": 1}
    assert python("import program", **variables) == "1.0 3.0 0 0"
    with (package / "kernels" / "shader.py").open("a") as file:
        file.write("saturate = kernel()(lambda x: x + 1)")
    assert python("import program", **variables) == "4.0 3.0 0 1"
    assert python("import program", **variables) == "4.0 3.0 1 1"


def test_threadpoolctl_limits_the_threads_from_before_the_first_call(python):
    script = """
        from threadpoolctl import threadpool_limits
        with threadpool_limits(1):
            mk.cos(np.zeros(3_000_000))
            from mathkern.ufuncs.threads import Pool, pool
            print(mk.get_num_threads(), pool[Pool.STARTED])
        print(mk.get_num_threads())
    """
    assert python(script, MATHKERN_NUM_THREADS=3).split() == ["1", "0", "3"]


@pytest.mark.slow
def test_a_frozen_application_needs_no_flag(tmp_path, package, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(package.parent))  # it cannot follow an editable install
    (tmp_path / "app.py").write_text("import mathkern as mk; print(mk.exp(1.0), mk.erf(9))")
    # Leaving out what merely happens to be installed saves minutes.
    unused = ["matplotlib", "pandas", "scipy", "torch", "jax", "dask", "pytest", "tkinter"]
    options = ["--log-level=ERROR", *(f"--exclude-module={name}" for name in unused)]
    subprocess.run(
        [sys.executable, "-m", "PyInstaller", *options, "app.py"], cwd=tmp_path, check=True
    )
    shutil.rmtree(package)
    output = subprocess.check_output([tmp_path / "dist" / "app" / "app"], text=True)
    assert output.split() == ["2.718281828459045", "1.0"]


@pytest.mark.slow
def test_the_accuracy_report_s_workers_end_when_it_is_killed():
    arguments = ["-m", "mathkern", "accuracy", "sin", "cos", "--inputs", "1e9", "--jobs", "2"]
    parent = psutil.Popen([sys.executable, *arguments])
    while len(workers := [c for c in parent.children() if "spawn_main" in str(c.cmdline())]) < 2:
        assert parent.poll() is None
        time.sleep(0.1)
    parent.kill()

    def is_running(worker):
        try:
            return worker.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 120
    while any(map(is_running, workers)) and time.monotonic() < deadline:
        time.sleep(0.1)
    left = list(filter(is_running, workers))
    for worker in left:
        worker.kill()
    assert not left
