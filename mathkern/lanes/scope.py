"""Where a kernel is being expanded, and the few IR idioms that every primitive needs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from llvmlite import ir

from mathkern.lanes.target import Target

BOOL, INT32, INT64, VOID = ir.IntType(1), ir.IntType(32), ir.IntType(64), ir.VoidType()


@dataclass
class Scope:
    """One expansion of a kernel over `count` lanes, a power of two."""

    builder: ir.IRBuilder
    target: Target
    count: int
    amended: ir.Value = field(default_factory=lambda: BOOL(False))
    """True at run time if any lane so far has been unusual."""
    is_serial: bool = False
    """Whether this is one lane on a CPU, whose caller may be waiting for the result."""
    omits_rare_paths: bool = False
    """Whether unusual lanes only set `amended`, for a caller that then starts over with them."""
    leave_if: Callable[[ir.Value], None] | None = None
    """Emits that caller's way out, if it wants to start over at the first unusual lane."""
    live: Any = None
    """The `Mask` of the lanes whose results will be kept, if that is not all of them."""
    remembers: bool = False
    """Whether this is a step of a loop, so that `hoisted` can use what the last step computed."""
    surveys: bool = False
    """Whether the expansion is only to find the kernel's `sort_by`."""

    @contextmanager
    def among(self, live: Any) -> Iterator[None]:
        """For the inside of a branch or a loop."""
        outside, self.live, self.surveys = (self.live, self.surveys), live, False
        yield
        self.live, self.surveys = outside

    def width(self, bits: int) -> int:
        """How many lanes of this size go in one register."""
        return min(self.count, max(1, self.target.vector_bits // bits))

    def call(self, name: str, returns: ir.Type, *arguments: ir.Value) -> ir.Value:
        return call(self.builder, name, returns, *arguments)

    def intrinsic(self, name: str, *arguments: ir.Value) -> ir.Value:
        """Call one of LLVM's generic intrinsics, whose result has its first argument's type."""
        vector = arguments[0].type
        suffix = f"v{vector.count}{vector.element.intrinsic_name}"
        return self.call(f"llvm.{name}.{suffix}", vector, *arguments)

    def cast(self, name: str, registers: Sequence[ir.Value], element: ir.Type) -> list[ir.Value]:
        """Convert each lane by LLVM's instruction of this name."""
        emit = getattr(self.builder, name)
        return [emit(each, ir.VectorType(element, each.type.count)) for each in registers]

    def shuffle(self, first: ir.Value, second: ir.Value, lanes: Sequence[int]) -> ir.Value:
        return shuffle(self.builder, first, second, lanes)

    def regroup(self, registers: Sequence[ir.Value], width: int) -> Sequence[ir.Value]:
        """The same lanes, in vectors of another length."""
        while registers[0].type.count < width:
            both = range(2 * registers[0].type.count)
            pairs = zip(registers[::2], registers[1::2], strict=True)
            registers = [self.shuffle(low, high, both) for low, high in pairs]
        if registers[0].type.count > width:
            starts = range(0, registers[0].type.count, width)
            return [self.shuffle(r, r, range(s, s + width)) for r in registers for s in starts]
        return registers


def splat(vector: ir.VectorType, value: float) -> ir.Value:
    # The `splat` spelling keeps the IR short, and so the compilation quick.
    constant = ir.FormattedConstant(vector.element, f"splat ({vector.element(value)})")
    constant.type = vector
    return constant


def call(builder: ir.IRBuilder, name: str, returns: ir.Type, *arguments: ir.Value) -> ir.Value:
    """Call a function that the module does not define, such as one of LLVM's intrinsics."""
    module = builder.module
    if name not in module.globals:
        ir.Function(module, ir.FunctionType(returns, [a.type for a in arguments]), name)
    return builder.call(module.globals[name], arguments)


def begin_function(
    module: ir.Module, name: str, returns: ir.Type, takes: Sequence[ir.Type], *attributes: str
) -> ir.IRBuilder:
    """Add a function to the module, and return the builder for its body."""
    function = ir.Function(module, ir.FunctionType(returns, takes), name)
    add_attributes(function, *attributes)
    return ir.IRBuilder(function.append_basic_block("entry"))


def add_attributes(holder: ir.Function | ir.CallInstr, *attributes: str) -> None:
    """llvmlite's own `add` knows only a few of LLVM's attributes."""
    set.update(holder.attributes, attributes)


def aggregate(builder: ir.IRBuilder, kind: ir.Type, values: Iterable[ir.Value]) -> ir.Value:
    """A vector, an array or a structure, from its members."""
    whole, is_vector = kind(ir.Undefined), isinstance(kind, ir.VectorType)
    insert = builder.insert_element if is_vector else builder.insert_value
    for k, value in enumerate(values):
        whole = insert(whole, value, INT32(k) if is_vector else k)
    return whole


def members(builder: ir.IRBuilder, whole: ir.Value) -> list[ir.Value]:
    """The reverse of `aggregate`."""
    if isinstance(whole.type, ir.VectorType):
        return [builder.extract_element(whole, INT32(k)) for k in range(whole.type.count)]
    return [builder.extract_value(whole, k) for k in range(len(whole.type))]


def shuffle(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, lanes: Sequence[int]) -> ir.Value:
    return builder.shuffle_vector(a, b, ir.VectorType(INT32, len(lanes))(list(lanes)))


def broadcast(builder: ir.IRBuilder, element: ir.Value, count: int) -> ir.Value:
    lane = as_vector(builder, element)
    return lane if count == 1 else shuffle(builder, lane, lane, [0] * count)


def as_vector(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """A scalar as one lane. Vectors pass through."""
    if isinstance(value.type, ir.VectorType):
        return value
    return aggregate(builder, ir.VectorType(value.type, 1), [value])


def allocate(
    builder: ir.IRBuilder, stored: ir.Type, initial: ir.Constant | None = None
) -> ir.Value:
    """Room on the stack. In the entry block, it is made once and can become a register."""
    block = builder.block
    builder.position_at_start(builder.function.entry_basic_block)
    pointer = builder.alloca(stored)
    if initial is not None:
        builder.store(initial, pointer)
    builder.position_at_end(block)
    return pointer
