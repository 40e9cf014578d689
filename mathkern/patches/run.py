"""`mathkern run`: Python with all three patches, in a program and in the Pythons it starts."""

import argparse
import os
import re
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from mathkern.patches.automatic import ROUNDED, VARIABLE

_OWN_OPTIONS = "--correctly-rounded", "-h", "--help"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "mathkern run [--correctly-rounded] (SCRIPT | -m MODULE | -c CODE) [ARGUMENT ...]"
    )
    parser.epilog = "Whatever follows these options goes to python as it is."
    parser.add_argument(
        "--correctly-rounded",
        action="store_true",
        help="use the correctly rounded functions wherever they exist",
    )


def parse(parser: argparse.ArgumentParser, words: Sequence[str]) -> argparse.Namespace:
    """argparse alone would take the program's options for ours."""
    start = next((k for k, word in enumerate(words) if word not in _OWN_OPTIONS), len(words))
    options, rest = parser.parse_args(words[:start]), list(words[start:])
    options.arguments = rest[1:] if rest[:1] == ["--"] else rest
    if not options.arguments:
        parser.error("name a script, or a module after -m")
    if re.fullmatch(r"python[\d.]*(\.exe)?", first := Path(options.arguments[0]).name):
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
    paths = str(Path(__file__).with_name("site")), os.environ.get("PYTHONPATH")
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        VARIABLE: ROUNDED if options.correctly_rounded else "ordinary",
        "MATHKERN_RUN_PYTHON": f"{sys.prefix} {sys.hexversion}",
    }
    command = [sys.executable, *options.arguments]
    if os.name != "nt":
        os.execve(sys.executable, command, environment)
    # Windows has no exec. Ctrl-C and Ctrl-Break reach the program too, which decides.
    for name in ("SIGINT", "SIGBREAK"):
        signal.signal(getattr(signal, name), lambda *_: None)
    status = subprocess.call(command, env=environment)
    return status - (status >> 31 << 32)  # `sys.exit` takes a signed 32-bit number there
