"""`mathkern export`."""

import argparse

from mathkern.export import write, write_libm
from mathkern.export.objects import PROCESSORS
from mathkern.options import split_words


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("functions", nargs="*", metavar="FUNCTION", help="names, or 'all'")
    add("-o", "--output", metavar="FILE",
        help="a header for C, C++, OpenCL and CUDA (by default, mathkern.h), or an object (.o) "
        "with vector loops, which gets a header beside it")  # fmt: skip
    add("--libm", action="store_true",
        help="write a library that stands in for libm and libmvec: libmathkern.so, or another .so "
        "or .a. It has all of C's functions, unless some are named")  # fmt: skip
    add("--dtype", action="append", metavar="TYPE", help="float32 or float64; by default, both")
    add("--correctly-rounded", action="store_true", help="the correctly rounded forms instead")
    add("--cpu", help=f"for an object or a library: native (the default), {', '.join(PROCESSORS)}")


def run(options: argparse.Namespace) -> int:
    writer, default = (write_libm, "libmathkern.so") if options.libm else (write, "mathkern.h")
    written = writer(
        options.output or default,
        split_words(options.functions),
        dtypes=split_words(options.dtype),
        correctly_rounded=options.correctly_rounded,
        cpu=options.cpu,
    )
    print("wrote", " and ".join(map(str, written)))
    return 0
