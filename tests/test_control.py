"""Loops and regimes inside a kernel, and the array loop that sorts elements by regime."""

import ctypes
from fractions import Fraction

import numpy as np
import pytest
from llvmlite import ir

from mathkern.compiler import native
from mathkern.compiler.abi import Flag
from mathkern.compiler.host import host
from mathkern.compiler.operands import Loop
from mathkern.compiler.standalone import compile_loop
from mathkern.compiler.tuning import SORTED_BLOCK
from mathkern.formats import FLOAT32, FLOAT64
from mathkern.kernels.declaration import Kernel
from mathkern.lanes import amend, by_regime, count_down, fma, hoisted, iterate, select
from mathkern.lanes.scope import INT64
from mathkern.numerics.hilo import HiLo, exact_product
from mathkern.operation import Operation

RANDOM = np.random.default_rng(0)


def compiled(body, inputs=1, outputs=1, format=FLOAT64, lanes=None, **facts):
    signature = f"{'f' * inputs}->{'f' * outputs}"
    operation = Operation("body", signature=signature, define=lambda: Kernel(body, **facts))
    return compile_loop(Loop.of(operation, format), host(), lanes)


def results(body, *arrays, **options):
    return compiled(body, len(arrays), **options)(*arrays)[0][0]


class Visits:
    """Counts the times that compiled code passes a place."""

    def __init__(self):
        self.words, self.address = native.words([0])

    def __call__(self, x):
        builder = x.scope.builder
        place = builder.inttoptr(INT64(self.address), ir.PointerType(INT64))
        builder.store(builder.add(builder.load(place), INT64(1)), place)
        return x

    @property
    def count(self):
        return ctypes.c_int64.from_address(self.address).value


def test_iterate_stops_each_lane_by_itself():
    x = np.exp2(RANDOM.uniform(0, 30, 1000))
    found = results(lambda x: iterate(x, lambda x: x >= 1, lambda x: x * 0.5, most=40), x)
    assert np.array_equal(found, np.frexp(x)[0])


def test_iterate_stops_at_its_limit():
    found = results(lambda x: iterate(x, lambda x: x < 100, lambda x: x + 1, 7), np.arange(200.0))
    assert np.array_equal(found, np.maximum(np.arange(200), np.minimum(np.arange(7, 207), 100)))


@pytest.mark.parametrize("trips", [1, 2])
def test_a_pair_is_not_taken_for_normalized_after_a_step_that_was_not(trips):
    def body(x):
        grown = iterate(HiLo.of(x), lambda y: y.hi == y.hi, lambda y: y.plus_small(1.0), trips)
        return (grown * grown).rounded()

    assert results(body, np.array([2.0])) == (2 + trips) ** 2


def test_a_warning_from_inside_a_loop_is_kept():
    def body(x):
        def step(y):
            return amend(y * 0.5, y == 1, lambda: y.like(np.nan))

        return iterate(x, lambda y: y >= 1, step, most=10)

    run = compiled(body, screened=True)
    assert run(np.array([3.0]))[1] == 0
    assert run(np.array([4.0]))[1] == Flag.INVALID


