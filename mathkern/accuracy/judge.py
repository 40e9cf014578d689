"""Hold the results for a batch of inputs against the promises."""

from collections.abc import Sequence

import numpy as np

from mathkern.accuracy import reference
from mathkern.accuracy.families import guide
from mathkern.accuracy.floats import Array, Exact, distance, ordinal, spacing_exponent
from mathkern.accuracy.subject import Subject
from mathkern.accuracy.tally import Case, ErrorTally

_MOST_DOUBTS = 1000
"""In a batch, of those that bear on the share correctly rounded but not on the bound."""
_CHUNK = 200
_LARGEST_ERROR = 2.0**64


def judge(
    subject: Subject,
    arguments: Sequence[Array],
    results: Sequence[Array] | None = None,
    *,
    certain: bool = False,
    only: int | None = None,
) -> tuple[ErrorTally, Array]:
    """The tally, and each input's error as a share of its bound.

    mpmath settles the close calls and confirms the worst; if `certain`, it judges every input.
    `only` picks one of a function's results.
    """
    function, format = subject.function, subject.format
    results = results or subject(*arguments)
    values = reference.estimate(function, format, arguments)
    scale = subject.scale(*arguments)
    bounds = np.where(scale > 0, subject.scaled_bound, subject.bound)
    pairs = list(zip(results, values, strict=True))
    pairs = pairs if only is None else [pairs[only]]
    tally = ErrorTally(inputs=len(scale))

    def settle(indices: Array) -> bool:
        """Whether mpmath confirms that one of these results breaks the bound."""
        reference.settle(function, format, arguments, values, indices)
        parts = [(r[indices], Exact(v.nearest[indices], v.offset[indices])) for r, v in pairs]
        unit = scale[indices]
        return any(_beyond(subject, *p, unit, _errors(subject, *p, unit)).any() for p in parts)

    with np.errstate(all="ignore"):
        errors = np.max([_errors(subject, *pair, scale) for pair in pairs], axis=0)
        at_stake, doubtful = map(np.flatnonzero, _close_calls(subject, pairs, errors, bounds))
        worst = [np.argmax(np.where(part, errors, -1)) for part in (scale > 0, scale == 0)]
        settle(np.arange(len(scale)) if certain else np.union1d(doubtful[:_MOST_DOUBTS], worst))
        for start in range(0, len(at_stake), _CHUNK):
            if settle(at_stake[start : start + _CHUNK]):
                break  # the verdict is in, and mpmath is a thousand times slower than the estimate
        errors = np.max([_record(tally, subject, arguments, *p, scale) for p in pairs], axis=0)
    return tally, errors / bounds


def count_asymmetry(subject: Subject, arguments: Sequence[Array], results: Array) -> ErrorTally:
    """Whether negating the first argument does just what the function's parity says."""
    if subject.function.parity is None:
        return ErrorTally()
    mirrored = subject(-arguments[0], *arguments[1:])[0]
    expected = -results if subject.function.parity == "odd" else results
    differing = np.flatnonzero(~same(expected, mirrored))
    faults = [f"not {subject.function.parity} at {_show(arguments, i)}" for i in differing[:1]]
    return ErrorTally(asymmetric=len(differing), faults=faults)


def same(a: Array, b: Array) -> Array:
    """Whether the bits agree, but for a NaN's."""
    unsigned = f"u{a.itemsize}"
    with np.errstate(invalid="ignore"):
        return (a.view(unsigned) == b.view(unsigned)) | ((a != a) & (b != b))


def _errors(subject: Subject, result: Array, value: Exact, scale: Array) -> Array:
    """In ULP, and -1 where the result or the exact value is NaN."""
    errors = np.abs(distance(result, value.nearest) - value.offset)
    if scale.any():
        got, nearest = result.astype(np.float64), value.nearest.astype(np.float64)
        size = np.maximum(np.abs(nearest), subject.format.min_subnormal)
        own, unit = (spacing_exponent(s, subject.format) for s in (size, np.maximum(size, scale)))
        scaled = np.abs(np.ldexp(got - nearest, -unit) - np.ldexp(value.offset, own - unit))
        errors = np.where((scale > 0) & (scaled < _LARGEST_ERROR), scaled, errors)
    return np.where(np.isnan(result) | np.isnan(value.nearest), -1, errors)


