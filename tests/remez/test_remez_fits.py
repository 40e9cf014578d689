"""The fitter against published figures, closed forms and an independent measure of error."""

import math
from fractions import Fraction

import fuzz
import numpy as np
import pytest
from mpmath import mp

from mathkern.formats import FLOAT32, FLOAT64
from mathkern.remez import FitError, fit
from mathkern.remez.arithmetic import round_to
from mathkern.remez.problem import Problem
from mathkern.remez.singularities import root_between
from mathkern.remez.solver import Minimax

ABSOLUTE = {"error": "absolute"}


def measured(function, interval, numerator, denominator=None, relative=True, points=600):
    """The largest error on an even grid, by mpmath alone."""

    def at(terms, x):
        return mp.fsum(mp.mpf(float(c)) * x**k for k, c in terms.items())

    def error(x):
        miss = at(numerator, x) / at(denominator or {0: 1}, x) - function(x)
        return abs(miss / function(x) if relative else miss)

    with mp.workprec(200):
        return float(max(error(x) for x in mp.linspace(*interval, points) if x))


@pytest.mark.parametrize(
    ("function", "interval", "degree", "options", "published"),
    [
        ("exp(x)", (0, 1), 5, ABSOLUTE, "1.129570e-06"),
        ("exp(x)", (-1, 1), 5, ABSOLUTE, "4.520551e-05"),
        ("exp(cos(x)**2+1)", (1, 2), 15, {}, "3.089301e-14"),
        ("exp(x)", (-1, 1), 4, {}, "5.0304e-04"),
        ("exp(x)", (-1, 1), 2, {"denominator": 2}, "8.7e-05"),
        ("exp(x)", (-1, 1), 2, {"denominator": 2, **ABSOLUTE}, "8.7e-05"),
        ("cos(exp(x))", ("-2^-7", "2^-7"), 5, ABSOLUTE, "7.90484e-16"),
    ],
)
def test_published_minimax_errors(function, interval, degree, options, published):
    error = fit(function, interval, degree, **options).minimax_error
    assert f"{error:.{published.index('e') - 2}e}" == published


def test_float64_coefficients_are_as_good_as_fpminimax():
    result = fit("cos(exp(x))", "-2^-7 2^-7", 5, **ABSOLUTE)
    assert result.rounded_error <= 8.25e-16
    check = measured(lambda x: mp.cos(mp.exp(x)), result.interval, result.coefficients, None, False)
    assert check == pytest.approx(result.rounded_error, rel=1e-3, abs=0)


def test_published_float32_log():
    """ln(1 + f) = f - f**2/2 + f**3 * P(f), with P of degree 7, within 3e-8."""
    interval = ("sqrt(1/2)-1", "sqrt(2)-1")
    tail = fit("(ln(1+x) - x + x^2/2)/x^3", interval, 7, dtype="float32")
    terms = {1: 1, 2: -0.5} | {k + 3: c for k, c in tail.coefficients.items()}
    assert measured(mp.log1p, tail.interval, terms) < 3e-8

    direct = fit("log1p(x)", interval, 10, fixed={1: 1, 2: "-1/2"}, dtype="float32")
    assert measured(mp.log1p, direct.interval, direct.coefficients) < 6e-9
    assert all(float(np.float32(c)) == c for c in direct.coefficients.values())


def test_chebyshev_polynomial_comes_out():
    result = fit("x^6", (-1, 1), 5, **ABSOLUTE)
    expected = {0: 1 / 32, 1: 0, 2: -18 / 32, 3: 0, 4: 48 / 32, 5: 0}
    assert result.coefficients == pytest.approx(expected, rel=1e-9, abs=0)
    assert result.minimax_error == pytest.approx(1 / 32, rel=1e-9)


@pytest.mark.parametrize(
    ("function", "interval", "degree", "error"),
    [("|x|", (-1, 1), 2, 1 / 8), ("sqrt(x)", (0, 1), 1, 1 / 8), ("floor(x)", (0, 1.7), 3, 1 / 2)],
)
def test_kinks_and_jumps(function, interval, degree, error):
    result = fit(function, interval, degree, **ABSOLUTE)
    assert result.minimax_error == pytest.approx(error, rel=1e-7)


@pytest.mark.parametrize(
    "problem",
    [
        Problem(mp.exp, (-0.35, 0.35), range(2, 7), {0: 1, 1: 1}),
        Problem(mp.exp, (-0.05, 0.7), range(2, 12), {0: 1, 1: 1}),
        Problem(mp.sin, (0, 0.8), range(3, 14, 2), {1: 1}),
        Problem(mp.sin, (-0.3, 0.8), range(3, 8, 2), {1: 1}),
        Problem(mp.exp, (-1, 1), (0, 1, 4, 5)),
        Problem(mp.tan, (0, 0.8), (3, 5), {1: 1}, (0, 2, 4)),
    ],
)
@pytest.mark.parametrize("format", [FLOAT32, FLOAT64])
def test_quick_fits_state_their_true_error(problem, format):
    solution = Minimax(problem).rounded(format)
    numerator = {**problem.fixed, **dict(zip(problem.powers, solution.numerator, strict=True))}
    denominator = dict(zip(problem.denominator, solution.denominator, strict=True))
    check = measured(problem.function, problem.interval, numerator, denominator)
    assert check == pytest.approx(solution.error, rel=5e-3, abs=0)
    assert all(round_to(c, format) == c for c in solution.numerator + solution.denominator)


