"""The conversions and the rare paths give the same bits, with no outside help, on every target."""

import re

import numpy as np
import pytest

import mathkern as mk
from mathkern.accuracy.floats import from_bits
from mathkern.accuracy.judge import same
from mathkern.catalogue import FUNCTIONS
from mathkern.compiler.backend import assembly
from mathkern.compiler.host import host
from mathkern.compiler.loop import loop_module
from mathkern.compiler.operands import Loop
from mathkern.compiler.standalone import compile_loop
from mathkern.formats import FLOAT32
from mathkern.lanes.targets import TARGETS
from mathkern.numerics.coefficients import load


@pytest.fixture(params=[("sse2", None), ("sse2", 1), ("fma128", 2), ("avx2", None)], ids=str)
def build(request):
    name, lanes = request.param
    target = TARGETS[name]
    if not host().runs(target):
        pytest.skip(f"this processor cannot run {name} code")
    return lambda loop: lambda *arrays: compile_loop(loop, target, lanes)(*arrays)[0][0]


@pytest.mark.parametrize("name", ["exp", "fma"])
def test_16_bits(name, format, build):
    function, random = FUNCTIONS[name], np.random.default_rng(0)
    arguments = [from_bits(random.permutation(1 << 16), format) for _ in function.inputs]
    with np.errstate(all="ignore"):
        assert same(
            build(Loop.of(function, format))(*arguments), getattr(mk, name)(*arguments)
        ).all()


def test_the_hard_float32_inputs_among_easy_ones(build):
    hard, expected = load("rounding")["expit"].columns(FLOAT32)
    x = np.full(17 * len(hard), 0.3, np.float32)
    x[::17] = hard
    results = build(Loop.of(FUNCTIONS["expit"], FLOAT32, correctly_rounded=True))(x)
    assert results[::17].tolist() == list(expected)


@pytest.mark.parametrize("target", ["sse2", "neon"])
@pytest.mark.parametrize("name", ["radians", "modf", "clamp"])
def test_no_conversion_helper_is_called(name, format, target):
    text = assembly(loop_module(Loop.of(FUNCTIONS[name], format), TARGETS[target]), TARGETS[target])
    assert not re.findall(r"__(?:trunc|extend|gnu_)\w+", text)
