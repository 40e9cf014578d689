import ctypes
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from sampling import pytest_addoption, pytest_collection_modifyitems  # noqa: F401

import mathkern as mk
from mathkern import coefficients
from mathkern.compiler import tuning
from mathkern.ufuncs import factory
from mathkern.ufuncs.records import Slot

# Short arrays must test the tuned loops too. Fresh interpreters start with the quick ones.
tuning.QUICK_ELEMENTS = 0

# The tests' matrix products are small, and idle BLAS threads would spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# The same examples on every run. An example that compiles a loop is slow, and that is no fault.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("posix") and os.name != "posix":
        pytest.skip("needs fork, signals or POSIX file modes")
    if item.get_closest_marker("longdouble") and np.finfo(np.longdouble).nmant <= 52:
        pytest.skip("needs a longdouble that is wider than float64")


class Python:
    """Fresh interpreters, with `np` and `mk` imported."""

    def start(self, script, **variables):
        environment = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
        environment |= {"OPENBLAS_NUM_THREADS": "1"} | {k: str(v) for k, v in variables.items()}
        program = f"import sys, numpy as np, mathkern as mk\n{dedent(script)}"
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [sys.executable, "-c", program], env=environment, text=True, **pipes
        )

    def finish(self, process):
        try:
            output, errors = process.communicate(timeout=300)
        finally:
            process.kill()
        assert process.returncode == 0, errors
        return output.strip()

    def __call__(self, script, **variables):
        return self.finish(self.start(script, **variables))


@pytest.fixture(scope="session")
def python():
    return Python()


@pytest.fixture
def two_threads():
    before = mk.get_num_threads()
    mk.set_num_threads(2)
    yield
    mk.set_num_threads(before)


@pytest.fixture
def package(tmp_path):
    """A copy of the package, laid out as it is installed."""
    copy = tmp_path / "copy" / "mathkern"
    for module, folder in ((mk, copy), (coefficients, copy / "coefficients")):
        shutil.copytree(
            Path(module.__file__).parent, folder, copy_function=shutil.copy, dirs_exist_ok=True
        )
    return copy


@pytest.fixture
def loop_calls():
    """Within a `with` block, a loop only lists the lengths that it is called with."""

    @contextmanager
    def spying_on(loop):
        factory.start_runtime()
        lengths, record = [], (ctypes.c_int64 * 1).from_address(factory.slot(loop))
        spy = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 4)(lambda n, *_: lengths.append(n) or 0)
        own, record[Slot.LOOP] = record[Slot.LOOP], ctypes.cast(spy, ctypes.c_void_p).value
        try:
            yield lengths
        finally:
            record[Slot.LOOP] = own

    return spying_on
