"""The command line: `mathkern` and one of the `COMMANDS`."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from mathkern import __version__

COMMANDS = {
    "accuracy": ("mathkern.accuracy.command", "measure the error of each function"),
    "compile": ("mathkern.precompile", "fill the cache of machine code ahead of time"),
    "export": ("mathkern.export.command", "write functions for C, C++, OpenCL and CUDA programs"),
    "fit": ("mathkern.remez.command", "fit a minimax polynomial or rational function"),
    "info": ("mathkern.info", "show the CPU, vector width, threads and cache"),
    "run": ("mathkern.patches.run", "run a Python program with NumPy, SciPy and Numba patched"),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Exit with 1 if a check fails, and with 2 for bad input."""
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(prog="mathkern", description="A vectorized libm.")
    parser.add_argument("--version", action="version", version=f"mathkern {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (_, summary) in COMMANDS.items():
        commands.add_parser(name, help=summary, description=summary)
    name = parser.parse_args(argv[:1]).command
    try:
        module = import_module(COMMANDS[name][0])  # only this one, since each is slow
        module.add_arguments(commands.choices[name])
        parse = getattr(module, "parse", argparse.ArgumentParser.parse_intermixed_args)
        try:
            return int(module.run(parse(commands.choices[name], argv[1:])))
        finally:
            sys.stdout.flush()
    except BrokenPipeError:  # as in `| head`. Python would flush again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError) as error:
        print(f"mathkern {name}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
