"""Command-line values that more than one command reads."""

import argparse
import os
import re
from collections.abc import Iterable
from pathlib import Path

_TYPE_NAMES = {"half": "float16", "single": "float32", "double": "float64", "bf16": "bfloat16"}


def split_words(typed: Iterable[str] | None) -> list[str]:
    """Split at commas and spaces, without case and without a module in front."""
    text = " ".join(typed or ()).lower().replace("-", "_")
    return re.sub(r"\b(mk|mathkern|np|numpy|scipy\.special)\.|,|\(x?\)", " ", text).split()


def type_name(word: str) -> str:
    """float32 for `F32`, `fp32`, `single` or `np.float32`. A bare `float` could be either."""
    word = re.sub(r"^(np|numpy)\.", "", word.strip().lower())
    return _TYPE_NAMES.get(word) or re.sub(r"^(?:fp?|binary)(16|32|64)$", r"float\1", word)


def accept_minus(parser: argparse.ArgumentParser) -> None:
    """Take -pi/4 and -hypot(x, 1) for values. argparse has no public way to."""
    parser._negative_number_matcher = re.compile(r"-[^-]")
    abbreviated = parser._get_option_tuples
    vars(parser)["_get_option_tuples"] = lambda word: abbreviated(word) if word[1] == "-" else []


def writable(name: str) -> Path:
    """A file for the results, refused now if writing it would fail after the work is done."""
    path = Path(os.path.expanduser(name))
    if path.is_dir():
        raise ValueError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ValueError(f"cannot write {path}: permission denied")
    return path
