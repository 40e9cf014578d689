"""Check the committed digests on the loops that other processors get. Exit 1 on a difference.

A target of this architecture whose instructions this processor lacks is a failure too: name those
that it has with --target. `.ci/systems` runs AArch64 code under emulation.
"""

import argparse
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

from mathkern.accuracy import digests
from mathkern.accuracy.floats import Array
from mathkern.catalogue import MEASURED
from mathkern.compiler.host import host
from mathkern.compiler.operands import Loop
from mathkern.compiler.standalone import compile_loop
from mathkern.lanes.targets import TARGETS
from mathkern.ufuncs.threads import get_num_threads

CHOICES = ["scalar", *TARGETS]
"""`scalar` is this processor with one lane."""
KIN = ["scalar", *(name for name, target in TARGETS.items() if target.is_kin(host()))]


def obstacle(name: str) -> str | None:
    """Why a target cannot run here."""
    target = TARGETS.get(name)
    if target is None:
        return None
    return None if host().runs(target) else "this processor lacks its instructions"


def run_natively(name: str, loop: Loop, *arguments: Array) -> Any:
    target, lanes = (host(), 1) if name == "scalar" else (TARGETS[name], None)
    return compile_loop(loop, target, lanes)(*arguments)[0]


def differences(name: str, function: str) -> list[str]:
    loops = [loop for loop in digests.loops() if loop.function.name == function]
    return digests.verify(lambda loop: partial(run_natively, name, loop), loops)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--target",
        nargs="+",
        choices=CHOICES,
        default=KIN,
        help="default: all of this architecture",
    )
    parser.add_argument("--function", nargs="+", choices=MEASURED, default=MEASURED, metavar="F")
    parser.add_argument("--jobs", type=int, default=get_num_threads(), help="worker processes")
    args = parser.parse_args()
    total = sum(loop.function.name in args.function for loop in digests.loops())
    failed = False
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        for name in args.target:
            if reason := obstacle(name):
                print(f"{name}: not checked: {reason}", flush=True)
                failed = True
                continue
            found = [
                x for part in pool.map(partial(differences, name), args.function) for x in part
            ]
            print(f"{name}: {total - len(found)} of {total} match", *found, sep="\n  ", flush=True)
            failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
