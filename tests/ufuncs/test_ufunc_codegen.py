"""The code for this processor and for others."""

import re

import numpy as np
import pytest

import mathkern as mk
from mathkern.catalogue import FUNCTIONS
from mathkern.compiler.abi import Flag
from mathkern.compiler.backend import assembly
from mathkern.compiler.host import host
from mathkern.compiler.loop import loop_module
from mathkern.compiler.operands import Loop
from mathkern.compiler.standalone import compile_loop
from mathkern.formats import FLOAT32
from mathkern.lanes.targets import TARGETS
from mathkern.ufuncs.codegen.entry import entry_module
from mathkern.ufuncs.codegen.runtime import runtime_module

LOG = Loop.of(FUNCTIONS["log"], FLOAT32)


@pytest.mark.skipif(not host().has("avx2"), reason="runs x86 code")
@pytest.mark.parametrize(("target", "lanes"), [("sse2", None), ("avx2", None), ("avx2", 1)])
def test_other_processors_give_the_same_bits_and_flags(target, lanes):
    run = compile_loop(LOG, TARGETS[target], lanes)
    x = np.linspace(0, 50, 1500, dtype="float32")
    for count in (*range(1, 40), 1499):
        (result,), flags = run(x[1 : count + 1])
        assert (result.tobytes(), flags) == (mk.log(x[1 : count + 1]).tobytes(), 0)
    assert run(x)[1] == Flag.DIVIDE
    assert run(x - 1)[1] & Flag.INVALID


@pytest.mark.parametrize("target", ["avx2", "avx512"])
def test_the_hot_loop_calls_nothing_and_can_stream(target):
    code = assembly(loop_module(LOG, TARGETS[target]), TARGETS[target])
    middle = code.partition('"_middle.log-float32":')[2]
    register = "zmm" if target == "avx512" else "ymm"
    assert re.search(rf"vmovnt\w+\s+%{register}", middle)
    assert re.search(rf"vmovups\s+%{register}\d+, ", middle)
    assert "sfence" in middle
    assert re.search(r"andq\s+\$-64, %rsp", middle)
    assert "call" not in middle


@pytest.mark.parametrize("module", [entry_module, runtime_module])
def test_the_runtime_guards_aarch64_s_float_state(module):
    code = assembly(module(TARGETS["neon"]), TARGETS["neon"]).lower()
    for register in ("fpcr", "fpsr"):
        assert re.search(rf"mrs\s+x\d+, {register}", code)
        assert re.search(rf"msr\s+{register}, x\d+", code)
