"""AArch64, whose NEON instructions suit the portable spelling of nearly every primitive."""

from llvmlite import ir

from mathkern.lanes.scope import INT64, VOID, call
from mathkern.lanes.tables import Table, table_register
from mathkern.lanes.target import FloatRegister, Target, VectorVariant
from mathkern.lanes.values import Bits, Lanes

_BYTES = ir.VectorType(ir.IntType(8), 16)


class AArch64(Target):
    vector_bits = 128
    float_registers = (
        FloatRegister("fpcr", mode=-1),
        FloatRegister("fpsr", watched=0xF, flags=(0, 1, 2, 3)),
    )
    least_vector_bits = 64
    vector_variants = (
        VectorVariant("n", 128, convention="aarch64_vector_pcs"),
        VectorVariant("n", 64, convention="aarch64_vector_pcs"),
    )

    @property
    def machine_options(self) -> dict[str, str]:
        """A call reaches 128 MB, and LLVM's loader for Mach-O makes no stubs."""
        return super().machine_options | ({"codemodel": "large"} if "apple" in self.triple else {})

    def interleaving(self, registers: int) -> int:
        return min(registers, 4)  # no instruction takes a constant from memory

    def load_entries(self, table: Table, index: Bits) -> Lanes | None:
        """`tbl` picks bytes from up to four registers. For two float64 lanes, loads cost less."""
        if index.type.count != 4 or len(table) > 16:
            return None
        floats, scope, builder = index.as_float(), index.scope, index.scope.builder
        parts = (table_register(table[i:], index, 4) for i in range(0, len(table), 4))
        sources = [builder.bitcast(part, _BYTES) for part in parts]
        name = f"llvm.aarch64.neon.tbl{len(sources)}.v16i8"

        def emit(register: ir.Value) -> ir.Value:
            picked = scope.call(name, _BYTES, *sources, builder.bitcast(register, _BYTES))
            return builder.bitcast(picked, floats.type)

        # Entry n is bytes 4n to 4n + 3.
        return floats.holding(((index & (len(table) - 1)) * 0x04040404 + 0x03020100).each(emit))

    def read_register(self, builder: ir.IRBuilder, name: str) -> ir.Value:
        register = builder.module.add_metadata([name])
        return call(builder, "llvm.read_volatile_register.i64", INT64, register)

    def write_register(self, builder: ir.IRBuilder, name: str, value: ir.Value) -> None:
        call(builder, "llvm.write_register.i64", VOID, builder.module.add_metadata([name]), value)

    def ticks(self, builder: ir.IRBuilder) -> ir.Value:
        return self.read_register(builder, "cntvct_el0")

    def ticks_per_second(self, builder: ir.IRBuilder) -> ir.Value:
        return self.read_register(builder, "cntfrq_el0")
