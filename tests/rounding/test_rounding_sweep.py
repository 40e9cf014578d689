"""The lists of hard cases, and the script that finds them."""

import importlib
import json
from pathlib import Path

import numpy as np
import pytest

from mathkern.accuracy import reference
from mathkern.accuracy.floats import from_bits, locate
from mathkern.catalogue import CORRECTLY_ROUNDED, FUNCTIONS, ROUNDED_IN_16_BITS
from mathkern.formats import FLOAT16, FLOAT32
from mathkern.numerics.coefficients import load

ROOT = Path(__file__).parents[2]


@pytest.fixture
def script(monkeypatch):
    pytest.importorskip("ml_dtypes")
    monkeypatch.syspath_prepend(ROOT / "scripts")
    return importlib.import_module("find_hard_cases")


def listed(name, format):
    return list(load("rounding")[name].columns(format)[0])


def hard_among(name, x, format, wider, widest):
    """By the C library: where the two floats of the wider type around the value round apart."""
    found, outward = set(), 1 + FUNCTIONS[name].ties * np.finfo(widest).eps
    with np.errstate(all="ignore"):
        for value in reference.evaluate(FUNCTIONS[name], format, widest, x):
            near = value.astype(wider)
            far = np.nextafter(near, np.where(value > near, np.inf, -np.inf).astype(wider))
            is_sure = np.minimum(abs(value - near), abs(value - far)) > abs(far - near) / 64
            ends = [locate(end.astype(widest) * outward, format).nearest for end in (near, far)]
            apart = ends[0] != ends[1]
            found |= set(x[is_sure & apart].astype(float).tolist())
    return found


@pytest.mark.parametrize("name", ROUNDED_IN_16_BITS)
def test_the_16_bit_lists_are_complete(name, format):
    x = from_bits(np.arange(1 << 16), format)
    assert hard_among(name, x, format, np.float32, np.float64) <= set(listed(name, format))


@pytest.mark.parametrize("name", CORRECTLY_ROUNDED)
def test_the_float32_lists_passed_a_sweep_by_another_reference(name):
    records = json.loads((ROOT / f"tests/accuracy/certified/{name}.json").read_text())
    tally = records[f"{name}-float32-rounded"]["tally"]
    assert (tally["inputs"], tally.get("misrounded", 0)) == (1 << 32, 0)


def test_the_c_library_finds_hard_inputs():
    every = from_bits(np.arange(1 << 16), FLOAT16)
    assert hard_among("exp", every, FLOAT16, np.float32, np.float64)


def test_the_script_makes_the_shipped_16_bit_list(script, format):
    assert script.hard_cases(FUNCTIONS["log"], format) == listed("log", format)


def test_the_float32_sweep_finds_the_listed_inputs_in_their_blocks(script):
    hard = listed("log", FLOAT32)
    assert hard
    for x in hard:
        first = int(np.float32(x).view(np.uint32)) & -script.BLOCK
        assert x in script.suspects(FUNCTIONS["log"], FLOAT32, range(first, first + 1))


def test_an_exact_tie_is_not_hard(script):
    assert not script.is_hard(FUNCTIONS["exp2"], FLOAT32, -150.0)
    assert not script.is_hard(FUNCTIONS["exp2"], FLOAT16, -25.0)
