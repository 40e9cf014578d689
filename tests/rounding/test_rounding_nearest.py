"""Correctly rounded float64, and float32 of two arguments, against mpmath and exact fractions."""

from dataclasses import replace
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from mathkern import correctly_rounded
from mathkern.accuracy.arguments import join, special_inputs
from mathkern.accuracy.first_stage import first_stage, shares_of_bound, worst_share
from mathkern.accuracy.floats import step
from mathkern.accuracy.inputs import Sampler
from mathkern.accuracy.judge import judge, same
from mathkern.accuracy.subject import Subject
from mathkern.catalogue import FUNCTIONS, ROUNDED_IN_FLOAT64
from mathkern.compiler.host import host
from mathkern.compiler.operands import Loop
from mathkern.compiler.standalone import compile_loop
from mathkern.formats import FLOAT64, FORMATS
from mathkern.lanes import flip_sign, select
from mathkern.numerics.hilo import HiLo, ordered_sum
from mathkern.precision import find_methods
from mathkern.precision.nearest import nearest_kernel

ONE_RESULT = [name for name in ROUNDED_IN_FLOAT64 if FUNCTIONS[name].outputs == "f"]
PAIRS = ["power", "arctan2", "hypot"]
both_types = pytest.mark.parametrize("dtype", ["float32", "float64"])


@pytest.fixture(autouse=True)
def quietly():
    with np.errstate(all="ignore"):
        yield


def assert_nearest(name, *arguments, dtype="float64", call=None):
    subject = Subject.named(name, dtype, "correctly_rounded")
    arguments = [np.asarray(x, dtype) for x in np.broadcast_arrays(*arguments)]
    tally, _ = judge(replace(subject, call=call or subject.call), arguments, certain=True)
    assert tally.holds and not tally.misrounded, tally.faults


def assert_hard(name, *arguments):
    """Most of these inputs need the second look, and all round correctly."""
    assert first_stage(FUNCTIONS[name])(*arguments).is_doubtful().mean() > 0.5
    assert_nearest(name, *arguments)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [*((name, "float64") for name in ROUNDED_IN_FLOAT64), *((name, "float32") for name in PAIRS)],
)
def test_special_values_and_inputs_of_every_kind(name, dtype):
    function, format = FUNCTIONS[name], FORMATS[dtype]
    arguments = join([special_inputs(function, format), Sampler(function, format).draw(400)])
    assert_nearest(name, *arguments, dtype=dtype)


def undecided(method):
    """The first stage gives the nearest midpoint, and a bound that says nothing."""

    def stage(*arguments):
        estimate = method.first_stage(*arguments)
        value = ordered_sum(estimate.value.hi, estimate.value.lo)
        is_short = flip_sign(value.lo, value.hi) >= 0
        neighbour = select(is_short, value.hi.bits + 1, value.hi.bits - 1).as_float()
        return replace(estimate, value=HiLo(value.hi, (neighbour - value.hi) * 0.5), error=1.0)

    return replace(method, first_stage=stage)


@pytest.mark.slow
@pytest.mark.parametrize("name", ONE_RESULT)
def test_the_second_look_alone_decides_every_lane(name):
    function = FUNCTIONS[name]
    kernel = nearest_kernel(tuple(map(undecided, find_methods(function))), FLOAT64)
    forced = replace(function, define=lambda: replace(kernel, registers=1, shortcuts={}))
    run = compile_loop(Loop.of(forced, FLOAT64), host())
    arguments = Sampler(function, FLOAT64, seed=1).draw(400)
    # No second look is ever asked about these, and the inverse sine's cannot see past ±1.
    size = np.abs(arguments[0])
    kept = (size > 2.0**-70) & ((size != 1) | (name not in ("arcsin", "arccos")))
    assert_nearest(name, *(x[kept] for x in arguments), call=lambda *x: run(*x)[0][0])


@pytest.mark.slow
@pytest.mark.parametrize("name", ONE_RESULT)
def test_the_first_stage_keeps_its_bound(name):
    assert 0 < worst_share(FUNCTIONS[name], 10_000) < 0.85


