"""Getting machine code into this process: from the cache if it is there, else from the compiler."""

import functools
import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from importlib import import_module
from typing import Any, ParamSpec, TypeVar

from mathkern.ufuncs import cache, capi
from mathkern.ufuncs.abi import Loop

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

Symbols = Callable[[str], int]
"""From a name in a loaded object to its address."""

_PYTHON_FUNCTIONS = (
    *("PyErr_Fetch", "PyErr_Occurred", "PyErr_Restore", "Py_DecRef", "Py_IncRef"),
    *("PyObject_CallNoArgs", "PyObject_CallOneArg"),
    *("PyGILState_Ensure", "PyGILState_Release", "PyThread_start_new_thread"),
    *(f"PyThread_{verb}_lock" for verb in ("allocate", "acquire", "release", "free")),
)


def fork_safe_lock() -> AbstractContextManager[object]:
    """A reentrant lock that `fork` waits for, so that no child inherits work half done."""
    lock = threading.RLock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
    return lock


_linked: dict[str, Symbols] = {}
_lock = fork_safe_lock()


def runtime() -> Symbols:
    return link("runtime", "runtime")


def in_default_mode(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """For whatever expands a kernel: Python works out its constants in the thread's float mode."""

    @functools.wraps(function)
    def guarded(*arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
        task = functools.partial(function, *arguments, **options)
        result: Result = capi.call_with_object(runtime()("call_in_default_mode"), task)
        return result

    return guarded


def loop_address(loop: Loop) -> int:
    return link(str(loop), "loop", loop, also=[f"kernels.{loop.function.family}"])("loop")


def link(name: str, emitter: str, *arguments: Any, also: Sequence[str] = ()) -> Symbols:
    """Load the object that `codegen.<emitter>.<emitter>_module(*arguments, host())` describes.

    `name` tells it from every other, and `also` names the modules that the emitter finds by name.
    """

    def link_once() -> None:
        with _lock:
            if name not in _linked:
                _linked[name] = load(_object_code(name, emitter, arguments, also))

    if name not in _linked:
        _uninterrupted(link_once)
    return _linked[name]


def _object_code(name: str, emitter: str, arguments: Sequence[Any], also: Sequence[str]) -> bytes:
    from mathkern.target import host

    module = f"ufuncs.codegen.{emitter}"

    def make() -> bytes:
        from mathkern.lanes.compiler import object_code

        emit = getattr(import_module(f"mathkern.{module}"), f"{emitter}_module")
        return object_code(emit(*arguments, host()), host())

    return cache.obtain(name, str(host()), [module, "lanes.compiler", *also], make)


def load(code: bytes) -> Symbols:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    for function in _PYTHON_FUNCTIONS:
        binding.add_symbol(function, capi.python_function(function))
    machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine()
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    capi.immortal(engine)

    @functools.cache
    def address(symbol: str) -> int:
        with _lock:  # llvmlite takes a lock of its own, which a fork must not catch held
            return int(engine.get_global_value_address(symbol))

    return address


def _uninterrupted(task: Callable[[], None]) -> None:
    """Run a task where Ctrl-C cannot leave an import half done."""
    # A thread that is started while Python shuts down never runs.
    if threading.current_thread() is not threading.main_thread() or sys.is_finalizing():
        return task()
    errors: list[BaseException] = []
    finished = threading.Event()

    def run() -> None:
        try:
            task()
        except BaseException as error:
            errors.append(error)
        finally:
            finished.set()

    try:
        threading.Thread(target=run, name="mathkern compiler").start()
    except RuntimeError:  # no more threads are allowed, or the interpreter is exiting
        run()
    while not finished.is_set():
        try:
            finished.wait()
        except BaseException as interruption:  # raised once the loop is there for NumPy's call
            errors.append(interruption)
    if errors:
        raise errors[0]
