"""`mathkern export --libm`, under programs that know nothing of it."""

import os
import platform
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from test_export import blocks, in_an_empty_folder, shell  # noqa: F401

import mathkern as mk
from mathkern.accuracy.judge import same
from mathkern.cli import main
from mathkern.export.libm.symbols import C_NAMES
from mathkern.export.selection import select_for_libm
from scripts import check_libm

PROGRAMS = Path(__file__).with_name("programs")
IN_PROGRAMS = "exp log log2 sin cos sincos tanh pow hypot atan2 lgamma csqrt jn yn"
FOR_ARM = "clang --target=aarch64-linux-gnu"
ON_ARM = "qemu-aarch64 -L /usr/aarch64-linux-gnu"


def needs(*tools):
    is_here = (sys.platform, platform.machine()) == ("linux", "x86_64")
    lacks = not (is_here and all(map(shutil.which, tools)))
    skip = pytest.mark.skipif(lacks, reason=f"needs x86-64 Linux with {', '.join(tools)}")
    return lambda test: pytest.mark.slow(skip(test))


def printed(script):
    finished = shell(script)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """Its objects stay in the cache, where the other builds for this processor find them."""
    return mk.export.write_libm(tmp_path_factory.mktemp("libm") / "libmathkern.so")[0]


@pytest.fixture(scope="module")
def arm_library(tmp_path_factory):
    path = tmp_path_factory.mktemp("arm") / "libmathkern.so"
    return mk.export.write_libm(path, IN_PROGRAMS.split(), cpu="aarch64")[0]


def linking(library):
    return f"-L{library.parent} -Wl,-rpath,{library.parent} -lmathkern -lm"


def gives_our_table(script):
    x = np.random.default_rng(0).uniform(0.01, 25, 1001)
    x.tofile("input")
    printed(f"{script} <input >output")
    functions = mk.exp, mk.log, mk.sin, mk.tanh, lambda x: mk.power(x, x)
    expected = [function(x.astype(kind)) for function in functions for kind in "df"]
    return same(np.fromfile("output"), np.concatenate(expected)).all()


@needs("gcc", "gfortran")
@pytest.mark.parametrize(
    ("build", "calls"),
    [
        ("gcc -O2 {}/table.c", " tanhf"),
        ("gcc -O3 -ffast-math {}/table.c", "_ZGVbN4v_tanhf"),
        ("gcc -O3 -ffast-math -march=native {}/table.c", "vv_pow"),
        ("gfortran -O2 -fno-tree-vectorize -ffpe-trap=invalid,zero,overflow {}/table.f90", " expf"),
        ("gfortran -Ofast -march=native -ffpe-trap=invalid,zero,overflow {}/table.f90", "v_expf"),
    ],
)
def test_an_unedited_program_gets_our_bits(library, build, calls):
    build = build.format(PROGRAMS)
    assert calls in printed(f"{build} -lm -o plain; {build} {linking(library)}; nm -Du plain")
    assert not gives_our_table("./plain")
    assert gives_our_table("./a.out")
    assert gives_our_table(f"LD_PRELOAD={library} ./plain")


@needs("gcc")
@pytest.mark.parametrize("options", ["-O2 -static", "-O3 -ffast-math -march=native"])
def test_a_static_library(library, options):
    assert main(["export", "--libm", "-o", "libmathkern.a"]) == 0
    assert gives_our_table(f"gcc {options} {PROGRAMS}/table.c libmathkern.a -lm; ./a.out")


@needs("gcc")
@pytest.mark.parametrize("options", ["-fPIC", "-no-pie"])
def test_errno_flags_signs_modes_threads_and_traps(library, options):
    build = f"gcc {options} -fno-builtin -pthread {PROGRAMS}/conformance.c {linking(library)}"
    assert printed(f"{build}; ./a.out") == "no trap so far\n"


@needs("clang", "aarch64-linux-gnu-ld", "qemu-aarch64")
def test_on_aarch64(arm_library):
    build = f"{FOR_ARM} -O2 {PROGRAMS}/table.c {linking(arm_library)}"
    assert gives_our_table(f"{build}; {ON_ARM} ./a.out")
    build = f"{FOR_ARM} -fno-builtin -pthread {PROGRAMS}/conformance.c {linking(arm_library)}"
    assert printed(f"{build}; {ON_ARM} ./a.out") in ("", "no trap so far\n")