def _beyond(subject: Subject, result: Array, value: Exact, scale: Array, errors: Array) -> Array:
    if subject.bound == 0.5:
        return (errors >= 0) & (result != value.nearest)
    if subject.function.scale:
        return np.where(scale > 0, errors > subject.scaled_bound, errors >= subject.bound)
    return errors >= subject.bound


def _close_calls(
    subject: Subject, pairs: Sequence[tuple[Array, Exact]], errors: Array, bounds: Array
) -> tuple[Array, Array]:
    """Where the estimate cannot tell if the bound holds, and where not which float is nearest."""
    from_midpoint = np.min([0.5 - np.abs(value.offset) for _, value in pairs], axis=0)
    if subject.function.arithmetic:
        # These estimates are exact or rounded once. So they mislead only by landing on a midpoint,
        # which may be that of an inner step.
        (result, value), can_mislead = pairs[0], guide(subject.function).rounds_twice
        disputed = (errors > 0) & (result != value.nearest) & can_mislead
        return disputed, (from_midpoint == 0) & can_mislead
    tolerance = reference.tolerance(subject.format)
    near_midpoint = (from_midpoint < tolerance) & (subject.format.bits < 64 or subject.bound == 0.5)
    at_stake = near_midpoint if subject.bound == 0.5 else np.abs(errors - bounds) < tolerance
    return at_stake, near_midpoint & ~at_stake


def _record(
    tally: ErrorTally,
    subject: Subject,
    arguments: Sequence[Array],
    result: Array,
    value: Exact,
    scale: Array,
) -> Array:
    errors = _errors(subject, result, value, scale)
    got, nearest = result.astype(np.float64), value.nearest.astype(np.float64)
    low, high = subject.range
    wrong = (np.isnan(got) != np.isnan(nearest)) | (got < low) | (got > high)
    wrong |= (got == 0) & (nearest == 0) & (np.signbit(got) != np.signbit(nearest)) & (scale == 0)
    # mpmath knows no limit at infinity, so a plain double's estimate of π/log(2) has to stand.
    allowed = 1 if reference.HAS_EXTENDED else max(1, subject.bound)
    wrong |= (errors >= allowed) & ~np.all([np.isfinite(x) for x in arguments], axis=0)
    if guide(subject.function).interval:
        wrong = np.isnan(got) & ~np.isnan(nearest)
    errors[wrong] = -1
    measured = errors >= 0
    misrounded = measured & (got != nearest)
    beyond = measured & _beyond(subject, result, value, scale, errors)
    found = ErrorTally(
        measured=int(measured.sum()),
        total_error=float(errors[measured].sum()),
        misrounded=int(misrounded.sum()),
        beyond_bound=int(beyond.sum()),
        wrong=int(wrong.sum()),
        unmonotonic=_count_unmonotonic(subject, arguments, result, value, measured),
        worst=_worst(np.where(scale > 0, -1, errors), arguments),
        worst_scaled=_worst(np.where(scale > 0, errors, -1), arguments),
        faults=[
            f"{subject.function.name}{_show(arguments, i)} is {got[i]}, not {nearest[i]}"
            for i in [*np.flatnonzero(wrong)[:2], *np.flatnonzero(beyond)[:2]]
        ],
    )
    found.plot(arguments[0], errors)
    tally.add(found)
    return errors


def _count_unmonotonic(
    subject: Subject, arguments: Sequence[Array], result: Array, value: Exact, measured: Array
) -> int:
    """Among consecutive inputs that are neighbours in the first argument and equal in the rest."""
    adjacent = (np.abs(np.diff(ordinal(arguments[0]))) == 1) & measured[1:] & measured[:-1]
    for x in arguments[1:]:
        adjacent &= x[1:] == x[:-1]
    i = np.flatnonzero(adjacent)
    moved = np.sign(distance(result[i + 1], result[i]))
    should = distance(value.nearest[i + 1], value.nearest[i]) + np.diff(value.offset)[i]
    return int((moved * should < -reference.tolerance(subject.format)).sum())


def _worst(errors: Array, arguments: Sequence[Array]) -> Case:
    index = int(np.argmax(errors))
    point = tuple(float(x[index]).hex() for x in arguments)
    return Case(float(errors[index]), point) if errors[index] >= 0 else Case()


def _show(arguments: Sequence[Array], index: int) -> str:
    return f"({', '.join(repr(float(x[index])) for x in arguments)})"
