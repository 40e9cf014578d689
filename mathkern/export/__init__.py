"""The kernels for programs in other languages, with the ufuncs' bits.

`header` prints them as source for C, C++, OpenCL C and CUDA, `objects` compiles their loops, and
`libm` links them under the names of the C library.
"""

import os
from pathlib import Path
from typing import Any

from mathkern.compiler.loader import in_default_mode
from mathkern.export import header, libm, objects
from mathkern.export.interface import SIGNATURE
from mathkern.export.selection import select, select_for_libm
from mathkern.options import writable
from mathkern.startup import first_use

__all__ = ["write", "write_libm"]

_HEADERS, _OBJECTS = (".h", ".hh", ".hpp", ".cuh", ".cl"), (".o", ".obj")


def write(
    path: str | os.PathLike[str],
    functions: Any,
    *,
    dtypes: Any = None,
    correctly_rounded: bool = False,
    cpu: str | None = None,
) -> list[Path]:
    """Write a self-contained header, or for `.o` an object and its header. Returns the files.

    `functions` are names, mathkern's ufuncs, or what `fuse` and `approximate` return. A dictionary
    gives each one a name of your own. `dtypes` picks among float32 and float64, and `cpu` names the
    processor that an object is for.
    """
    output = writable(os.fspath(path))
    entries = select(functions, dtypes, correctly_rounded)
    if output.suffix in _OBJECTS:
        declarations = _replaceable(output.with_suffix(".h"))
        code, text = first_use(in_default_mode(objects.compiled), entries, cpu or "native")
        files = {output: code, declarations: text.encode()}
    elif output.suffix not in _HEADERS:
        kinds = "a header (.h) or an object (.o)"
        advice = "; a library needs --libm, or write_libm" * (output.suffix in (".so", ".a"))
        raise ValueError(f"the output must be {kinds}, not {output.name}{advice}")
    elif cpu:
        raise ValueError("a header serves every processor: name one only for an object (.o)")
    else:
        files = {output: first_use(in_default_mode(header.text), entries).encode()}
    for file, contents in files.items():
        file.write_bytes(contents)
    return list(files)


def write_libm(
    path: str | os.PathLike[str],
    functions: Any = None,
    *,
    dtypes: Any = None,
    correctly_rounded: bool = False,
    cpu: str | None = None,
) -> list[Path]:
    """Write a shared (`.so`) or static (`.a`) library with libm's and libmvec's symbols.

    It has every transcendental function that C and mathkern share, unless `functions` names some.
    """
    output = writable(os.fspath(path))
    loops = select_for_libm(functions, dtypes, correctly_rounded)
    libm.build(output, loops, objects.target_named(cpu or "native"))
    return [output]


def _replaceable(path: Path) -> Path:
    """Nobody named this file, so it must not take the place of somebody's own."""
    if path.is_file() and not path.read_bytes().startswith(SIGNATURE.encode()):
        raise ValueError(f"the object's header would replace {path}, which mathkern did not write")
    return writable(str(path))
