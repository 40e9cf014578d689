"""Reading the package's own source, for what a warm start must know without importing it."""

import ast
import hashlib
import os
import re
from collections.abc import Iterable
from functools import cache
from math import inf

import mathkern
from mathkern.catalogue import Function

_ROOT = os.path.dirname(mathkern.__file__)
_COEFFICIENTS = os.path.join(_ROOT, "coefficients")
_IMPORT = re.compile(r"from mathkern([\w.]*) import (\([^)]*|.*)")
_LOAD = re.compile(r"""(?<![\w.])(?:coefficients\.)?load\((?!family: )(?:"(\w+)"\))?""")


@cache
def _read(path: str) -> str:
    with open(path, encoding="utf-8") as file:
        return file.read()


@cache
def _path(module: str) -> str | None:
    """The file of a module that is named from the package down, as `lanes.scope` is."""
    stem = os.path.join(_ROOT, *module.split("."))
    return next(filter(os.path.isfile, (f"{stem}.py", os.path.join(stem, "__init__.py"))), None)


@cache
def _uses(path: str) -> set[str]:
    """The modules that a file imports, and the coefficients that it loads."""
    if not path.endswith(".py"):
        return set()
    modules, text = set(), _read(path)
    for package, names in _IMPORT.findall(text):
        modules |= {package} | {f"{package}.{name}" for name in re.findall(r"\b[a-z]\w*", names)}
    used = {_path(module[1:]) for module in modules if module}
    if _path("numerics.coefficients") in used:
        for family in _LOAD.findall(text):  # a family that is not spelled out may be any
            names = [f"{family}.toml"] if family else os.listdir(_COEFFICIENTS)
            used |= {os.path.join(_COEFFICIENTS, name) for name in names}
    return {path for path in used if path and os.path.isfile(path)}


def closure(modules: Iterable[str]) -> list[str]:
    """The files that these modules are made from, directly or not."""
    found: set[str] = set()
    pending = {path for module in modules if (path := _path(module))}
    while pending:
        found |= pending
        pending = {used for path in pending for used in _uses(path)} - found
    return sorted(found)


def digest(paths: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(map(_read, paths)).encode()).hexdigest()


def are_as_imported(paths: Iterable[str]) -> bool:
    """Whether the modules in memory are known to match these files.

    They may not after an upgrade or an edit, and a zipped or frozen package has no files to key on.
    """
    try:
        return max((os.stat(path).st_ctime for path in paths), default=inf) < mathkern._IMPORT_TIME
    except OSError:
        return False


@cache
def _docstrings(family: str) -> dict[str, str]:
    path = _path(f"kernels.{family}")
    statements = ast.parse(_read(path)).body if path else []
    functions = [node for node in statements if isinstance(node, ast.FunctionDef)]
    return {node.name: ast.get_docstring(node) or "" for node in functions}


def method(function: Function) -> str:
    """The docstring of a function's kernel."""
    return _docstrings(function.family).get(function.name, "")
