"""`mathkern run`: Python with all three patches, in a program and in the Pythons it starts."""

import argparse
import os
import re
import sys
from collections.abc import Sequence

from mathkern.patches.automatic import REPORT, ROUNDED, VARIABLE

_OWN_OPTIONS = "--correctly-rounded", "--report", "-h", "--help"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "mathkern run [OPTION ...] [SCRIPT | -m MODULE | -c CODE] [ARGUMENT ...]"
    parser.epilog = (
        "Whatever follows these options goes to python as it is. "
        "With no program, python reads standard input."
    )
    parser.add_argument(
        "--correctly-rounded",
        action="store_true",
        help="use the correctly rounded functions wherever they exist",
    )
    parser.add_argument(
        "--report",
        action="store_true",
        help="at the end, list each patched function's calls, elements and time",
    )


def parse(parser: argparse.ArgumentParser, words: Sequence[str]) -> argparse.Namespace:
    """argparse alone would take the program's options for ours."""
    start = next((k for k, word in enumerate(words) if word not in _OWN_OPTIONS), len(words))
    options, rest = parser.parse_args(words[:start]), list(words[start:])
    options.arguments = rest[1:] if rest[:1] == ["--"] else rest
    first = os.path.basename(options.arguments[0]) if options.arguments else ""
    if re.fullmatch(r"python[\d.]*(\.exe)?", first):
        parser.error(f"leave out `{first}`: this command starts Python itself")
    _refuse_isolation(options.arguments)
    return options


def _refuse_isolation(arguments: Sequence[str]) -> None:
    words = iter(arguments)
    while (word := next(words, "")).startswith("-") and word not in ("-", "--"):
        flags, valued, value = re.findall(r"^-([^cmWX]*)(.?)(.*)", word, re.DOTALL)[0]
        if not word.startswith("--") and (found := re.search("[EIS]", flags)):
            raise ValueError(
                f"with -{found[0]}, Python would skip the code that applies the patches"
            )
        if valued in ("c", "m"):
            return
        if valued and not value:
            next(words, "")


def run(options: argparse.Namespace) -> int:
    """Every Python that inherits this environment imports `site/sitecustomize.py` as it starts."""
    paths = os.path.join(os.path.dirname(__file__), "site"), os.environ.get("PYTHONPATH")
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        VARIABLE: ROUNDED if options.correctly_rounded else "ordinary",
        "MATHKERN_RUN_PYTHON": f"{sys.prefix} {sys.hexversion}",
    }
    if options.report:
        environment[REPORT] = "1"
    command = [sys.executable, *options.arguments]
    if os.name != "nt":
        os.execve(sys.executable, command, environment)
    return _wait_for(command, environment)


def _wait_for(command: list[str], environment: dict[str, str]) -> int:
    """Windows has no exec. Ctrl-C and Ctrl-Break reach the program too, which decides."""
    import signal
    import subprocess

    for name in ("SIGINT", "SIGBREAK"):
        signal.signal(getattr(signal, name), lambda *_: None)
    status = subprocess.call(command, env=environment)
    return status - (status >> 31 << 32)  # `sys.exit` takes a signed 32-bit number there
