"""A library in place of libm and libmvec. `symbols` names its functions, and `calls` runs them."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from mathkern.compiler import backend, cache
from mathkern.compiler.host import host
from mathkern.compiler.loader import in_default_mode
from mathkern.compiler.operands import Loop
from mathkern.export.libm.symbols import module_of
from mathkern.lanes.target import Target
from mathkern.startup import first_use


def build(output: Path, loops: Sequence[Loop], target: Target) -> None:
    """Each loop is an object of its own, so a program takes from an archive only what it calls."""
    if "linux" not in target.triple:
        raise ValueError(f"the library is for Linux, not {target.triple}: export an object instead")
    if output.suffix == ".a":
        command = [_tool("ar", "archiver", target), "rcsD", output.name]
        libraries = []
    elif ".so" in output.suffixes:
        command = [_tool("ld", "linker", target), "-shared", "--eh-frame-hdr", "-z", "relro"]
        command += [f"-soname={output.name}", "-o", output.name]
        libraries = ["-lm", "-lc"]
    else:
        raise ValueError(f"the library must be shared (.so) or static (.a), not {output.name}")
    # A program that is running may have the old file mapped, so that is replaced and not rewritten.
    with TemporaryDirectory(dir=output.parent) as folder:
        for loop in loops:
            code = first_use(in_default_mode(_object), loop, target)
            Path(folder, f"{loop}.o").write_bytes(code)
        command += [*(f"{loop}.o" for loop in loops), *libraries]
        finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if finished.returncode:
            raise OSError(f"{command[0]} could not make {output.name}: {finished.stderr.strip()}")
        Path(folder, output.name).replace(output)


def _object(loop: Loop, target: Target) -> bytes:
    def make() -> bytes:
        return backend.object_code(module_of(loop, target), target)

    return cache.obtain(f"libm-{loop}", repr(target), make)


def _tool(name: str, role: str, target: Target) -> str:
    """The one that `LD` or `AR` names, or else that of binutils for the target's architecture."""
    prefix = "" if target.is_kin(host()) else f"{target.triple.partition('-')[0]}-linux-gnu-"
    wanted = os.environ.get(name.upper()) or prefix + name
    if not (found := shutil.which(wanted)):
        advice = f"install binutils, or name another in {name.upper()}"
        raise FileNotFoundError(f"there is no {role} {wanted} for the library: {advice}")
    return os.path.abspath(found)
