"""Acting on an optional library once the user has imported it, whether before us or after."""

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Action = Callable[[ModuleType], None]

_waiting: dict[str, list[Action]] = {}
_watched: dict[str, Action] = {}


def when_imported(name: str, action: Action) -> None:
    if sys.modules.get(name):
        action(import_module(name))  # waits, if another thread is still importing it
        return
    _waiting.setdefault(name, []).append(action)
    _install()


def after_each_import(package: str, action: Action) -> None:
    """Act on each module of a package that is imported from now on."""
    _watched[package] = action
    _install()


def is_loading(module: ModuleType) -> bool:
    return getattr(getattr(module, "__spec__", None), "_initializing", False)


def _install() -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


class _Finder:
    """Finds what the other finders would, and asks to be told when it has been loaded."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _waiting and _package(name) not in _watched:
            return None
        later = sys.meta_path[sys.meta_path.index(_Finder) + 1 :]
        for finder in later:
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                spec.loader = spec.loader and _Loader(spec)  # type: ignore[assignment]
                return spec
        return None


class _Loader:
    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        for action in _waiting.pop(self._spec.name, []):
            action(module)
        if watcher := _watched.get(_package(self._spec.name)):
            watcher(module)


def _package(name: str) -> str:
    return name.partition(".")[0]