def test_chosen_coefficients_beat_rounded_ones():
    rounded = {k: np.float32(c) for k, c in fit("log(x)", (2, 3), 7).coefficients.items()}
    chosen = fit("log(x)", (2, 3), 7, dtype=np.float32)
    assert 10 * chosen.rounded_error < measured(mp.log, (2, 3), rounded)


def test_a_weight_is_the_same_as_dividing_through():
    weighted = fit("exp(x)", (-0.5, 1), 6, fixed={0: 1, 1: 1}, weight="1/x^2")
    divided = fit("(exp(x) - 1 - x)/x^2", (-0.5, 1), 4, **ABSOLUTE)
    assert weighted.minimax_error == pytest.approx(divided.minimax_error, rel=1e-7)


def test_removable_singularity_and_forced_zero():
    quotient, plain = fit("sin(x)/x", "-pi/4 pi/4", 6), fit(mp.sin, "-pi/4 pi/4", 7)
    odd = fit("sin(x)", "0 pi/4", 7, parity="odd")
    assert 0 not in plain.coefficients
    assert plain.minimax_error == pytest.approx(quotient.minimax_error, rel=1e-7, abs=0)
    assert odd.minimax_error == pytest.approx(quotient.minimax_error, rel=1e-7, abs=0)


def test_errors_far_below_float64_are_resolved():
    # Over a tiny interval the error is the next Taylor term times a Chebyshev polynomial.
    error = fit("exp(x)", (0, 1e-12), 3, **ABSOLUTE).minimax_error
    assert error == pytest.approx(2 * (1e-12 / 4) ** 4 / 24, rel=1e-7, abs=0)


def test_exact_fits():
    assert fit("x^2 + 1", (0, 1), 3).coefficients == {0: 1, 1: 0, 2: 1, 3: 0}
    result = fit("1/(1+x)", (0, 1), 1, denominator=2)
    assert (result.coefficients, result.denominator) == ({0: 1}, {0: 1, 1: 1})
    assert result.minimax_error == result.rounded_error == 0


def test_degenerate_rational_degrees():
    lower = fit("cos(x)", (-1, 1), 0, **ABSOLUTE)
    result = fit("cos(x)", (-1, 1), 1, denominator=1, **ABSOLUTE)
    assert result.minimax_error == pytest.approx(lower.minimax_error, rel=1e-7)


def test_least_degree():
    assert fit("exp(x)", (0, 1), target=1.2e-6, **ABSOLUTE).degree == 5
    assert fit("exp(x)", (0, 1), target="1.1e-6", **ABSOLUTE).degree == 6


@pytest.mark.parametrize(
    ("function", "exact", "degree"),
    [("exp(x)", np.exp, 7), ("2+sin(x)", lambda x: 2 + np.sin(x), 9)],
)
def test_evaluated_error_is_near_the_worst_of_all_float32(function, exact, degree):
    result = fit(function, (2, 3), degree, dtype="float32")
    x = np.linspace(2, 3, 2**22 + 1)
    p = np.zeros_like(x)
    for c in reversed(result.coefficients.values()):
        p = (p * x + c).astype(np.float32).astype(np.float64)  # float64 holds the product exactly
    assert 0.95 < result.evaluated_error / np.abs(p / exact(x) - 1).max() < 1 + 1e-6
    assert result.minimax_error <= result.rounded_error < result.evaluated_error


def test_a_target_is_met_by_the_code_around_a_centre_if_need_be():
    result = fit("log(x)", (20, 30), target=2e-16)
    assert result.centre == 25
    with mp.workprec(100):
        assert max(abs(result(x) / mp.log(x) - 1) for x in np.linspace(20, 30, 200)) <= 2e-16
    assert fit("log(x)", (20, 30), target=1e-6).centre == 0


def test_a_centre_on_a_zero_allows_a_relative_error():
    centred, shifted = fit("log(x)", (0.5, 2), 6, centre=1), fit("log1p(x)", (-0.5, 1), 6)
    assert centred.minimax_error == pytest.approx(shifted.minimax_error, rel=1e-7)
    assert centred(1.25) == pytest.approx(math.log(1.25), rel=1e-3)


def test_a_wide_interval_hides_no_zero():
    result = fit("log(x)", (2, 1e20), 0)  # the constant balances the two ends
    ends = math.log(2), math.log(1e20)
    assert result.minimax_error == pytest.approx((ends[1] - ends[0]) / sum(ends))


