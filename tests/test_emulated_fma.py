"""The fma of processors that have none, against exact arithmetic."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from mathkern.accuracy.judge import same
from mathkern.catalogue import FUNCTIONS
from mathkern.compiler import backend
from mathkern.compiler.host import host
from mathkern.compiler.loop import loop_module
from mathkern.compiler.operands import Loop
from mathkern.compiler.standalone import compile_loop
from mathkern.formats import FORMATS
from mathkern.lanes.targets import TARGETS

SSE2 = TARGETS["sse2"]


@np.errstate(all="ignore")
def hard_cases(dtype, count, seed=0):
    """Short mantissas make ties. Products lie anywhere, and often beside an end of the range."""
    random, limits = np.random.default_rng(seed), np.finfo(dtype)
    bits, least = limits.nmant + 1, limits.minexp - limits.nmant

    def mantissas():
        high = random.integers(2 ** (bits - 1), 2**bits, count) & -(
            1 << random.integers(0, bits, count)
        )
        return (
            (high + random.integers(-1, 2, count)) * 2.0**-bits * random.choice([-1, 1], count)
        ).astype(dtype)

    ends = random.choice([least, limits.minexp, 0, limits.maxexp], count)
    size = (
        ends
        + random.integers(-1, 2, count) * random.geometric(0.03, count)
        + random.integers(-2, 3, count)
    )
    first = size // 2 + random.integers(-1, 2, count) * random.integers(0, limits.maxexp, count)
    a, b = np.ldexp(mantissas(), first), np.ldexp(mantissas(), size - first)
    apart = random.integers(-3 * bits, 3 * bits, count) * random.choice([0, 1, 1, 9], count)
    c = np.where(random.random(count) < 0.2, -a * b, np.ldexp(mantissas(), size + apart))
    special = np.array([0, 1, np.inf, np.nan, limits.max, limits.smallest_subnormal], dtype)
    return np.hstack([[a, b, c], np.transpose(list(product([*special, *-special], repeat=3)))])


@np.errstate(all="ignore")
def exact_fma(a, b, c):
    if not (np.isfinite(a) and np.isfinite(b) and a and b):
        return a * b + c
    if not np.isfinite(c):
        return c
    exact, limits = Fraction(float(a)) * Fraction(float(b)) + Fraction(float(c)), np.finfo(a)
    binade = abs(exact).numerator.bit_length() - exact.denominator.bit_length()
    unit = Fraction(2) ** (max(binade, limits.minexp) - limits.nmant)
    size = round(abs(exact) / unit) * unit
    return type(a)((np.inf if size >= 2**limits.maxexp else float(size)) * (-1 if exact < 0 else 1))


@pytest.mark.skipif(not host().runs(SSE2), reason="needs x86")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_it_rounds_once(dtype):
    arguments = hard_cases(dtype, 10_000)
    (result,), _ = compile_loop(Loop.of(FUNCTIONS["fma"], FORMATS[dtype]), SSE2)(*arguments)
    assert same(result, np.array(list(map(exact_fma, *arguments)))).all()


def test_the_c_library_is_not_asked():
    text = backend.assembly(loop_module(Loop.of(FUNCTIONS["exp"], FORMATS["float64"]), SSE2), SSE2)
    assert "fma64" in text and "fma@" not in text
