"""logsumexp, softmax and log_softmax, against longdouble and beside SciPy."""

import math
import platform
import time
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import mathkern as mk
from mathkern.ufuncs import threads
from mathkern.ufuncs.records import Pool

NAMES = ["logsumexp", "softmax", "log_softmax"]
INF, NAN = math.inf, math.nan


def exact(name, x):
    """Along the last axis. The largest term is kept apart, so that tiny sums keep their digits."""
    x = x.astype(np.longdouble)
    top = x.max(-1, keepdims=True)
    powers = np.exp(x - top)
    others = np.sort(powers, -1)[..., :-1].sum(-1, keepdims=True)
    if name == "softmax":
        return powers / (1 + others), 0
    if name == "log_softmax":
        return (x - top) - np.log1p(others), 0
    return (top + np.log1p(others))[..., 0], abs(top[..., 0])


def worst_error(name, x):
    expected, scale = exact(name, x)
    size = np.maximum(abs(expected), scale).astype(x.dtype)
    return (abs(getattr(mk, name)(x, axis=-1) - expected) / np.spacing(size)).max()


@pytest.mark.parametrize(
    "dtype", ["float32", pytest.param("float64", marks=pytest.mark.longdouble)]
)
@pytest.mark.parametrize("name", NAMES)
def test_the_error_is_within_three_ulp(name, dtype):
    random = np.random.default_rng(0)
    for length in (1, 2, 3, 10, 100, 60_000):
        for spread in (0.01, 1, 20, 300):
            x = random.normal(0, spread, (60_000 // length, length))
            for shift in (0, x.max(-1, keepdims=True), np.log(length) / 2):
                assert worst_error(name, (x - shift).astype(dtype)) < 3


def test_the_cases_that_a_plain_sum_gets_wrong():
    assert mk.logsumexp(np.zeros(3_000_000, np.float32)) == np.float32(14.914123)
    assert mk.logsumexp([-550] * 9 + [0]) == pytest.approx(9 * math.exp(-550), rel=3e-16, abs=0)
    assert mk.log_softmax([0, -700])[0] == pytest.approx(-math.exp(-700), rel=3e-16, abs=0)
    assert mk.log_softmax([1e20, 1e20, 0]).tolist() == [-math.log(2), -math.log(2), -1e20]


@pytest.mark.parametrize("dtype", [pytest.param("float32", marks=pytest.mark.slow), "float64"])
@pytest.mark.parametrize("name", NAMES)
def test_the_bits_depend_on_no_layout_and_no_order(name, dtype):
    function, random = getattr(mk, name), np.random.default_rng(1)
    for shape in [(70, 3, 2), (3, 7, 90)]:
        x = random.normal(0, 9, shape).astype(dtype)
        x[random.random(shape) < 0.1] = -INF
        x[:, 0, 0] = 1
        expected = np.array([function(row.ravel()) for row in x])
        padded = np.zeros((shape[0], shape[1] + 1, 2 * shape[2]), dtype)[:, 1:, ::-2]
        padded[:] = x
        between = np.ascontiguousarray(x.transpose(1, 0, 2)).transpose(1, 0, 2)
        for view in (x, np.asfortranarray(x), padded, between, x.astype(x.dtype.newbyteorder())):
            assert_array_equal(function(view, axis=(1, -1)).reshape(expected.shape), expected)
        assert_array_equal(np.sort(function(x[0, ::-1, ::-1]), None), np.sort(expected[0], None))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("shape", "axis"), [((-1,), None), ((3, -1), 1), ((-1, 96), 0), ((-1, 6), 1)]
)
def test_threads_change_no_bit_and_need_no_memory(name, shape, axis, two_threads):
    x = np.resize(np.linspace(-30, 5, 1009, dtype=np.float32), 3 << 19).reshape(shape)
    mk.set_num_threads(1)
    expected = getattr(mk, name)(x, axis=axis)
    mk.set_num_threads(3)
    tracemalloc.start()
    result = getattr(mk, name)(x, axis=axis)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(result, expected)
    assert peak < result.nbytes + 100_000


def test_callers_share_the_limit_of_threads(two_threads):
    x, started = np.zeros(1 << 21, np.float32), threads.pool[Pool.STARTED]
    mk.softmax(np.zeros(1 << 23, np.float32))
    assert threads.pool[Pool.STARTED] > started
    while threads.pool[Pool.BUSY]:
        time.sleep(0.001)
    threads.pool[Pool.BUSY] += 1  # as a caller that is at work throughout
    try:
        started = threads.pool[Pool.STARTED]
        with ThreadPoolExecutor(4) as callers:
            assert all(y[-1] == 2.0**-21 for y in callers.map(mk.softmax, [x] * 8))
        assert threads.pool[Pool.STARTED] == started
    finally:
        threads.pool[Pool.BUSY] -= 1


def outcome(function, *arguments, **options):
    with warnings.catch_warnings(record=True, action="always") as caught, np.errstate(all="warn"):
        return function(*arguments, **options), [str(w.message).split()[0] for w in caught]


@pytest.mark.parametrize("name", NAMES)
def test_special_values_are_scipy_s(name):
    values = np.array([-INF, -1e308, -800, 0, 3, 1e308, INF, NAN])
    x = np.stack(np.meshgrid(values, values, values), -1).reshape(-1, 3)
    with np.errstate(all="ignore"):
        expected = getattr(special, name)(x, axis=1)
        assert_allclose(getattr(mk, name)(x, axis=1), expected, rtol=1e-14, atol=1e-300)
        assert_allclose([getattr(mk, name)(row) for row in x], expected, rtol=1e-14, atol=1e-300)


@pytest.mark.parametrize(
    ("name", "x", "expected"),
    [
        ("softmax", [0, -INF], []),
        ("softmax", [0, -800], ["underflow"]),
        ("softmax", [-INF, -INF], ["invalid"]),
        ("softmax", [0, INF], ["invalid"]),
        ("softmax", [0, NAN], []),
        ("log_softmax", [0, -INF], []),
        ("log_softmax", [1e308, -1e308], ["overflow", "underflow"]),
        ("logsumexp", [-INF, -INF], []),
        ("logsumexp", [0, -INF], []),
        ("logsumexp", [0, -800], ["underflow"]),
    ],
)
def test_warnings_come_from_the_results(name, x, expected):
    assert outcome(getattr(mk, name), x)[1] == expected
    assert outcome(getattr(mk, name), [x] * 37, axis=1)[1] == expected


def test_weights_and_signs_are_scipy_s():
    random = np.random.default_rng(2)
    a, b = random.normal(0, 5, (50, 40)), random.normal(0, 1, 40) * 1e200
    for axis in (None, 0, 1):
        options = {"axis": axis, "b": b, "return_sign": True, "keepdims": True}
        assert_allclose(mk.logsumexp(a, **options), special.logsumexp(a, **options), rtol=1e-13)
    rows = [
        ([1, 1], [1, -1], -INF, 0),
        ([0, 1e9], [2, 0], math.log(2), 1),
        ([0, NAN], [-1, 0], 0, -1),
        ([0, INF], [1, -1], INF, -1),
        ([INF, INF], [1, -1], NAN, NAN),
        ([0, 1], [1, INF], INF, 1),
        ([-900, 1], [-INF, 1], INF, -1),
        ([-900, 1], [-INF, INF], NAN, NAN),
        ([-INF, 1], [INF, 1], NAN, NAN),
        ([3, 1], [0, 0], -INF, 0),
        ([1e20, 1e20], [1, -1.0000000000000002], 1e20, -1),
        ([0, 1], [NAN, 1], NAN, NAN),
        ([-INF, -INF], [1, 1], -INF, 0),
    ]
    a, b, *expected = zip(*rows, strict=True)
    with np.errstate(all="ignore"):
        assert_array_equal(mk.logsumexp(a, 1, b, return_sign=True), expected)
    assert outcome(mk.logsumexp, [0.0], b=-1)[1] == ["invalid"]
    assert outcome(mk.logsumexp, [5.0, 5, 5], b=[1, 2, -3]) == (-INF, ["divide"])
    assert outcome(mk.logsumexp, [0.0, -800], b=[1, 1]) == (0, ["underflow"])
    assert outcome(mk.logsumexp, [0.0, 1], b=[INF, 1]) == (INF, [])
    assert mk.logsumexp(np.ma.array([0, 9], mask=[0, 1]), b=[1, INF]) == 0
    assert mk.logsumexp(np.zeros(4, np.float32), b=0.25).dtype == np.float32


def weighted_error(a, b):
    """In ULP of the result or of the largest a + log(b), which may cancel to a thousandth."""
    with mpmath.workprec(1300 if abs(a).min() == 0 else 200):
        logs = [mpmath.log(float(weight)) for weight in b]
        top, log = max((float(x) + log, log) for x, log in zip(a, logs, strict=True))
        terms = (float(weight) * mpmath.exp(float(x)) for x, weight in zip(a, b, strict=True))
        expected = mpmath.log(mpmath.fsum(terms))
        size = a.dtype.type(max(abs(expected), abs(top), abs(log) / 1000))
        return abs(float(mk.logsumexp(a, b=b)) - expected) / float(np.spacing(size))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_weights_of_any_size(dtype):
    random, limits = np.random.default_rng(4), np.finfo(dtype)
    lowest, highest = np.log(float(limits.smallest_subnormal)), np.log(float(limits.max))
    for _ in range(100):
        count = random.integers(1, 8)
        b = np.exp(random.uniform(lowest, highest, count) * random.choice([1, 0.001])).astype(dtype)
        a = random.normal(0, random.choice([0.01, 1, 300]), count)
        assert weighted_error(a.astype(dtype), b) < 3
        a -= np.log(b.astype(float)) + random.choice([0, np.log(count) / 2, highest / 3])
        assert weighted_error(a.astype(dtype), b) < 3
        a[0], b[0] = 0, 1  # the result may be tiny
        assert weighted_error(a.astype(dtype), b) < 3


def test_weights_that_change_which_term_is_the_largest():
    assert mk.logsumexp([0, -800], b=[1e-300, 1e300]) == pytest.approx(-109.22447210178629, 1e-15)
    assert weighted_error(np.float32([0, 100]), np.float32([1e20, 1e-25])) < 1
    assert weighted_error(np.array([0.0, -1]), np.array([5e-324, 1.5e-323])) < 1


def test_weights_give_the_same_bits_in_any_order_layout_and_threads(two_threads):
    random = np.random.default_rng(5)
    a, b = random.integers(-3, 3, (2, 1 << 19)) * [[0.7], [0.3]]  # with many ties
    expected = mk.logsumexp(a, b=b, return_sign=True)
    mk.set_num_threads(1)
    assert mk.logsumexp(a[::-1].copy(), b=b[::-1].copy(), return_sign=True) == expected
    a, b = a[:4000].reshape(100, 40), b[:4000].reshape(100, 40)
    rows = [mk.logsumexp(x, b=y, return_sign=True) for x, y in zip(a.T, b.T, strict=True)]
    assert_array_equal(mk.logsumexp(a, 0, b, return_sign=True), np.transpose(rows))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_16_bits(dtype):
    x = np.random.default_rng(3).normal(0, 2, (40, 50)).astype(dtype)
    for name in NAMES:
        result, (expected, scale) = getattr(mk, name)(x, axis=-1), exact(name, x.astype(float))
        assert result.dtype == dtype
        unit = np.spacing(np.maximum(abs(expected), scale).astype(float).astype(dtype))
        assert (abs(result.astype(float) - expected) < unit.astype(float)).all()


def test_shapes_and_types():
    assert mk.logsumexp(np.empty((2, 0)), axis=1).tolist() == [-INF, -INF]
    assert mk.logsumexp([], return_sign=True) == (-INF, 0)
    assert mk.logsumexp(np.empty((0, 2)), axis=1).shape == (0,)
    assert mk.softmax(np.empty((2, 0)), axis=1).shape == (2, 0)
    assert (mk.logsumexp(2), mk.softmax(True), mk.logsumexp(2.0, axis=0)) == (2, 1, 2)
    assert type(mk.logsumexp(np.ones(3, "int8"))) is np.float64
    assert mk.logsumexp([[1, 2]], axis=()).tolist() == [[1, 2]]
    assert mk.softmax(np.ma.array([5, 9, 5], mask=[0, 1, 0])).tolist() == [0.5, 0, 0.5]
    assert mk.softmax(np.broadcast_to(1.0, (2, 4)), axis=1).tolist() == [[0.25] * 4] * 2
    with pytest.raises(np.exceptions.AxisError):
        mk.softmax([1.0], axis=1)
    with pytest.raises(TypeError, match="real numbers of up to 64 bits, not complex128"):
        mk.logsumexp([1j])


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="knows glibc's fenv_t")
def test_neither_the_float_mode_nor_a_small_stack_matters(python, tmp_path):
    script = """
        import ctypes, platform, threading
        size = {14: 65536, 15: 131072}.get(sys.version_info.minor, 32768)  # Python needs these
        threading.stack_size(size)
        libm, (usual, state) = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8 * 2)()
        word, strange = (7, 0xE040) if platform.machine() == "x86_64" else (0, 0x1C00000)
        x = np.resize([0.0, -730.0, -1.0], 3 << 19)
        libm.fegetenv(usual), libm.fegetenv(state)
        state[word] |= strange
        libm.fesetenv(state)
        result = mk.softmax(x)
        libm.fesetenv(usual)
        print(*result[:3])
    """
    found = python(script, MATHKERN_CACHE_DIR=tmp_path, MATHKERN_NUM_THREADS=3).split()
    expected = mk.softmax(np.resize([0.0, -730.0, -1.0], 3 << 19))[:3]
    assert list(map(float, found)) == expected.tolist() and expected[1] > 0
