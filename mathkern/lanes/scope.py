"""Where a kernel is being expanded, and the few IR idioms that every primitive needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from llvmlite import ir

from mathkern.target import Target

BOOL, INT32 = ir.IntType(1), ir.IntType(32)


@dataclass
class Scope:
    """One expansion of a kernel over `count` lanes, a power of two."""

    builder: ir.IRBuilder
    target: Target
    count: int
    amended: ir.Value = field(default_factory=lambda: BOOL(False))
    """True at run time if any lane so far has been unusual."""

    def width(self, bits: int) -> int:
        """How many lanes of this size go in one register."""
        return min(self.count, max(1, self.target.vector_bits // bits))

    def call(self, name: str, returns: ir.Type, *arguments: ir.Value) -> ir.Value:
        module = self.builder.module
        if name not in module.globals:
            ir.Function(module, ir.FunctionType(returns, [a.type for a in arguments]), name)
        return self.builder.call(module.globals[name], arguments)

    def intrinsic(self, name: str, *arguments: ir.Value) -> ir.Value:
        """Call one of LLVM's generic intrinsics, whose result has its first argument's type."""
        vector = arguments[0].type
        suffix = f"v{vector.count}{vector.element.intrinsic_name}"
        return self.call(f"llvm.{name}.{suffix}", vector, *arguments)

    def shuffle(self, first: ir.Value, second: ir.Value, lanes: Sequence[int]) -> ir.Value:
        order = ir.Constant(ir.VectorType(INT32, len(lanes)), list(lanes))
        return self.builder.shuffle_vector(first, second, order)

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
