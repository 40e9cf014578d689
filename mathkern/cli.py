"""The command line: `mathkern accuracy`, `mathkern fit` and `mathkern info`."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from mathkern import __version__

COMMANDS = {
    "accuracy": ("mathkern.accuracy.command", "measure the error of each function"),
    "fit": ("mathkern.remez.command", "fit a minimax polynomial or rational function"),
    "info": ("mathkern.info", "show the CPU, vector width, threads and cache"),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Exit with 1 if a check fails, and with 2 for bad input."""
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(prog="mathkern", description="A vectorized libm.")
    parser.add_argument("--version", action="version", version=f"mathkern {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, (module_name, summary) in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if name in argv[:1]:  # the others' imports are slow
            module = import_module(module_name)
            module.add_arguments(subparser)
    args = parser.parse_args(argv)
    try:
        return int(module.run(args))
    except (ValueError, OSError) as error:
        print(f"mathkern {args.command}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
