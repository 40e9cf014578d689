"""AArch64, whose NEON instructions suit the portable spelling of every primitive."""

from llvmlite import ir

from mathkern.lanes.scope import INT64, VOID, call
from mathkern.lanes.target import FloatRegister, Target


class AArch64(Target):
    vector_bits = 128
    float_registers = (
        FloatRegister("fpcr", mode=-1),
        FloatRegister("fpsr", watched=0xF, flags=(0, 1, 2, 3)),
    )

    @property
    def machine_options(self) -> dict[str, str]:
        """A call reaches 128 MB, and LLVM's loader for Mach-O makes no stubs."""
        return super().machine_options | ({"codemodel": "large"} if "apple" in self.triple else {})

    def interleaving(self, registers: int) -> int:
        return min(registers, 4)  # no instruction takes a constant from memory

    def read_register(self, builder: ir.IRBuilder, name: str) -> ir.Value:
        register = builder.module.add_metadata([name])
        return call(builder, "llvm.read_volatile_register.i64", INT64, register)

    def write_register(self, builder: ir.IRBuilder, name: str, value: ir.Value) -> None:
        call(builder, "llvm.write_register.i64", VOID, builder.module.add_metadata([name]), value)

    def ticks(self, builder: ir.IRBuilder) -> ir.Value:
        return self.read_register(builder, "cntvct_el0")

    def ticks_per_second(self, builder: ir.IRBuilder) -> ir.Value:
        return self.read_register(builder, "cntfrq_el0")
