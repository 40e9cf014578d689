"""What a C program sees: names, types, and the frame of a header."""

import hashlib

from mathkern import __version__
from mathkern.compiler.operands import Loop
from mathkern.formats import DType, parts_of

Entries = dict[str, Loop]
"""Each loop, by its name in C."""

SIGNATURE = "/* Written by mathkern"

FLOATS = {32: "float", 64: "double"}
SIGNED = {8: "signed char", 16: "short", 32: "int", 64: "mathkern_s64"}
UNSIGNED = {1: "int", 8: "unsigned char", 16: "unsigned short", 32: "unsigned", 64: "mathkern_u64"}
"""C's types, by their bits."""

_INTEGERS = """\
#if defined(__OPENCL_C_VERSION__)
typedef long mathkern_s64;
typedef unsigned long mathkern_u64;
#elif defined(__CUDACC_RTC__)
typedef long long mathkern_s64;
typedef unsigned long long mathkern_u64;
#else
#include <stdint.h>
typedef int64_t mathkern_s64;
typedef uint64_t mathkern_u64;
#endif
"""


def c_name(name: str, loop: Loop) -> str:
    return f"mathkern_{name}_{loop.format.name}{'_rounded' * loop.correctly_rounded}"


def c_type(dtype: DType) -> str:
    """Of a complex type, that of its parts."""
    part = parts_of(dtype)[0]
    types = {"f": FLOATS, "i": SIGNED, "u": UNSIGNED, "b": UNSIGNED}.get(part.kind, {})
    if not (name := types.get(8 * part.itemsize)):
        raise ValueError(f"C has no type for {part.name}: export for float32 or float64")
    return name


def operand_names(inputs: int, outputs: int) -> list[str]:
    groups = ("x", inputs), ("result", outputs)
    return [f"{stem}{k + 1 if count > 1 else ''}" for stem, count in groups for k in range(count)]


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def framed(remark: str, parts: list[str]) -> str:
    """Each part has a guard of its own, so that headers with common parts can be used together."""
    guards = {f"MATHKERN_{fingerprint(part)}": part for part in (_INTEGERS, *parts)}
    guarded = (f"#ifndef {name}\n#define {name}\n{part}#endif\n" for name, part in guards.items())
    return "\n".join([f"{SIGNATURE} {__version__}, under the MIT licence. {remark} */\n", *guarded])
