"""However operands lie in memory, the result is that of taking the elements one by one."""

import ctypes
import mmap
import sys
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import mathkern as mk
from mathkern.compiler import tuning

FLOATS = ["float16", "float32", "float64"]
LENGTHS = [*range(20), 31, 32, 33, 63, 64, 65, 129, 255, 256, 257, 700, 2111]


def numbers(count, dtype, seed=0):
    return np.random.default_rng(seed).uniform(0.5, 50, count).astype(dtype)


def view(array, start, step, count):
    return np.lib.stride_tricks.as_strided(array[start:], (count,), (step * array.itemsize,))


@pytest.mark.parametrize("dtype", FLOATS)
def test_every_length_and_alignment_writes_its_own_elements_alone(dtype):
    x = numbers(3000, dtype)
    expected = mk.log(x)
    for count, start in product(LENGTHS, range(0, 33, 3)):
        out, wanted = np.zeros((2, 3000), dtype)
        part = slice(start, start + count)
        mk.log(x[part], out=out[part])
        wanted[part] = expected[part]
        assert out.tobytes() == wanted.tobytes(), (count, start)


@pytest.mark.parametrize("dtype", FLOATS)
def test_every_mixture_of_strides(dtype):
    x, y = numbers(6000, dtype), numbers(6000, dtype, seed=1)
    steps = (1, -1, 2, -2, 3, 0)
    for count, *chosen in product((2, 17, 64, 300, 900), steps, steps, steps[:-1]):
        ours, theirs = np.zeros((2, 6000), dtype)
        for ufunc, out in ((mk.fmod, ours), (np.fmod, theirs)):
            ufunc(
                *(view(a, 3001, step, count) for a, step in zip((x, y, out), chosen, strict=True))
            )
        assert ours.tobytes() == theirs.tobytes(), (count, chosen)


@pytest.mark.parametrize("step", [1, -1, 2, 5])
@pytest.mark.parametrize("count", [1, 7, 1000])
def test_operands_of_different_sizes(step, count):
    x = numbers(count * abs(step), "float64")[::step]
    mantissas, exponents = np.empty(x.shape), np.empty(count * abs(step), np.int32)[::step]
    mk.frexp(x, out=(mantissas, exponents))
    assert_array_equal((mantissas, exponents), np.frexp(x))
    for integers in (exponents, exponents.astype(np.int64)[::-1], 3, np.int64(-(2**40))):
        assert_array_equal(mk.ldexp(x, integers), np.ldexp(x, integers))
    normal = np.zeros(count * abs(step), bool)
    mk.isnormal(np.where(x > 20, x, 0), out=normal[::step])
    assert_array_equal(normal[::step], x > 20)
    assert normal.sum() == (x > 20).sum()


def test_scalars_in_any_place_of_three():
    arrays = [np.rint(numbers(1500, "float32", seed)) for seed in range(3)]
    for count, scalars in product((5, 1500), product((False, True), repeat=3)):
        x, y, z = (
            np.broadcast_to(a[0], count) if is_scalar else a[:count]
            for a, is_scalar in zip(arrays, scalars, strict=True)
        )
        assert_array_equal(mk.fma(x, y, z), x * y + z)


@pytest.mark.parametrize("exponent", [2, 0.5, -1, 3])
def test_a_scalar_exponent_gives_the_bits_of_an_array_of_it(exponent):
    x = np.concatenate([numbers(1000, "float64"), [0.0, -0.0, np.inf, -np.inf, -2, 1e300]])
    with np.errstate(all="ignore"):
        for part in (x, x[-9:], x[::-3]):
            scalar, array = mk.power(part, exponent), mk.power(part, np.full(part.shape, exponent))
            assert_array_equal(scalar, array)
            assert_array_equal(np.signbit(scalar[scalar == 0]), np.signbit(array[array == 0]))


placements = st.tuples(st.integers(1190, 1210), st.sampled_from([1, -1, 2, -2, 3]))


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(placements, placements, placements, st.sampled_from([2, 9, 70, 390]))
def test_overlap(first, second, output, count):
    ours = numbers(2500, "float64")
    theirs = ours.copy()
    for ufunc, array in ((mk.fmod, ours), (np.fmod, theirs)):
        with np.errstate(all="ignore"):
            ufunc(*(view(array, *place, count) for place in (first, second, output)))
    assert_array_equal(ours, theirs)