@needs("gcc")
def test_every_symbol_in_every_mode(library):
    loops = select_for_libm(None, None, False)
    assert [fault for loop in loops for fault in check_libm.faults(library, loop, 2000)] == []


@needs("gcc")
@pytest.mark.parametrize("options", ["--correctly-rounded", "--cpu x86-64", "--cpu x86-64-v3"])
def test_other_builds(options):
    assert check_libm.main(["exp", "log", "--count", "2000", *options.split()]) == 0


@needs("gcc")
def test_ordinary_calls_go_the_quick_way(monkeypatch):
    """In this library the careful way gives only zeros."""

    def give_zeros(code, *_):
        code.builder.ret(code.builder.function.return_value.type(None))

    monkeypatch.setattr("mathkern.export.libm.calls._through_memory", give_zeros)
    monkeypatch.setattr("mathkern.compiler.cache.obtain", lambda name, key, make: make())
    (library,) = mk.export.write_libm(Path("quick.so").absolute(), "exp")
    for loop in select_for_libm("exp", None, False):
        x = np.arange(-80, 80, dtype=loop.dtypes[0])
        for symbol in check_libm.symbols(library, loop):
            for mode, expected in (("nearest", mk.exp(x)), ("flush", mk.exp(x)), ("up", 0)):
                assert (symbol.run(mode, x)[0][0] == expected).all()


@needs("nm")
def test_it_has_all_of_libmvec_and_only_names_that_c_reserves(library):
    def defined(path):
        lines = printed(f"nm -D --defined-only --without-symbol-versions {path}").splitlines()
        return {name for _, kind, name in map(str.split, lines) if kind != "A"}

    ours = defined(library)
    assert defined("$(gcc -print-file-name=libmvec.so.1)") <= ours
    assert {"asinpif", "pown", "cexpf", "j0", "ynf", "lgammaf_r", "cabs"} <= ours
    stems = {name.rpartition("v_")[2].removesuffix("_r") for name in ours}
    names = {*C_NAMES.values(), "cabs", "carg"}
    assert stems == names | {f"{name}f" for name in names}
    assert not {"clog2", "sqrt", "fma"} & ours


@needs("gcc")
def test_cpythons_own_tests(library):
    """They come with most builds of Python. Debian's needs libpython3.11-testsuite, as in CI."""
    having = (
        python
        for python in (sys.executable, "/usr/bin/python3")
        if shell(f"{python} -c 'import test.test_math, test.test_cmath'").returncode == 0
    )
    if not (python := next(having, None)):
        pytest.skip("neither this Python nor the system's has test_math")
    preloaded, x = f"LD_PRELOAD={library} {python}", np.linspace(0, 2, 500).tolist()
    values = printed(f"{preloaded} -c 'import math; print(*map(math.tanh, {x}))'")
    assert list(map(float, values.split())) == mk.tanh(x).tolist()
    printed(f"{preloaded} -m unittest test.test_math test.test_cmath")


@needs("gcc")
def test_the_pages_example(library):
    Path("model.c").write_text((PROGRAMS / "table.c").read_text())
    printed(blocks("sh")[-1])
    assert gives_our_table("./model")


def test_exporting_needs_no_numba(python):
    assert python("import mathkern.export; print('numba' in sys.modules)") == "False"


@pytest.mark.skipif(sys.platform != "linux", reason="the library is for Linux")
@pytest.mark.parametrize(
    ("arguments", "variables", "message"),
    [
        ("-o libm.h", {}, "shared (.so) or static (.a)"),
        ("expit", {}, "the library has no expit"),
        ("lgo", {}, "did you mean log"),
        ("", {"PATH": os.devnull}, "no linker ld for the library: install binutils"),
        ("-o libm.a", {"AR": "absent"}, "no archiver absent"),
        ("cbrt --dtype float32", {"LD": "false"}, "could not make libmathkern.so"),
    ],
)
def test_what_cannot_be_built_is_explained(arguments, variables, message, capsys, monkeypatch):
    Path("libmathkern.so").write_text("the old one")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert main(["export", "--libm", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert [file.read_text() for file in Path().iterdir()] == ["the old one"]