@pytest.mark.parametrize(
    ("name", "edges"),
    [
        ("erfc", np.ldexp(np.c_[4:8], np.arange(-1, 3)).ravel() - 2.25),
        ("erf", np.arange(0.5, 16) * 25 / 64),
        ("arctan", np.arange(0.5, 17) / 16),
        ("expm1", np.arange(-2.5, 3) * np.log(2) / 256),
        ("sin", np.array([0.5, 1.5, 7.5, 14.5, 15.5, 16, 2**22]) * np.pi / 16),
    ],
)
def test_the_bound_holds_where_a_reduction_changes_piece(name, edges):
    x = step(edges[:, None], np.arange(-9, 10), FLOAT64).ravel()
    assert 0 < shares_of_bound(FUNCTIONS[name], [x]).max() < 1


def midpoints_near_one(count):
    odd = 2 * np.unique(np.geomspace(1, 2**26, count).astype(int)) - 1
    return [1 + mpmath.ldexp(k, -53 - (k < 0)) for k in np.r_[odd, -odd].tolist()]


@mpmath.workprec(300)
def test_hard_cases_of_exp():
    """A small x has far finer steps than exp(x), so one lands very near each midpoint."""
    assert_hard("exp", np.array([float(mpmath.log(m)) for m in midpoints_near_one(400)]))


@mpmath.workprec(300)
def test_hard_cases_of_log1p():
    """Where x - log1p(x) is an odd number of half ULP."""
    x = []
    for exponent in range(-51, -28):
        for k in range(20):
            ulp = mpmath.ldexp(1, exponent - 52)
            gap = (mpmath.floor(mpmath.ldexp(1 + k / 7, 2 * exponent - 1) / ulp) + 0.5) * ulp
            for root in (mpmath.sqrt(2 * gap), -mpmath.sqrt(2 * gap)):
                x.append(float(root + root**2 / 3 + root**3 / 36))
    assert_hard("log1p", np.array(x))


@mpmath.workprec(300)
def test_hard_cases_of_power():
    midpoints = midpoints_near_one(300)
    x = np.exp(np.random.default_rng(0).uniform(-700, 700, len(midpoints)))
    y = [float(mpmath.log(m, base)) for m, base in zip(midpoints, x, strict=True)]
    assert_hard("power", x, np.array(y))
    beside_one = 1 + np.arange(-99, 100, 2) * 2.0**-52
    for y in (0.5, 1.5, -0.25):
        assert_hard("power", beside_one[beside_one > 1], np.full(50, y))


def nearest(value, dtype):
    """Python rounds a fraction correctly, and the float32 cases here fit in a float64."""
    return np.dtype(dtype).type(float(value))


