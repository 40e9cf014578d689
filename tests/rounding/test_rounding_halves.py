"""float16 and bfloat16, through the public names."""

import numpy as np
import pytest

import mathkern as mk
from mathkern.accuracy.floats import from_bits, locate
from mathkern.accuracy.judge import judge, same
from mathkern.accuracy.search import search
from mathkern.accuracy.subject import Subject
from mathkern.catalogue import FUNCTIONS


def every(format):
    return from_bits(np.arange(1 << 16), format)


@pytest.mark.parametrize("name", [name for name, f in FUNCTIONS.items() if f.inputs == "f"])
def test_every_input_is_correctly_rounded(name, format):
    tally = search(Subject.named(name, format.name))
    assert (tally.holds, tally.inputs, tally.misrounded) == (True, 1 << 16, 0), str(tally)


@pytest.mark.parametrize("name", [name for name, f in FUNCTIONS.items() if f.inputs != "f"])
def test_several_arguments(name, format):
    tally = search(Subject.named(name, format.name), 30_000)
    assert tally.holds, str(tally)
    assert FUNCTIONS[name].bound > 0.5 or not tally.misrounded, str(tally)


@pytest.mark.parametrize("name", ["fma", "mix"])
def test_a_product_on_a_midpoint_is_moved_by_the_least_addend(name, format, dtype):
    p = format.precision
    odd = np.arange(2 ** (p - 1) + 1, 2**p * 2 // 3, 2)[:40]  # 3 times these has p + 1 bits
    exponents = [format.min_exponent - p, format.min_exponent - 1, 0, format.max_exponent - p]
    addends = np.array([0, 1, -1, 3]) * format.min_subnormal
    x, k, z = (grid.ravel() for grid in np.meshgrid([*odd, *-odd], exponents, addends))
    a, b = np.ldexp(x, k // 2), np.ldexp(3.0, k - k // 2)
    arguments = [c.astype(dtype) for c in ((a, b, z) if name == "fma" else (z, b, a))]
    tally, _ = judge(Subject.named(name, format.name), arguments, certain=True)
    assert (tally.measured, tally.misrounded) == (len(x), 0), str(tally)


def test_fma_survives_a_product_beyond_the_range(format, dtype):
    largest = dtype.type(format.max)
    assert mk.fma(largest, dtype.type(2), -largest) == largest


@pytest.mark.parametrize("exponent", [2, 0.5, -1])
def test_power_rounds_squares_roots_and_reciprocals_correctly(exponent, format, dtype):
    x = every(format)
    with np.errstate(all="ignore"):
        expected = locate(mk.power(x.astype(np.float64), exponent), format).nearest
        for y in (dtype.type(exponent), np.full(len(x), exponent, dtype)):
            assert same(mk.power(x, y), expected).all()


def test_ldexp_rounds_once_into_the_subnormals(format):
    x = every(format)
    with np.errstate(all="ignore"):
        for n in (-1, -format.precision, format.min_exponent, 2 * format.min_exponent, 9):
            expected = locate(np.ldexp(x.astype(np.float64), n), format).nearest
            assert same(mk.ldexp(x, np.int32(n)), expected).all()


@pytest.mark.parametrize(("name", "base"), [("logaddexp", np.e), ("logaddexp2", 2)])
def test_logaddexp_stays_below_one_ulp_where_it_cancels(name, base, format, dtype):
    with np.errstate(all="ignore"):
        x = every(format)[(every(format) < 0) & (every(format) >= -1)]
    log_base = np.log(base)
    y = (np.log(-np.expm1(x.astype(np.float64) * log_base)) / log_base).astype(dtype)
    tally, _ = judge(Subject.named(name, format.name), [x, y])
    assert tally.holds, str(tally)
