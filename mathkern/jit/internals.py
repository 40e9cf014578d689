"""Every private name of Numba and llvmlite that compiled calls rely on."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cache, wraps
from os.path import splitext
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba.core import types
from numba.core.caching import IndexDataCacheFile
from numba.core.codegen import CPUCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.cpu import CPUContext
from numba.core.registry import cpu_target
from numba.core.typing.npydecl import Numpy_rules_ufunc
from numba.core.typing.templates import AbstractTemplate

from mathkern.compiler import sources

PREFIX = "mathkern.form."
"""How the LLVM name of every form begins."""

COMPILER_LOCK = global_compiler_lock

_WEAK = binding.Linkage.linkonce_odr, binding.Linkage.weak_odr


def release_mark() -> str:
    """How a library's note begins. Only this release's code has it."""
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

    def simplify(self) -> None:
        """Run the passes that each function gets when it is added."""
        CPUCodeLibrary._optimize_functions.__wrapped__(self._library, self.module)  # type: ignore[attr-defined]

    def share(self) -> None:
        """Libraries that call this one get the module as it is now. Only the first call counts."""
        if self._library._shared_module is None:
            shared = self.module.clone()
            for function in shared.functions:
                if not function.is_declaration and function.linkage == binding.Linkage.external:
                    function.linkage = "linkonce_odr"
            self._library._shared_module = shared

    def _linked_names(self) -> set[str]:
        """Of the functions that came from other libraries."""
        modules = (each._shared_module for each in self._library._linking_libraries)
        return {f.name for module in modules for f in module.functions if not f.is_declaration}

    def use_own_copies(self) -> None:
        """A helper that is not inlined would else be bound to the code that it first had."""
        linked = self._linked_names()
        for function in self.module.functions:
            is_runtime = function.name.upper().startswith("NRT_")  # Numba prunes these by name
            if function.name in linked and function.linkage in _WEAK and not is_runtime:
                function.linkage = "internal"
                function.name += ".copy"  # the loader would offer it to others under the old name

    def leave_note(self, text: str) -> None:
        """Keep a text that survives Numba's cache, and that no caller inherits.

        Nothing keeps the library of a ufunc's loop, so its note goes to the function inside.
        """
        loops = {f.name.removesuffix(".copy") for f in self.module.functions if is_ufunc_loop(f)}
        is_wrapper = loops and loops - self._linked_names()
        inside = self._library._linking_libraries[:1] if is_wrapper else []
        mark = release_mark()
        for shared in (library._shared_module for library in (self._library, *inside)):
            for old in shared.global_variables:
                old.name = old.name.removeprefix(mark)
            note = ir.Module()
            note.triple, note.data_layout = shared.triple, shared.data_layout
            ir.GlobalVariable(note, ir.IntType(8), mark + text).initializer = ir.IntType(8)(0)
            shared.link_in(binding.parse_assembly(str(note)))
            shared.get_global_variable(mark + text).linkage = "private"


def notes(compiled: Any) -> list[str] | None:
    """The note of each signature that is compiled, or None if this is no function of Numba's."""
    builder = getattr(compiled, "gufunc_builder", None)
    dispatcher = builder.nb_func if builder else getattr(compiled, "_dispatcher", compiled)
    if hasattr(dispatcher, "overloads"):
        libraries = [result.library for result in dispatcher.overloads.values()]
    elif isinstance(getattr(compiled, "_library", None), CPUCodeLibrary):  # a cfunc
        libraries = [compiled._library]
    else:
        return None
    return list(map(_note_of, libraries))


def _note_of(library: Any) -> str:
    """Only a library that calls forms has one."""
    names = (variable.name for variable in library._get_module_for_linking().global_variables)
    return "".join(name.partition(release_mark())[2] for name in names)


