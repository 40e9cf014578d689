"""`mathkern info`: what this machine gets, and whether it gives the right bits."""

import argparse
import platform
from importlib.metadata import version

import mathkern
from mathkern.compiler import cache, tuning
from mathkern.compiler.host import host
from mathkern.ufuncs import threads


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--verify",
        action="store_true",
        help="check every function's results against the digests of this release",
    )


def run(args: argparse.Namespace) -> int:
    for label, fact in _facts().items():
        print(f"{label:<10}{fact}", flush=True)
    if not args.verify:
        return 0
    from mathkern.accuracy.digests import verify

    tuning.QUICK_ELEMENTS = 0  # the tuned loops differ most between processors
    mismatches = verify()
    for mismatch in mismatches:
        print(f"{'mismatch':<10}{mismatch}")
    if not mismatches:
        print(f"{'verified':<10}every function gives the bits of this release")
    return 1 if mismatches else 0


def _facts() -> dict[str, str]:
    target = host()
    libraries = (f"{name} {version(name)}" for name in ("numpy", "numba", "llvmlite"))
    return {
        "mathkern": mathkern.__version__,
        "python": ", ".join((platform.python_version(), *libraries)),
        "cpu": f"{target.cpu} ({target.triple})",
        "vectors": f"{target.vector_bits} bits",
        "fma": "in hardware" if target.has_fma else "emulated: the same bits, but far slower",
        "threads": f"{threads.get_num_threads()} (usable cores: {threads.usable_cores()})",
        "cache": cache.describe(),
    }
