"""What a fused function takes and returns, and how it runs."""

import functools
import math
import operator
import sys
import tracemalloc
import warnings
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import special

import mathkern as mk
from mathkern.compiler.host import host
from mathkern.compiler.standalone import compile_loop
from mathkern.fusion.entrance import Entrance
from mathkern.lanes.targets import TARGETS

X = np.random.default_rng(0).uniform(0.1, 4, 8000)
SINGLE = X.astype("float32")
BLOCK = X.reshape(20, 20, 20)
EDGES = np.array([0.0, -0.0, 1, -1, 2.5, 5e-324, -5e-324, 1.7e308, np.inf, -np.inf, np.nan])


def density(x, mean, sigma=1.0):
    return np.exp(-0.5 * ((x - mean) / sigma) ** 2) / sigma


@pytest.mark.parametrize(
    "arguments",
    [
        (X, 0.5),
        (SINGLE, 0.5, 2),
        (SINGLE, np.float64(0.5)),
        (SINGLE, np.float32(0.5), np.int8(2)),
        (np.arange(50), 3),
        (X > 2, SINGLE),
        (np.tile(X, 3)[::-3], np.tile(X, 3)[::3]),
        (BLOCK.T, BLOCK[0, :, :1], BLOCK[::-1, ::-1]),
        (X.astype(">f8"), 0.5),
        (X[:0], 0.5),
        (np.array(0.3), 0.5),
        (0.3, 0.5),
        (np.float32(0.3), 1),
        (X[:3], [1, 2, 3]),
    ],
)
def test_types_strides_and_broadcasts(check, arguments):
    check(density, *arguments)


def test_the_other_byte_order_is_fused(check):
    check(density, X.astype(">f8"), 0.5, loops=1)


def test_keywords_and_unused_arguments(check):
    check(density, mean=0.5, sigma=X[::-1], x=X)
    check(lambda x, unused, name: x * len(name), X, np.ones(7), "abc")


def test_numbers_stay_numbers_and_get_the_patched_bits(check):
    def price(x, rate, terms, floor=0.37, negate=False):
        assert isinstance(rate, float) and f"{terms:d}"
        for k in range(terms):
            x = x * np.exp(-rate * k) + math.sqrt(rate) if rate > 0 else x
        return np.log10(floor) * (-x if negate else x) + np.sinh(X * rate)

    for rate in X[:3]:
        check(price, X, float(rate), 2)
        check(lambda x, rate: x * np.tan(rate / 3), SINGLE, np.float32(rate))
    check(price, X, 0.5, 2, negate=True)
    check(lambda x, numbers: x * np.sinh(numbers) + numbers[0], X, X.tolist())


def test_scipys_names_keep_scipys_types_and_special_values(check):
    def formula(x, k, a):
        logs = special.gammaln(x) + special.gammaln(a), special.xlogy(k, x), special.erfinv(x)
        return *logs, special.ndtr(k) * np.float_power(x, 2), x * special.erfinv(a)

    x, k = np.concatenate([EDGES[:5], EDGES[-3:], X]).astype("f4"), np.arange(8008, dtype="int8")
    explained, _ = check(formula, x, k, 0.3, loops=1)
    assert explained.passes[0].operations == 8
    check(formula, x, k, -0.0)


def test_functions_with_other_signatures(check):
    def formula(x):
        (fraction, exponent), (sine, cosine) = np.frexp(x), mk.sincos(x)
        rounded = mk.correctly_rounded.log(x)
        return np.ldexp(sine, exponent - 3), exponent, fraction * cosine, mk.isnormal(x), rounded

    check(formula, SINGLE)
    check(lambda x, n: (np.ldexp(x, n), np.ldexp(x, 2), mk.power(n, 3)), X, np.arange(8000) ** 4)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_exact_functions_on_every_pair_of_special_values(check, dtype):
    def formula(x, y):
        pairs = np.nextafter(x, y), np.copysign(x, y), np.heaviside(x, y), np.maximum(x, y) + 0
        ranges = np.clip(x, -1, y) + 0, x.clip(max=y) + 0, np.select([x > y, x < 0], [x, 2], y)
        return *pairs, *ranges, x**0.5, np.power(x, 0.5), np.signbit(x), np.reciprocal(x)

    with np.errstate(all="ignore"):
        x, y = np.meshgrid(*[EDGES.astype(dtype)] * 2)
    check(formula, np.tile(x, 40), np.tile(y, 40), loops=1)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_choice_between_zeros_is_numpys(check, dtype):
    def formula(x, y):
        pairs = [f(x, z) for f in (np.maximum, np.minimum, np.fmax, np.fmin) for z in (y, 0)]
        return *pairs, np.clip(x, 0, 1), np.clip(x, -1, -0.0), np.clip(x, y[:, :1], 1)

    check(formula, *np.random.default_rng(0).choice([0.0, -0.0], (2, 67, 67)).astype(dtype))