@pytest.mark.parametrize("shift", [-1, 0, 1, 5000])
def test_overlap_in_an_array_large_enough_for_threads(shift, two_threads):
    x = numbers(2_000_000, "float64")
    source, destination = x[6000 + shift : shift - 6000], x[6000:-6000]
    expected = mk.sin(source.copy())
    assert_array_equal(mk.sin(source, out=destination), expected)


@pytest.mark.parametrize("name", ["sincos", "modf", "frexp"])
@pytest.mark.parametrize(("count", "step"), [(5, 1), (3000, 1), (3000, -2), (2_000_000, 1)])
def test_either_of_two_outputs_may_be_the_input(name, count, step, two_threads):
    ufunc = getattr(mk, name)
    for place in range(1 if name == "frexp" else 2):
        x = numbers(count, "float64")[::step]
        expected = ufunc(x)
        assert_array_equal(ufunc(x, out=(x, None)[:: (-1) ** place]), expected)


def test_methods():
    x, y = numbers(600, "float64").reshape(20, 30), numbers(9, "float64")
    x = x * 0.8 ** np.arange(600).reshape(20, 30) ** 0.5
    for axis in (0, 1):
        assert_array_equal(mk.fmod.reduce(x, axis), np.fmod.reduce(x, axis))
        assert_array_equal(mk.fmod.accumulate(x, axis), np.fmod.accumulate(x, axis))
        assert_array_equal(
            mk.fmod.reduceat(x, [0, 4, 9], axis), np.fmod.reduceat(x, [0, 4, 9], axis)
        )
    assert_array_equal(mk.fmod.outer(x, y), np.fmod.outer(x, y))
    assert mk.hypot.reduce([[3.0, 4.0], [12.0, 0.0]], axis=None) == 13
    assert mk.hypot.reduce([]) == 0
    assert mk.power.reduce([2.0, 2, 3, 1]) == 64
    twice = y.copy()
    mk.sin.at(twice, [2, 5, 2])
    assert list(twice[[0, 2, 5]]) == [y[0], mk.sin(mk.sin(y[2])), mk.sin(y[5])]


def test_a_long_reduction_stays_in_order(two_threads):
    x = np.zeros(3 * tuning.THREADS_FROM)
    x[[0, 40_000, -1]] = 3, 4, 12
    assert mk.hypot.reduce(x) == mk.hypot.accumulate(x)[-1] == 13


def test_where_leaves_the_rest_alone_and_silent():
    x = numbers(5000, "float32") - 25
    with np.errstate(all="raise"):
        result = mk.log(x, out=np.full_like(x, 7), where=x > 0)
    assert_array_equal(result[x > 0], mk.log(x[x > 0]))
    assert (result[x <= 0] == 7).all()


@pytest.mark.parametrize("start", [0, 1])
def test_streaming_stores(start):
    x = np.resize(numbers(1001, "float32"), tuning.STREAM_FROM_BYTES // 4 + 77)
    out = np.full(x.size + 2, 7, x.dtype)
    mk.log(x, out=out[start : start + x.size])
    assert np.array_equal(out[start : start + x.size], np.resize(mk.log(x[:1001]), x.size))
    assert out[-1] == 7


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
@pytest.mark.parametrize("dtype", FLOATS)
def test_nothing_is_read_past_either_end(dtype):
    page = mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, 3 * page), np.uint8)
    for guard in (0, 2 * page):
        address = ctypes.c_void_p(memory.ctypes.data + guard)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(page), 0) == 0
    x = memory[page:-page].view(dtype)
    x[:] = 1
    for count, step in product(range(1, 140), (1, 2, 3)):
        for part in (x[::step][:count], x[::-step][:count]):
            assert not mk.log(part).any()
            assert not mk.log(part[::-1]).any()


@pytest.mark.slow
def test_more_than_two_to_the_31_elements(two_threads):
    x = np.ones(2**31 + 77, np.float16)
    marks = [0, 2**30, 2**31 - 1, 2**31, 2**31 + 76]
    x[marks] = 2
    mk.log2(x, out=x)
    assert list(x[marks]) == [1] * len(marks)
    assert np.count_nonzero(x.view(np.uint16)) == len(marks)
