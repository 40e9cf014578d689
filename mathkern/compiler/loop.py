"""The machine code of one function and format, over contiguous or scalar operands.

A loop needs no Python and leaves the floating-point mode alone. Its entry point is

    int64_t loop(int64_t count, char **operands, int64_t options);

where the operands are the inputs and then the outputs, the options are 0 unless `abi` says
otherwise, and the result is a set of `Flag`. Every step loads before it stores, so an output may
be an input too.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from llvmlite import ir

from mathkern.compiler import flags, pipeline, tuning, vectors
from mathkern.compiler.abi import STREAM
from mathkern.compiler.expansion import Stored, expand, kernel_of, unpack
from mathkern.compiler.operands import Loop
from mathkern.compiler.tuning import ALIGN_FROM_BYTES, CACHE_LINE
from mathkern.compiler.words import Code, Variable, Word, define
from mathkern.formats import FLOAT32
from mathkern.kernels.declaration import Kernel
from mathkern.lanes import Lanes, storage
from mathkern.lanes.control import any_lane
from mathkern.lanes.scope import Scope, allocate
from mathkern.lanes.target import Target
from mathkern.lanes.values import Vector
from mathkern.operation import Operation


def loop_module(
    loop: Loop, target: Target, lanes: int | None = None, name: str = "loop"
) -> ir.Module:
    """The IR of a loop, for `backend`. `lanes` overrides how many go in one step."""
    module = ir.Module(str(loop))
    define(module, target, partial(_enter, schedule_loop(loop, target, lanes)), name)
    return module


@dataclass(frozen=True)
class Schedule:
    """How a loop is dealt out to a target's registers."""

    loop: Loop
    width: int
    """Lanes in a register."""
    step: int
    """Lanes in a step of the main loop."""
    last: float | None = None
    """For one of the kernel's shortcuts, the value of the last argument."""
    stages: int = 1

    @property
    def kernel(self) -> Kernel:
        return kernel_of(self.loop, self.last)

    @property
    def function(self) -> Operation:
        """With the kernel's own tests for the warnings, where it has any."""
        function, kernel = self.loop.function, self.kernel
        underflows = kernel.underflows or function.underflows
        return replace(function, pole=kernel.pole or function.pole, underflows=underflows)

    @property
    def inputs(self) -> range:
        return range(len(self.loop.inputs))

    @property
    def outputs(self) -> range:
        return range(len(self.inputs), len(self.loop.sizes))

    def register(self, operand: int) -> ir.VectorType:
        """How one register's worth of an input is stored."""
        element = storage.element_type(self.loop.dtypes[operand])
        return ir.VectorType(element, self.width * self.loop.parts)

    def is_always_scalar(self, operand: int) -> bool:
        return operand >= len(self.inputs) - self.loop.scalars

    def is_scalar(self, operand: int, options: Word) -> Word:
        """Functions of one argument have no such case."""
        if self.is_always_scalar(operand):
            return options.code.word(1)
        return options >> operand & int(len(self.inputs) > 1)

    def pipelined(self, target: Target) -> "Schedule | None":
        """The schedule for runs of ordinary inputs, if cutting the kernel into stages pays."""
        if not target.pipeline_room or self.step != schedule_loop(self.loop, target).step:
            return None
        is_widened = self.loop.correctly_rounded and self.loop.format is FLOAT32
        width = self.width // (1 + is_widened)
        code = Code(ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), []), "trial"), target)
        chain = _trace(replace(self, step=width * pipeline.TRIAL_REGISTERS), code.word(0))
        shapes = chain.fitting_shapes() if chain else []
        if is_widened or self.loop.format.bits == 16:  # each register holds half as many bytes
            shapes.sort(key=lambda shape: -shape.registers)
        schedules = (replace(self, step=width * s.registers, stages=s.stages) for s in shapes)
        return next(schedules, None)

    def __str__(self) -> str:
        return str(self.loop) if self.last is None else f"{self.loop}({self.last})"


def schedule_loop(loop: Loop, target: Target, lanes: int | None = None) -> Schedule:
    width = target.vector_bits // storage.working_format(loop.format).bits
    lanes = lanes or width * target.interleaving(kernel_of(loop).registers)
    return Schedule(loop, min(width, lanes), lanes)


def _enter(schedule: Schedule, code: Code, count: Word, operands: Word, options: Word) -> Word:
    last = schedule.inputs[-1]
    if schedule.kernel.shortcuts:
        with code.when(schedule.is_scalar(last, options)):
            stored = vectors.load_first(operands[last], schedule.register(last), code.word(1))
            scope, loop = Scope(code.builder, code.target, schedule.width), schedule.loop
            scalar = storage.unpack(scope, [stored], loop.dtypes[last], loop.format)
            for value in schedule.kernel.shortcuts:
                shortcut = replace(schedule, last=value)
                with code.when(code.word(any_lane(scalar == value))):
                    code.leave(_divide(shortcut, code, count, operands, options))
    return _divide(schedule, code, count, operands, options)


