"""Each input raises just the warning that its result calls for. mpmath says what is a pole."""

import mpmath
import numpy as np
import pytest

from mathkern.accuracy.arguments import join, special_inputs
from mathkern.accuracy.families import guide
from mathkern.accuracy.floats import from_bits
from mathkern.accuracy.inputs import Sampler
from mathkern.accuracy.subject import Subject
from mathkern.catalogue import ROUNDED_IN_16_BITS

NONE, DIVIDE, OVERFLOW, UNDERFLOW, INVALID = 0, 1, 2, 4, 8  # as np.seterrcall numbers them


def raised(subject, arguments):
    flags = [NONE]
    with np.errstate(all="call", call=lambda _, flag: flags.append(flag)):
        subject.call(*arguments)
    return flags[-1]


def exact(subject, point):
    """The first result, or infinity at a pole."""
    known = guide(subject.function)
    if known.source:  # mpmath is slow or lost at extreme arguments
        return known.exact(mpmath, subject.format, None, *point)[0]
    try:
        with mpmath.workprec(4400 if len(point) == 3 else 60):
            value = subject.function.exact(mpmath, *(mpmath.mpf(float(x)) for x in point))
    except (ZeroDivisionError, ValueError):
        return mpmath.inf
    return value[0] if isinstance(value, tuple) else value


def allowed(subject, point, result):
    if np.isnan(result):
        return {NONE} if np.isnan(point).any() else {INVALID}
    if not np.isfinite(point).all() or subject.function.outputs == "?":
        return {NONE}
    if np.isinf(result):
        return {DIVIDE} if mpmath.isinf(exact(subject, point)) else {OVERFLOW}
    if result == 0:
        if subject.function.name == "mix" and (
            exact(subject, point) or min(map(abs, point)) < 1e-30
        ):
            return {NONE, UNDERFLOW}  # its formula rounds twice
        if subject.function.scale and min(map(abs, point)) >= subject.format.min_normal:
            return {NONE}  # it cancelled, and did not underflow
        if subject.scale(*np.array(point)[:, None])[0] >= subject.format.min_normal:
            return {NONE, UNDERFLOW}  # zero is within the bound of a larger unit
        return {NONE} if exact(subject, point) == 0 else {UNDERFLOW}
    return {NONE, UNDERFLOW} if abs(result) < subject.format.min_normal else {NONE}


def test_warnings(subject):
    function, format = subject.function, subject.format
    sampler = Sampler(function, format)
    arguments = join([special_inputs(function, format), sampler.draw(3000)])
    results = subject(*arguments)[0]
    is_plain = np.isfinite(results) & (np.abs(results) >= format.min_normal)
    is_plain |= np.isnan(arguments).any(axis=0)
    plain = [x[is_plain] for x in arguments]
    assert raised(subject, plain) == NONE

    # Each of the others alone, and at some place among plain ones.
    others = np.flatnonzero(~is_plain)
    for i in [*others[:20], *sampler.random.permutation(others)[:100]]:
        point = [x[i] for x in arguments]
        flags = raised(subject, point)
        assert flags in allowed(subject, point, results[i]), point
        among = [np.insert(x[-150:], i % 150, value) for x, value in zip(plain, point, strict=True)]
        assert raised(subject, among) == flags, point


@pytest.mark.parametrize("half", ["float16", "bfloat16"])
@pytest.mark.parametrize("name", ROUNDED_IN_16_BITS)
def test_warnings_follow_the_narrow_result(name, half):
    subject = Subject.named(name, half)
    with np.errstate(all="ignore"):
        x = from_bits(np.arange(1 << 16), subject.format)
        x = x[np.isfinite(x)]
        y = subject(x)[0].astype(float)
    kinds = np.select([np.isnan(y), np.isinf(y), y == 0], [1, 2, 3])
    assert raised(subject, [x[kinds == 0]]) == NONE
    edges = np.random.default_rng(0).permutation(np.flatnonzero(np.diff(kinds)))[:60]
    for i in [0, *edges, *edges + 1]:
        assert raised(subject, [x[i]]) in allowed(subject, [float(x[i])], y[i]), x[i]
