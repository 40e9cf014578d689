"""The code that GPUs get. None of this needs one."""

import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import mathkern as mk
from mathkern.catalogue import FUNCTIONS, MEASURED, UFUNC_NAMES
from mathkern.compiler.operands import Loop
from mathkern.cuda.device import inline_ptx
from mathkern.cuda.grid import kernel_ptx
from mathkern.cuda.variants import GridVariant
from mathkern.formats import FORMATS

needs_toolkit = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs the CUDA toolkit")


def loose_instructions(ptx):
    """Those that ptxas may fuse, that approximate, that flush subnormals, or that call out."""
    used = set(re.findall(r"(?<![\w.%$])[a-z]\w*(?:\.\w+)+", re.sub("//.*", "", ptx)))
    assert used
    unrounded = r"(add|sub|mul|mad|fma|div|rcp|sqrt)\.(?!rn\.).*f(16|32|64)"
    return {op for op in used if re.match(rf"{unrounded}|call|.*\.(approx|full|ftz)", op)}


def contiguous(name, dtype):
    loop = Loop(MEASURED[name], MEASURED[name].stored_dtypes(FORMATS[dtype]))
    return GridVariant(loop, tuple(loop.dtypes))


def test_loose_instructions_are_recognized():
    loose = {"mul.f32", "add.f16x2", "fma.rn.ftz.f32", "div.full.f32", "ex2.approx.f32", "call.uni"}
    text = "".join(f"@%p1 {op} %r1, %r2;\n" for op in [*loose, "mul.rn.f64", "mul.lo.s64"])
    assert loose_instructions(text) == loose


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.sampled(1)
def test_every_instruction_is_exactly_rounded(name):
    for dtype in FORMATS:
        ptx = mk.cuda.ptx(name, dtype)
        assert re.search(rf"\.visible \.func .* mathkern_{name}_{dtype}\(", ptx)
        assert not loose_instructions(ptx)
    for format in FUNCTIONS[name].rounded_formats:
        assert not loose_instructions(mk.cuda.ptx(name, format.name, correctly_rounded=True))


@pytest.mark.parametrize("name", [name for name in MEASURED if name not in FUNCTIONS])
@pytest.mark.sampled(1)
def test_complex_functions_are_exactly_rounded(name):
    name = UFUNC_NAMES[name]
    for dtype in ("complex64", "complex128"):
        ptx = mk.cuda.ptx(name, dtype)
        assert re.search(rf"\.visible \.func .* mathkern_{name}_{dtype}\(", ptx)
        assert not loose_instructions(ptx)


@pytest.mark.parametrize(
    ("name", "dtype"), [("exp", "float32"), ("hypot", "float16"), ("csqrt", "float64")]
)
def test_contiguous_arrays_move_sixteen_bytes_at_a_time(name, dtype):
    ptx = kernel_ptx(contiguous(name, dtype))
    for access in ("ld", "st"):
        assert re.search(rf"{access}\.global\.(v4\.[buf]32|v2\.[buf]64)", ptx)
    assert not loose_instructions(ptx)


@pytest.mark.parametrize("ampere", [False, True])
def test_only_cards_that_have_it_get_the_bfloat16_instruction(ampere):
    ptx = kernel_ptx(replace(contiguous("arctan2", "bfloat16"), ampere=ampere))
    assert (".target sm_80" in ptx, "cvt.rn.bf16x2.f32" in ptx) == (ampere, ampere)
    assert not loose_instructions(ptx)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", FORMATS)
@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.sampled(2)
def test_every_array_kernel_and_inline_form_is_exactly_rounded(name, dtype):
    variant = contiguous(name, dtype)
    assert not loose_instructions(kernel_ptx(replace(variant, ampere=dtype == "bfloat16")))
    inputs = variant.stored[: len(FUNCTIONS[name].inputs)]
    assert not loose_instructions(inline_ptx(variant.loop, inputs))


@needs_toolkit
def test_each_kind_of_array_kernel_assembles(tmp_path):
    mixed = (np.dtype("int8"), None, np.dtype("float16"))
    for variant in (
        contiguous("frexp", "bfloat16"),
        replace(contiguous("logaddexp", "bfloat16"), ampere=True),
        replace(contiguous("exp", "float16"), tabulated=True),
        replace(contiguous("power", "float64"), stored=mixed, rank=3, vectors=False, last=0.5),
        replace(contiguous("hypot", "float32"), rank=2, index_bits=64, repeated=(0,)),
        replace(contiguous("csqrt", "float64"), stored=(None, np.dtype("complex64"))),
    ):
        (tmp_path / "kernel.ptx").write_text(kernel_ptx(variant))
        subprocess.run(["ptxas", "-arch=sm_90", "kernel.ptx"], cwd=tmp_path, check=True)


@pytest.mark.parametrize("dtype", ["float32", np.float32, np.dtype("f4")])
def test_ptx_takes_any_name_for_a_function_or_a_type(dtype):
    assert mk.cuda.ptx("ln", dtype) == mk.cuda.ptx("log", "float32").replace("_log_", "_ln_")


@pytest.mark.parametrize(
    ("name", "dtype", "rounded", "message"),
    [
        ("sine", "float32", False, "no function 'sine'"),
        ("sqrt", "float32", False, "NumPy's own"),
        ("sin", np.int32, False, "dtype must be one of"),
        ("sin", "float", False, "dtype must be one of"),  # 32 bits in C, and 64 in Python
        ("cbrt", "complex64", False, "dtype must be one of"),
        ("gamma", "float64", True, "no correctly rounded form in float64"),
        ("fmod", "float32", True, "no correctly rounded form"),
    ],
)
def test_ptx_names_what_it_refuses(name, dtype, rounded, message):
    with pytest.raises(ValueError, match=message):
        mk.cuda.ptx(name, dtype, correctly_rounded=rounded)


def test_a_machine_without_cupy_is_told_what_it_lacks():
    program = """if True:
        import sys, numpy, mathkern
        sys.modules["cupy"] = None
        sin = mathkern.cuda.sin
        assert "llvmlite" not in sys.modules
        sin(numpy.ones(3))"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "RuntimeError: mathkern.cuda needs an NVIDIA GPU and CuPy" in result.stderr


@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_a_fused_formula_is_not_contracted(dtype):
    fused = mk.fuse(
        lambda x, n, keep: np.where(keep, np.ceil(x * x + x) / n, np.sqrt(x) - (n >> 1) % 3)
    )
    loop = fused.loop(dtype, "int8", bool)
    ptx = kernel_ptx(GridVariant(loop, loop.dtypes))
    assert "mul.rn" in ptx and "fma" not in ptx
    assert not loose_instructions(ptx)


def test_a_kernel_with_regimes_sorts_its_tile():
    ptx = kernel_ptx(contiguous("gammainc", "float64"))
    assert "atom.shared" in ptx.replace(".relaxed", "").replace(".sys", "")
    assert not loose_instructions(ptx)
