"""A call of a plain formula is not traced twice, and nothing that it reads can go stale."""

import gc
import math
import sys
import weakref
from collections import OrderedDict
from functools import wraps
from numbers import Real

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
    if isinstance(expected, dict):
        assert [*results] == [*expected]
        results, expected = [*results.values()], [*expected.values()]
    for result, wanted in zip(
        *(x if type(x) in (tuple, list) else [x] for x in (results, expected)), strict=True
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
        clock += np.timedelta64(1, "s")
        return (x * x + 1) * x - x

    fused, clock = mk.fuse(tick), np.zeros(3, "m8[s]")
    for _ in range(4):
        fused(X, clock)
    assert_array_equal(clock, np.full(3, 4, "m8[s]"))


def test_numbers_that_keep_changing_do_not_keep_a_small_call_traced(traces):
    fused = mk.fuse(lambda x, k: (((x + k) * x + k) * x + k) * x + k)
    for k in range(10):
        fused(X[:20_000], k)
    assert len(traces) == 2


def cubic(x):
    return (x * x + 1) * x - x


class Model:
    kind = Real

    def __init__(self, gain):
        self.gain, self.terms = gain, {"offset": 1.0, "powers": [1, 2]}

    def part(self, x):
        return sum(x**k for k in self.terms["powers"]) + self.terms["offset"]

    def __call__(self, x, other=None):
        with np.errstate(divide="ignore"):
            ratio = np.clip(self.part(x), 0, 5) / (x - 0.5)
        return ratio * self.gain if isinstance(GAIN, Real) else ratio

    def against(self, other, x):
        return cubic(x) * self.gain - other.gain


def test_methods_containers_and_errstate_do_not_keep_it_from_repeating(traces):
    fused = mk.fuse(Model.__call__)
    for x in (X, Y, X):
        agrees(fused, Model(2.0), x)
    assert len(traces) == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda model, _: setattr(model, "gain", 3.0),
        lambda model, _: model.terms.update(offset=2.0),
        lambda model, _: model.terms["powers"].append(3),
        lambda model, _: setattr(model, "part", np.cos),
        lambda _, patch: patch.setattr(Model, "part", lambda self, x: x + self.gain),
        lambda _, patch: patch.setattr(Model, "gain", property(lambda _: 9.0), raising=False),
        lambda _, patch: patch.setattr(sys.modules[__name__], "Real", str),
    ],
)
def test_what_an_object_holds_may_change(change, monkeypatch):
    model = Model(2.0)
    fused = mk.fuse(model.__call__)
    fused(X), fused(X)
    assert fused._repeats
    change(model, monkeypatch)
    agrees(fused, X)


def test_one_object_given_twice_is_told_from_two():
    fused, first, second = mk.fuse(Model.against), Model(2.0), Model(3.0)
    for pair in [(first, first), (first, second), (second, first)] * 2:
        agrees(fused, *pair, X)


def test_a_repeat_keeps_no_argument_alive():
    fused, given = mk.fuse(Model.__call__), [Model(2.0), X.copy()]
    fused(*given)
    watched = [*map(weakref.ref, given)]
    del given
    gc.collect()
    assert fused._repeats
    assert [each() for each in watched] == [None, None]


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: [cubic(x), y * x],
        lambda x, y: (cubic(x) * y,),
        lambda x, y: {"b": cubic(x), "a": y * x},
        lambda x, y: OrderedDict(only=cubic(x) * y),
    ],
)
def test_results_come_in_the_same_container(function, traces):
    fused = mk.fuse(function)
    agrees(fused, X, Y)
    agrees(fused, Y, X)
    assert len(traces) == 1


def counted(function):
    @wraps(function)
    def wrapper(x, state):
        function.calls = state["calls"] = getattr(function, "calls", 0) + 1
        return function(x, state)

    return wrapper


def tallied(function):
    @wraps(function)
    def wrapper(x, state):
        function.calls += 1
        return function(x, state) * function.calls

    function.calls = 0
    return wrapper


def counts(x, state):
    state["calls"] += 1
    return cubic(x)


def swaps(x, state):
    state.reverse()
    return cubic(x) * state[0] - state[1]


def replaces(x, state):
    state[0] = cubic(state[0])
    return state


def remembers(x, state):
    state.gain = 2.0
    return cubic(x)


@pytest.mark.parametrize(
    ("make", "state"),
    [
        (lambda: counts, lambda: {"calls": 0}),
        (lambda: counted(lambda x, _: cubic(x)), dict),
        (lambda: tallied(lambda x, _: cubic(x)), dict),
        (lambda: swaps, lambda: [X, Y]),
        (lambda: replaces, lambda: [X]),
        (lambda: remembers, lambda: Model(5.0)),
    ],
)
def test_a_change_that_the_function_makes_is_made_every_time(make, state):
    outcomes = []
    for function in (mk.fuse(make()), make()):
        states = [state() for _ in range(3)]
        results = [function(X, each) for each in states]
        outcomes.append([results, [getattr(each, "__dict__", each) for each in states]])
    np.testing.assert_equal(*outcomes)


def test_a_file_is_written_every_time(tmp_path):
    fused = mk.fuse(lambda x, name: np.float64(1).tofile(name) or cubic(x))
    for _ in range(3):
        fused(X, str(tmp_path / "one"))
        (tmp_path / "one").unlink()


def test_a_long_list_may_change():
    terms = [1.0] * 600
    fused = mk.fuse(lambda x: cubic(x) * terms[-1])
    for terms[-1] in (1.0, 1.0, 2.0):
        agrees(fused, X)
