"""The quick loop that serves a function's first elements, and the change to the tuned one."""

import warnings
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

import mathkern as mk
from mathkern.accuracy import digests
from mathkern.catalogue import FUNCTIONS
from mathkern.compiler import cache, loader, native
from mathkern.compiler.operands import Loop
from mathkern.formats import FLOAT64
from mathkern.ufuncs import factory
from mathkern.ufuncs.records import Slot


@contextmanager
def quickly(loop):
    (record,) = native.words_at(factory.slot(loop), 1, len(Slot))
    record[Slot.QUICK], record[Slot.PATIENCE] = loader.quick_loop_address(loop), 1 << 60
    record[Slot.LOOP] = 0
    try:
        yield
        assert record[Slot.PATIENCE] < 1 << 60, "the quick loop was not called"
    finally:
        record[Slot.PATIENCE] = 0


def gives_the_digest(loop):
    stored = loop.entry.stored_dtypes(loop.format)
    with quickly(replace(loop, dtypes=stored)):
        return digests.verify(only=[loop]) == []


@pytest.mark.parametrize("name", ["power", "sincos", "lgamma", "gammaincinv"])
def test_a_quick_loop_gives_the_committed_bits(name):
    assert gives_the_digest(Loop.of(FUNCTIONS[name], FLOAT64))


@pytest.mark.slow
@pytest.mark.parametrize("loop", [x for x in digests.loops() if x.format.bits > 16], ids=str)
def test_every_quick_loop_does(loop):
    assert gives_the_digest(loop)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: mk.power(x, 2.0),
        lambda x: mk.power(0.0, x),
        lambda x: mk.power(x[::2], x[::-2]),
        lambda x: mk.power(x, x, out=x),
        lambda x: mk.power(x[1:], 3.0, out=x[:-1]),
        lambda x: mk.power(x, x, out=np.zeros(76)[::2]),
        lambda x: mk.power(x, x, where=x > 1, out=x),
        lambda x: mk.power.accumulate(x[20:] / 3),
        lambda x: mk.power.reduce(x[20:] / 3),
    ],
)
def test_any_layout_has_the_results_and_warnings_of_the_tuned_loop(call):
    def outcome():
        with warnings.catch_warnings(record=True) as caught, np.errstate(all="warn"):
            warnings.simplefilter("always")
            return repr(call(np.linspace(-2, 3, 38)).tolist()), [str(x.message) for x in caught]

    expected = outcome()
    with quickly(Loop.of(FUNCTIONS["power"], FLOAT64)):
        assert outcome() == expected


def test_the_tuned_loop_comes_with_enough_elements_or_calls(python, tmp_path, monkeypatch):
    def compiled(script):
        python(script)
        return {path.name.rpartition("-")[0] for path, _ in cache.contents()}

    monkeypatch.setenv("MATHKERN_CACHE_DIR", str(tmp_path))
    first = {"entry", "saturate-float64-quick"}
    assert compiled("mk.saturate(np.ones(1000))") == first
    calls = "assert all(mk.saturate(k / 1100) == k / 1100 for k in range(1100))"
    assert compiled(calls) == (tuned := first | {"runtime", "saturate-float64"})
    assert compiled("mk.saturate(np.ones(70_000, 'f'))") == tuned | {"saturate-float32"}
    assert compiled("mk.saturate(np.float32(3))") == tuned | {"saturate-float32"}
    assert "step-float64" in compiled("mk.step(0.0, np.ones(10_000)[::2])")
