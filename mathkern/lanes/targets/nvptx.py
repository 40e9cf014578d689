"""NVIDIA's GPUs, where a thread has scalars only."""

from collections.abc import Sequence

from llvmlite import ir

from mathkern.formats import BFLOAT16, Format
from mathkern.lanes.scope import INT32, as_vector, members
from mathkern.lanes.target import Target
from mathkern.lanes.values import Bits, Lanes


class Nvptx(Target):
    vector_bits = 0
    inlines_rare_paths = True  # calls are dear

    @property
    def machine_options(self) -> dict[str, str]:
        return super().machine_options | {"reloc": "default", "codemodel": "default"}

    def load_entries(self, table: Sequence[float], index: Bits) -> Lanes:
        """All tables of a type share one array, so look-ups by one index share an address."""
        floats, builder, length = index.as_float(), index.scope.builder, len(table)
        element, name = floats.type.element, f"mathkern_tables{index.format.bits}"
        if name not in builder.module.globals:
            array = ir.GlobalVariable(builder.module, element, name, addrspace=1)  # global memory
            array.global_constant, array.linkage, array.align = True, "internal", 128
        array, wanted = builder.module.globals[name], [element(value) for value in table]
        entries = list(array.initializer.constant) if array.initializer else []
        entries += [element(0)] * (-len(entries) % length)  # a short table stays in one cache line
        starts = range(0, len(entries), length)
        start = next((s for s in starts if entries[s : s + length] == wanted), len(entries))
        entries[start : start + length] = wanted
        array.initializer = ir.Constant.literal_array(entries)
        array.value_type = array.initializer.type

        def emit(register: ir.Value) -> ir.Value:
            row = builder.gep(array, members(builder, register))
            return as_vector(builder, builder.load(builder.gep(row, [INT32(start)])))

        return floats.holding((index & (length - 1)).each(emit))

    def nearest(self, x: Lanes, format: Format) -> Lanes | None:
        """PTX rounds two floats into the halves of a word. With zero for one, that is a float32."""
        if format is not BFLOAT16 or int(self.cpu.removeprefix("sm_")) < 80:
            return None
        builder, signature = x.scope.builder, ir.FunctionType(INT32, [ir.FloatType()])

        def emit(register: ir.Value) -> ir.Value:
            text = "cvt.rn.bf16x2.f32 $0, $1, 0f00000000;"
            pair = builder.asm(signature, text, "=r,f", members(builder, register), False)
            return builder.bitcast(pair, register.type)

        return x.holding(x.each(emit))


GPU = Nvptx("nvptx64-nvidia-cuda", "sm_75", "", is_in_process=False)
"""The oldest that CUDA 13 supports. The driver compiles its PTX for any later card."""

AMPERE = Nvptx(GPU.triple, "sm_80", "", is_in_process=False)
