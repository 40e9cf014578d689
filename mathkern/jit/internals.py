"""Every private name of Numba and llvmlite that compiled calls rely on."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba.core import types
from numba.core.caching import IndexDataCacheFile
from numba.core.codegen import CPUCodeLibrary
from numba.core.registry import cpu_target
from numba.core.typing.npydecl import Numpy_rules_ufunc
from numba.core.typing.templates import AbstractTemplate

from mathkern.compiler import sources

PREFIX = "mathkern.form."
"""How the LLVM name of every form begins."""


def release_mark() -> str:
    """A name that is declared beside the forms, and that only this release's code has."""
    return f"{PREFIX}of.{sources.fingerprint()}"


class Library:
    """One of Numba's code libraries, linked and about to be optimized."""

    def __init__(self, library: Any, optimize: Callable[[Any], None]) -> None:
        self._library, self._optimize = library, optimize

    @property
    def processor(self) -> tuple[str, str, str]:
        """LLVM's triple, CPU and features."""
        return self._library.codegen.magic_tuple()  # type: ignore[no-any-return]

    @property
    def module(self) -> binding.ModuleRef:
        return self._library._final_module

    @module.setter
    def module(self, module: binding.ModuleRef) -> None:
        module.name, self._library._final_module = self.module.name, module

    def optimize(self) -> None:
        self._optimize(self._library)

    def share(self) -> None:
        """Libraries that call this one get the module as it is now, whatever becomes of it."""
        shared = self.module.clone()
        for function in shared.functions:
            if not function.is_declaration and function.linkage == binding.Linkage.external:
                function.linkage = "linkonce_odr"
        self._library._shared_module = shared


def around_optimization(optimize: Callable[[Library], None]) -> None:
    """Hand over each library that names a form. The others never notice."""
    usual = CPUCodeLibrary._optimize_final_module

    @wraps(usual)
    def hook(library: Any) -> None:
        if any(function.name.startswith(PREFIX) for function in library._final_module.functions):
            optimize(Library(library, usual))
        else:
            usual(library)

    CPUCodeLibrary._optimize_final_module = hook  # type: ignore[method-assign]


def refuse_stale_kernels() -> None:
    """Numba checks only the file that defines a cached function, which holds our kernels too.

    An entry with another release's is taken for missing, so Numba compiles and overwrites it.
    """
    usual = IndexDataCacheFile.load

    def holds(entry: Any, name: str) -> bool:
        if isinstance(entry, tuple):
            return any(holds(part, name) for part in entry)
        return isinstance(entry, bytes) and name.encode() in entry

    @wraps(usual)
    def load(file: Any, key: Any) -> Any:
        entry = usual(file, key)
        return None if holds(entry, PREFIX) and not holds(entry, release_mark()) else entry

    IndexDataCacheFile.load = load  # type: ignore[method-assign]


def is_ufunc_loop(function: binding.ValueRef) -> bool:
    """Whether this is the loop that `vectorize` or `guvectorize` hands to NumPy."""
    return not function.is_declaration and function.name.startswith(("__ufunc__.", "__gufunc__."))


def add_function(
    ufunc: np.ufunc, infer: Callable[[Any, Any], Any], lower: Callable[..., ir.Value]
) -> None:
    """Teach the CPU target a function, at once, since it may be in the middle of typing a call."""

    class Template(AbstractTemplate):
        key, prefer_literal = ufunc, True

        def generic(self, positional: Any, keywords: Any) -> Any:
            return infer(positional, keywords)

    cpu_target.typing_context.insert_user_function(ufunc, Template)
    cpu_target.target_context.insert_func_defn([(lower, ufunc, (types.VarArg(types.Any),))])


def resolve_call(function: object, arguments: Sequence[Any]) -> Any:
    return cpu_target.typing_context.resolve_function_type(function, tuple(arguments), {})


def result_shape(ufunc: np.ufunc, arguments: Sequence[Any]) -> tuple[int, Any]:
    """The dimensions and the layout of a new result. It checks the outputs that are given."""
    _, _, dimensions, layout = Numpy_rules_ufunc._handle_inputs(ufunc, arguments, {})
    return dimensions, layout


def broadcast(
    context: Any,
    builder: ir.IRBuilder,
    signature: Any,
    values: Sequence[ir.Value],
    ufunc: np.ufunc,
    element: Callable[[Sequence[ir.Value], Any], ir.Value],
) -> ir.Value:
    """Emit Numba's loop over scalars and arrays, with `element(values, signature)` inside."""
    from numba.np import npyimpl

    class Element(npyimpl._Kernel):
        def generate(self, *values: ir.Value) -> ir.Value:
            return element(values, self.outer_sig)

    return npyimpl.numpy_ufunc_kernel(context, builder, signature, values, ufunc, Element)


def add_attributes(function: ir.Function, attributes: str) -> None:
    """llvmlite's own `add` knows only a few of LLVM's attributes."""
    set.add(function.attributes, attributes)


def freeze(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """LLVM's `freeze`, for which llvmlite has no method."""
    instruction = ir.Instruction(builder.block, value.type, "freeze", [value])
    builder._insert(instruction)
    return instruction
