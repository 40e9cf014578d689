"""Compiled objects on disk. Whatever goes wrong here costs a compilation and nothing more."""

import hashlib
import os
import re
import stat
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from mathkern.compiler import sources

LIMIT_BYTES = 64 << 20
"""Past this, the objects that have gone longest unused are deleted."""

_OWN_FILE = re.compile(r"[\w-]+-[0-9a-f]{24}\.loop(\.[0-9a-f]+)?")
_UNUSABLE = OSError, RuntimeError  # the second, for a user with no home folder
_NO_WAIT = getattr(os, "O_NONBLOCK", 0)  # opening a FIFO would wait for a writer
_USER = os.getuid() if hasattr(os, "getuid") else None


def folder() -> Path:
    if chosen := os.environ.get("MATHKERN_CACHE_DIR", "").strip():
        return Path(chosen).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("mathkern", appauthor=False)


def obtain(name: str, key: str, make: Callable[[], bytes]) -> bytes:
    """What `make()` gives, from the disk if it can. `key` is what it needs beside the package."""
    key = _whole_key(name, key)
    code = load(name, key)
    if code is None:
        code = make()
        if sources.are_as_imported():
            store(name, key, code)
    return code


def has(name: str, key: str) -> bool:
    """Whether `obtain` would find it."""
    return load(name, _whole_key(name, key)) is not None


def _whole_key(name: str, key: str) -> str:
    import llvmlite

    interpreter = EXTENSION_SUFFIXES  # they name its ABI
    return f"{name} {key} {sources.fingerprint()} {llvmlite.__version__} {interpreter}"


def load(name: str, key: str) -> bytes | None:
    """The object stored under this key, if it is whole and only this user could have written it."""
    try:
        path = _path(name, key)
        with open(path, "rb", opener=lambda file, flags: os.open(file, flags | _NO_WAIT)) as file:
            if not _is_own_file(os.fstat(file.fileno())):
                return None
            checksum, code = file.read(32), file.read()
    except _UNUSABLE:
        return None
    if checksum != _checksum(key, code):
        return None
    with suppress(OSError):
        os.utime(path)
    return code


def _is_own_file(status: os.stat_result) -> bool:
    is_open = status.st_uid != _USER or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return stat.S_ISREG(status.st_mode) and not (_USER is not None and is_open)


def store(name: str, key: str, code: bytes) -> None:
    with suppress(*_UNUSABLE):
        path = _path(name, key)
        draft = path.with_name(f"{path.name}.{os.urandom(8).hex()}")
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        try:
            draft.touch(0o600, exist_ok=False)
            draft.write_bytes(_checksum(key, code) + code)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        _prune()


def contents() -> list[tuple[Path, os.stat_result]]:
    """The cache's files, the most recently used first. Others may share their folder."""
    found = []
    with suppress(*_UNUSABLE):
        for path in folder().iterdir():
            if _OWN_FILE.fullmatch(path.name):
                with suppress(OSError):
                    found.append((path, path.stat()))
    return sorted(found, key=lambda file: -file[1].st_mtime)


def describe() -> str:
    sizes = [status.st_size for _, status in contents()]
    try:
        return f"{folder()} ({len(sizes)} files, {sum(sizes) >> 10} of {LIMIT_BYTES >> 10} KiB)"
    except RuntimeError:
        return "none, for want of a home folder: set MATHKERN_CACHE_DIR"


def _prune() -> None:
    total = 0
    for path, status in contents():
        total += status.st_size
        if total > LIMIT_BYTES:
            with suppress(OSError):
                path.unlink()


def _path(name: str, key: str) -> Path:
    return folder() / f"{name}-{hashlib.sha256(f'{_USER} {key}'.encode()).hexdigest()[:24]}.loop"


def _checksum(key: str, code: bytes) -> bytes:
    return hashlib.sha256(key.encode() + code).digest()
