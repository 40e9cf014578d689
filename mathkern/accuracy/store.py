"""Finished parts of long runs, on disk, so that only what has changed is measured again."""

import hashlib
import json
import platform
from dataclasses import asdict
from functools import cache
from importlib.metadata import version

from mathkern.accuracy.subject import Subject
from mathkern.accuracy.tally import ErrorTally
from mathkern.compiler import cache as loop_cache
from mathkern.compiler import sources
from mathkern.compiler.host import host
from mathkern.compiler.loop import loop_module
from mathkern.compiler.operands import Loop


@cache
def key(subject: Subject, library: str) -> str:
    """A hash of what the subject compiles to, of its promises, and of the code that judges it."""
    function = subject.function
    if library == "numpy":
        code = version("scipy") if str(function.usual).startswith("scipy") else ""
    else:
        loop = Loop.of(function, subject.format, correctly_rounded=subject.correctly_rounded)
        code = str(loop_module(loop, host()))
    promises = subject.bound, subject.range, function.parity, function.ordinary
    setting = host(), platform.libc_ver(), version("numpy"), version("llvmlite")
    own = sources.fingerprint("accuracy")
    return hashlib.sha256(f"{code} {promises} {setting} {own}".encode()).hexdigest()


def load(name: str, key: str) -> ErrorTally | None:
    stored = loop_cache.load(name, key)
    return ErrorTally.from_json(json.loads(stored)) if stored else None


def save(name: str, key: str, tally: ErrorTally) -> None:
    loop_cache.store(name, key, json.dumps(asdict(tally)).encode())