@pytest.mark.parametrize("length", [8000, 40_000])
def test_complex_factors_are_swapped_when_numpy_swaps_them(check, without_compiling, length):
    def formula(z, w):
        named, number = w + 1, 0.3 + 0.7j
        arrays = z * (w + 1), z * named, (z + 1) * (w + 1), z[::-1] * (w + 1), z * w[::-1]
        numbers = number * (w + 1), number * named, np.complex128(number) * (w + 1)
        others = other * (w + 1), other * named, z * (other + 1), (other + 1) * (w + 1)
        return *arrays, *numbers, *others, np.multiply(other, w + 1)

    z, w, other = np.random.default_rng(0).random((3, 2 * length)).view(complex)
    check(formula, z, w)


@pytest.mark.parametrize("dtype", ["int8", "int64", "uint64"])
def test_integers_wrap_and_divide_as_numpys(check, dtype):
    def formula(m, n):
        sums = m + n, m * n - 1, -m, abs(m), ~m ^ n, m**3, np.sign(m), np.minimum(m, n), m / n
        return (
            *sums,
            *divmod(m, n),
            np.fmod(m, n),
            m < n,
            m < 300,
            m.astype("int16"),
            m << n,
            m >> n,
        )

    ends = np.iinfo(dtype)
    values = np.array([0, 1, 2, 7, -1, -7, ends.min, ends.max], object) % 2**64
    check(formula, *np.meshgrid(*[np.tile(values.astype("uint64").astype(dtype), 8)] * 2), loops=1)
    with pytest.raises(OverflowError):
        mk.fuse(operator.add)(np.ones(8000, dtype), 2**64)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_sixteen_bits_round_after_every_step(check, dtype):
    check(lambda x: mk.exp(-x * x) / (x + 3) - x, X.astype(dtype), loops=1)
    check(density, X.astype(dtype), 0.3, 1.7)


@pytest.mark.parametrize("dtype", ["complex64", pytest.param("complex128", marks=pytest.mark.slow)])
def test_complex_arithmetic_on_every_pair_of_special_values(check, dtype):
    def formula(z, w, x):
        return z * w, z / w, abs(z), np.conj(-z), z**2 + x, np.where(x > 1, np.sqrt(w), 2)

    with np.errstate(all="ignore"):
        values = np.array([complex(a, b) for a in EDGES for b in EDGES]).astype(dtype)
    z, w = np.meshgrid(values, values)
    check(formula, z, w, np.resize(X, z.shape), loops=1 if "x86" in host().triple else None)


def test_correctly_rounded_patches_are_followed(check):
    with mk.patch_numpy(correctly_rounded=True):
        check(lambda x: np.tan(x) + 1, SINGLE, loops=1)


def test_small_arrays_get_our_bits_and_other_code_does_not():
    before, seen = np.tan(X), []

    @mk.fuse
    def tangent(x):
        with ThreadPoolExecutor(1) as pool:
            seen.append(pool.submit(np.tan, X).result())
        return np.tan(x), special.erfc(x)

    for length in (1, 200, 8000):
        assert_array_equal(tangent(X[:length]), (mk.tan(X[:length]), mk.erfc(X[:length])))
    assert_array_equal([*seen, np.tan(X)], [before] * 4)


def test_tracing_is_skipped_where_it_cannot_pay():
    def caller(x):
        return sys._getframe(1).f_code.co_name

    fused = mk.fuse(caller)
    here = caller(X)
    fused(X[:9])
    assert fused(X[:9]) == fused([X[:9], 2.0]) == fused(x=X[:9]) == here
    assert fused(X) != here  # which saves nothing
    assert fused(X) == here
    assert fused(np.tile(X, 2)) != here


@pytest.mark.parametrize(
    ("formula", "size"),
    [(lambda x: np.where(x > 0, x, 0), 10**5), (lambda x: (x + 1) * 2, 2 * 10**6)],
)
def test_a_short_formula_is_still_traced_where_that_pays(formula, size, monkeypatch):
    losses = []
    monkeypatch.setattr(Entrance, "note_loss", lambda _, *loss: losses.append(loss))
    fused = mk.fuse(formula)
    fused(np.ones(size))
    assert not losses
    fused(X)
    assert losses


def test_an_explanation_names_the_line_that_ended_each_loop():
    def centred(x):
        y = np.sqrt(x) + 1
        mean = y.mean()
        return (y - mean) * 2

    explanation = mk.fuse(centred).explain(X)
    place = f"{__file__}:{centred.__code__.co_firstlineno + 2}"
    assert [each.ended_by for each in explanation.passes] == [place, "the return"]
    assert explanation.loops == 2 and place in str(explanation)


