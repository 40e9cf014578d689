"""What a C program sees: names, types, and the frame of a header."""

import hashlib

from mathkern import __version__
from mathkern.compiler.operands import Loop
from mathkern.formats import DType, part_format

Entries = dict[str, Loop]
"""Each loop, by its name in C."""

SIGNATURE = "/* Written by mathkern"

_TYPES = {
    "bool": "unsigned char",
    "float32": "float",
    "float64": "double",
    **{"int8": "signed char", "int16": "short", "int32": "int", "int64": "mathkern_s64"},
    **{"uint8": "unsigned char", "uint16": "unsigned short", "uint32": "unsigned"},
    "uint64": "mathkern_u64",
}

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
    name = (part_format(dtype) or dtype).name
    if name not in _TYPES:
        raise ValueError(f"C has no type for {name}: export for float32 or float64")
    return _TYPES[name]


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
