"""Check the committed digests on the loops that other processors get. Exit 1 on a difference.

x86 code runs on this processor, if it has the instructions. AArch64 code runs under qemu-user
(Debian: qemu-user, binutils-aarch64-linux-gnu). A target that cannot run here is named and skipped,
unless it was asked for.
"""

import argparse
import multiprocessing
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from mathkern.accuracy import digests
from mathkern.accuracy.floats import Array
from mathkern.catalogue import FUNCTIONS
from mathkern.lanes.compiler import object_code
from mathkern.target import TARGETS, host
from mathkern.ufuncs.abi import Loop
from mathkern.ufuncs.codegen.loop import loop_module
from mathkern.ufuncs.standalone import compile_loop
from mathkern.ufuncs.threads import get_num_threads

CHOICES = ["scalar", *TARGETS]
"""`scalar` is this processor with one lane."""
ASSEMBLER, LINKER, EMULATOR = "aarch64-linux-gnu-as", "aarch64-linux-gnu-ld", "qemu-aarch64"

# Runs the loop on the operands, laid end to end, and writes them all to standard output.
START = """
    .global _start
_start:
    ldr x0, ={count}; ldr x1, =pointers; mov x2, 0; bl loop
    mov x0, 1; ldr x1, =operands; ldr x2, ={size}; mov x8, 64; svc 0  // write
    mov x0, 0; mov x8, 93; svc 0  // exit
    .data
pointers: .quad {pointers}
operands: .incbin "inputs"; .org operands + {size}
"""


def obstacle(name: str) -> str | None:
    """Why a target cannot run here."""
    target = TARGETS.get(name)
    if target is None:
        return None
    if not target.is_x86:
        missing = [tool for tool in (ASSEMBLER, LINKER, EMULATOR) if not shutil.which(tool)]
        return f"needs {' and '.join(missing)}" if missing else None
    if not host().is_x86:
        return "needs an x86-64 processor"
    missing = [f[1:] for f in target.features.split(",") if f and not host().has(f[1:])]
    return f"this processor has no {', '.join(missing)}" if missing else None


def run_natively(name: str, loop: Loop, *arguments: Array) -> Any:
    target, lanes = (host(), 1) if name == "scalar" else (TARGETS[name], None)
    return compile_loop(loop, target, lanes)(*arguments)[0]


def run_emulated(name: str, loop: Loop, *arguments: Array) -> Any:
    count, target = len(arguments[0]), TARGETS[name]
    *starts, size = accumulate((count * size for size in loop.sizes), initial=0)
    pointers = ", ".join(f"operands + {start}" for start in starts)
    with TemporaryDirectory() as folder:
        Path(folder, "start.s").write_text(START.format(count=count, size=size, pointers=pointers))
        Path(folder, "loop.o").write_bytes(object_code(loop_module(loop, target), target))
        Path(folder, "inputs").write_bytes(b"".join(x.tobytes() for x in arguments))
        run = partial(subprocess.check_output, cwd=folder)
        run([ASSEMBLER, "start.s", "-o", "start.o"])
        run([LINKER, "start.o", "loop.o", "-o", "program"])  # a call to libm would fail to link
        memory: Any = run([EMULATOR, "program"])
    operands = zip(loop.dtypes, starts, strict=True)
    arrays = tuple(np.frombuffer(memory, dtype, count, start) for dtype, start in operands)
    return arrays[len(arguments) :]


def differences(name: str, function: str) -> list[str]:
    run = run_emulated if name == "neon" else run_natively
    loops = [loop for loop in digests.loops() if loop.function.name == function]
    return digests.verify(lambda loop: partial(run, name, loop), loops)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", nargs="+", choices=CHOICES, help="default: all that can run")
    parser.add_argument("--function", nargs="+", choices=FUNCTIONS, default=FUNCTIONS, metavar="F")
    parser.add_argument("--jobs", type=int, default=get_num_threads(), help="worker processes")
    args = parser.parse_args()
    total = sum(loop.function.name in args.function for loop in digests.loops())
    failed = False
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        for name in args.target or CHOICES:
            if reason := obstacle(name):
                print(f"{name}: skipped: {reason}", flush=True)
                failed |= bool(args.target)
                continue
            found = [
                x for part in pool.map(partial(differences, name), args.function) for x in part
            ]
            print(f"{name}: {total - len(found)} of {total} match", *found, sep="\n  ", flush=True)
            failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
