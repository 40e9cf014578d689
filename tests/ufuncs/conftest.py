import os
import subprocess
import sys
from textwrap import dedent

import pytest

import mathkern as mk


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
