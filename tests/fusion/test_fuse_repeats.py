"""A call of a plain formula is not traced twice, and nothing that it reads can go stale."""

import math
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import special

import mathkern as mk
from mathkern.fusion import calls

X = np.linspace(0.5, 2, 120_000)
Y = X[::-1].copy()
GAIN = 2.0
LOG = []


@pytest.fixture
def traces(monkeypatch):
    made, run = [], calls._Call.run
    monkeypatch.setattr(calls._Call, "run", lambda *given: made.append(1) or run(*given))
    return made


def agrees(fused, *arguments, **keywords):
    results = fused(*arguments, **keywords)
    with mk.patch_numpy(), mk.patch_scipy():
        expected = fused.__wrapped__(*arguments, **keywords)
    assert type(results) is type(expected)
    for result, wanted in zip(
        *(x if type(x) is tuple else [x] for x in (results, expected)), strict=True
    ):
        assert_array_equal(result, wanted, strict=True)
        assert_array_equal(np.signbit(result), np.signbit(wanted))
        assert result.flags.f_contiguous == wanted.flags.f_contiguous


def scaled(x, by=3.0):
    return GAIN * x * by


def formula(x, y, k=1.5, *, offset=0):
    if k < 0:
        return x * y * k * 2, x + y
    return np.where(x > y, special.ndtr(scaled(x) * k), y * math.sqrt(k) + offset)


def test_a_second_call_is_not_traced(traces):
    fused = mk.fuse(formula)
    for k in (2.0, -1.0):
        for x, y in ((X, Y), (Y, X), (X + 1, Y)):
            agrees(fused, x, y, k=k)
    assert len(traces) == 2


@pytest.mark.parametrize(
    ("arguments", "keywords"),
    [
        ((X, Y, 3.0), {}),
        ((X, X, 2.0), {}),
        ((X, Y, np.float32(2)), {}),
        ((X, Y), {"offset": 2.0}),
        ((X.astype("float32"), Y.astype("float32"), 2.0), {}),
        ((X.reshape(400, 300).T, Y.reshape(400, 300).T, 2.0), {}),
    ],
)
def test_other_arguments_are_told_apart(arguments, keywords):
    for order in (1, -1):
        fused = mk.fuse(formula)
        for given, named in [((X, Y, 2.0), {}), (arguments, keywords)][::order] * 2:
            agrees(fused, *given, **named)


def test_numbers_that_are_equal_are_told_apart():
    fused, whole = mk.fuse(lambda x, k: (x + x + x + x) * k), np.arange(120_000, dtype="int32")
    for k in (0.0, 0.0, -0.0, -0.0, 1, 1, 1.0, 1.0, True, True, np.int64(1)):
        agrees(fused, whole, k)


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [
        (sys.modules[__name__], "GAIN", 5.0),
        (sys.modules[__name__], "scaled", np.cos),
        (scaled, "__defaults__", (7.0,)),
        (scaled, "__code__", (lambda x, by: x - by).__code__),
        (formula, "__kwdefaults__", {"offset": 4}),
        (special, "ndtr", np.tanh),
        (math, "sqrt", math.exp),
    ],
)
def test_what_it_reads_may_change(owner, name, value, monkeypatch, traces):
    fused = mk.fuse(formula)
    fused(X, Y), fused(X, Y)
    monkeypatch.setattr(owner, name, value)
    agrees(fused, X, Y)
    assert len(traces) == 2


def test_an_enclosed_number_may_change():
    k = 2.0
    fused = mk.fuse(lambda x: (x + k) * (x - k) * x)
    for k in (2.0, 2.0, 3.0):  # noqa: B007
        agrees(fused, X)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_errstate_and_the_patches_may_change():
    fused = mk.fuse(lambda x: np.where(x > 1, np.log(x - 1), special.gammaln(x - 0.5)))
    fused(X), fused(X)
    with np.errstate(invalid="raise"), pytest.raises(FloatingPointError):
        fused(X)
    with special.errstate(singular="raise"), pytest.raises(special.SpecialFunctionError):
        fused(X)
    fused = mk.fuse(lambda x: np.exp(x) * 2 / 2 + 0)
    fused(X), fused(X)
    with mk.patch_numpy(correctly_rounded=True):
        assert_array_equal(fused(X), mk.correctly_rounded.exp(X))


def writes(x):
    x += 1
    return x * x * x + x


def logs(x):
    LOG.append(1)
    return x * x * x + x + len(LOG)


COUNTS = np.frompyfunc(lambda k: LOG.append(k) or len(LOG), 1, 1)


@pytest.mark.parametrize(
    "function",
    [
        writes,
        logs,
        lambda x: x * x * x + x + COUNTS(1),
        lambda x: x * x * x + np.add(x, 1, x),
        lambda x: x * x * x + x + max(x),
        lambda x: (x * x * x + x, x),
    ],
)
def test_a_function_that_does_more_is_traced_every_time(function):
    fused, results = mk.fuse(function), []
    for each in (fused, function):
        LOG.clear()
        x = X.copy()
        results.append([np.array(each(np.add(x, 1, out=x))) for _ in range(3)])
    assert_array_equal(*results)
    assert not fused._repeats


@pytest.mark.parametrize("dtype", ["longdouble", "m8[s]", "M8[D]", "U1", "S1", "object"])
def test_an_array_that_has_no_stand_in_may_change(dtype):
    fused = mk.fuse(lambda x, a, b: (x * x + 1) * x - x if a == b else (x * x + 2) * x - x)
    for value in (1, 1, 2):
        agrees(fused, X, *(np.array(each, dtype) for each in (value, 1)))


def test_every_write_to_such_an_array_is_made():
    def tick(x, clock):
        clock += 1
        return (x * x + 1) * x - x

    fused, clock = mk.fuse(tick), np.zeros(3, "m8[s]")
    for _ in range(4):
        fused(X, clock)
    assert_array_equal(clock, np.full(3, 4, "m8[s]"))


def test_numbers_that_keep_changing_do_not_keep_a_small_call_traced(traces):
    fused = mk.fuse(lambda x, k: (((x + k) * x + k) * x + k) * x + k)
    for k in range(10):
        fused(X[:40_000], k)
    assert len(traces) == 2