@pytest.mark.parametrize("lanes", [1, None])
def test_count_down_gives_each_lane_its_own_terms(lanes):
    table = [float(k * k) for k in range(1, 11)]

    def body(n):
        return count_down(n.like(0.0), n, lambda k, y: y + k.value * k.entry(table), most=10)

    n = np.array([0, 1, 2.9, 3.5, 10, 1e300, np.inf, -3, np.nan, 7])
    whole = np.array([0, 1, 2, 3, 10, 10, 10, 0, 0, 7])
    assert np.array_equal(results(body, n, lanes=lanes), (whole * (whole + 1) // 2) ** 2)


def three_regimes(x, y, seen=lambda x: x):
    return by_regime(
        (x < 1, lambda: seen(x) + y),
        (x < 2, lambda: seen(x) * y),
        otherwise=lambda: iterate(seen(x), lambda z: z < 50, lambda z: z + z, most=9),
        effort=x,
    )


@pytest.mark.parametrize("format", [FLOAT32, FLOAT64], ids=lambda format: format.name)
@pytest.mark.parametrize("sorts", [False, True])
def test_each_lane_takes_the_first_regime_that_holds(format, sorts):
    run = compiled(three_regimes, 2, format=format, sorts=sorts)
    for count in (1, 7, 64, 65, 1000, SORTED_BLOCK, 2 * SORTED_BLOCK + 3):
        x, y = RANDOM.uniform(0, 3, (2, count)).astype(format.dtype)
        x[5::97] = np.nan
        expected = np.select([x < 1, x < 2], [x + y, x * y], x * 32)
        (found,), flags = run(x, y)
        assert np.array_equal(found, expected, equal_nan=True) and not flags


def test_mixed_regimes_run_about_one_method_a_step_when_sorted():
    x, y = RANDOM.uniform(0, 3, (2, 4 * SORTED_BLOCK))
    visits = Visits()
    results(lambda x, y: three_regimes(x, y, visits), x, y, sorts=True, lanes=16)
    assert 1 <= visits.count / (len(x) / 16) < 1.05


def test_lanes_of_another_regime_keep_no_loop_going():
    visits = Visits()

    def body(x):
        def doubled():
            return iterate(x, lambda z: z < 4, lambda z: visits(z + z), most=1000)

        return by_regime((x > 0, doubled), otherwise=lambda: -x)

    assert results(body, np.array([1.0, -1.0])).tolist() == [4, 1]
    assert visits.count == 2


@pytest.mark.parametrize("sorts", [False, True])
def test_work_on_an_argument_that_stays_the_same_leaves_the_loop(sorts):
    visits = Visits()

    def body(a, x):
        def method():
            return (hoisted(lambda a: exact_product(visits(a), a), a) * x).rounded()

        return by_regime((x > 0, method), otherwise=lambda: x, effort=0.0)

    run, x = compiled(body, 2, sorts=sorts), RANDOM.integers(1, 9, 10_000).astype(float)
    assert np.array_equal(run(np.array(3.0), x)[0][0], 9 * x)
    assert visits.count < 10  # the ends of an array may have a loop of their own
    assert np.array_equal(run(x[::-1], x)[0][0], x[::-1] ** 2 * x)


def test_a_kernel_that_sorts_needs_a_key():
    with pytest.raises(ValueError, match="sort_by"):
        compiled(lambda x: select(x > 0, x, 0.0), sorts=True)


def test_a_kernel_that_widens_rounds_once():
    x = RANDOM.uniform(1, 2, 100).astype(np.float32)
    found = results(lambda x: fma(x, x * x, 1.0), x, format=FLOAT32, widens=True)
    assert np.array_equal(found, (x.astype(float) ** 3 + 1).astype(np.float32))


def test_sums_and_roots_of_pairs_keep_twice_the_precision():
    def body(a, b):
        square = exact_product(a, a)
        total, root = (square - exact_product(a, b) + 1.5).normalize(), (square + b).sqrt()
        return total.hi, total.lo, root.hi, root.lo

    a, b = RANDOM.uniform(1, 4, (2, 200))
    for row in zip(a, b, *compiled(body, 2, 4)(a, b)[0], strict=True):
        x, y, hi, lo, root, rest = map(Fraction, row)
        assert abs(hi + lo - (x * x - x * y + Fraction(3, 2))) < 2.0**-99
        assert abs((root + rest) ** 2 / (x * x + y) - 1) < 2.0**-101


@pytest.mark.parametrize("count", [65, 66, 1000])
def test_a_shortcut_serves_an_array_only_if_it_is_the_same_throughout(count):
    run = compiled(lambda x, y: x + y, 2, shortcuts={2.0: lambda x: -x})  # so that it shows
    x, y = np.ones(count), np.full(count, 2.0)
    assert (run(x, y)[0][0] == -1).all()
    for place in (0, 1, 8, 9, count - 2, count - 1):
        other = np.where(np.arange(count) == place, 3.0, y)
        assert np.array_equal(run(x, other)[0][0], x + other)
