"""How a loop is dealt out to registers, and the parts that every form of the loop has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from llvmlite import ir

from mathkern.compiler import flags, vectors
from mathkern.compiler.expansion import Stored, expand, kernel_of, unpack
from mathkern.compiler.operands import Loop
from mathkern.compiler.words import Variable, Word
from mathkern.kernels.declaration import Kernel
from mathkern.lanes import Lanes, storage
from mathkern.lanes.control import any_lane
from mathkern.lanes.scope import Scope
from mathkern.lanes.target import Target
from mathkern.lanes.values import Vector
from mathkern.operation import Operation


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
        return ir.VectorType(element, self.width * self.loop.parts[operand])

    def is_always_scalar(self, operand: int) -> bool:
        return operand >= len(self.inputs) - self.loop.scalars

    def is_scalar(self, operand: int, options: Word) -> Word:
        """Whether it is one in this call. The only input of a function never is."""
        if self.is_always_scalar(operand):
            return options.code.word(1)
        return options >> operand & int(len(self.inputs) > 1)

    def __str__(self) -> str:
        return str(self.loop) if self.last is None else f"{self.loop}({self.last})"


def schedule_loop(loop: Loop, target: Target, lanes: int | None = None) -> Schedule:
    width = target.vector_bits // storage.working_format(loop.format).bits
    lanes = lanes or width * target.interleaving(kernel_of(loop).registers)
    return Schedule(loop, min(width, lanes), lanes)


def read_register(
    schedule: Schedule, index: Word, count: Word, operands: Word, options: Word
) -> list[Stored]:
    """So many elements of each input, in one register that they need not fill."""
    loaded: list[Stored] = []
    for k in schedule.inputs:
        is_scalar = schedule.is_scalar(k, options)
        address = operands[k] + is_scalar.choose(0, index * schedule.loop.sizes[k])
        length = is_scalar.choose(1, count)
        parts = schedule.loop.parts[k]
        loaded.append([vectors.load_first(address, schedule.register(k), length, parts)])
    return loaded


def reader(
    schedule: Schedule, addresses: Word | Sequence[Word], options: Word
) -> Callable[[Word], list[Stored]]:
    """What loads a step of every input, given its index."""
    readers = [_read_input(schedule, k, addresses[k], options) for k in schedule.inputs]
    return lambda index: [read(index) for read in readers]


def _read_input(
    schedule: Schedule, operand: int, address: Word, options: Word
) -> Callable[[Word], Stored]:
    """One that turns out to be a scalar is read from a step's worth of copies, always at 0."""
    code, register, size = address.code, schedule.register(operand), schedule.loop.sizes[operand]
    offsets = range(0, schedule.step, schedule.width)

    def repeated() -> Stored:
        copy = vectors.load_repeated(address, register, schedule.loop.parts[operand])
        return [copy] * len(offsets)

    if schedule.is_always_scalar(operand):
        scalar = repeated()
        return lambda _: scalar
    is_scalar, copies = schedule.is_scalar(operand, options), code.stack(schedule.step * size)
    with code.when(is_scalar):
        vectors.store_all(copies, repeated())
    base, keep = is_scalar.choose(copies, address), is_scalar - 1  # no bits of the index, or all
    return lambda index: [(base + ((index & keep) + i) * size).load(register) for i in offsets]


def evaluate(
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
