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

from llvmlite import ir

from mathkern.kernels.declaration import Kernel, find_kernel
from mathkern.lanes import Bits, Lanes, storage
from mathkern.lanes.control import any_lane
from mathkern.lanes.scope import Scope
from mathkern.target import Target
from mathkern.ufuncs.abi import STREAM, Loop
from mathkern.ufuncs.codegen import flags, vectors
from mathkern.ufuncs.codegen.words import Code, Variable, Word, define
from mathkern.ufuncs.tuning import ALIGN_FROM_BYTES, CACHE_LINE

Stored = Sequence[ir.Value]


def loop_module(
    loop: Loop, target: Target, lanes: int | None = None, name: str = "loop"
) -> ir.Module:
    """The IR of a loop, for `lanes.compiler`. `lanes` overrides how many go in one step."""
    module = ir.Module(str(loop))
    define(module, target, partial(_enter, plan_loop(loop, target, lanes)), name)
    return module


@dataclass(frozen=True)
class Plan:
    loop: Loop
    kernel: Kernel
    width: int
    """Lanes in a register."""
    step: int
    """Lanes in a step of the main loop."""
    last: float | None = None
    """For one of the kernel's shortcuts, the value of the last argument."""

    @property
    def inputs(self) -> range:
        return range(len(self.loop.function.inputs))

    @property
    def outputs(self) -> range:
        return range(len(self.inputs), len(self.loop.sizes))

    def register(self, operand: int) -> ir.VectorType:
        """How one register's worth of an input is stored."""
        is_integer = self.loop.function.inputs[operand] == "i"
        floats = storage.element_type("f", self.loop.format)
        return ir.VectorType(
            ir.IntType(self.loop.integer_bits) if is_integer else floats, self.width
        )

    def is_scalar(self, operand: int, options: Word) -> Word:
        """Functions of one argument have no such case."""
        return options >> operand & int(len(self.inputs) > 1)

    def unpack(self, scope: Scope, operand: int, stored: Stored) -> Lanes | Bits:
        return storage.unpack(scope, stored, self.loop.function.inputs[operand], self.loop.format)

    def __str__(self) -> str:
        return str(self.loop) if self.last is None else f"{self.loop}({self.last})"