def _intercept(owner: type, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replace a method by a function that takes the usual one as its first argument."""
    usual = getattr(owner, name)
    return lambda hook: setattr(owner, name, wraps(usual)(lambda *given: hook(usual, *given)))


def around_optimization(
    concerns: Callable[[binding.ModuleRef], bool], optimize: Callable[[Library], None]
) -> None:
    """Hand over each library whose module is of concern. The others never notice."""

    @_intercept(CPUCodeLibrary, "_optimize_final_module")
    def _(usual: Any, library: Any) -> None:
        if concerns(library._final_module):
            optimize(Library(library, usual))
        else:
            usual(library)


def postpone_simplifying(concerns: Callable[[binding.ModuleRef], bool]) -> None:
    """Leave such a module as it was written, until `Library.simplify`."""

    @_intercept(CPUCodeLibrary, "_optimize_functions")
    def _(usual: Any, library: Any, module: binding.ModuleRef) -> None:
        if not concerns(module):
            usual(library, module)


def around_ufunc_rows(change: Callable[[np.ufunc, dict[str, Any]], dict[str, Any]]) -> None:
    """`change` sees how each of a NumPy ufunc's rows, such as `dd->d`, is about to be lowered."""

    @_intercept(CPUContext, "get_ufunc_info")
    def _(usual: Any, context: Any, ufunc: np.ufunc) -> dict[str, Any]:
        return change(ufunc, usual(context, ufunc))


def _holds(entry: Any, name: str) -> bool:
    """Whether the code in an entry of Numba's cache has this name in it."""
    if isinstance(entry, tuple):
        return any(_holds(part, name) for part in entry)
    return isinstance(entry, bytes) and name.encode() in entry


def refuse_stale_kernels() -> None:
    """Numba checks only the file that defines a cached function, which holds our kernels too.

    An entry with another release's is taken for missing, so Numba compiles and overwrites it.
    """

    @_intercept(IndexDataCacheFile, "load")
    def _(usual: Any, file: Any, key: Any) -> Any:
        entry = usual(file, key)
        return None if _holds(entry, PREFIX) and not _holds(entry, release_mark()) else entry


def separate_caches(label: Callable[[], str], patched_only: str) -> None:
    """While there is a label, Numba's cache uses files named after it, which others never read.

    Code with the name `patched_only` in it is never saved to the ordinary files.
    """

    def redirect(usual: Any, file: Any, *arguments: Any) -> Any:
        if suffix := label():
            file = copy(file)
            for name in ("_index_name", "_index_path", "_data_name_pattern"):
                setattr(file, name, f".{suffix}".join(splitext(getattr(file, name))))
            file._source_stamp = file._source_stamp, sources.fingerprint()
        elif _holds(arguments, patched_only):
            return None
        return usual(file, *arguments)

    for method in ("load", "save", "flush"):
        _intercept(IndexDataCacheFile, method)(redirect)


@cache
def index_without_branches() -> None:
    """In an array expression that calls forms, choose each operand's index with a `select`.

    Numba branches on whether each operand broadcasts. LLVM copies the loop for a few such
    branches, and gives up on it if there are more.
    """
    from numba.np.npyimpl import _ArrayIndexingHelper

    @_intercept(_ArrayIndexingHelper, "update_indices")
    def _(usual: Any, helper: Any, indices: Sequence[ir.Value], name: Any) -> None:
        array, builder = helper.array, helper.array.builder
        callees = getattr(array.context.active_code_library, "_linking_libraries", ())
        if not any(map(_note_of, callees)):
            usual(helper, indices, name)
            return
        innermost = indices[len(indices) - array.ndim :]
        for index, place, length in zip(innermost, helper.indices, array.shape, strict=True):
            moves = builder.icmp_unsigned(">", length, length.type(1))
            builder.store(builder.select(moves, index, index.type(0)), place)


def iterate_array(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    from numba.np.arrayobj import getiter_array

    return getiter_array(context, builder, signature, values)


def make_zip(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    from numba.cpython.iterators import make_zip_object

    return make_zip_object(context, builder, signature, values)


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
