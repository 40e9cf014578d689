"""Work that is done once, on first use: importing, compiling and loading.

It runs on a thread of its own, under one lock that `fork` waits for. So neither Ctrl-C, a signal
handler nor a forked child meets an import that is half done, and the caller's stack may be small.
Garbage is not collected meanwhile, so that no `__del__` meets one either.
"""

import gc
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, TypeVar

Result = TypeVar("Result")

_STACK_BYTES = 16 << 20

_working, _starting = threading.RLock(), threading.RLock()
_this_thread = threading.local()

seconds_spent = 0.0
"""On all such work so far."""

if hasattr(os, "register_at_fork"):
    for _lock in (_starting, _working):
        os.register_at_fork(
            before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
        )


def first_use(task: Callable[..., Result], *arguments: Any) -> Result:
    """`task(*arguments)`. It must not import a module that the caller is in the middle of."""
    # A thread that is started while Python shuts down never runs.
    if getattr(_this_thread, "is_working", False) or sys.is_finalizing():
        return task(*arguments)
    results: list[Result] = []
    errors: list[BaseException] = []
    finished = threading.Event()

    def run() -> None:
        try:
            results.append(on_this_thread(task, *arguments))
        except BaseException as error:
            errors.append(error)
        finally:
            finished.set()

    thread = threading.Thread(target=run, name="mathkern", daemon=False)
    try:
        _start(thread)
    except RuntimeError:  # no more threads are allowed, or the interpreter is exiting
        run()
    while not finished.is_set():
        try:
            finished.wait()
        except BaseException as interruption:  # raised once the loop is there for NumPy's call
            errors.append(interruption)
    if thread.native_id:
        thread.join()
        outlive([thread.native_id])
    if errors:
        raise errors[0]
    return results[0]


def on_this_thread(task: Callable[..., Result], *arguments: Any) -> Result:
    """`first_use` for a caller that is inside an import, which another thread would wait for."""
    global seconds_spent
    with _working:
        if getattr(_this_thread, "is_working", False):
            return task(*arguments)
        thresholds, began = gc.get_threshold(), time.perf_counter()
        try:
            gc.set_threshold(0)  # unlike `gc.disable`, this is no switch that `timeit` also flips
            _this_thread.is_working = True
            return task(*arguments)
        finally:
            _this_thread.is_working = False
            seconds_spent += time.perf_counter() - began
            if gc.get_threshold()[0] == 0:
                gc.set_threshold(*thresholds)


def load(module: str) -> Any:
    """Import one of our modules that is seldom needed."""
    return on_this_thread(import_module, f"mathkern.{module}")


def _start(thread: threading.Thread) -> None:
    with _starting:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            thread.start()
        finally:
            threading.stack_size(usual)


def outlive(native_ids: Iterable[int]) -> None:
    """Wait for finished threads to leave Linux's count, which `fork` would otherwise warn of."""
    deadline = time.monotonic() + 1
    for native_id in set(native_ids) - {threading.get_native_id()}:  # gevent's all run on this one
        while os.path.exists(f"/proc/self/task/{native_id}") and time.monotonic() < deadline:
            time.sleep(0)
