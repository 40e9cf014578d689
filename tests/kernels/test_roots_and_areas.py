"""The seams of the roots, the angles, the inverse hyperbolic and the log-space functions."""

import math

import numpy as np
import pytest

import mathkern as mk
from mathkern.accuracy.judge import judge
from mathkern.accuracy.subject import Subject

pytestmark = [
    pytest.mark.parametrize("dtype", ["float32", "float64"]),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]


def seams(name, info):
    """Where a reduction takes its next step, or the general path takes over."""
    steps = 2.0 ** np.arange(info.nmant + 3)
    ends = [info.smallest_normal, info.smallest_normal * 2, info.max / 4, info.max]
    huge = 2.0 ** (info.maxexp // 2 - 1)
    reach = (-info.minexp // 2 - 2) * math.log(2)
    return {
        "cbrt": [*np.linspace(1, 8, 897), *ends],
        "rsqrt": [*np.linspace(1, 4, 193), 0.25 / info.smallest_normal, *ends],
        "degrees": [*(info.smallest_normal * steps), info.max / 180 * math.pi],
        "radians": [*(info.smallest_normal * steps * 2**10), *ends],
        "arcsinh": [*np.sinh(np.log(steps * math.sqrt(2))), info.eps, huge, *ends],
        "arccosh": [*np.cosh(np.log(steps * math.sqrt(2))), 1, huge, info.max],
        "arctanh": [0.25, math.tanh(0.5), 0.5, 0.7, *(1 - 0.75 / steps), info.eps, *ends[:2]],
        "logit": [0.5, 0.625, 0.75, 0.25, *(0.375 / steps), 1 - info.eps, *ends[:2]],
        "expit": [reach, -reach, *np.log(info.smallest_normal / steps)],
        "softplus": [reach, -reach, *np.log(info.smallest_normal / steps), info.max],
    }[name]


@pytest.mark.parametrize(
    "name",
    [
        *("cbrt", "rsqrt", "degrees", "radians", "arcsinh", "arccosh", "arctanh"),
        *("logit", "expit", "softplus"),
    ],
)
def test_both_sides_of_each_seam_keep_a_margin(name, dtype):
    above = below = np.array(seams(name, np.finfo(dtype)), dtype)
    inputs = [above]
    for _ in range(6):
        above, below = np.nextafter(above, np.inf), np.nextafter(below, -np.inf)
        inputs += [above, below]
    tally, shares = judge(Subject.named(name, dtype), [np.concatenate(inputs)])
    assert tally.holds, tally
    assert shares.max() < 0.9, tally


def test_hypot_where_a_plain_sum_of_squares_passes_one_ulp(dtype):
    x, y = np.random.default_rng(1).uniform(1, 1.02, (2, 100_000)).astype(dtype)
    tally, shares = judge(Subject.named("hypot", dtype), [x, y])
    assert shares.max() < 0.9, tally


def test_hypot_ignores_the_order_and_the_scale_of_its_arguments(dtype):
    rng, info = np.random.default_rng(2), np.finfo(dtype)
    x, y = rng.uniform(1, 8, (2, 20_000)).astype(dtype)
    n = rng.integers(info.minexp, info.maxexp - 3, len(x), dtype=np.int32)
    scaled = mk.hypot(np.ldexp(y, n), np.ldexp(-x, n))
    np.testing.assert_array_equal(scaled, np.ldexp(mk.hypot(x, y), n))


def test_round_angles_convert_to_round_numbers(dtype):
    degrees = np.array([22.5, 45, 90, 180, 360], dtype)
    radians = (np.pi * (degrees.astype(float) / 180)).astype(dtype)
    np.testing.assert_array_equal(mk.radians(degrees), radians)
    np.testing.assert_array_equal(mk.degrees(radians), degrees)


@pytest.mark.parametrize("name", ["logaddexp", "logaddexp2"])
def test_logaddexp_counts_the_low_part_of_the_gap(name, dtype):
    """The larger argument is lost in the rounded gap, though it is worth many ULP."""
    rng = np.random.default_rng(3)
    y = rng.uniform(-0.7, -0.5, 5000) * np.finfo(dtype).nmant
    x = rng.uniform(-8, 8, len(y)) * np.finfo(dtype).eps
    tally, _ = judge(Subject.named(name, dtype), [x.astype(dtype), y.astype(dtype)])
    assert tally.holds, tally


def test_logaddexp2_of_equal_arguments_adds_one(dtype):
    x = np.arange(-200, 200, 0.25, dtype=dtype)
    np.testing.assert_array_equal(mk.logaddexp2(x, x), x + 1)
