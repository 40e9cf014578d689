"""The warnings that results call for. This is the only place that decides them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import and_, or_

from mathkern.compiler import vectors
from mathkern.compiler.abi import Flag
from mathkern.compiler.words import Variable, Word
from mathkern.lanes import Lanes, Mask, is_finite, is_infinite, is_nan, is_regular
from mathkern.lanes.control import any_lane
from mathkern.lanes.values import Vector, everywhere
from mathkern.operation import Formula, Operation, always

Arguments = Sequence[Vector]


@dataclass(frozen=True)
class Symptom:
    """A kind of result that may merit a warning, and the arguments for which it does."""

    shows_in: Callable[[Lanes], Mask]
    causes: dict[Flag, Callable[[Arguments], Mask]]
    among: slice = field(default_factory=lambda: slice(None))
    """Which of the results."""

    def lanes(self, results: Sequence[Lanes]) -> Mask:
        return reduce(or_, map(self.shows_in, results[self.among]))


def suspect(function: Operation, results: Sequence[Lanes]) -> Mask:
    """A cheap test that holds in every lane that merits a warning."""
    harmless = is_regular if function.underflows else is_finite
    return reduce(or_, (~harmless(result) for result in results))


def may_add_to(raised: Word, function: Operation, results: Sequence[Lanes]) -> Word:
    """Whether these results may merit a warning that has not been raised yet."""
    code, (invalid, *others) = raised.code, symptoms(function)
    is_suspect = code.word(any_lane(suspect(function, results))) & _lacks_any(raised, others)
    return is_suspect | code.word(any_lane(invalid.lanes(results)))


def symptoms(function: Operation) -> Iterator[Symptom]:
    pole, underflows = function.pole, function.underflows
    yield Symptom(is_nan, {Flag.INVALID: _are_numbers})
    if pole is None or pole is always:
        yield Symptom(is_infinite, {Flag.DIVIDE if pole else Flag.OVERFLOW: _are_finite})
    else:
        causes = {
            Flag.DIVIDE: lambda arguments: _are_finite(arguments) & pole(*arguments),
            Flag.OVERFLOW: lambda arguments: _are_finite(arguments) & ~pole(*arguments),
        }
        yield Symptom(is_infinite, causes)
    if isinstance(underflows, tuple):
        yield from (_underflow(each, slice(k, k + 1)) for k, each in enumerate(underflows))
    elif underflows:
        yield _underflow(underflows, slice(None))


def _underflow(underflows: Formula, among: slice) -> Symptom:
    def is_inexact(arguments: Arguments) -> Mask:
        finite = _are_finite(arguments)
        return finite if underflows is always else finite & underflows(*arguments)

    return Symptom(lambda result: result == 0, {Flag.UNDERFLOW: is_inexact}, among)


def _are_numbers(arguments: Arguments) -> Mask:
    return _in_all_floats(lambda x: ~is_nan(x), arguments)


def _are_finite(arguments: Arguments) -> Mask:
    return _in_all_floats(is_finite, arguments)


def _in_all_floats(test: Callable[[Lanes], Mask], arguments: Arguments) -> Mask:
    masks = [test(x) for x in arguments if isinstance(x, Lanes)]
    return reduce(and_, masks) if masks else everywhere(arguments[0])


def examine_all(
    function: Operation,
    results: Sequence[Lanes],
    arguments: Callable[[], Arguments],
    raised: Variable,
) -> None:
    """Add to `raised` the warnings that these results merit."""
    invalid, *others = symptoms(function)
    examine(invalid, results, arguments, raised)
    with raised.code.when(_lacks_any(raised, others)):
        if function.underflows:
            # An infinite argument's infinity or zero merits nothing. As a NaN it shows neither.
            vectors.barrier(raised.code)
            for x in (x for x in arguments() if isinstance(x, Lanes)):
                results = [y + (x - x) if y.format is x.format else y for y in results]
        for symptom in others:
            examine(symptom, results, arguments, raised)


def _lacks_any(raised: Word, among: Sequence[Symptom]) -> Word:
    possible = reduce(or_, (flag for symptom in among for flag in symptom.causes))
    return raised & possible != possible


def examine(
    symptom: Symptom,
    results: Sequence[Lanes],
    arguments: Callable[[], Arguments],
    raised: Variable,
) -> None:
    """Arrays can be full of such results, so a warning that is raised is not looked for again."""
    code = raised.code
    with code.when(_lacks_any(raised, [symptom])):
        shown = symptom.lanes(results)
        with code.when(code.word(any_lane(shown))):
            vectors.barrier(code)  # load the arguments again, so that they tie up no registers
            for flag, cause in symptom.causes.items():
                raised.set(raised | code.word(any_lane(shown & cause(arguments()))) * flag)
