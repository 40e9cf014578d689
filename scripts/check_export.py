"""Check the committed digests on what `mathkern export` writes. Exit 1 on a difference.

Each toolchain takes a warning for an error, and two have some of fast math turned on. `spirv`
checks only that the OpenCL form becomes a valid module. `nvcc` needs a GPU and CuPy.
"""

import argparse
import ctypes
import subprocess
import sys
from collections.abc import Callable, Container, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from mathkern import export
from mathkern.accuracy import digests
from mathkern.accuracy.floats import Array
from mathkern.accuracy.parts import in_parts
from mathkern.catalogue import MEASURED, Function
from mathkern.compiler.host import host
from mathkern.compiler.operands import Loop
from mathkern.export.interface import c_name, c_type

Launcher = Callable[[str, int, Sequence[Array]], None]
"""Runs the function of this name on a count, the inputs and the outputs."""

STRICT = ["-O2", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
NATIVE = [*STRICT, "-march=native" if host().triple.startswith("x86") else "-mcpu=native"]

_FRAME = """\
#include "mathkern.h"
#if defined(__OPENCL_C_VERSION__)
#define KERNEL __kernel
#define GLOBAL __global
#define EACH const int i = (int)get_global_id(0); if (i < count)
#elif defined(__CUDACC__)
#define KERNEL extern "C" __global__
#define GLOBAL
#define EACH const int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < count)
#else
#ifdef __cplusplus
#define KERNEL extern "C"
#else
#define KERNEL
#endif
#define GLOBAL
#define EACH for (int i = 0; i < count; i++)
#endif
"""


def program(loops: dict[str, Loop]) -> str:
    """For each name in the header, `<name>_array` applies that function to arrays."""
    lines = [_FRAME]
    for name, loop in loops.items():
        types, first = list(map(c_type, loop.dtypes)), len(loop.inputs)
        arrays = ", ".join(f"GLOBAL {kind} *a{k}" for k, kind in enumerate(types))
        others = range(first + 1, len(types))
        arguments = [*(f"a{k}[i]" for k in range(first)), *(f"&r{k}" for k in others)]
        lines += [
            f"KERNEL void {name}_array(int count, {arrays}) {{ EACH {{",
            *(f"  {types[k]} r{k};" for k in others),
            f"  a{first}[i] = {name}({', '.join(arguments)});",
            *(f"  a{k}[i] = r{k};" for k in others),
            "} }",
        ]
    return "\n".join(lines) + "\n"


def run(folder: Path, *command: str) -> None:
    subprocess.run(command, cwd=folder, check=True)


def shared_library(command: Sequence[str], folder: Path, source: str = "program.c") -> Launcher:
    run(folder, *command, "-shared", "-fPIC", source, "-o", "program.so", "-lm")
    library = ctypes.CDLL(str(folder / "program.so"))
    return lambda name, count, arrays: library[name](
        ctypes.c_size_t(count), *(array.ctypes for array in arrays)
    )


def linked(folder: Path) -> Launcher:
    return shared_library(["gcc", "-Wl,--no-undefined,--fatal-warnings"], folder, "mathkern.o")


def unsafe_clang(folder: Path) -> Launcher:
    """Linking with this option too would make the whole process flush subnormals."""
    options = "-x c++ -ffp-contract=fast -funsafe-math-optimizations -fPIC -c"
    run(folder, "clang++", *NATIVE, *options.split(), "program.c", "-o", "mathkern.o")
    return linked(folder)


def opencl(folder: Path) -> Launcher:
    import pyopencl as cl

    context = cl.create_some_context(interactive=False)
    queue, source = cl.CommandQueue(context), (folder / "program.c").read_text()
    source = source.replace('#include "mathkern.h"', (folder / "mathkern.h").read_text())
    built = cl.Program(context, source).build("-Werror")

    def launch(name: str, count: int, arrays: Sequence[Array]) -> None:
        buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) for a in arrays]
        cl.Kernel(built, name)(queue, (count,), (1,), np.int32(count), *buffers)
        for array, buffer in zip(arrays, buffers, strict=True):
            cl.enqueue_copy(queue, array, buffer)

    return launch


