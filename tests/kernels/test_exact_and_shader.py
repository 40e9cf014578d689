"""The exact and shader functions, bit for bit against NumPy."""

import numpy as np
import pytest

import mathkern as mk
from mathkern.accuracy.judge import same

pytestmark = [
    pytest.mark.parametrize("dtype", ["float32", "float64"]),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]


def any_floats(dtype, seed, count=20_000):
    """Random bits, subnormals of every length, and the special values."""
    rng, info = np.random.default_rng(seed), np.finfo(dtype)
    patterns = np.frombuffer(rng.bytes(count * info.bits // 8), dtype)
    subnormals = np.exp2(rng.uniform(info.minexp - info.nmant, info.minexp, count // 4))
    specials = np.resize([0, np.inf, np.nan, 1, info.max, info.smallest_normal], count // 4)
    sizes = np.concatenate([patterns, subnormals, specials], dtype=dtype)
    return rng.permutation(sizes * rng.choice([-1, 1], len(sizes)).astype(dtype))


each_division = pytest.mark.parametrize("name", ["fmod", "remainder", "floor_divide"])


@each_division
def test_divisions_for_any_gap_between_the_exponents(name, dtype):
    x, y = any_floats(dtype, 1), any_floats(dtype, 2)
    assert same(getattr(mk, name)(x, y), getattr(np, name)(x, y)).all()


@each_division
def test_divisions_where_the_quotient_rounds_up_to_a_whole_number(name, dtype):
    rng = np.random.default_rng(3)
    y = rng.uniform(0.1, 10, 20_000).astype(dtype)
    multiple = y * np.exp2(rng.uniform(0, np.finfo(dtype).nmant + 3, len(y))).round().astype(dtype)
    y *= rng.choice([-1, 1], len(y)).astype(dtype)
    for x in np.nextafter(multiple, 0), multiple, np.nextafter(multiple, np.inf):
        assert same(getattr(mk, name)(x, y), getattr(np, name)(x, y)).all()


def test_frexp_and_modf_take_floats_apart_as_numpy_does(dtype):
    x = any_floats(dtype, 4)
    (fraction, power), finite = mk.frexp(x), np.isfinite(x)
    assert same(fraction, np.frexp(x)[0]).all()
    np.testing.assert_array_equal(power, np.where(finite, np.frexp(x)[1], 0))
    assert same(np.array(mk.modf(x)), np.array(np.modf(x))).all()


def test_ldexp_rounds_once_across_the_whole_range(dtype):
    x, reach = any_floats(dtype, 5), 3 * np.finfo(dtype).maxexp
    n = np.random.default_rng(6).integers(-reach, reach, len(x), dtype=np.int32)
    assert same(mk.ldexp(x, n), np.ldexp(x, n)).all()


def test_round_away_at_and_beside_halves(dtype):
    whole = np.append(np.arange(9), np.exp2(np.arange(np.finfo(dtype).nmant + 1)) - 1).astype(dtype)
    np.testing.assert_array_equal(mk.round_away(whole + 0.5), whole + 1)
    np.testing.assert_array_equal(mk.round_away(np.nextafter(whole + 0.5, 0)), whole)
    odd = np.array([1 / np.finfo(dtype).eps + 1], dtype)  # adding 1/2 would round it to even
    np.testing.assert_array_equal(mk.round_away(-odd), -odd)


def test_clamp_is_clip_even_with_nan_or_crossed_limits(dtype):
    x, lo, hi = (any_floats(dtype, seed) for seed in (7, 8, 9))
    np.testing.assert_array_equal(mk.clamp(x, lo, hi), np.clip(x, lo, hi))
    np.testing.assert_array_equal(mk.saturate(x), np.clip(x, 0, 1))


def test_mix_returns_its_ends_themselves(dtype):
    x, y = np.random.default_rng(10).uniform(-1e6, 1e6, (2, 1000)).astype(dtype)
    np.testing.assert_array_equal(mk.mix(x, y, 0), x)
    np.testing.assert_array_equal(mk.mix(x, y, 1), y)


def test_frac_stays_below_one(dtype):
    info = np.finfo(dtype)
    x = -np.array([info.smallest_subnormal, info.smallest_normal, info.epsneg / 2], dtype)
    np.testing.assert_array_equal(mk.frac(x), np.full(3, 1 - info.epsneg))
