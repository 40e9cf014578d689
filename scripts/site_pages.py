"""A MkDocs hook that adds the pages from outside docs/, and an API reference from the docstrings.

The ufuncs are made at run time, so their docstrings are read from the objects themselves.
"""

import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from mkdocs.structure.files import File

import mathkern
from mathkern.catalogue import OTHER_NAMES, REEXPORTS

ROOT = Path(__file__).parents[1]
OUTSIDE = "README.md", "CHANGELOG.md", "CONTRIBUTING.md", "LICENSE"
MODULES = {"cuda": ("from_ufunc", "ptx"), "export": None, "remez": None}
"""Each with the names to list, unless that is its `__all__`."""


def on_files(files: Any, config: Any) -> None:
    for name in OUTSIDE:
        text = (ROOT / name).read_text("utf-8").replace("](docs/", "](")
        files.append(File.generated(config, name, content=text))
    files.append(File.generated(config, "api.md", content="\n\n".join(api())))


def on_page_markdown(markdown: str, **_: Any) -> str:
    """The site holds no source code, so a link to some becomes plain text."""
    for name in OUTSIDE:
        markdown = markdown.replace(f"](../{name}", f"]({name}")
    return re.sub(r"\[([^]]+)\]\(\.\./(?![^)]*\.md)[^)]*\)", r"\1", markdown)


def api() -> Iterator[str]:
    yield "# API"
    own = sorted(set(import_module("mathkern").__all__) - {*OTHER_NAMES, *REEXPORTS})
    ufuncs = [name for name in own if isinstance(getattr(mathkern, name), np.ufunc)]
    yield "## Functions"
    yield from (entry(mathkern, name) for name in own if name not in ufuncs)
    for name, members in MODULES.items():
        module = import_module(f"mathkern.{name}")
        yield f"## {module.__name__}\n\n{prose(module)}"
        yield from (entry(module, member) for member in members or module.__all__)
    yield f"## mathkern.correctly_rounded\n\n{prose(mathkern.correctly_rounded)}"
    yield "## Ufuncs\n\nEach also takes NumPy's `out=`, `where=`, `dtype=` and the rest."
    yield from (entry(mathkern, name) for name in ufuncs)


def entry(module: Any, name: str) -> str:
    member = getattr(module, name)
    if isinstance(member, np.ufunc):  # NumPy puts its signature before our docstring
        arguments = "x" if member.nin == 1 else ", ".join(f"x{k + 1}" for k in range(member.nin))
        signature, text = f"({arguments})", prose(member).partition("\n\n")[2]
    else:
        signature = untyped(inspect.signature(member)) if inspect.isfunction(member) else ""
        text = prose(member)
    return f"### `{name}`\n\n```python\n{module.__name__}.{name}{signature}\n```\n\n{text}"


def untyped(signature: inspect.Signature) -> str:
    """Spelled out, NumPy's types would fill a paragraph."""
    parameters = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return str(inspect.Signature(parameters))


def prose(documented: object) -> str:
    """A docstring as Markdown. Outside code, the `*` of a formula is no emphasis."""
    code_or_symbol = r"(?m)(`[^`]*`|^    .*)|([*_\[\]])"
    return re.sub(code_or_symbol, lambda m: m[1] or f"\\{m[2]}", inspect.getdoc(documented) or "")