def _divide(schedule: Schedule, code: Code, count: Word, operands: Word, options: Word) -> Word:
    """A head up to the first output's next cache line, then whole steps, then a tail."""
    edge, pipelined = partial(_edge, schedule), schedule.pipelined(code.target)
    middle = partial(_by_turns, pipelined, schedule) if pipelined else partial(_middle, schedule)
    with code.when(count < schedule.step):
        code.leave(code.call(edge, 0, count, operands, options))
    output, size = operands[schedule.outputs[0]], schedule.loop.sizes[schedule.outputs[0]]
    start = (count * size >= ALIGN_FROM_BYTES).choose((-output & CACHE_LINE - 1) // size, 0)
    stop = start + (count - start & -schedule.step)
    is_aligned = output + start * size & CACHE_LINE - 1 == 0
    options = is_aligned.choose(options, options & ~STREAM)
    raised = code.variable(0)
    for part, begin, end in ((edge, 0, start), (middle, start, stop), (edge, stop, count)):
        with code.when(end > begin):
            raised.set(raised | code.call(part, begin, end, operands, options))
    return raised


def _edge(
    schedule: Schedule, code: Code, start: Word, stop: Word, operands: Word, options: Word
) -> Word:
    """One register at a time, of which the last may be partly filled."""
    sizes, parts, raised = schedule.loop.sizes, schedule.loop.parts, code.variable(0)
    with code.range(start, stop, schedule.width) as index:
        count = (stop - index).min(schedule.width)
        loaded: list[Stored] = []
        for k in schedule.inputs:
            is_scalar = schedule.is_scalar(k, options)
            address = operands[k] + is_scalar.choose(0, index * sizes[k])
            length = is_scalar.choose(1, count)
            loaded.append([vectors.load_first(address, schedule.register(k), length, parts)])
        scope = Scope(code.builder, code.target, schedule.width)
        results = _evaluate(schedule, scope, lambda: loaded, raised)
        for k, result in zip(schedule.outputs, results, strict=True):
            (register,) = scope.regroup(result, schedule.width * parts)
            vectors.store_first(operands[k] + index * sizes[k], register, count * parts)
    return raised


def _middle(
    schedule: Schedule, code: Code, start: Word, stop: Word, operands: Word, options: Word
) -> Word:
    """The hot loop."""
    code.builder.function.attributes.alignstack = code.target.stack_alignment
    sizes, raised = schedule.loop.sizes, code.variable(0)
    readers = [_reader(schedule, k, operands[k], options) for k in schedule.inputs]
    destinations = [operands[k] for k in schedule.outputs]
    streams = options & STREAM
    with code.range(start, stop, schedule.step) as index:

        def load() -> list[Stored]:
            return [read(index) for read in readers]

        results = _evaluate(schedule, Scope(code.builder, code.target, schedule.step), load, raised)
        for k, base, result in zip(schedule.outputs, destinations, results, strict=True):
            address = base + index * sizes[k]
            if code.target.streams_stores and k == schedule.outputs[0]:
                with code.either(streams, likely=False) as (past_caches, as_usual):
                    with past_caches:
                        vectors.stream_all(address, result)
                    with as_usual:
                        vectors.store_all(address, result)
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
            end = index + (run & -pipelined.step)
            ordinary = partial(_ordinary, pipelined)
            index.set(code.call(ordinary, index, end, operands, options, raised))
            run.set((index - began < tuning.PIPELINE_FROM) * tuning.UNUSUAL_RUN)
            # Past the step that was in doubt, to where whole steps of the plain loop are left.
            advance(_edge, stop - ((stop - index - pipelined.step).max(0) & -schedule.step))
        advance(_middle, stop.min(index + run))
    return raised


def _ordinary(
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
    readers = [_reader(schedule, k, operands[k], options) for k in schedule.inputs]
    destinations, discard = [operands[k] for k in schedule.outputs], code.stack(step * max(sizes))
    indices = [code.variable(start) for _ in range(schedule.stages)]  # of each stage's step
    oldest, end = code.variable(start - (schedule.stages - 1) * step), code.variable(stop)
    with code.repeat(lambda: oldest < end):
        chain = _trace(schedule, raised)
        assert chain is not None
        results, doubt = chain.emit(
            code.builder, schedule.stages, lambda age: [read(indices[age]) for read in readers]
        )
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

    def compute(inputs: Sequence[Stored]) -> tuple[Sequence[Stored], ir.Value]:
        return expand(scope, schedule.loop, inputs, schedule.last, inspect), scope.amended

    return pipeline.trace(code.builder, code.target, inputs, compute)


def _reader(
    schedule: Schedule, operand: int, address: Word, options: Word
) -> Callable[[Word], Stored]:
    """What loads a step of an input, given its index.

    One that turns out to be a scalar is read from a step's worth of copies, with the index masked.
    """
    code, register, size = address.code, schedule.register(operand), schedule.loop.sizes[operand]
    offsets = range(0, schedule.step, schedule.width)

    def repeated() -> Stored:
        copy = vectors.broadcast(code, address.load(register.element), schedule.width)
        return [copy] * len(offsets)

    if schedule.is_always_scalar(operand):
        scalar = repeated()
        return lambda _: scalar
    is_scalar, copies = schedule.is_scalar(operand, options), code.stack(schedule.step * size)
    with code.when(is_scalar):
        vectors.store_all(copies, repeated())
    base, moves = is_scalar.choose(copies, address), is_scalar - 1
    return lambda index: [(base + ((index & moves) + i) * size).load(register) for i in offsets]


def _evaluate(
    schedule: Schedule, scope: Scope, load: Callable[[], list[Stored]], raised: Variable
) -> list[Stored]:
    """Expand the kernel, add to the flags that are raised, and return what is to be stored."""
    code, loop, kernel, function = raised.code, schedule.loop, schedule.kernel, schedule.function

    def inspect(results: Sequence[Vector]) -> None:
        if floats := [result for result in results if isinstance(result, Lanes)]:
            doubt = scope.amended if kernel.screened else any_lane(flags.suspect(function, floats))
            with code.when(code.word(doubt), likely=False):
                flags.examine_all(function, floats, lambda: unpack(scope, loop, load()), raised)

    return expand(scope, loop, load(), schedule.last, inspect)
