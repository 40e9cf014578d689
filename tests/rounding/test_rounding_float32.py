"""`mathkern.correctly_rounded`, and the two facts that it rests on: WIDE's error and the list."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from mathkern import correctly_rounded
from mathkern.accuracy.inputs import Sampler, fixed_inputs
from mathkern.accuracy.judge import judge, same
from mathkern.accuracy.search import search
from mathkern.accuracy.subject import Subject
from mathkern.catalogue import CORRECTLY_ROUNDED, FUNCTIONS
from mathkern.compiler.expansion import find_kernel
from mathkern.compiler.host import host
from mathkern.compiler.operands import Loop
from mathkern.compiler.standalone import compile_loop
from mathkern.formats import FLOAT32, FLOAT64, WIDE
from mathkern.kernels.declaration import Kernel
from mathkern.kernels.halves import evaluate_in
from mathkern.lanes import convert
from mathkern.numerics.coefficients import load
from mathkern.precision import rounding

each_function = pytest.mark.parametrize("name", CORRECTLY_ROUNDED)


def subject(name):
    return Subject.named(name, "float32", "correctly_rounded")


def listed(name):
    return np.array(load("rounding")[name].columns(FLOAT32)[0], np.float32)


@each_function
def test_a_search_finds_nothing_misrounded(name):
    tally = search(subject(name), 30_000)
    assert (tally.holds, tally.misrounded) == (True, 0), str(tally)


@each_function
def test_the_results_nearest_to_a_midpoint(name):
    """The closest of a million, and the listed ones, at every position among other inputs."""
    (x,) = Sampler(FUNCTIONS[name], FLOAT32).ordinary(1_000_000)
    y = Subject.named(name, "float64")(x.astype(np.float64))[0]
    from_midpoint = abs((y.view(np.int64) & (2**29 - 1)) - 2**28)
    hard = np.concatenate([x[np.argpartition(from_midpoint, 20)[:20]], listed(name)])
    tally, _ = judge(subject(name), [hard], certain=True)
    assert (tally.holds, tally.misrounded) == (True, 0), str(tally)

    places = 67 * np.arange(len(hard))
    x[places] = hard
    assert same(subject(name)(x[: places[-1] + 64])[0][places], subject(name)(hard)[0]).all()


@each_function
def test_wide_lanes_err_by_less_than_the_test_allows_for(name):
    function = FUNCTIONS[name]
    (drawn,), (fixed,) = Sampler(function, FLOAT32).draw(100_000), fixed_inputs(function, FLOAT32)
    with np.errstate(all="ignore"):
        x = np.concatenate([drawn, fixed]).astype(np.float64)
        x = x[x > 0] if function.scale else x
        wide, _ = compile_loop(Loop.of(in_wide_lanes(function), FLOAT64), host(), lanes=4)(x)
        for rough, close in zip(wide, Subject.named(name, "float64")(x), strict=True):
            # A kernel may stop where its float32 result does: at zero, infinity or a limit.
            nearest = close.astype(np.float32)
            saturated = np.isin(nearest, [0, np.inf, -np.inf, *function.range]) | np.isnan(close)
            errors = abs(rough.view(np.int64) - close.view(np.int64))[~saturated]
            assert errors.max() < rounding.WIDE_ERROR - 1, x[~saturated][errors.argmax()]


def test_without_the_list_some_results_are_wrong(monkeypatch):
    x = listed("expit")
    expected = correctly_rounded.expit(x)
    monkeypatch.setattr(rounding, "_with_exceptions", lambda *arguments: arguments[-1])
    (results,), _ = compile_loop(
        Loop.of(FUNCTIONS["expit"], FLOAT32, correctly_rounded=True), host()
    )(x)
    assert (results != expected).any()


def test_ties_and_the_ends_of_the_range():
    x = np.float32([-150, np.nextafter(np.float32(-150), 0), -149, 127, 128])
    with np.errstate(all="ignore"):
        assert correctly_rounded.exp2(x).tolist() == [0, 2.0**-149, 2.0**-149, 2.0**127, np.inf]


@pytest.mark.parametrize(
    ("name", "x", "warning"),
    [
        ("exp", 89, "overflow"),
        ("exp", -104, "underflow"),
        ("sinh", -90, "overflow"),
        ("gamma", 36, "overflow"),
        ("lgamma", 1e37, "overflow"),
        ("erfc", 11, "underflow"),
        ("radians", 1e-45, "underflow"),
        ("log", 0, "divide"),
        ("arcsin", 2, "invalid"),
        ("sin", np.inf, "invalid"),
    ],
)
def test_warnings_follow_the_float32_result(name, x, warning):
    array = np.full(200, 0.7, np.float32)
    with np.errstate(all="ignore"):
        array[100] = x
    with np.errstate(all="raise"), pytest.raises(FloatingPointError, match=warning):
        getattr(correctly_rounded, name)(array)


def test_names():
    assert correctly_rounded.asin is correctly_rounded.arcsin
    assert pickle.loads(pickle.dumps(correctly_rounded.rad2deg)) is correctly_rounded.rad2deg
    assert {*CORRECTLY_ROUNDED} < {*dir(correctly_rounded)}


def test_what_is_not_offered_is_refused():
    with pytest.raises(AttributeError, match=r"and hypot. Use mathkern.logaddexp"):
        _ = correctly_rounded.logaddexp
    with pytest.raises(TypeError, match="float32, not float64"):
        correctly_rounded.expit(np.ones(3))
    for name, format in (("logaddexp", FLOAT32), ("expit", FLOAT64)):
        with pytest.raises(ValueError, match=f"{name} has no correctly rounded form"):
            find_kernel(FUNCTIONS[name], format, correctly_rounded=True)


def in_wide_lanes(function):
    def body(x):
        results = evaluate_in(WIDE, find_kernel(function, FLOAT64), x)
        return tuple(convert(result, FLOAT64) for result in results)

    return replace(function, define=lambda: Kernel(body))
