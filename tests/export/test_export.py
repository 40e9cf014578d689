"""`mathkern export`, through real compilers."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mathkern as mk
from mathkern.accuracy.judge import same
from mathkern.cli import main
from mathkern.export.interface import c_name
from mathkern.export.selection import select
from scripts import check_export

PAGE = (Path(__file__).parents[2] / "docs" / "export.md").read_text("utf-8")
SHARE = ["exp", "sin", "power", "frexp", "ldexp", "isnormal", "fmod", "erf", "clog", "wofz"]

needs_compilers = pytest.mark.skipif(
    sys.platform != "linux" or not (shutil.which("gcc") and shutil.which("clang")),
    reason="needs GCC and Clang on Linux",
)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shell(script):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command, environment = ["sh", "-ec", script], os.environ | {"PATH": path}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def output_of(source, options):
    Path("main.c").write_text(f"#include <stdio.h>\n{source}\n")
    finished = shell(f"{options} main.c -lm -o main && ./main")
    assert finished.returncode == 0, finished.stderr
    return finished.stdout.split()


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", PAGE, re.DOTALL)


@needs_compilers
def test_the_examples_build_and_print_the_ufuncs_results():
    for name, source in zip(("scalar.c", "arrays.c"), blocks("c"), strict=True):
        Path(name).write_text(source)
    scalar, arrays = (shell(script).stdout.splitlines()[-1].split() for script in blocks("sh")[:2])
    assert tuple(map(float, scalar[:2])) == mk.sincos(1e22)
    assert np.float32(scalar[2]) == np.float32(arrays[0]) == mk.log(np.float32(3))
    exec(*blocks("python"), {})
    assert "mathkern_gelu_float64(double x)" in Path("model.h").read_text()
    assert "mathkern_gelu_float32_array(size_t count" in Path("layers.h").read_text()


@needs_compilers
@pytest.mark.slow
@pytest.mark.parametrize(
    "toolchain", ["gcc", "clang", "clang++-unsafe", "opencl", "spirv", "object"]
)
def test_a_share_of_the_digests(toolchain):
    loops = check_export.loops_of(SHARE)
    assert len(loops) > 2 * len(SHARE)
    assert check_export.differences(toolchain, loops) == []


@mk.fuse
def mixed(x, n, keep, small, scale=0.3):
    halved = x.astype(np.float16).astype(x.dtype)
    y = np.where(keep, mk.exp(-x * x) * scale + n // 3, halved / small)
    return y, (small * small - 7) // small, (y > 0) & (n < 5), n * n % 11, y.astype(np.int32) >> 1


@needs_compilers
@pytest.mark.parametrize(
    "toolchain", ["gcc", *(pytest.param(t, marks=pytest.mark.slow) for t in ("opencl", "object"))]
)
@np.errstate(all="ignore")
def test_a_fused_function_of_several_types(toolchain, tmp_path):
    random = np.random.default_rng(0)
    x, whole = random.normal(size=999).astype(np.float32), random.integers(-(2**40), 2**40, 999)
    arguments = x, whole >> 20, whole % 2 == 0, whole.astype(np.int16)
    loop = mixed.loop(*(each.dtype for each in arguments))
    results = check_export.build(toolchain, {"mixed": loop}, tmp_path)[loop](*arguments)
    for result, expected in zip(results, mixed(*arguments), strict=True):
        assert result.dtype == expected.dtype
        assert same(result, expected).all()


@needs_compilers
@pytest.mark.slow
@pytest.mark.parametrize("toolchain", ["gcc", "opencl", "object"])
@np.errstate(all="ignore")
def test_an_approximation(toolchain, tmp_path):
    bump = mk.approximate("exp(-x**2) / (1 + x)", (0, 3))
    (loop,) = select({"bump": bump}, "float64", False).values()
    x = np.linspace(-0.1, 3.1, 999)
    (result,) = check_export.build(toolchain, {"bump": loop}, tmp_path)[loop](x)
    assert same(result, bump(x)).all()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_nvcc_s_fast_math_reaches_no_operation():
    loops = check_export.loops_of(["sin", "hypot", "frexp"])
    named = {f"f{k}": loop for k, loop in enumerate(loops)}
    mk.export.write("mathkern.h", named)
    Path("main.cu").write_text(check_export.program({c_name(*x): x[1] for x in named.items()}))
    assert shell("nvcc -Werror all-warnings --use_fast_math -c --keep main.cu").returncode == 0
    ptx = Path("main.ptx").read_text()
    assert "fma.rn.f32" in ptx
    assert not re.search(r"\.(ftz|approx|full)\.", ptx)


@needs_compilers
@pytest.mark.parametrize("compiler", ["gcc", "clang -ffp-contract=fast"])
def test_nothing_is_fused_with_the_callers_arithmetic(compiler):
    mk.export.write("mathkern.h", {"twice": mk.fuse(lambda x: (x + 1) * 3)}, dtypes=float)
    source = """#include "mathkern.h"
        int main(void) {
            for (volatile double x = 1; x < 100; x++)
                printf("%a ", mathkern_twice_float64(x * -0.013) - 1.7);
        }"""
    printed = list(map(float.fromhex, output_of(source, f"{compiler} -O2 -march=native")))
    assert printed == list((np.arange(1, 100) * -0.013 + 1) * 3 - 1.7)


@needs_compilers
@pytest.mark.parametrize(
    "compiler",
    [
        *("gcc -ffast-math", "gcc -Ofast", "gcc -funsafe-math-optimizations"),
        *("clang -ffast-math", "clang -ffinite-math-only", "clang -x cl -cl-fast-relaxed-math"),
    ],
)
def test_fast_math_is_refused(compiler):
    mk.export.write("mathkern.h", "exp")
    assert "without fast math" in shell(f"{compiler} -fsyntax-only mathkern.h").stderr


@needs_compilers
def test_headers_with_common_functions_go_together():
    assert main(["export", "exp,", "LN", "-o", "one.h"]) == 0
    assert main(["export", "--correctly-rounded", "exp", "--dtype", "f32", "-o", "two.h"]) == 0
    assert main(["export", "exp", "sinh", "-o", "three.h"]) == 0
    source = "".join(f'#include "{name}.h"\n' for name in ("one", "two", "three", "one"))
    source += (
        'int main(void) { printf("%a", mathkern_exp_float32_rounded(mathkern_ln_float32(5))); }'
    )
    (printed,) = output_of(source, "gcc -Wall -Werror")
    assert float.fromhex(printed) == mk.correctly_rounded.exp(mk.log(np.float32(5)))


@needs_compilers
def test_an_object_ignores_the_float_mode_and_raises_the_right_flags():
    mk.export.write("loops.o", ["exp"], dtypes=["float64"])
    source = """#include <fenv.h>
        #include <stdlib.h>
        #include "loops.h"
        int main(void) {
            size_t count = 5000003;  /* so many that stores bypass the caches */
            double *x = calloc(count, 8), *y = calloc(count, 8);
            x[0] = -740, x[count / 2] = 0.1, x[count - 1] = 1000;
            fesetround(FE_UPWARD);
            mathkern_exp_float64_array(0, NULL, NULL);
            mathkern_exp_float64_array(count, x, y);
            int flags = fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT), mode = fegetround();
            mathkern_exp_float64_array(count, x, x);
            printf("%a %a %a %a ", y[0], y[count / 2], y[count - 1], x[count / 2]);
            printf("%d %d", flags == FE_OVERFLOW, mode == FE_UPWARD);
        }"""
    printed = list(map(float.fromhex, output_of(source, "gcc -ffast-math loops.o")))
    assert printed == [mk.exp(-740.0), mk.exp(0.1), np.inf, mk.exp(0.1), 1, 1]


@pytest.mark.skipif(sys.platform != "linux", reason="reads ELF")
@pytest.mark.parametrize(("cpu", "machine"), [("x86-64-v3", 62), ("aarch64", 183)])
def test_an_object_for_a_named_processor(cpu, machine):
    assert main(["export", "exp", "--dtype", "float32", "--cpu", cpu, "-o", "exp.o"]) == 0
    code = Path("exp.o").read_bytes()
    assert (code[:4], code[18]) == (b"\x7fELF", machine)
    assert b"mathkern_exp_float32_array" in code


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("lgo", "did you mean log"),
        ("floor", "C's own function"),
        ("exp --dtype float16", "float32 and float64, not float16"),
        ("exp --dtype complex128", "such as cexp"),
        ("fmod --correctly-rounded", "fmod has no correctly rounded form"),
        ("exp -o out.txt", r"a header \(.h\) or an object"),
        ("exp -o missing/out.h", "no folder"),
        ("exp --cpu avx2", "only for an object"),
        ("exp --cpu z80 -o out.o", "choose among native, x86-64"),
        ("exp -o mine.o", "mine.h, which mathkern did not write"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(arguments, message, capsys):
    Path("mine.h").write_text("int mine;")
    assert main(["export", *arguments.split()]) == 2
    assert re.search(message, capsys.readouterr().err)
    assert [path.read_text() for path in Path().iterdir()] == ["int mine;"]


@pytest.mark.parametrize(
    ("functions", "error", "message"),
    [
        ([], ValueError, "at least one"),
        ([np.sin], TypeError, "one of mathkern's ufuncs"),
        (mk.fuse(lambda x: x + 1), ValueError, "pass a dictionary"),
        ({"f(); int g": "exp"}, ValueError, "no name in C"),
        ({"half": mk.fuse(lambda x: x.astype("float16"))}, ValueError, "no type for float16"),
    ],
)
def test_what_python_cannot_export(functions, error, message):
    with pytest.raises(error, match=message):
        mk.export.write("out.h", functions)


@needs_compilers
@pytest.mark.parametrize(
    "compiler", ["gcc -fsingle-precision-constant", "clang -x cl -cl-single-precision-constant"]
)
def test_single_precision_constants_are_refused(compiler):
    mk.export.write("mathkern.h", "exp")
    assert "single_precision_constants" in shell(f"{compiler} -fsyntax-only mathkern.h").stderr


@needs_compilers
@pytest.mark.parametrize(
    "compiler",
    [
        "gcc -DMATHKERN_EMULATE_FMA",
        "clang --target=aarch64-linux-gnu -funsafe-math-optimizations",
        "clang --target=aarch64-linux-gnu -fno-honor-nans",
    ],
)
@np.errstate(all="ignore")
def test_the_bits_hold_without_the_librarys_fma_and_without_clangs_pragma(compiler):
    is_foreign = "aarch64" in compiler
    if is_foreign and not (shutil.which("aarch64-linux-gnu-ld") and shutil.which("qemu-aarch64")):
        pytest.skip("needs a linker and an emulator for AArch64")
    names, x = ("gamma", "sin", "arcsin", "log1p"), [*np.linspace(-9, 30, 300), -0.0, np.nan, 1e300]
    mk.export.write("mathkern.h", names)
    calls = (f"mathkern_{name}_float{bits}(x)" for name in names for bits in (32, 64))
    prints = "".join(f'printf("%a ", {call});' for call in calls)
    source = f'int main(void) {{ double x; while (scanf("%la", &x) > 0) {{ {prints} }} }}'
    Path("main.c").write_text(f'#include <stdio.h>\n#include "mathkern.h"\n{source}\n')
    Path("input").write_text(" ".join(float(each).hex() for each in x))
    link = (
        "clang --target=aarch64-linux-gnu -static"
        if is_foreign
        else "gcc -Wl,--wrap=fma,--wrap=fmaf"
    )
    run = "qemu-aarch64 ./main" if is_foreign else "./main"
    finished = shell(f"{compiler} -O2 -c main.c; {link} main.o -lm -o main; {run} <input")
    assert finished.returncode == 0, finished.stderr
    printed = np.reshape(list(map(float.fromhex, finished.stdout.split())), (len(x), -1))
    expected = [getattr(mk, name)(np.array(x, kind)) for name in names for kind in "fd"]
    assert same(printed, np.transpose(expected)).all()
