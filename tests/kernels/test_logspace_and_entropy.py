"""The tails and cancellations where the obvious formulas fail, against mpmath."""

import numpy as np
import pytest
from mpmath import mp

import mathkern as mk

FORMULAS = {
    "logaddexp": lambda x, y: x + mp.log1p(mp.exp(y - x)),
    "logaddexp2": lambda x, y: x + mp.log1p(2 ** (y - x)) / mp.ln2,
    "log_expit": lambda x: -mp.log1p(mp.exp(-x)),
    "exprel": lambda x: mp.expm1(x) / x,
    "xlogy": lambda x, y: x * mp.log(y),
    "xlog1py": lambda x, y: x * mp.log1p(y),
    "rel_entr": lambda x, y: x * mp.log(x / y),
}


def assert_below_one_ulp(name, *arguments):
    results = getattr(mk, name)(*arguments)
    with mp.workprec(200):
        for result, point in zip(np.ravel(results), np.broadcast(*arguments), strict=True):
            below, above = (float(np.nextafter(result, end)) for end in (-np.inf, np.inf))
            assert below < FORMULAS[name](*(mp.mpf(float(x)) for x in point)) < above, point


@pytest.mark.parametrize(
    "case",
    [
        ("logaddexp", 1.0149498301924232e-234, -535.1558190516631),
        ("log_expit", [-1e300, -800, -36.5, 1e-20, 40, 740]),
        ("exprel", [-1e308, -720, -1e-17, 5e-324, 1e-9, 710, 716.3]),
        ("xlogy", [1e305, 1e-320, -3e-308], [1e-320, 1e300, 0.5]),
        ("xlog1py", [1e300, 0.7, 3], [5e-324, 1e-308, 1.7e308]),
        ("rel_entr", [1e300, 1e-300, 1.7e308, 5e-324], [1e-300, 1e300, 1.6e308, 1e-323]),
    ],
    ids=lambda case: case[0],
)
def test_tails(case):
    assert_below_one_ulp(*case)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
class TestBothTypes:
    @pytest.mark.parametrize(("name", "log"), [("logaddexp", np.log), ("logaddexp2", np.log2)])
    def test_a_tiny_positive_argument_plus_a_term_of_its_size(self, name, log, dtype):
        rng, info = np.random.default_rng(0), np.finfo(dtype)
        x = np.exp2(rng.uniform(info.minexp - 8, info.minexp / 2, 1000))
        y = log(x * np.exp2(rng.uniform(-2, 6, len(x))))
        assert_below_one_ulp(name, x.astype(dtype), y.astype(dtype))

    def test_rel_entr_of_nearly_equal_arguments(self, dtype):
        rng = np.random.default_rng(1)
        x = np.append(rng.uniform(0, 4, 200), [1] * 50).astype(dtype)
        y = x + np.spacing(x) * rng.integers(-5, 6, len(x)).astype(dtype) / 2
        assert_below_one_ulp("rel_entr", x, y)

    def test_xlog1py_where_one_plus_y_rounds_to_the_edge_of_its_interval(self, dtype):
        edges = np.array([-0.625, -0.25, 0.5, 2, 5], dtype)
        y = np.concatenate([np.nextafter(edges, -1), edges, np.nextafter(edges, 9)])
        x = np.random.default_rng(2).uniform(1, 2, (40, 1)).astype(dtype)
        assert_below_one_ulp("xlog1py", x, y)
