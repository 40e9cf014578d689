"""Getting machine code into this process: from the cache if it is there, else from the compiler."""

import ctypes
import functools
import os
from collections.abc import Callable
from importlib import import_module
from itertools import count
from typing import Any, ParamSpec, TypeVar

from mathkern.compiler import cache, native
from mathkern.compiler.operands import Loop
from mathkern.startup import first_use

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

Symbols = Callable[[str], int]
"""From a name in a loaded object to its address."""

_PYTHON_FUNCTIONS = (
    *("PyErr_Fetch", "PyErr_Occurred", "PyErr_Restore", "Py_DecRef", "Py_IncRef"),
    *("PyObject_CallNoArgs", "PyObject_CallOneArg", "PyGILState_Ensure", "PyGILState_Release"),
    *("PyEval_SaveThread", "PyEval_RestoreThread", "PyTuple_GetItem", "PyTuple_Size"),
    *("PyDict_GetItem", "PyLong_AsVoidPtr", "PyThread_tss_get", "PyThread_tss_set"),
    *("PyObject_Vectorcall", "PySequence_Contains", "PySequence_Size", "PySequence_GetItem"),
    *("PyObject_GetBuffer", "PyErr_BadArgument"),
    *("PyThread_start_new_thread", "PyThread_get_thread_native_id"),
    *(f"PyThread_{verb}_lock" for verb in ("allocate", "acquire", "release", "free")),
)
_C_FUNCTIONS = (
    *("calloc", "free", "memcpy", "memmove", "memset"),
    # These are exact. A processor that lacks the instructions calls them.
    *(name + suffix for name in ("floor", "ceil", "rint", "trunc") for suffix in ("", "f")),
)

PROVIDED = "mathkern.provided."
"""How the name of every symbol in `provided` begins."""

provided: dict[str, int] = {}
"""Addresses that differ from run to run. Code that is loaded later may refer to them by name."""

_linked: dict[str, Symbols] = {}
_serial = count()


def in_default_mode(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """For whatever expands a kernel: Python works out its constants in the thread's float mode."""

    @functools.wraps(function)
    def guarded(*arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
        guard = link("guard", "compiler.float_mode.guard_module")("call_in_default_mode")
        task = ctypes.py_object(functools.partial(function, *arguments, **options))
        return native.call(guard, ctypes.py_object, task)  # type: ignore[no-any-return]

    return guarded


def loop_address(loop: Loop) -> int:
    return link(str(loop), "compiler.loop.loop_module", loop)("loop")


def quick_loop_address(loop: Loop) -> int:
    return link(f"{loop}-quick", "compiler.loop.quick_module", loop, quickly=True)("loop")


def link(name: str, emitter: str, *arguments: Any, quickly: bool = False) -> Symbols:
    """Load the IR that `mathkern.<emitter>(*arguments, host())` makes. No other has this name."""

    def link_once() -> None:
        if name not in _linked:
            _linked[name] = load(object_code(name, emitter, *arguments, quickly=quickly))

    if name not in _linked:
        first_use(link_once)
    return _linked[name]


def is_cached(name: str) -> bool:
    from mathkern.compiler import host

    return cache.has(name, str(host.description()))


def is_compiled(loop: Loop) -> bool:
    """Whether `loop_address` would have nothing to compile."""
    return str(loop) in _linked or is_cached(str(loop))


def object_code(name: str, emitter: str, *arguments: Any, quickly: bool = False) -> bytes:
    """What `link` loads. Call this within `first_use`."""
    from mathkern.compiler import host

    def make() -> bytes:
        from mathkern.compiler.backend import loadable_code

        module, _, function = emitter.rpartition(".")
        emit, target = getattr(import_module(f"mathkern.{module}"), function), host.host()
        return loadable_code(emit(*arguments, target), target, quickly)

    return cache.obtain(name, str(host.description()), make)


def load(code: bytes) -> Symbols:
    """Both linkers keep an object's parts together, within reach of its 32-bit offsets."""
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    look_up = (_link_on_linux if "linux" in binding.get_process_triple() else _link)(code)
    return functools.cache(functools.partial(first_use, look_up))


def _link_on_linux(code: bytes) -> Symbols:
    """JITLink reaches far symbols through stubs, and raises where the older linker would abort."""
    from llvmlite import binding

    library, name = binding.JITLibraryBuilder().add_object_img(code), f"mathkern{next(_serial)}"
    for symbol, address in _outside_symbols(code).items():
        library.import_symbol(symbol, address)
    native.immortal(library.link(_engine(), name))
    return lambda symbol: int(native.immortal(_engine().lookup(name, symbol))[symbol])


def _link(code: bytes) -> Symbols:
    """The older linker, which Numba uses on every system. llvmlite has no JITLink on Windows."""
    from llvmlite import binding

    for symbol, address in _outside_symbols(code).items():
        binding.add_symbol(symbol, address)
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _machine(), use_lmm=True)
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return native.immortal(engine).get_global_value_address  # type: ignore[no-any-return]


@functools.cache
def _engine() -> Any:
    from llvmlite import binding

    engine = binding.create_lljit_compiler(_machine(), use_jit_link=True, suppress_errors=True)
    return native.immortal(engine)


def _machine() -> Any:
    from llvmlite import binding

    return binding.Target.from_triple(binding.get_process_triple()).create_target_machine()


def _outside_symbols(code: bytes) -> dict[str, int]:
    return {name: at for name, at in (_c_symbols() | provided).items() if name.encode() in code}


@functools.cache
def _c_symbols() -> dict[str, int]:
    """Each comes from a named library, and not from whichever one is found first."""
    c = ctypes.CDLL("ucrtbase" if os.name == "nt" else None)
    libraries = dict.fromkeys(_PYTHON_FUNCTIONS, ctypes.pythonapi) | dict.fromkeys(_C_FUNCTIONS, c)
    if os.name == "nt":
        libraries["__chkstk"] = ctypes.CDLL("ntdll")
    else:
        libraries |= dict.fromkeys(("bzero", "mincore"), c)
    return {name: native.address_in(library, name) for name, library in libraries.items()}
