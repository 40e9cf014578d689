"""What holds for every input, on arrays that mix ordinary and unusual values."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import mathkern as mk
from mathkern.accuracy.inputs import Sampler
from mathkern.accuracy.judge import count_asymmetry, same

LENGTH = 300
"""Several steps of the widest loop."""

few = settings(max_examples=8)


@st.composite
def batches(draw, subject):
    """Ordinary arguments, with a few of hypothesis's own among them."""
    function, format = subject.function, subject.format
    arguments = Sampler(function, format, draw(st.integers(0, 1000))).ordinary(LENGTH)
    for x, kind in zip(arguments, function.inputs, strict=True):
        values = st.floats(width=format.bits) if kind == "f" else st.integers(-3000, 3000)
        for i, value in draw(st.lists(st.tuples(st.integers(0, LENGTH - 1), values), max_size=6)):
            x[i] = value
    return arguments


def assert_same(results, expected):
    for result, wanted in zip(results, expected, strict=True):
        assert same(np.ascontiguousarray(result), np.ascontiguousarray(wanted)).all()


@few
@given(data=st.data())
def test_symmetry_and_range(subject, data):
    arguments = data.draw(batches(subject))
    results = subject(*arguments)
    low, high = subject.range
    assert not any(((result < low) | (result > high)).any() for result in results)
    assert count_asymmetry(subject, arguments, results[0]).asymmetric == 0
    if subject.function.name in ("hypot", "logaddexp", "logaddexp2"):
        assert_same(subject(*arguments[::-1]), results)


@few
@given(data=st.data(), part=st.slices(LENGTH))
def test_position_stride_and_length_change_no_bit(subject, data, part):
    arguments = data.draw(batches(subject))
    expected = [result[part] for result in subject(*arguments)]
    assert_same(subject(*(x[part] for x in arguments)), expected)
    assert_same(subject(*(x[part].copy() for x in arguments)), expected)


def test_neighbours_change_no_bit(subject):
    """Shuffling moves each input between vectors that take the ordinary and the general path."""
    sampler = Sampler(subject.function, subject.format)
    arguments = sampler.draw(20_000)
    results = subject(*arguments)
    for order in (sampler.random.permutation(len(arguments[0])), np.argsort(abs(arguments[0]))):
        assert_same(subject(*(x[order] for x in arguments)), [r[order] for r in results])


def test_sincos_is_sin_and_cos(dtype):
    x = np.random.default_rng(0).bytes(80_000)
    x = np.concatenate([np.frombuffer(x, dtype), np.linspace(-100, 100, 10_000, dtype=dtype)])
    with np.errstate(invalid="ignore"):
        assert_same(mk.sincos(x), (mk.sin(x), mk.cos(x)))
