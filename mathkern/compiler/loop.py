"""The machine code of one function and format, over contiguous or scalar operands.

A loop needs no Python and leaves the floating-point mode alone. Its entry point is

    int64_t loop(int64_t count, char **operands, int64_t options);

where the operands are the inputs and then the outputs, the options are 0 unless `abi` says
otherwise, and the result is a set of `Flag`. Every step loads before it stores, so an output may
be an input too.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from llvmlite import ir

from mathkern.compiler import tuning, vectors
from mathkern.compiler.abi import STREAM
from mathkern.compiler.operands import Loop
from mathkern.compiler.pipelined_loop import pipelined_schedule, run_ordinary
from mathkern.compiler.schedule import Schedule, evaluate, read_register, reader, schedule_loop
from mathkern.compiler.sorted_loop import run_sorted
from mathkern.compiler.tuning import ALIGN_FROM_BYTES, CACHE_LINE
from mathkern.compiler.words import Code, Word, module_of
from mathkern.lanes import storage
from mathkern.lanes.control import any_lane
from mathkern.lanes.scope import Scope
from mathkern.lanes.target import Target


def loop_module(loop: Loop, target: Target, lanes: int | None = None) -> ir.Module:
    """The IR of a loop, for `backend`. `lanes` overrides how many go in one step."""
    return module_of(target, loop=partial(_enter, schedule_loop(loop, target, lanes)))


def quick_module(loop: Loop, target: Target) -> ir.Module:
    """A loop with the same bits that expands the kernel once, for one register."""
    schedule = schedule_loop(loop, target)

    def run(code: Code, count: Word, operands: Word, options: Word) -> Word:
        return by_single_registers(schedule, code, code.word(0), count, operands, options)

    return module_of(target, loop=run)


def _enter(schedule: Schedule, code: Code, count: Word, operands: Word, options: Word) -> Word:
    if schedule.kernel.sorts:
        return run_sorted(schedule, code, count, operands, options)
    last = schedule.inputs[-1]
    if schedule.kernel.shortcuts:
        is_scalar = schedule.is_scalar(last, options)
        with code.when(is_scalar | (count > CACHE_LINE)):
            stored = vectors.load_first(operands[last], schedule.register(last), code.word(1))
            scope, loop = Scope(code.builder, code.target, schedule.width), schedule.loop
            scalar = storage.unpack(scope, [stored], loop.dtypes[last], loop.format)
            for value in schedule.kernel.shortcuts:
                shortcut = replace(schedule, last=value)
                with code.when(code.word(any_lane(scalar == value))):
                    span = is_scalar.choose(1, count) * loop.sizes[last]
                    with code.when(code.call(_repeats, operands[last], loop.sizes[last], span)):
                        code.leave(_divide(shortcut, code, count, operands, options))
    return _divide(schedule, code, count, operands, options)


def _repeats(code: Code, address: Word, size: Word, span: Word) -> Word:
    """Whether elements of this size are all the same. They span one element, or over a line."""
    line, last_line = ir.IntType(8 * CACHE_LINE), span - size - CACHE_LINE
    with code.range(0, span - size, CACHE_LINE) as offset:
        here = address + offset.min(last_line)
        differs = code.builder.icmp_unsigned("!=", here.load(line), (here + size).load(line))
        with code.when(code.word(differs)):
            code.leave(0)
    return code.word(1)


def _divide(schedule: Schedule, code: Code, count: Word, operands: Word, options: Word) -> Word:
    """A head up to the first output's next cache line, then whole steps, then a tail."""
    edge = partial(by_single_registers, schedule)
    pipelined = pipelined_schedule(schedule, code.target)
    middle = partial(_by_turns, pipelined, schedule) if pipelined else partial(_middle, schedule)
    with code.when(count < schedule.step):
        code.leave(code.call(edge, 0, count, operands, options))
    output, size = operands[schedule.outputs[0]], schedule.loop.sizes[schedule.outputs[0]]
    before_line = (output.rounded_up(CACHE_LINE) - output) // size
    start = (count * size >= ALIGN_FROM_BYTES).choose(before_line, 0)
    stop = start + (count - start).rounded_down(schedule.step)
    is_aligned = (output + start * size).past_multiple(CACHE_LINE) == 0
    options = is_aligned.choose(options, options & ~STREAM)
    raised = code.variable(0)
    for part, begin, end in ((edge, 0, start), (middle, start, stop), (edge, stop, count)):
        with code.when(end > begin):
            raised.set(raised | code.call(part, begin, end, operands, options))
    return raised


def by_single_registers(
    schedule: Schedule, code: Code, start: Word, stop: Word, operands: Word, options: Word
) -> Word:
    """One register at a time, of which the last may be partly filled."""
    sizes, parts, raised = schedule.loop.sizes, schedule.loop.parts, code.variable(0)
    with code.range(start, stop, schedule.width) as index:
        count = (stop - index).min(schedule.width)
        loaded = read_register(schedule, index, count, operands, options)
        scope = Scope(code.builder, code.target, schedule.width)
        results = evaluate(schedule, scope, lambda: loaded, raised)
        for k, result in zip(schedule.outputs, results, strict=True):
            (register,) = scope.regroup(result, schedule.width * parts[k])
            vectors.store_first(operands[k] + index * sizes[k], register, count * parts[k])
    return raised


def _middle(
    schedule: Schedule, code: Code, start: Word, stop: Word, operands: Word, options: Word
) -> Word:
    """The hot loop."""
    code.builder.function.attributes.alignstack = code.target.stack_alignment
    sizes, raised = schedule.loop.sizes, code.variable(0)
    read = reader(schedule, operands, options)
    destinations = [operands[k] for k in schedule.outputs]
    streams = options & STREAM
    with code.range(start, stop, schedule.step) as index:
        scope = Scope(code.builder, code.target, schedule.step, remembers=True)
        results = evaluate(schedule, scope, partial(read, index), raised)
        for k, base, result in zip(schedule.outputs, destinations, results, strict=True):
            address = base + index * sizes[k]
            if code.target.streams_stores and k == schedule.outputs[0]:
                vectors.store_or_stream(address, result, streams)
            else:
                vectors.store_all(address, result)
    if code.target.streams_stores:
        with code.when(streams, likely=False):
            code.target.end_streaming(code.builder)
    return raised


def _by_turns(
    pipelined: Schedule,
    schedule: Schedule,
    code: Code,
    start: Word,
    stop: Word,
    operands: Word,
    options: Word,
) -> Word:
    """The pipelined loop for as long as the inputs are ordinary, and the others where not."""
    index, raised = code.variable(start), code.variable(0)

    def advance(part: Callable[..., Word], end: Word) -> None:
        raised.set(raised | code.call(partial(part, schedule), index, end, operands, options))
        index.set(end)

    with code.repeat(lambda: index < stop):
        run, began = code.variable(stop - index), code.word(index.value)
        with code.when((run >= tuning.PIPELINE_FROM) & (options & STREAM == 0)):
            end = index + run.rounded_down(pipelined.step)
            ordinary = partial(run_ordinary, pipelined)
            index.set(code.call(ordinary, index, end, operands, options, raised))
            stopped_early = index - began < tuning.PIPELINE_FROM
            run.set(stopped_early * tuning.UNUSUAL_RUN)
            past_doubt = (index + pipelined.step).min(stop)
            whole_steps = (stop - past_doubt).rounded_down(schedule.step)
            advance(by_single_registers, stop - whole_steps)
        advance(_middle, stop.min(index + run))
    return raised
