"""The ufuncs' own vector loops as an object file, with a header that declares them."""

from dataclasses import replace

from llvmlite import ir

from mathkern.catalogue import Function
from mathkern.compiler import backend
from mathkern.compiler.abi import STREAM
from mathkern.compiler.float_mode import default_float_mode
from mathkern.compiler.host import host
from mathkern.compiler.loop import loop_module
from mathkern.compiler.operands import Loop
from mathkern.compiler.tuning import STREAM_FROM_BYTES
from mathkern.compiler.words import Code
from mathkern.export.interface import Entries, c_type, framed, operand_names
from mathkern.lanes.scope import INT64, VOID, begin_function
from mathkern.lanes.target import Target
from mathkern.lanes.targets import TARGETS

PROCESSORS = {"x86-64": "sse2", "x86-64-v3": "avx2", "x86-64-v4": "avx512", "aarch64": "neon"}
"""The names that compilers use, and ours."""

_LINKAGE = """\
#include <stddef.h>
#ifdef __cplusplus
#define MATHKERN_EXTERN extern "C"
#else
#define MATHKERN_EXTERN extern
#endif
"""


def compiled(entries: Entries, cpu: str) -> tuple[bytes, str]:
    """The object, and the text of its header."""
    target = target_named(cpu)
    loops = {f"{symbol}_array": _as_stored(loop) for symbol, loop in entries.items()}
    declarations = [_declaration(symbol, loop) for symbol, loop in loops.items()]
    machine = backend.target_machine(target)
    whole, *others = (backend.optimize(_module(*entry, target), machine) for entry in loops.items())
    for module in others:
        whole.link_in(module)
    remark = f"Link with its object, which is for {target.cpu} ({target.triple})."
    return bytes(machine.emit_object(whole)), framed(remark, [_LINKAGE, *declarations])


def target_named(cpu: str) -> Target:
    """An object for this machine's architecture is for its system too, and any other for Linux."""
    name = cpu.lower().replace("_", "-")
    if name == "native":
        return replace(host(), is_in_process=False)
    if not (target := TARGETS.get(PROCESSORS.get(name, name))):
        choices = ", ".join(f"{theirs} ({ours})" for theirs, ours in PROCESSORS.items())
        raise ValueError(f"no processor {cpu!r}: choose among native, {choices}")
    triple = host().triple if target.is_kin(host()) else target.triple
    return replace(target, triple=triple, is_in_process=False)


def _as_stored(loop: Loop) -> Loop:
    """C keeps the parts of a complex number side by side, as NumPy does."""
    if not (isinstance(loop.function, Function) and loop.function.is_complex):
        return loop
    return Loop(loop.function, loop.entry.stored_dtypes(loop.format))


def _declaration(symbol: str, loop: Loop) -> str:
    names = operand_names(len(loop.inputs), len(loop.outputs))
    pointers = (
        f"{'const ' * (k < len(loop.inputs))}{c_type(dtype)} *{name}"
        for k, (dtype, name) in enumerate(zip(loop.dtypes, names, strict=True))
    )
    return f"MATHKERN_EXTERN void {symbol}(size_t count, {', '.join(pointers)});\n"


def _module(symbol: str, loop: Loop, target: Target) -> ir.Module:
    module = loop_module(loop, target)
    inner = module.globals["loop"]
    inner.linkage = "internal"
    outer = begin_function(module, symbol, VOID, [INT64] * (1 + len(loop.dtypes)), "nounwind")
    code, inputs = Code(outer, target), len(loop.inputs)
    count, *arrays = map(code.word, outer.function.args)
    operands = code.listed(*arrays)
    streams = count * loop.sizes[inputs] >= STREAM_FROM_BYTES
    for array in arrays[:inputs]:
        streams &= array != arrays[inputs]  # in place, the lines are in the cache anyway
    with default_float_mode(code) as raised:
        raised.set(code.word(inner)(count, operands, streams * STREAM))
    code.builder.ret_void()
    return module
