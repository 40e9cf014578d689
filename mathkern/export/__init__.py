"""The kernels for programs in other languages, with the ufuncs' bits.

`header` prints them as source for C, C++, OpenCL C and CUDA, and `objects` compiles their loops.
"""

import os
from pathlib import Path
from typing import Any

from mathkern.compiler.loader import in_default_mode
from mathkern.export import header, objects
from mathkern.export.interface import SIGNATURE
from mathkern.export.selection import select
from mathkern.options import writable
from mathkern.startup import first_use

__all__ = ["write"]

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
        raise ValueError(f"the output must be a header (.h) or an object (.o), not {output.name}")
    elif cpu:
        raise ValueError("a header serves every processor: name one only for an object (.o)")
    else:
        files = {output: first_use(in_default_mode(header.text), entries).encode()}
    for file, contents in files.items():
        file.write_bytes(contents)
    return list(files)


def _replaceable(path: Path) -> Path:
    """Nobody named this file, so it must not take the place of somebody's own."""
    if path.is_file() and not path.read_bytes().startswith(SIGNATURE.encode()):
        raise ValueError(f"the object's header would replace {path}, which mathkern did not write")
    return writable(str(path))
