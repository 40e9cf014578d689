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
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from llvmlite import ir

from mathkern.accuracy import digests
from mathkern.accuracy.floats import Array, dtype_of
from mathkern.catalogue import FUNCTIONS
from mathkern.lanes.compiler import object_code
from mathkern.target import TARGETS, host
from mathkern.ufuncs.abi import Loop
from mathkern.ufuncs.codegen.loop import loop_module
from mathkern.ufuncs.standalone import compile_loop
from mathkern.ufuncs.threads import get_num_threads

CHOICES = ["scalar", *TARGETS]
"""`scalar` is this processor with one lane."""
LINKER, EMULATOR = "aarch64-linux-gnu-ld", "qemu-aarch64"
WORD = ir.IntType(64)
READ, WRITE, EXIT = 63, 64, 93  # Linux's system calls on AArch64


def obstacle(name: str) -> str | None:
    """Why a target cannot run here."""
    target = TARGETS.get(name)
    if target is None:
        return None
    if not target.is_x86:
        missing = [tool for tool in (LINKER, EMULATOR) if not shutil.which(tool)]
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
    starts = [count * sum(loop.sizes[:k]) for k in range(len(loop.sizes) + 1)]
    module = loop_module(loop, target)
    add_entry(module, count, starts)
    with TemporaryDirectory() as folder:
        code, program, operands = (Path(folder, file) for file in ("loop.o", "loop", "operands"))
        code.write_bytes(object_code(module, target))
        operands.write_bytes(b"".join(x.tobytes() for x in arguments))
        # With no C library, a loop that calls libm fails to link.
        subprocess.run([LINKER, "-static", code, "-o", program], check=True)
        with operands.open("rb") as source:
            memory = subprocess.check_output([EMULATOR, program], stdin=source)
    dtypes: dict[str, Any] = {"f": dtype_of(loop.format), "i": np.int32, "?": np.bool_}
    outputs = zip(loop.function.outputs, starts[len(arguments) :], strict=False)
    return tuple(np.frombuffer(memory, dtypes[kind], count, start) for kind, start in outputs)


def add_entry(module: ir.Module, count: int, starts: list[int]) -> None:
    """A `_start` that reads the operands, laid end to end, runs the loop, and writes them back."""
    builder = ir.IRBuilder(
        ir.Function(module, ir.FunctionType(ir.VoidType(), []), "_start").append_basic_block()
    )
    base = builder.ptrtoint(builder.alloca(WORD, starts[-1] // 8 + 1), WORD)
    table = builder.alloca(WORD, len(starts))
    for k, start in enumerate(starts):
        builder.store(builder.add(base, WORD(start)), builder.gep(table, [WORD(k)]))

    def system_call(number: int, file: int) -> None:
        operands = [WORD(number), WORD(file), base, WORD(starts[-1])]
        registers = "={x0},{x8},{x0},{x1},{x2},~{memory}"
        builder.asm(ir.FunctionType(WORD, [WORD] * 4), "svc 0", registers, operands, True)

    system_call(READ, 0)
    builder.call(module.globals["loop"], [WORD(count), builder.ptrtoint(table, WORD), WORD(0)])
    system_call(WRITE, 1)
    system_call(EXIT, 0)
    builder.unreachable()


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
