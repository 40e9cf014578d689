"""Primitives that targets spell differently, against NumPy, and the exact steps of hi/lo."""

from fractions import Fraction

import numpy as np
import pytest

from mathkern import lanes
from mathkern.compiler.host import host
from mathkern.compiler.operands import Loop
from mathkern.compiler.standalone import compile_loop
from mathkern.formats import FORMATS
from mathkern.kernels.declaration import Kernel
from mathkern.lanes.arithmetic import sqrt_of_normal
from mathkern.lanes.tables import bucket, scaled_entry
from mathkern.lanes.targets import TARGETS
from mathkern.numerics import hilo
from mathkern.operation import Operation

COUNT = 1000


@pytest.fixture(params=["float32", "float64"])
def dtype(request):
    return np.dtype(request.param)


@pytest.fixture(params=["sse2", "avx2", "avx512"])
def run(request, dtype):
    """Run a body over lanes, as compiled for one target."""
    target = TARGETS[request.param]
    if not host().runs(target):
        pytest.skip(f"this processor cannot run {request.param}")

    def run(body, *arrays, outputs=1):
        signature = f"{'f' * len(arrays)}->{'f' * outputs}"
        function = Operation("body", signature=signature, define=lambda: Kernel(body))
        compiled = compile_loop(Loop.of(function, FORMATS[dtype.name]), target)
        results, _ = compiled(*(np.asarray(array, dtype) for array in arrays))
        return results if outputs > 1 else results[0]

    return run


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def floats(rng, dtype):
    """Finite and nonzero, from every binade, subnormal ones included."""
    info = np.finfo(dtype)
    exponents = rng.integers(info.minexp - info.nmant, info.maxexp, COUNT)
    exponents[:100] = rng.integers(info.minexp - info.nmant, info.minexp, 100)
    return np.ldexp(
        (rng.uniform(1, 1.99, COUNT) * rng.choice([-1, 1], COUNT)).astype(dtype), exponents
    )


@pytest.mark.parametrize("length", [2, 8, 16, 32, 256])
@pytest.mark.parametrize("stored_as", [np.float16, None], ids=["short", "full"])
def test_lookup_wraps_its_index(run, dtype, rng, length, stored_as):
    table = rng.uniform(-1, 1, length).astype(stored_as or dtype).astype(dtype)
    index = rng.integers(-1000, 1000, COUNT)
    found = run(lambda n: lanes.lookup(table.tolist(), lanes.to_integer(n)), index)
    assert np.array_equal(found, table[index % length])


def test_bucket_rounds_down_and_saturates(run, dtype, floats):
    places = np.finfo(dtype).nmant + 3
    found = run(lambda x: lanes.to_float(bucket(x.bits, places, range(8))), floats)
    assert np.array_equal(found, np.clip(floats.view(f"i{dtype.itemsize}") >> places, 0, 7))


def test_scale_rounds_once(run, dtype, rng, floats):
    reach = 3 * np.finfo(dtype).maxexp
    n = rng.integers(-reach, reach, COUNT)
    with np.errstate(over="ignore", under="ignore"):
        assert np.array_equal(run(lanes.scale, floats, n), np.ldexp(floats, n))


def test_decompose_takes_subnormals(run, floats):
    k, m = run(lanes.decompose, floats, outputs=2)
    fraction, power = np.frexp(np.abs(floats))
    assert np.array_equal(k, power - 1) and np.array_equal(m, 2 * fraction)


@pytest.mark.parametrize("lowest", [0.75, 0.6875])
def test_split(run, dtype, floats, lowest):
    x = np.append(np.maximum(np.abs(floats), np.finfo(dtype).tiny), np.finfo(dtype).max)
    k, m = run(lambda x: lanes.split(x, lowest), x, outputs=2)
    assert np.array_equal(np.ldexp(m, k.astype(int)), x)
    assert lowest <= m.min() and m.max() < 2 * lowest


def test_split_any_leaves_the_logarithm_of_every_float(run, dtype, floats):
    x = np.append(floats, [0, -0.0, np.inf, -np.inf, np.nan]).astype(dtype)
    k, m = run(lambda x: lanes.split_any(x, 0.75), x, outputs=2)
    is_number = (x > 0) & (x < np.inf)
    assert np.array_equal(np.ldexp(m[is_number], k[is_number].astype(int)), x[is_number])
    with np.errstate(all="ignore"):
        assert np.array_equal((k + m)[~is_number], np.log(x[~is_number]), equal_nan=True)


