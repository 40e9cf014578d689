"""Reading the package's own source, for what a warm start must know without importing it."""

import ast
import hashlib
import os
from functools import cache
from importlib import import_module
from math import inf

import mathkern
from mathkern.catalogue import Function

_ROOT = os.path.dirname(mathkern.__file__)


@cache
def files() -> list[str]:
    """The package's code and coefficients. A zipped package has none."""
    return sorted(
        {
            os.path.join(folder, name)
            for root in (_ROOT, *import_module("mathkern.coefficients").__path__)
            for folder, _, names in os.walk(root)
            for name in names
            if name.endswith((".py", ".toml"))
        }
    )


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


@cache
def fingerprint(part: str = "") -> str:
    """It changes with the release, and with any edit to the package or to this part of it."""
    start = os.path.join(_ROOT, part) if part else ""
    contents = [_read(path) for path in files() if path.startswith(start)]
    return hashlib.sha256(b"\0".join([mathkern.__version__.encode(), *contents])).hexdigest()[:32]


def are_as_imported() -> bool:
    """Whether the modules in memory are known to match the files. An upgrade may replace those."""

    def changed(status: os.stat_result) -> float:
        # On Windows, st_ctime is the time of creation.
        return max(status.st_ctime, status.st_mtime) if os.name == "nt" else status.st_ctime

    try:
        return max(map(changed, map(os.stat, files())), default=inf) < mathkern._IMPORT_TIME
    except OSError:
        return False


@cache
def _docstrings(family: str) -> dict[str, str]:
    path = os.path.join(_ROOT, "kernels", f"{family}.py")
    statements = ast.parse(_read(path)).body if os.path.isfile(path) else []
    functions = [node for node in statements if isinstance(node, ast.FunctionDef)]
    return {node.name: ast.get_docstring(node) or "" for node in functions}


def method(function: Function) -> str:
    """The docstring of a function's kernel."""
    return _docstrings(function.family).get(function.name, "")
