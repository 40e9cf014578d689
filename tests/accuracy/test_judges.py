"""The judges themselves: their references are right, and they catch faults that are planted."""

import mpmath
import numpy as np
import pytest

from mathkern.accuracy import reference
from mathkern.accuracy.arguments import special_inputs
from mathkern.accuracy.families import guide
from mathkern.accuracy.families.trigonometric import nearest_to_half_pi
from mathkern.accuracy.floats import distance, from_bits, locate, step
from mathkern.accuracy.inputs import Sampler
from mathkern.accuracy.judge import judge
from mathkern.accuracy.runs import RELATIVE_ERROR, RUN, Runs
from mathkern.accuracy.search import search
from mathkern.accuracy.subject import Subject
from mathkern.accuracy.sweep import sweep
from mathkern.catalogue import FUNCTIONS, ROUNDED_IN_16_BITS
from mathkern.compiler.host import host
from mathkern.compiler.operands import Loop
from mathkern.compiler.standalone import compile_loop
from mathkern.formats import BFLOAT16, FLOAT32, FLOAT64
from mathkern.kernels.declaration import as_tuple
from mathkern.numerics import logarithm
from mathkern.numerics.coefficients import Entry


def rounded(name, planted=None):
    """A float32 function that is correctly rounded, or nearly, but for these inputs' results."""

    def call(x):
        y = reference.evaluate(FUNCTIONS[name], FLOAT32, np.float64, x)[0].astype(np.float32)
        for at, change in (planted or {}).items():
            y[x == at] = change(y[x == at])
        return y

    return Subject.named(name, "float32", call)


def off_by(places):
    return lambda y: step(y, places, FLOAT32)


def test_the_estimate_is_within_its_tolerance_of_mpmath(subject):
    function, format = subject.function, subject.format
    arguments = Sampler(function, format, seed=2).draw(100)
    estimates, values = (reference.estimate(function, format, arguments) for _ in range(2))
    reference.settle(function, format, arguments, values, np.arange(len(arguments[0])))
    for estimate, value in zip(estimates, values, strict=True):
        apart = np.abs(distance(estimate.nearest, value.nearest) + estimate.offset - value.offset)
        cancels = subject.scale(*arguments) > 0
        assert (apart[~cancels] < reference.tolerance(format)).all()


@pytest.mark.parametrize("name", [name for name, f in FUNCTIONS.items() if guide(f).source])
def test_a_reference_of_our_own_agrees_with_the_definition_in_mpmath(name):
    function = FUNCTIONS[name]
    for point in np.transpose(Sampler(function, FLOAT64).ordinary(6)).tolist():
        with mpmath.workprec(120):
            found = guide(function).exact(mpmath, FLOAT64, None, *point)
            defined = function.exact(mpmath, *map(mpmath.mpf, point))
            for ours, theirs in zip(found, as_tuple(defined), strict=True):
                assert ours == theirs or abs(ours - theirs) < abs(theirs) * 2.0**-64, point


@pytest.mark.parametrize("name", ROUNDED_IN_16_BITS)
def test_interpolated_runs_are_within_their_tolerance(name):
    random, function = np.random.default_rng(0), FUNCTIONS[name]
    for field in [0, 1, 60, *range(120, 140), 149, 150, 151, 200, 254, 255]:
        for sign in (0, 1):
            first = (
                sign << 31
                | field << 23
                | int(random.choice([0, 8188, *random.integers(8188, size=2)])) * RUN
            )
            with np.errstate(all="ignore"):
                values = Runs(function, first, 4).values(slice(4))
            x = from_bits(first + np.arange(4 * RUN), FLOAT32)
            expected = reference.evaluate(function, FLOAT32, np.float64, x)
            np.testing.assert_allclose(values, expected, rtol=RELATIVE_ERROR / 4, atol=1e-300)


@pytest.mark.parametrize(
    ("name", "at", "change", "count"),
    [
        ("exp", 1.2345, off_by(2), "beyond_bound"),
        ("exp", -100.5, off_by(2), "beyond_bound"),  # a subnormal result
        ("exp2", 3, off_by(1), "beyond_bound"),  # an exact one
        ("exp2", 3, off_by(-1), "beyond_bound"),  # half of the ULP above
        ("exp", 1.2345, off_by(-9), "unmonotonic"),
        ("exp", 0.25, off_by(-9), "unmonotonic"),  # the first of a binade
        ("exp", 88.5, lambda y: y * np.inf, "beyond_bound"),
        ("exp", -120, np.negative, "wrong"),
        ("log", -1.5, np.zeros_like, "wrong"),
        ("log", 1.5, lambda y: y * np.nan, "wrong"),
        ("tanh", 12, off_by(1), "wrong"),
        ("sin", -1e20, off_by(1), "asymmetric"),
        ("digamma", -2.6107, lambda y: y + 3e-7, "beyond_bound"),
    ],
)
def test_the_sweep_finds_one_bad_result(name, at, change, count):
    at = np.float32(at)
    binade = at.view(np.uint32) >> 23 & 255
    (tally,) = sweep([rounded(name, {at: change})], [int(binade)])
    assert getattr(tally, count) == 1
    assert tally.inputs == 2**24
    assert not tally.holds
    if count == "beyond_bound":
        assert max(tally.worst, tally.worst_scaled, key=lambda case: case.error).point == [at]


