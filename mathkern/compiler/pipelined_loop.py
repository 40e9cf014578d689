"""The loop for long runs of ordinary inputs, with the kernel cut into stages by `pipeline`."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from llvmlite import ir

from mathkern.compiler import flags, pipeline, vectors
from mathkern.compiler.expansion import expand
from mathkern.compiler.schedule import Schedule, reader, schedule_loop
from mathkern.compiler.words import Code, Word
from mathkern.formats import FLOAT32
from mathkern.lanes import Lanes
from mathkern.lanes.scope import VOID, Scope, allocate, begin_function
from mathkern.lanes.target import Target
from mathkern.lanes.values import Vector


def pipelined_schedule(schedule: Schedule, target: Target) -> Schedule | None:
    """The schedule for runs of ordinary inputs, if cutting the kernel into stages pays."""
    if not target.pipeline_room or schedule.step != schedule_loop(schedule.loop, target).step:
        return None
    is_widened = schedule.loop.correctly_rounded and schedule.loop.format is FLOAT32
    width = schedule.width // (1 + is_widened)
    chain = trial(replace(schedule, step=width * pipeline.TRIAL_REGISTERS), target)
    shapes = chain.fitting_shapes() if chain else []
    if is_widened or schedule.loop.format.bits == 16:  # each register holds half as many bytes
        shapes.sort(key=lambda shape: -shape.registers)
    schedules = (replace(schedule, step=width * s.registers, stages=s.stages) for s in shapes)
    return next(schedules, None)


def trial(schedule: Schedule, target: Target) -> pipeline.Chain | None:
    """One step, written into a function that is thrown away."""
    code = Code(begin_function(ir.Module(), "trial", VOID, []), target)
    return _trace(schedule, code.word(0))


def run_ordinary(
    schedule: Schedule,
    code: Code,
    start: Word,
    stop: Word,
    operands: Word,
    options: Word,
    raised: Word,
) -> Word:
    """The pipelined loop. It stops before the first step that is in doubt, and returns its index.

    To stay free of branches, it sends the results of such a step to the stack, and so too those of
    the first passes, before any step has come through.
    """
    code.builder.function.attributes.alignstack = code.target.stack_alignment
    step, sizes = schedule.step, schedule.loop.sizes
    read = reader(schedule, operands, options)
    destinations, discard = [operands[k] for k in schedule.outputs], code.stack(step * max(sizes))
    indices = [code.variable(start) for _ in range(schedule.stages)]  # of each stage's step
    oldest, end = code.variable(start - (schedule.stages - 1) * step), code.variable(stop)
    with code.repeat(lambda: oldest < end):
        chain = _trace(schedule, raised)
        assert chain is not None
        results, doubt = chain.emit(code.builder, schedule.stages, lambda age: read(indices[age]))
        is_through, is_doubtful = oldest >= start, code.word(doubt)
        is_sure = is_through & (is_doubtful == 0)
        for k, base, result in zip(schedule.outputs, destinations, results, strict=True):
            vectors.store_all(is_sure.choose(base + oldest * sizes[k], discard), result)
        end.set((is_through & is_doubtful).choose(oldest, end))
        oldest.set(oldest + step)
        for later, earlier in pairwise(reversed(indices)):
            later.set(earlier)
        indices[0].set((indices[0] + step).min(stop - step))
    return end


def _trace(schedule: Schedule, raised: Word) -> pipeline.Chain | None:
    """One step without the rare paths. Its inputs are only stand-ins."""
    code, kernel = raised.code, schedule.kernel
    scope = Scope(code.builder, code.target, schedule.step, omits_rare_paths=True)
    registers = range(schedule.step // schedule.width)
    inputs = [
        [code.builder.load(allocate(code.builder, schedule.register(k))) for _ in registers]
        for k in schedule.inputs
    ]

    def inspect(results: Sequence[Vector]) -> None:
        if not kernel.screened and (floats := [r for r in results if isinstance(r, Lanes)]):
            doubt = flags.may_add_to(raised, schedule.function, floats)
            scope.amended = code.builder.or_(scope.amended, doubt.truth)

    start = code.builder.block, len(code.builder.block.instructions)
    results = expand(scope, schedule.loop, inputs, schedule.last, inspect)
    if (instructions := pipeline.take_out(code.builder, *start)) is None:
        return None
    return pipeline.Chain(code.target, inputs, instructions, results, scope.amended)