@pytest.mark.parametrize(
    ("function", "interval", "degrees", "options", "error"),
    [
        ("sin(x)", (-8, 8), (3, 4), ABSOLUTE, 1),  # 0 alternates six times
        ("sin(x)", (0, 1), (0, 2), ABSOLUTE, 0.1075068),
        ("1/(1 + x^2)", (-8, 8), (4, 6), {"dtype": "float32", **ABSOLUTE}, 0),
        ("2 + cos(x)", (-8, 8), (2, 4), {}, 0.3994377),
        ("2 + cos(x)", (-8, 8), (3, 4), {}, 0.3994377),
    ],
)
@pytest.mark.slow
def test_awkward_rational_fits_equioscillate(function, interval, degrees, options, error):
    problem = {
        "function": function,
        "interval": interval,
        "degree": degrees[0],
        "denominator": degrees[1],
    }
    result = fuzz.check(
        {"error": "relative", "dtype": "float64", "parity": None} | problem | options
    )
    assert result.minimax_error == pytest.approx(error, rel=1e-6)


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(k, marks=pytest.mark.slow) for k in range(4, 30))]
)
def test_a_random_problem_gets_a_true_answer_or_advice(seed):
    fuzz.check(fuzz.problem(seed))


@pytest.mark.parametrize(
    ("function", "interval", "options", "message"),
    [
        ("1/x", (-1, 1), {}, "pole at or very near x = 0$"),
        ("log(x)", (0, 1), ABSOLUTE, "pole at or very near x = 0$"),
        ("tan(x)", (0, 2), ABSOLUTE, "pole at or very near x = 1.5707963"),
        ("tan(x)", "0 pi/2", {}, "pole at or very near x = 1.5707963"),
        ("1/(x-0.3)^2", (0, 1), {}, "pole at or very near x = 0.3"),
        ("exp(x) + 1e-9/(x-0.3)", (0, 1), {}, "pole at or very near x = 0.3"),
        ("cos(x)", (0, 2), {}, "zero at or very near x = 1.5707963"),
        ("sqrt(x)", (0, 1), {}, "no whole power"),
        ("log(x)", (-1, 1), {}, "no real value at x = -1"),
        ("sin(1/x)", (0, 1), ABSOLUTE, "does not converge"),
        ("9^9^9^9", (0, 1), {}, "too large"),
        ("exp(exp(exp(x)))", (0, 10), {}, "too large"),
        ("exp(x)", (0, 100), {"dtype": "float32", **ABSOLUTE}, "too large for float32"),
        ("exp(x)", (1, 1), {}, "empty"),
        ("exp(x)", (1, 0), {}, "empty"),
        ("exp(x)", (0, math.inf), {}, "finite"),
        ("exp(x)", (1, "1+1e-30"), {}, "too narrow"),
        ("exp(x)", (0, 1), {"degree": 10**9}, "from 0 to 50"),
        ("exp(x)", (0, 1), {"degree": -1}, "from 0 to 50"),
        ("exp(x)", (0, 1), {"target": 1e-3}, "exactly one"),
        ("exp(x)", (0, 1), {"degree": None, "target": 0}, "above 0"),
        ("atan(x)", (-1, 2), {"degree": None, "target": 1e-3, "parity": "even"}, "not even"),
        ("exp(x)", (0, 1), {"degree": None, "powers": [1, 1]}, "twice"),
        ("exp(x)", (0, 1), {"degree": 0, "fixed": {0: 1}}, "no coefficient left"),
        ("exp(x)", (0, 1), {"dtype": "int8"}, "float32 or float64"),
        ("exp(x)", (0, 1), {"weight": "0"}, "0 everywhere"),
        (math.exp, (0, 1), {}, "mpmath numbers"),
        (np.sin, (0, 1), {}, "mpmath numbers"),
    ],
)
def test_refusals_name_the_cause(function, interval, options, message):
    with pytest.raises(FitError, match=message):
        fit(function, interval, **{"degree": 3, **options})


def test_a_target_that_rounding_puts_out_of_reach():
    with pytest.raises(FitError, match=r"float32 code does not reach .* in pieces"):
        fit("exp(-x)", (0, 8), target=1e-6, dtype="float32")


def test_roots_of_a_denominator_are_found_even_without_a_change_of_sign():
    square = {0: Fraction(1, 9), 1: Fraction(-2, 3), 2: Fraction(1)}
    unit = Fraction(0), Fraction(1)
    assert float(root_between(square, *unit)) == pytest.approx(1 / 3)
    assert root_between(square | {0: square[0] + Fraction(1, 10**20)}, *unit) is None


def test_rounding_agrees_with_numpy_down_to_subnormals():
    rng = np.random.default_rng(0)
    for value in rng.normal(size=500) * 2.0 ** rng.integers(-152, 120, 500):
        assert round_to(float(value), FLOAT32) == float(np.float32(value))


def test_the_callers_precision_is_neither_used_nor_changed():
    expected = fit("exp(x)", "0 ln(2)", 4, fixed={3: "1/6"}).coefficients
    with mp.workprec(20):
        assert fit("exp(x)", "0 ln(2)", 4, fixed={3: "1/6"}).coefficients == expected
        assert mp.prec == 20