def nvcc(options: Sequence[str], folder: Path) -> Launcher:
    import cupy

    common = ["nvcc", "-x", "cu", "-arch=native", "-Werror", "all-warnings", *options]
    run(folder, *common, "-cubin", "program.c", "-o", "program.cubin")
    module = cupy.RawModule(path=str(folder / "program.cubin"))

    def launch(name: str, count: int, arrays: Sequence[Array]) -> None:
        copies = list(map(cupy.asarray, arrays))
        module.get_function(name)((-(-count // 64),), (64,), (np.int32(count), *copies))
        for array, copy in zip(arrays, copies, strict=True):
            copy.get(out=array)

    return launch


def spirv(folder: Path) -> None:
    options = "-x cl -cl-std=CL1.2 -target spir64 -O0 -Wall -Wextra -Werror -c -emit-llvm"
    run(folder, "clang-14", *options.split(), "program.c", "-o", "program.bc")
    run(folder, "llvm-spirv-14", "--spirv-max-version=1.0", "program.bc", "-o", "program.spv")
    run(folder, "spirv-val", "--target-env", "opencl1.2", "program.spv")


TOOLCHAINS: dict[str, Callable[[Path], Launcher | None]] = {
    "gcc": partial(shared_library, ["gcc", "-std=gnu99", *NATIVE]),
    "clang": partial(shared_library, ["clang", "-std=c99", *NATIVE]),
    "g++": partial(shared_library, ["g++", "-std=gnu++11", *NATIVE]),
    "clang++-unsafe": unsafe_clang,
    "opencl": opencl,
    "spirv": spirv,
    "object": linked,
    "nvcc": partial(nvcc, []),
    "nvcc-fast-math": partial(nvcc, ["--use_fast_math"]),
}


def build(toolchain: str, named: dict[str, Loop], folder: Path) -> dict[Loop, Callable[..., Any]]:
    """Export these loops and compile them. Returns each as a function of arrays, if it can run."""
    is_object = toolchain == "object"
    export.write(folder / ("mathkern.o" if is_object else "mathkern.h"), named)
    symbols = {c_name(name, loop): loop for name, loop in named.items()}
    (folder / "program.c").write_text(program(symbols))
    if not (launch := TOOLCHAINS[toolchain](folder)):
        return {}

    def call(name: str, outputs: Sequence[Any], *arguments: Array) -> tuple[Array, ...]:
        results = tuple(np.zeros(len(arguments[0]), dtype) for dtype in outputs)
        launch(f"{name}_array", len(results[0]), [*map(np.ascontiguousarray, arguments), *results])
        return results

    def function(name: str, loop: Loop) -> Callable[..., Any]:
        if is_object and isinstance(loop.function, Function) and loop.function.is_complex:
            result = loop.entry.stored_dtypes(loop.format)[-1:]
            return in_parts(lambda *xs: call(name, result, *xs)[0], loop.entry.complex_signature)
        return partial(call, name, loop.outputs)

    return {loop: function(name, loop) for name, loop in symbols.items()}


def loops_of(names: Container[str]) -> list[Loop]:
    return [x for x in digests.loops() if x.function.name in names and x.format.bits > 16]


def differences(toolchain: str, loops: Sequence[Loop]) -> list[str]:
    with TemporaryDirectory() as folder:
        functions = build(toolchain, {f"f{k}": loop for k, loop in enumerate(loops)}, Path(folder))
        return digests.verify(functions.__getitem__, functions)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    on_any_machine = [name for name in TOOLCHAINS if not name.startswith("nvcc")]
    parser.add_argument("--toolchain", nargs="+", choices=TOOLCHAINS, default=on_any_machine)
    parser.add_argument("--function", nargs="+", choices=MEASURED, default=MEASURED, metavar="F")
    args = parser.parse_args()
    loops, failed = loops_of(args.function), False
    for name in args.toolchain:
        found = differences(name, loops)
        print(
            f"{name}: {len(loops) - len(found)} of {len(loops)} pass",
            *found,
            sep="\n  ",
            flush=True,
        )
        failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
