"""`mathkern run`, beside plain `python`."""

import os
import re
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest

from mathkern.cli import main

RUN = "-m", "mathkern", "run"

IS_PATCHED = """
def is_patched(*_):
    import numpy as np
    x = np.linspace(0.5, 40, 5000, dtype="float32")
    result = np.exp(x)
    import mathkern as mk
    return np.array_equal(result, mk.exp(x))
"""


@pytest.fixture
def start(tmp_path):
    def start(source, *words, **variables):
        (tmp_path / "my program.py").write_text(IS_PATCHED + dedent(source))
        (tmp_path / "program.py").write_text(IS_PATCHED + dedent(source))
        environment = os.environ | {"PYTHONSAFEPATH": ""} | variables  # -m must search here
        options = {"capture_output": True, "text": True, "input": "typed", "timeout": 200}
        done = subprocess.run([sys.executable, *words], cwd=tmp_path, env=environment, **options)
        return done.returncode, done.stdout, done.stderr

    return start


@pytest.mark.parametrize("words", [["my program.py"], ["-m", "program"], ["-u", "program.py"]])
def test_the_program_sees_what_python_would_show_it(start, words):
    source = """
        import sys
        libraries = {"numpy", "scipy", "numba", "llvmlite"} & set(sys.modules)
        print(sys.argv, __name__, __file__, sys.path, libraries, input())
        is_patched(1 / 0)
    """
    words = *words, "--help", "--", "-m", "a b", "", "--correctly-rounded", "-I"
    status, output, errors = start(source, *RUN, *words)
    assert (status, output, errors) == start(source, *words)
    assert status == 1 and "typed" in output and "ZeroDivisionError" in errors


def test_with_no_program_it_reads_standard_input():
    source = IS_PATCHED + "print(is_patched())"
    assert subprocess.check_output([sys.executable, *RUN], input=source, text=True) == "True\n"


def test_the_report_counts_the_calls_of_this_process(start):
    source = """
        import subprocess, sys, numpy as np, scipy.special
        for dtype in "ddf":
            np.exp(np.ones(1500, dtype))
        scipy.special.ndtr(np.ones(7))
        subprocess.run([sys.executable, "-c", "import numpy; numpy.exp(1.5)"])
        sys.exit(3)
    """
    status, output, errors = start(source, *RUN, "--report", "program.py")
    rows = {name: figures for name, *figures in (re.split(r"  +", x) for x in errors.splitlines())}
    assert (status, output, errors.count("the whole program")) == (3, "", 1)
    assert (rows["exp"][:2], rows["ndtr"][:2]) == (["3", "4,500"], ["1", "7"])
    assert rows["the whole program"][-1] == "100.0%" and "sin" not in rows
    assert "no patched function" in start("", *RUN, "--report", "program.py")[2]


def test_a_notebook_loads_the_patches_and_echoes_nothing(start, tmp_path):
    pytest.importorskip("IPython")
    source = """
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance(user_ns={"is_patched": is_patched})
        ask = "print(is_patched())"
        for cell in (
            *("%load_ext mathkern", ask, "%unload_ext mathkern", ask),
            *("import mathkern as mk; mk.patch_numpy()", ask),
        ):
            shell.run_cell(cell)
    """
    output = start(source, "program.py", IPYTHONDIR=str(tmp_path))[1]
    assert re.sub(r"Out\[\d+\]: ", "", output) == "True\nFalse\nTrue\n"


def test_a_million_elements_do_not_wait_for_a_tuned_loop(start, tmp_path):
    source = "import numpy as np\nnp.radians(np.ones(10**6))"
    assert start(source, *RUN, "program.py", MATHKERN_CACHE_DIR=str(tmp_path / "cache"))[0] == 0
    compiled = {path.name.rpartition("-")[0] for path in (tmp_path / "cache").iterdir()}
    assert compiled == {"entry", "relays", "radians-float64-quick"}


def test_the_exit_status(start):
    assert start("raise SystemExit(42)", *RUN, "program.py")[0] == 42


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
def test_signals_reach_the_program():
    code = "import time; print(flush=True); time.sleep(60)"
    with subprocess.Popen([sys.executable, *RUN, "-c", code], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.terminate()
    assert process.returncode == -signal.SIGTERM


@pytest.mark.parametrize("first", ["numpy", "mathkern.correctly_rounded", "ml_dtypes"])
def test_whoever_imports_numpy_it_is_patched_and_nothing_else_is_imported(start, first):
    source = f"import sys, {first}\nprint(is_patched(), {{'scipy', 'numba'}} & set(sys.modules))"
    assert start(source, *RUN, "program.py") == (0, "True set()\n", "")


@pytest.mark.slow
def test_all_three_patches_round_correctly_on_request(start):
    source = """
        import numba, numpy as np, scipy.special
        from mathkern import correctly_rounded
        x = np.linspace(0.5, 3, 5000, dtype="float32")
        results = np.sin(x), numba.njit(lambda x: np.sin(x))(x), scipy.special.ndtr(x)
        wanted = correctly_rounded.sin(x), correctly_rounded.sin(x), correctly_rounded.ndtr(x)
        print(*map(np.array_equal, results, wanted))
    """
    assert start(source, *RUN, "--correctly-rounded", "program.py") == (0, "True True True\n", "")


def test_child_processes_inherit_the_patches(start):
    source = """
        import joblib, multiprocessing
        if __name__ == "__main__":
            print(joblib.Parallel(n_jobs=2)(joblib.delayed(is_patched)() for _ in range(2)))
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(pool.map(is_patched, [0]))
    """
    assert start(source, *RUN, "program.py") == (0, "[True, True]\n[True]\n", "")


def test_the_users_own_sitecustomize_still_runs_even_if_the_command_is_nested(start, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "sitecustomize.py").write_text("WORD = 'mine'")
    source = "import sitecustomize\nprint(sitecustomize.WORD, is_patched())"
    words = *RUN, *RUN, "program.py"
    assert start(source, *words, PYTHONPATH=str(tmp_path / "own")) == (0, "mine True\n", "")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["python3", "program.py"], "leave out `python3`"),
        (["-X", "dev", "-uI", "program.py"], "with -I, Python would skip"),
    ],
)
def test_bad_input(words, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        sys.exit(main(["run", *words]))
    assert message in capsys.readouterr().err


def test_mathkern_may_be_found_in_the_working_folder_alone(tmp_path, package):
    """With no site-packages of its own, this Python finds the other libraries but not mathkern."""
    venv.create(tmp_path / "bare")
    (python,) = (tmp_path / "bare").glob("*/python.exe" if os.name == "nt" else "bin/python")
    (libraries := tmp_path / "libraries.pth").write_text(str(Path(np.__file__).parents[1]))
    shutil.move(libraries, next((tmp_path / "bare").rglob("site-packages")))
    (program := tmp_path / "program.py").write_text(IS_PATCHED + "print(is_patched())")
    options = {"env": os.environ | {"PYTHONPATH": "", "PYTHONSAFEPATH": ""}, "text": True}
    assert (
        subprocess.check_output([python, *RUN, program], cwd=package.parent, **options) == "True\n"
    )
