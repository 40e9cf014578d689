"""Whole programs: import orders, Numba's cache, the examples and the manual's code."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from llvmlite import binding
from numba.core import codegen

ROOT = Path(__file__).parents[2]

CACHED = """
import numba, numpy as np
assert numba.njit(lambda: 1)() == 1  # Numba is at work before mathkern is named
import mathkern as mk
from mathkern.compiler import promotion
assert not promotion.RULES, "registering made a ufunc"

@numba.njit(cache=True, fastmath=True)
def helper(x):
    return mk.log(x)

@numba.njit
def loop(x, out):
    for i in range(len(x)):
        out[i] = helper(x[i])

x = np.geomspace(1e-320, 1e300, 1003)
loop(x, out := np.empty_like(x))
assert (out == mk.log(x)).all() and helper(x[7]) == out[7]
print(len(helper.stats.cache_hits), "x double>" in loop.inspect_llvm(loop.signatures[0]))
"""

MATHKERN_FIRST = """
from mathkern import exp
import numba, numpy as np

@numba.vectorize(["f8(f8)"])
def compiled(x):
    return exp(x)

x = np.linspace(-750, 700, 1003)
print(hash(tuple(compiled(x))), hash(tuple(exp(x))))
"""


def run(folder, program, **variables):
    script = folder / "program.py"
    if not script.exists():
        script.write_text(program)
    done = subprocess.run(
        [sys.executable, script], capture_output=True, text=True, env=os.environ | variables
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_a_cached_helper_vectorizes_in_a_new_process(tmp_path):
    assert run(tmp_path, CACHED) == ["0", "True"]
    assert run(tmp_path, CACHED) == ["1", "True"]


def test_mathkern_first_and_as_for_the_plainest_processor(tmp_path):
    compiled, ufunc = run(tmp_path, MATHKERN_FIRST, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")
    assert compiled == ufunc


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_an_example_agrees_with_its_ufuncs(path):
    example = runpy.run_path(str(path))
    data, loop = example["sample"](10_000), example["in_a_loop"]
    np.testing.assert_allclose(loop(*data), example["with_ufuncs"](*data), rtol=1e-6, atol=1e-30)
    assert re.search(r"llvm\.fma\.v(4|8|16|2)f", loop.inspect_llvm(loop.signatures[0]))


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_an_example_runs(path, tmp_path):
    assert run(tmp_path, path.read_text())


def test_numbas_private_names_are_as_expected():
    """If this fails, Numba has changed under `mathkern/jit/internals.py`."""
    compiled = numba.njit(lambda: 1)
    compiled()
    library = compiled.overloads[()].library
    assert codegen.CPUCodeLibrary._optimize_final_module.__wrapped__
    assert isinstance(library._final_module, binding.ModuleRef)
    assert library._get_module_for_linking() is library._shared_module
    assert library.codegen.magic_tuple()[0] == binding.get_process_triple()
    assert "prefer-vector-width" not in library.get_llvm_str(), "other code must be left alone"


def test_a_ufunc_can_be_made_while_any_of_numbas_targets_is_compiling(python):
    script = """
        import faulthandler, numba
        faulthandler.dump_traceback_later(100, exit=True)
        with numba.core.compiler_lock.global_compiler_lock:
            print(mk.exp(0.0))
    """
    assert python(script) == "1.0"