@both_types
def test_powers_that_are_midpoints_round_to_even(dtype):
    format, cases = FORMATS[dtype], []
    for n in range(2, format.precision * 2 // 3):
        first = int(2 ** (format.precision / n)) + 1 | 1
        for a in range(first, first + 40, 2):
            if (a**n).bit_length() == format.precision + 1:
                cases += [(a, n, a**n), (-a / 8, n, Fraction(-a, 8) ** n)]
                roots = (r for r in (2, 4, 8) if r < n)
                cases += [(a**r, n / r, a**n) for r in roots]
    lowest = format.min_exponent - format.precision  # half of the least subnormal
    cases += [(2.0**k, lowest // k, Fraction(2) ** lowest) for k in (1, -1, 5, -25)]
    scale = Fraction(2) ** (lowest // 5)
    cases += [(float(a * scale), 5, (a * scale) ** 5) for a in range(3, 27, 2)]
    x, y, exact = zip(*cases, strict=True)
    result = correctly_rounded.power(np.array(x, dtype), np.array(y, dtype))
    assert result.tolist() == [nearest(value, dtype) for value in exact]


@both_types
def test_hypotenuses_that_are_midpoints_round_to_even(dtype):
    precision, random = FORMATS[dtype].precision, np.random.default_rng(0)
    pairs = random.integers(1, 2 ** (precision // 2 + 1), (3000, 2)).tolist()
    sides = [(m * m - n * n, 2 * m * n, m * m + n * n) for m, n in pairs]
    sides += [(3 * a, 3 * b, 3 * c) for a, b, c in sides]  # these round up
    sides = [s for s in sides if max(abs(s[0]), s[1] // 2) < 2**precision < s[2] and s[2] % 2]
    assert len(sides) > 100
    a, b, c = zip(*sides, strict=True)
    result = correctly_rounded.hypot(np.array(a, dtype), np.array(b, dtype))
    assert result.tolist() == [nearest(value, dtype) for value in c]


@both_types
def test_a_tiny_angle_is_less_than_its_slope(dtype):
    least = np.finfo(dtype).smallest_subnormal
    k = np.arange(50, dtype=dtype)
    assert (correctly_rounded.arctan2((2 * k + 1) * least, 2) == k * least).all()


@both_types
@pytest.mark.parametrize("y", [2, 0.5, -1, 3])
def test_a_scalar_exponent(y, dtype):
    (x, _) = Sampler(FUNCTIONS["power"], FORMATS[dtype]).draw(300)
    assert_nearest("power", x, y, dtype=dtype, call=lambda x, _: correctly_rounded.power(x, y))


def test_powers_of_ten_are_the_literals():
    n = np.arange(-330, 312)
    literals = [float(f"1e{k}") for k in n]
    assert correctly_rounded.power(10.0, n).tolist() == literals
    assert correctly_rounded.exp10(n).tolist() == literals
    assert [correctly_rounded.power(10, k) for k in n.tolist()] == literals
    assert correctly_rounded.exp2([-1075, -1074.999]).tolist() == [0, 5e-324]


@pytest.mark.parametrize("name", ["sinpi", "tanpi", "erf"])
def test_tiny_arguments_with_subnormal_results(name):
    assert_nearest(name, np.geomspace(5e-324, 1e-305, 300))


@mpmath.workprec(400)
def test_no_multiple_of_a_slope_at_zero_is_very_near_a_midpoint():
    """So a tiny argument may be scaled up. The nearest fraction is nearer than any midpoint."""
    for slope in (+mpmath.pi, 2 / mpmath.sqrt(mpmath.pi)):
        for power in range(-1, 3):
            exact = Fraction(int(mpmath.ldexp(slope, 300 + power)), 2**300)
            assert abs(exact.limit_denominator(2**53) / exact - 1) > 2.0**-120


def test_angles_nearest_to_a_multiple_of_a_right_angle():
    x = [float.fromhex("0x1.6ac5b262ca1ffp+849"), float.fromhex("0x1.6c6cbc45dc8dep+5")]
    x += [*(np.pi / 2 * np.geomspace(1, 2**40, 200).round())]
    for name in ("sin", "cos", "tan"):
        assert_nearest(name, x)


@pytest.mark.parametrize(
    ("arguments", "dtype"),
    [
        ((10, 3), "float64"),
        ((10.0, np.arange(3, dtype="int8")), "float64"),
        ((np.arange(3), np.arange(3)), "float64"),
        ((np.ones(3, "float32"), 2.5), "float32"),
        ((10, np.ones(3, "float32")), "float32"),
        ((np.ones(3, "float32"), np.ones(3)), "float64"),
        ((np.ones(3, "float16"),), "float32"),
        ((np.ones(3, "int16"),), "float32"),
        ((np.ones(3, "int32"),), "float64"),
        ((1,), "float64"),
        ((1.0,), "float64"),
    ],
)
def test_result_types(arguments, dtype):
    ufunc = correctly_rounded.power if len(arguments) == 2 else correctly_rounded.exp
    assert ufunc(*arguments).dtype == dtype


@pytest.mark.parametrize(
    ("name", "point", "warning"),
    [
        ("exp", [710], "overflow"),
        ("exp", [-746], "underflow"),
        ("erfc", [28], "underflow"),
        ("log", [0], "divide"),
        ("tanpi", [0.5], "divide"),
        ("arcsin", [2], "invalid"),
        ("sin", [np.inf], "invalid"),
        ("power", [-2, 0.3], "invalid"),
        ("hypot", [1.5e308, 1.5e308], "overflow"),
        ("hypot", np.float32([3e38, 3e38]), "overflow"),
        ("power", np.float32([10, -50]), "underflow"),
    ],
)
def test_warnings(name, point, warning):
    arguments = np.full((len(point), 200), 0.7, getattr(point, "dtype", float))
    with np.errstate(all="raise"):
        getattr(correctly_rounded, name)(*arguments)
        arguments[:, 100] = point
        with pytest.raises(FloatingPointError, match=warning):
            getattr(correctly_rounded, name)(*arguments)


def test_in_a_numba_loop():
    numba = pytest.importorskip("numba")

    @numba.njit
    def powers(n):
        result = np.empty_like(n)
        for i in range(len(n)):
            result[i] = correctly_rounded.power(10.0, n[i])
        return result

    n = np.arange(-330.0, 312)
    assert same(powers(n), np.array([float(f"1e{k:.0f}") for k in n])).all()