def test_sixteen_results_take_one_loop(check):
    check(lambda x, y: [x * k + y for k in range(16)], X, SINGLE, loops=1)


@pytest.mark.parametrize("is_enclosed", [False, True])
def test_a_long_iteration_holds_few_arrays(is_enclosed):
    def euler(x, v):
        for _ in range(600):
            x, v = x + 0.01 * v, v - 0.01 * (x * force if is_enclosed else x)
        return x

    x, force, fused = np.tile(X, 8), np.tile(X, 8), mk.fuse(euler)
    fused(x, x)
    tracemalloc.start()
    result = fused(x, x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(result, euler(x, x))
    assert peak < 10 * x.nbytes


def test_no_argument_outlives_the_call():
    x = X.copy()
    before = sys.getrefcount(x)
    mk.fuse(density).explain(x, 0.5)
    assert sys.getrefcount(x) == before


def test_a_functions_own_out_is_passed_on(check):
    check(lambda x, out=None: np.add(x * 2, out, out=out), X, out=np.ones(8000))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_a_cast_to_sixteen_bits_rounds_as_numpys(check, dtype):
    midpoints = 1 + np.arange(1, 3000, 2) * 2.0**-11
    x = np.concatenate([midpoints + nudge for nudge in (0, 1e-12, -1e-12)] + [EDGES])
    check(lambda x: x.astype(dtype).astype(float), x, loops=1)
    with np.errstate(over="ignore"):
        assert_array_equal(mk.fuse(lambda x: (x * 1).astype(dtype))(x[:-1]), x[:-1].astype(dtype))


def test_nothing_goes_stale():
    class Model:
        scale, weights = 2.0, np.ones(8000)

        @mk.fuse
        def predict(self, x):
            return helper(x * self.scale) + self.weights * offset

    model, offset, helper = Model(), 1, np.sqrt
    for change in range(6):
        assert_array_equal(model.predict(X), Model.predict.__wrapped__(model, X), strict=True)
        model.scale, offset = model.scale + 0.1, (0.5, np.float32(3), X)[change % 3]
        model.weights[change], helper = 7, (np.floor, abs)[change % 2]


def test_helpers_and_other_fused_functions(check):
    inner = mk.fuse(density)
    check(lambda x: inner(x, 1) + inner(X, mean=x) * inner(0.3, 0.1), X)


def test_fusing_goes_on_within_decorators_and_helpers(check):
    @functools.wraps(inner := lambda x: converted(x) + np.polynomial.chebyshev.chebval(x, [1, 2]))
    def decorated(*arguments):
        return inner(*arguments)

    check(decorated, X, loops=1)


def converted(x):
    return np.array(x, float) * 2 if isinstance(x, np.ndarray) and not np.isscalar(x) else None


@pytest.mark.slow
def test_functions_that_iterate(check):
    check(lambda x: 2 * special.gammaincc(2.5, x * x) + 1, SINGLE, loops=1)
    check(lambda x: mk.hankel1(0.5, x + 1) + 1, X, loops=1)


def test_results_keep_their_own_shapes_and_container(check):
    check(lambda x, y: (x + 1, x * y, x, 2.5), X, BLOCK[0, :2, :1])
    Pair = namedtuple("Pair", "low high")
    check(lambda x: Pair(x - 1, x + 1), X)


def test_updates_in_place_are_seen_under_every_name(check):
    def formula(x, wide):
        y = alias = x * 2
        before = y.copy()
        y += wide
        y **= 2
        np.sqrt(y, out=y)
        return alias, before

    check(formula, SINGLE, X)


def test_an_enclosed_array_counts_as_it_was_when_it_was_used(check):
    def formula(x):
        scratch, total = np.ones(8000), 0
        for _ in range(3):
            total = total + x * scratch
            scratch *= 2
        return total

    check(formula, X)


def test_a_division_that_skips_zeros(check):
    check(lambda x, y: np.divide(x, y, out=np.ones_like(x), where=y != 0), SINGLE, np.floor(X))


@pytest.mark.parametrize("count", [16, 60])
def test_many_arrays(check, count):
    columns = np.random.default_rng(1).random((4100, count)).T
    check(lambda *xs: sum(x * (k + 0.5) for k, x in enumerate(xs)), *columns)
    check(lambda xs: tuple(x + 1 for x in xs), list(columns))


@pytest.mark.slow
def test_a_formula_too_long_for_one_loop(check):
    def iterate(x):
        for _ in range(400):
            x = 3.7 * x * (1 - x)
        return x

    check(iterate, X / 5)


def test_out(check):
    fused, expected = mk.fuse(density), mk.fuse(density)(X, 0.5)
    x, table = X.copy(), np.zeros((8000, 2), "float32")
    assert fused(x, 0.5, out=x) is x
    assert_array_equal(x, expected)
    fused(X, 0.5, out=table[:, 1])
    assert_array_equal(table, np.stack([0 * X, expected], 1).astype("float32"))
    x = X.copy()
    fused(x[:-1], 0.5, out=x[1:])
    assert_array_equal(x[1:], expected[:-1])
    x, y = X.copy(), -X
    mk.fuse(lambda x, y: (y, x))(x, y, out=(x, y))
    assert_array_equal((x, y), (-X, X))
    mk.fuse(lambda x: (x + 1, 2))(X, out=(x, y))
    assert_array_equal((x, y), (X + 1, 0 * X + 2))
    with pytest.raises(TypeError, match="Cannot cast"):
        fused(X, 0.5, out=np.zeros(8000, int))


@pytest.mark.parametrize("order", "CF")
def test_out_in_the_first_call_of_a_formula(without_compiling, order):
    x = np.asarray(X.reshape(80, 100), order=order)
    out = np.empty_like(x)
    formula = {"C": lambda x: -x * x - x, "F": lambda x: -x - x * x}[order]
    assert mk.fuse(formula)(x, out=out) is out
    assert_array_equal(out, formula(x))


def test_threads(check, two_threads):
    check(density, np.tile(X, 250), 0.5)
    fused = mk.fuse(lambda x, k: np.floor(x * k) + k)
    with ThreadPoolExecutor(4) as pool:
        for k, result in enumerate(pool.map(fused, [X] * 200, range(200))):
            assert_array_equal(result, np.floor(X * k) + k)


@pytest.mark.parametrize(
    ("formula", "value", "expected"),
    [
        (lambda x: np.log(x) + 1 / (x - 2), -1, "invalid value"),
        (lambda x: np.log(x) + 1 / (x - 2), 0, "divide by zero"),
        (lambda x: np.log(x) + 1 / (x - 2), 2, "divide by zero"),
        (lambda x: np.log(x) + 1 / (x - 2), np.nan, None),
        (lambda x: np.log(np.exp(x)), 8000, "overflow"),
        (lambda x: mk.beta(x, 0.5) + 1, -3, "divide by zero"),
        (lambda x: np.where(x > 0, np.log(x), 0), -1, None),
        (lambda x: np.where(x > 0, np.log(x), np.nan), -1, None),
        (lambda x: (x > 0) / (x > 0), -1, "invalid value"),
    ],
)
def test_warnings_come_from_the_results(formula, value, expected):
    for place in (0, 4000, 7999):
        x = X.copy()
        x[place] = value
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            mk.fuse(formula)(x)
        messages = [str(warning.message).partition(" encountered")[0] for warning in caught]
        assert messages == ([expected] if expected else [])


def test_integers_alone_can_warn():
    with pytest.warns(RuntimeWarning, match="divide by zero"):
        mk.fuse(lambda m, n: m / n + 1)(np.arange(1, 8001), np.arange(8000))


@pytest.mark.parametrize(
    "formula",
    [
        lambda x: x - x.mean(),
        lambda x: x / len(x),
        lambda x: x * X,
        lambda x: x[x > 0],
        lambda x: 2,
    ],
)
def test_only_an_elementwise_function_has_one_loop_to_export(formula):
    with pytest.raises(TypeError, match="only elementwise"):
        mk.fuse(formula).loop(float)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in TARGETS if host().runs(TARGETS[name])])
