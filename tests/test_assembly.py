"""The code for every kind of processor is SIMD at full width, and stands alone."""

import re

import pytest
from llvmlite import ir

from bench.assembly import VECTOR_TARGETS, Listing, hot_path
from mathkern.catalogue import FUNCTIONS
from mathkern.compiler import backend
from mathkern.compiler.operands import Loop
from mathkern.formats import FLOAT32, FLOAT64
from mathkern.lanes.targets import TARGETS

QUICK = ("exp", "log", "sin", "arctan2", "arcsinh")
NAMES = [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in FUNCTIONS]
PACKED_AT_FULL_WIDTH = {
    "avx2": r"\w+p[sd] .*%ymm\d+$",
    "avx512": r"\w+p[sd] .*%zmm\d+( \{.*\})?$",
    "neon": r"\w+ v\d+\.(4s|2d),",
}


@pytest.mark.parametrize("target", VECTOR_TARGETS)
@pytest.mark.parametrize("format", [FLOAT32, FLOAT64], ids=lambda format: format.name)
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.sampled(3)
def test_loops_use_packed_arithmetic_and_call_nothing(name, format, target):
    listing = Listing.of(Loop.of(FUNCTIONS[name], format), TARGETS[target])
    assert listing.external_calls() == set()
    arithmetic = listing.select("fma") + listing.select("div")
    assert [line for line in arithmetic if not re.match(PACKED_AT_FULL_WIDTH[target], line)] == []
    if FUNCTIONS[name].family not in ("exact", "shader", "angles"):
        assert listing.per_register("fma") >= 1


@pytest.mark.parametrize("target", VECTOR_TARGETS)
@pytest.mark.parametrize("last", [True, False], ids=["jump", "call"])
def test_a_call_to_libm_is_noticed(target, last):
    module, signature = ir.Module(), ir.FunctionType(ir.DoubleType(), [ir.DoubleType()])
    builder = ir.IRBuilder(ir.Function(module, signature, "caller").append_basic_block())
    sine = builder.call(ir.Function(module, signature, "sin"), builder.function.args)
    builder.ret(sine if last else builder.fadd(sine, sine))
    assert Listing(backend.assembly(module, TARGETS[target]), [], 1).external_calls() == {"sin"}


def test_the_hot_path_leaves_out_rare_and_streaming_code():
    lines = [
        (False, "vmovups %ymm4, -32(%rsp)"),
        (False, ".LBB0_1:"),
        (True, "vmovups %ymm3, 32(%rsp)"),
        (True, "vfmadd213ps -32(%rsp), %ymm1, %ymm0"),
        (True, "je .LBB0_2"),
        (False, "vdivps %ymm1, %ymm0, %ymm0"),
        (False, ".LBB0_2:"),
        (True, "jne .LBB0_4"),
        (True, "vmovups %ymm0, (%r8)"),
        (False, ".LBB0_3:"),
        (True, "jl .LBB0_1"),
        (False, "retq"),
        (False, ".LBB0_4:"),
        (False, "vmovntps %ymm0, (%r8)"),
        (False, "jmp .LBB0_3"),
    ]
    text = "\n".join(line if line.endswith(":") else f"\t{line}" for _, line in lines)
    listing = Listing(text, hot_path(text), registers=2)
    assert listing.hot == [line for is_hot, line in lines if is_hot]
    counts = [listing.per_register(kind) for kind in ("all", "fma", "div", "spill", "reload")]
    assert counts == [3, 0.5, 0, 0.5, 0.5]