def plan_loop(loop: Loop, target: Target, lanes: int | None = None) -> Plan:
    kernel = find_kernel(loop.function, loop.format, loop.correctly_rounded)
    width = target.vector_bits // storage.working_format(loop.format).bits
    registers = kernel.registers
    if not target.has_avx512:  # x86 then has 16 registers, and NEON no constants from memory
        registers = max(1, registers // 2) if target.is_x86 else min(registers, 4)
    lanes = lanes or width * registers
    return Plan(loop, kernel, min(width, lanes), lanes)


def _enter(plan: Plan, code: Code, count: Word, operands: Word, options: Word) -> Word:
    last = plan.inputs[-1]
    if plan.kernel.shortcuts:
        with code.when(plan.is_scalar(last, options)):
            stored = vectors.load_first(operands[last], plan.register(last), code.word(1))
            scalar = plan.unpack(Scope(code.builder, code.target, plan.width), last, [stored])
            for value, body in plan.kernel.shortcuts.items():
                shortcut = replace(plan, kernel=Kernel(body), last=value)
                with code.when(code.word(any_lane(scalar == value))):
                    code.leave(_divide(shortcut, code, count, operands, options))
    return _divide(plan, code, count, operands, options)


def _divide(plan: Plan, code: Code, count: Word, operands: Word, options: Word) -> Word:
    """A head up to the first output's next cache line, then whole steps, then a tail."""
    edge, middle = partial(_edge, plan), partial(_middle, plan)
    with code.when(count < plan.step):
        code.leave(code.call(edge, 0, count, operands, options))
    output, size = operands[plan.outputs[0]], plan.loop.sizes[plan.outputs[0]]
    start = (count * size >= ALIGN_FROM_BYTES).choose((-output & CACHE_LINE - 1) // size, 0)
    stop = start + (count - start & -plan.step)
    is_aligned = output + start * size & CACHE_LINE - 1 == 0
    options = is_aligned.choose(options, options & ~STREAM)
    raised = code.variable(0)
    for part, begin, end in ((edge, 0, start), (middle, start, stop), (edge, stop, count)):
        with code.when(end > begin):
            raised.set(raised | code.call(part, begin, end, operands, options))
    return raised


def _edge(plan: Plan, code: Code, start: Word, stop: Word, operands: Word, options: Word) -> Word:
    """One register at a time, of which the last may be partly filled."""
    sizes, raised = plan.loop.sizes, code.variable(0)
    with code.range(start, stop, plan.width) as index:
        count = (stop - index).min(plan.width)
        loaded: list[Stored] = []
        for k in plan.inputs:
            is_scalar = plan.is_scalar(k, options)
            address = operands[k] + is_scalar.choose(0, index * sizes[k])
            loaded.append(
                [vectors.load_first(address, plan.register(k), is_scalar.choose(1, count))]
            )
        scope = Scope(code.builder, code.target, plan.width)
        results = _evaluate(plan, scope, lambda: loaded, raised)
        for k, result in zip(plan.outputs, results, strict=True):
            (register,) = scope.regroup(result, plan.width)
            vectors.store_first(operands[k] + index * sizes[k], register, count)
    return raised


def _middle(plan: Plan, code: Code, start: Word, stop: Word, operands: Word, options: Word) -> Word:
    """The hot loop. A scalar is read from a step's worth of copies, at an index that stays 0."""
    if code.target.is_x86:  # or every spilled register may straddle two cache lines
        code.builder.function.attributes.alignstack = CACHE_LINE
    sizes, raised = plan.loop.sizes, code.variable(0)
    sources = [_source(plan, k, operands[k], plan.is_scalar(k, options)) for k in plan.inputs]
    destinations = [operands[k] for k in plan.outputs]
    streams = options & STREAM
    with code.range(start, stop, plan.step) as index:

        def load() -> list[Stored]:
            offsets = range(0, plan.step, plan.width)
            return [
                [(base + ((index & moves) + i) * sizes[k]).load(plan.register(k)) for i in offsets]
                for k, (base, moves) in enumerate(sources)
            ]

        results = _evaluate(plan, Scope(code.builder, code.target, plan.step), load, raised)
        for k, base, result in zip(plan.outputs, destinations, results, strict=True):
            address = base + index * sizes[k]
            if code.target.is_x86 and k == plan.outputs[0]:
                with code.either(streams, likely=False) as (past_caches, as_usual):
                    with past_caches:
                        vectors.stream_all(address, result)
                    with as_usual:
                        vectors.store_all(address, result)
            else:
                vectors.store_all(address, result)
    if code.target.is_x86:
        with code.when(streams, likely=False):
            vectors.end_streaming(code)
    return raised


def _source(plan: Plan, operand: int, address: Word, is_scalar: Word) -> tuple[Word, Word]:
    """Where an input is read from, and a mask for its index."""
    code, register = address.code, plan.register(operand)
    copies = code.stack(plan.step * plan.loop.sizes[operand])
    with code.when(is_scalar):
        copy = vectors.broadcast(code, address.load(register.element), plan.width)
        vectors.store_all(copies, [copy] * (plan.step // plan.width))
    return is_scalar.choose(copies, address), is_scalar - 1


def _evaluate(
    plan: Plan, scope: Scope, load: Callable[[], list[Stored]], raised: Variable
) -> list[Stored]:
    """Expand the kernel, add to the flags that are raised, and return what is to be stored."""
    code, function, format = raised.code, plan.loop.function, plan.loop.format
    function = replace(function, underflows=plan.kernel.underflows or function.underflows)

    def arguments() -> list[Lanes | Bits]:
        return [plan.unpack(scope, k, stored) for k, stored in enumerate(load())]

    results = plan.kernel(*arguments()[: None if plan.last is None else -1])
    results = results if isinstance(results, tuple) else (results,)
    floats = [result for result in results if isinstance(result, Lanes)]
    if floats:
        screened = plan.kernel.screened
        doubt = scope.amended if screened else any_lane(flags.suspect(function, floats))
        with code.when(code.word(doubt), likely=False):
            for symptom in flags.symptoms(function):
                _examine(symptom, floats, arguments, raised)
    return [storage.pack(result, format) for result in results]


def _examine(
    symptom: flags.Symptom,
    results: Sequence[Lanes],
    arguments: Callable[[], flags.Arguments],
    raised: Variable,
) -> None:
    """Arrays can be full of such results, so a warning that is raised is not looked for again."""
    code, possible = raised.code, sum(symptom.causes)
    with code.when(raised & possible != possible):
        shown = symptom.lanes(results)
        with code.when(code.word(any_lane(shown))):
            vectors.barrier(code)  # load the arguments again, so that they tie up no registers
            for flag, cause in symptom.causes.items():
                raised.set(raised | code.word(any_lane(shown & cause(arguments()))) * flag)
