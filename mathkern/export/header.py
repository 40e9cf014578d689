"""The self-contained header: each kernel for one element, as C, C++, OpenCL C and CUDA."""

from llvmlite import ir

from mathkern.compiler.expansion import expand
from mathkern.compiler.operands import Loop
from mathkern.export import prelude, printer
from mathkern.export.interface import Entries, c_type, framed
from mathkern.formats import FLOAT32, FLOAT64
from mathkern.kernels.declaration import Kernel
from mathkern.lanes import storage
from mathkern.lanes.emulated_fma import emulated_fma
from mathkern.lanes.scope import Scope, aggregate, begin_function
from mathkern.lanes.targets.portable import PORTABLE
from mathkern.operation import Operation


def text(entries: Entries) -> str:
    parts = [prelude.text(), _emulated_fma()]
    for symbol, loop in entries.items():
        types = list(map(c_type, loop.dtypes))
        parts += printer.definitions(_one_element(loop), symbol, types)
    return framed("It is C99, C++, OpenCL C and CUDA.", parts)


def _emulated_fma() -> str:
    """The prelude says when it is wanted."""
    operation = Operation("fma", signature="fff->f", define=lambda: Kernel(emulated_fma))
    parts = []
    for format, name in ((FLOAT32, "fmaf"), (FLOAT64, "fma")):
        function = _one_element(Loop.of(operation, format))
        parts += printer.definitions(function, f"mathkern_emulated_{name}")
    return f"#if defined(MATHKERN_EMULATE_FMA)\n{''.join(parts)}#endif\n"


def _one_element(loop: Loop) -> ir.Function:
    inputs, outputs = (
        [ir.VectorType(storage.element_type(dtype), 1) for dtype in dtypes]
        for dtypes in (loop.inputs, loop.outputs)
    )
    returns = ir.LiteralStructType(outputs)
    builder = begin_function(ir.Module(), "element", returns, inputs)
    results = expand(Scope(builder, PORTABLE, 1), loop, [[x] for x in builder.function.args])
    builder.ret(aggregate(builder, returns, (result for (result,) in results)))
    return builder.function