def test_a_scaled_entry_is_exact(run, dtype, rng):
    table, info = rng.uniform(1, 2, 8).astype(dtype), np.finfo(dtype)
    steps = rng.integers(8 * info.minexp, 8 * info.maxexp, COUNT)
    found = run(lambda n: scaled_entry(table.tolist(), n, n + n.format.shifter / 8), steps / 8)
    assert np.array_equal(found, np.ldexp(table[steps % 8], steps // 8))


def test_a_square_root_is_rounded_correctly_beside_floats_and_midpoints(run, dtype, rng):
    """An odd n whose square has few low bits is a midpoint whose square is nearly a float."""
    precision = np.finfo(dtype).nmant + 1
    squares = [int(n) ** 2 for n in rng.integers(2**precision, 2 ** (precision + 1), COUNT)]
    for low_bits in range(-999, 1000, 8):
        n = 1
        for bit in range(3, precision + 2):  # Hensel's lifting
            n += ((n * n - low_bits) >> bit & 1) << (bit - 1)
        squares += [n**2, (2 ** (precision + 1) - n) ** 2]
    centres = np.array([*squares, 1, 2, 4], float).astype(dtype).view(f"i{dtype.itemsize}")
    x = np.add.outer(centres, np.arange(-2, 3, dtype=centres.dtype)).ravel().view(dtype)
    for shift in (0, 8):  # so that each input meets both registers of a pair
        assert np.array_equal(run(sqrt_of_normal, x[shift:]), np.sqrt(x[shift:]))


@pytest.mark.parametrize(("lowest", "limit"), [(0.5, 3), (2.0**-100, np.inf), (0.1, 0.7)])
def test_is_between_includes_its_lower_end_alone(run, dtype, floats, lowest, limit):
    ends = np.array([lowest, limit], dtype)
    x = np.concatenate([floats, ends, -ends, np.nextafter(ends, dtype.type(0)), [0, np.nan]])
    found = run(lambda x: lanes.select(lanes.is_between(x, lowest, limit), x.like(1.0), 0.0), x)
    assert np.array_equal(found, (ends[0] <= x) & (x < ends[1]))


def test_is_regular(run, floats):
    x = np.append(floats, [0, -0.0, np.inf, -np.inf, np.nan])
    found = run(lambda x: lanes.select(lanes.is_regular(x), x.like(1.0), 0.0), x)
    assert np.array_equal(found, np.arange(len(x)) < len(floats))


@pytest.mark.parametrize("limit", [124, 4096, 65504])
def test_amend_finds_a_lone_lane_just_past_a_limit(run, dtype, limit):
    x = np.full(COUNT, limit, dtype)
    x[[3, 500]] = np.nextafter(x[0], dtype.type(np.inf)) * np.array([1, -1])
    found = run(lambda x: lanes.amend(x, lanes.exceeds(x, limit), lambda: x.like(0.0)), x)
    assert np.flatnonzero(found == 0).tolist() == [3, 500]


def test_a_nan_hides_no_large_lane_from_amend(run, rng):
    x = np.where(rng.random(10 * COUNT) < 0.02, rng.choice([-9, 9], 10 * COUNT), np.nan)
    found = run(lambda x: lanes.amend(x, lanes.exceeds(x * 2, 4), lambda: x + 100), x)
    assert np.array_equal(found, x + 100, equal_nan=True)


@pytest.mark.parametrize(
    ("step", "exact"), [(hilo.exact_sum, Fraction.__add__), (hilo.exact_product, Fraction.__mul__)]
)
def test_exact_steps(run, rng, dtype, step, exact):
    a, b = (rng.normal(size=(2, 200)) * np.exp2(rng.uniform(-20, 20, (2, 200)))).astype(dtype)
    hi, lo = run(lambda a, b: (step(a, b).hi, step(a, b).lo), a, b, outputs=2)
    for row in zip(a, b, hi, lo, strict=True):
        x, y, high, low = (Fraction(float(value)) for value in row)
        assert high + low == exact(x, y)


def test_a_python_branch_on_lanes_is_refused(run):
    with pytest.raises(TypeError, match="select"):
        run(lambda x: x if x > 0 else -x, [1.0])


def test_formats_do_not_mix(run):
    with pytest.raises(TypeError, match="cannot mix"):
        run(lambda x: x + lanes.widen(x), [1.0])