def test_a_loop_with_its_numbers_compiled_in_has_the_same_bits_on_every_target(name):
    @mk.fuse
    def formula(x, unused, n, keep, scale=1.0):
        y = np.where(keep & (n % 3 == 1), np.exp(x * 0.1), n / scale)
        return y.astype("float16"), y > x, y.astype(int) >> 2

    arguments = SINGLE, X, np.arange(8000, dtype="int16"), X > 1
    loop = formula.loop(*(x.dtype for x in arguments), scale=0.3)
    results, _ = compile_loop(loop, TARGETS[name])(*arguments)
    for result, expected in zip(results, formula(*arguments, scale=0.3), strict=True):
        assert_array_equal(result, expected, strict=True)


def test_a_warm_start_compiles_nothing_whatever_the_numbers(python):
    script = """
        print(mk.fuse(lambda x, s: np.exp(-x * s) ** 2)(np.zeros(5000), {})[:2])
        print(sorted({{"numba", "mathkern.lanes", "mpmath"}} & set(sys.modules)))
    """
    assert "numba" not in python(script.format(2.0))
    assert python(script.format(3.5)) == "[1. 1.]\n[]"


def test_fusing_goes_on_past_a_map_of_asarray(check):
    def product(*factors):
        x, y = map(np.asarray, factors)
        return x * y + 1

    check(product, X, X + 1, loops=1)
