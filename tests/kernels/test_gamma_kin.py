"""beta, betaln, binom, poch, zeta and polygamma."""

import math
from importlib.resources import files

import numpy as np
import pytest
from numpy import inf, nan
from scipy import special

import mathkern as mk

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

BOOST = np.load(str(files("scipy.special") / "tests/data/boost.npz"))

# fmt: off
SPECIAL = {
    "beta": [(0, 2, inf), (-2, 0.5, inf), (-2, 1, -0.5), (-2, 2, 0.5), (-2, 3, inf), (-2, -3, inf),
             (-0.5, -0.5, 0), (-0.5, 2, -4), (inf, 2, 0), (inf, inf, nan), (nan, 1, nan)],
    "betaln": [(1, 1, 0), (0, 2, inf), (-0.5, 0.5, -inf), (2, inf, -inf), (1, nan, nan)],
    "binom": [(5, -1, 0), (5, 6, 0), (0, 0, 1), (2.5, 0, 1), (2.5, 3.5, 0), (-0.5, 2, 0.375),
              (-2, 1, nan), (inf, 2, inf), (inf, 0, 1), (2, inf, nan), (1e30, 1, 1e30)],
    "poch": [(-2, 2, 2), (-2, 3, 0), (0, -2, 0.5), (-2, 0.5, 0), (0.5, -0.5, inf), (nan, 0, 1),
             (inf, 1, inf), (inf, -1, 0), (2, inf, inf), (-0.5, 2, -0.25), (1e30, 1, 1e30)],
    "zeta": [(1, 2, inf), (0.5, 2, nan), (2, 0, inf), (2, -3, inf), (2.5, -0.5, nan), (2, inf, 0),
             (inf, 0.5, inf), (inf, 1, 1), (inf, 2, 0), (2, nan, nan)],
    "polygamma": [(1, 0, inf), (2, -3, -inf), (1, inf, 0), (0, inf, inf), (0, 0, -inf),
                  (1.5, 2, nan), (-1, 2, nan), (inf, 2, nan)],
}
# fmt: on


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", SPECIAL)
def test_poles_limits_and_exact_values(name, dtype):
    *arguments, expected = np.array(SPECIAL[name], dtype).T
    np.testing.assert_array_equal(getattr(mk, name)(*arguments), expected, strict=True)


def test_whole_results_are_exact():
    sizes = [*range(1, 300), *np.geomspace(300, 2**52, 300).astype(int).tolist()]

    def check(function, exact):
        cases = [(n, k, exact(n, k)) for n in sizes for k in range(min(n + 1, 60))]
        *arguments, expected = np.array([case for case in cases if case[2] < 2**53], float).T
        np.testing.assert_array_equal(function(*arguments), expected)

    check(mk.binom, math.comb)
    check(mk.poch, lambda x, m: math.perm(x + m - 1, m))


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("beta", "beta_exp_data"),
        ("beta", "beta_med_data"),
        ("binom", "binomial_data"),
        ("binom", "binomial_large_data"),
    ],
)
def test_boosts_tables(name, table):
    *arguments, expected = BOOST[f"{table}_ipp-{table}"].T
    assert (abs(getattr(mk, name)(*arguments) - expected) <= np.spacing(expected)).all()


def test_boosts_tables_of_ratios_and_zeta():
    x, m, falling, _ = BOOST["tgamma_delta_ratio_data_ipp-tgamma_delta_ratio_data"].T
    np.testing.assert_array_max_ulp(1 / mk.poch(x, m), falling, 3)
    s, expected = BOOST["zeta_data_ipp-zeta_data"].T
    np.testing.assert_array_max_ulp(mk.zeta(s[s > 1], 1), expected[s > 1], 7)


def test_the_mirrored_terms_cancel_exactly_at_a_half():
    np.testing.assert_array_max_ulp(mk.zeta(1501, -0.5), mk.zeta(1501, 1.5), 1)


def test_scipys_polygamma_gets_our_zeta():
    x = np.linspace(0.1, 30, 200)
    with mk.patch_scipy():
        found = special.polygamma(1, x)
    np.testing.assert_array_equal(found, mk.zeta(2, x))
    assert (found != special.polygamma(1, x)).any()


def test_both_parts_of_a_sum_may_have_a_fraction():
    found = mk.poch(-4072888723607634.5, 5.781250000000099)
    np.testing.assert_array_max_ulp(found, 2.2728130802768206e90, 1)