def test_the_sweep_counts_what_the_judge_does():
    """One result in three is moved, so that every count has something in it."""
    nearest = rounded("cbrt")

    def call(x):
        return step(nearest(x)[0], x.view(np.uint32) % 3 == 0, FLOAT32)

    subject = Subject.named("cbrt", "float32", lambda x: call(np.abs(x)) * np.sign(x))
    swept, control = sweep([subject, nearest], [127])
    assert (control.holds, control.misrounded, control.unmonotonic) == (True, 0, 0)
    assert control.mean == pytest.approx(0.25, abs=1e-3)
    parts = [
        judge(subject, [from_bits(x, FLOAT32)])[0]
        for x in np.arange(127 << 23, 128 << 23).reshape(8, -1)
    ]
    for count in ("measured", "misrounded", "beyond_bound", "total_error"):
        assert getattr(swept, count) == pytest.approx(
            2 * sum(getattr(p, count) for p in parts), rel=1e-7
        )
    assert swept.unmonotonic == pytest.approx(2 * sum(p.unmonotonic for p in parts), abs=16)
    assert swept.worst.error == pytest.approx(max(p.worst.error for p in parts), abs=1e-5)


def test_mpmath_settles_what_float64_cannot():
    """expit(3 * 2**-23) is 2**-46 ULP below a midpoint, and in float64 it is the midpoint."""
    x = np.array([3 * 2.0**-23, 1], np.float32)
    subject = Subject(FUNCTIONS["expit"], FLOAT32, None, correctly_rounded=True)
    for places, holds in ((1, True), (2, False)):
        results = np.array([0.5 + places * 2.0**-24, 0.7310586], np.float32)
        assert judge(subject, [x], [results])[0].holds == holds


def test_any_number_of_close_calls_is_settled():
    """Each sum is just below a midpoint, and in longdouble it is the midpoint."""
    z = 2.0**52 + 1 + 2 * np.arange(3000)
    arguments = [np.full(3000, 1 + 2.0**-30), np.full(3000, 0.5 - 2.0**-31), z]
    subject = Subject.named("fma", "float64")
    assert judge(subject, arguments, [z])[0].holds
    assert not judge(subject, arguments, [z + 1])[0].holds


def test_a_perturbed_coefficient_breaks_the_bound(dtype, monkeypatch):
    """The first of log's series, whose term is at most 1% of the result, in its ninth-last bit."""
    subject = Subject.named("log", dtype)
    first, *others = logarithm.DATA["series"][subject.format]
    values = [value.hex() for value in (first + 256 * subject.format.epsilon, *others)]
    monkeypatch.setitem(logarithm.DATA, "series", Entry({dtype: {"values": values}}))
    loop = compile_loop(Loop.of(subject.function, subject.format), host())
    tally = search(Subject.named("log", dtype, lambda x: loop(x)[0]), 20_000)
    assert not tally.holds
    assert 1 < tally.worst.error < 10


def test_float64_is_judged_where_longdouble_is_only_a_double(monkeypatch):
    subject = Subject.named("sin", "float64")
    arguments = Sampler(subject.function, FLOAT64).draw(300)
    expected = judge(subject, arguments, certain=True)[1]
    monkeypatch.setattr(reference, "HAS_EXTENDED", False)
    assert reference.name(FLOAT64) == "mpmath"
    np.testing.assert_array_equal(judge(subject, arguments)[1], expected)


def test_the_reference_avoids_a_fault_of_powl():
    x, y = np.array([-np.inf, np.inf, -0.0]), np.full(3, -(2.0**63))
    (value,) = reference.estimate(FUNCTIONS["power"], FLOAT64, [x, y])
    assert value.nearest.tolist() == [0, 0, np.inf]


def test_rounding_to_16_bits_happens_once():
    assert locate(np.array([1 + 2.0**-8 + 2.0**-40]), BFLOAT16).nearest == 1 + 2.0**-7


def test_the_hardest_angle_is_a_weak_point():
    points = nearest_to_half_pi(FLOAT64)
    closest = min(points, key=lambda x: abs(mpmath.sin(x) * mpmath.cos(x)))
    assert closest == 6381956970095103 * 2.0**797


@pytest.mark.parametrize("name", ["clog2", "gamma", "mix"])
def test_right_results_hold_where_longdouble_is_only_a_double(name, monkeypatch):
    monkeypatch.setattr(reference, "HAS_EXTENDED", False)
    subject = Subject.named(name, "float64")
    arguments = special_inputs(subject.function, subject.format)
    tally, _ = judge(subject, [x[:: len(x) // 400 + 1] for x in arguments])
    assert tally.holds, str(tally)


def test_an_exact_cancellation_is_positive_zero():
    point = -0.5000000000002958, 1.0, 0.33333333333346477
    tally, _ = judge(Subject.named("mix", "float64"), [np.array([x]) for x in point], certain=True)
    assert tally.holds, str(tally)
