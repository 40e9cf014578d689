"""scripts/find_hard_cases.py finds what the shipped list holds."""

import importlib
from pathlib import Path

import numpy as np
import pytest

from mathkern.catalogue import CORRECTLY_ROUNDED, FUNCTIONS
from mathkern.formats import FLOAT16, FLOAT32
from mathkern.numerics.coefficients import load


@pytest.fixture
def script(monkeypatch):
    pytest.importorskip("ml_dtypes")
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    return importlib.import_module("find_hard_cases")


def listed(name, format):
    return list(load("rounding")[name].columns(format)[0])


@pytest.mark.parametrize("name", CORRECTLY_ROUNDED)
def test_the_16_bit_lists_are_complete(script, name, format):
    assert script.hard_cases(FUNCTIONS[name], format) == listed(name, format)


def test_the_float32_sweep_finds_the_listed_inputs_in_their_blocks(script):
    hard = listed("log", FLOAT32)
    assert hard
    for x in hard:
        first = int(np.float32(x).view(np.uint32)) & -script.BLOCK
        assert x in script.suspects(FUNCTIONS["log"], FLOAT32, range(first, first + 1))


def test_an_exact_tie_is_not_hard(script):
    assert not script.is_hard(FUNCTIONS["exp2"], FLOAT32, -150.0)
    assert not script.is_hard(FUNCTIONS["exp2"], FLOAT16, -25.0)


@pytest.mark.slow
@pytest.mark.parametrize("name", CORRECTLY_ROUNDED)
def test_the_float32_lists_are_complete(script, name):
    assert script.hard_cases(FUNCTIONS[name], FLOAT32) == listed(name, FLOAT32)
