"""The hooks in Numba's CPU compiler, and the private parts of its libraries and its cache.

No hook changes anything for code that neither calls mathkern nor is patched to.
"""

import re
from collections.abc import Callable, Container, Sequence
from copy import copy
from functools import cache, partial, wraps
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
from numba.core.typing.context import BaseContext
from numba.core.typing.npydecl import Numpy_rules_ufunc
from numba.core.typing.templates import AbstractTemplate

from mathkern.compiler import loader, sources

PREFIX = "mathkern.form."
"""How the LLVM name of every form begins."""

COMPILER_LOCK: Any = global_compiler_lock
"""It also serves as a decorator, for a function that must run between compilations."""

_symbols: set[str] = set()
_WEAK = binding.Linkage.linkonce_odr, binding.Linkage.weak_odr


def check() -> None:
    """Raise unless Numba has every name that the hooks replace, or use in other people's code."""
    require(CPUCodeLibrary, "_optimize_final_module _optimize_functions _get_module_for_linking")
    require(CPUCodeLibrary, "_final_module _shared_module _linking_libraries")
    require(IndexDataCacheFile, "load save flush")
    require(IndexDataCacheFile, "_index_name _index_path _data_name_pattern _source_stamp")
    require(CPUContext, "get_function get_ufunc_info insert_func_defn fndesc")
    require(BaseContext, "insert_user_function")
    require(type(cpu_target), "typing_context target_context")
    require(Numpy_rules_ufunc, "_handle_inputs")


def require(owner: type, names: str) -> None:
    """Each must be an attribute of the class, or be named by one of its constructors."""
    constructors = (getattr(vars(base).get("__init__"), "__code__", None) for base in owner.__mro__)
    known = {*dir(owner), *(name for code in constructors if code for name in code.co_names)}
    if missing := [name for name in names.split() if name not in known]:
        raise AttributeError(f"{owner.__name__} has no {', '.join(missing)}")


def release_mark() -> str:
    """How a library's note begins. Only this release's code has it."""
    return f"{PREFIX}of.{sources.fingerprint()}"


class Library:
    """One of Numba's code libraries, linked and about to be optimized."""

    def __init__(self, library: Any, optimize: Callable[[], None]) -> None:
        self._library, self.optimize = library, optimize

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
    return "".join(name.partition(release_mark())[2] for name in names if PREFIX in name)


def _intercept(owner: type, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replace a method by a function that takes the usual one as its first argument."""
    usual = getattr(owner, name)

    def install(hook: Callable[..., Any]) -> None:
        setattr(owner, name, wraps(usual)(lambda *given, **named: hook(usual, *given, **named)))

    return install


def names_a_form(module: binding.ModuleRef) -> bool:
    return any(function.name.startswith(PREFIX) for function in module.functions)


def calls_any(context: Any, ufuncs: Container[Any]) -> bool:
    """Whether the function that is being lowered names one of these, or a helper that has forms."""
    for kind in (getattr(context.fndesc, "typemap", None) or {}).values():
        key = kind.typing_key if isinstance(kind, types.Function) else None
        if isinstance(key, np.ufunc) and key in ufuncs:
            return True
        if isinstance(kind, types.Dispatcher) and any(notes(kind.dispatcher) or ()):
            return True
    return False


def around_lowering(choose: Callable[[Any, Any, Sequence[Any], Any], Any]) -> None:
    """`choose(context, function, argument types, usual)` gives the code for each call."""

    @_intercept(CPUContext, "get_function")
    def _(usual: Any, context: Any, fn: Any, sig: Any, *others: Any, **named: Any) -> Any:
        found = usual(context, fn, sig, *others, **named)
        if others or named:  # Numba is trying once more, inside a call that gets here too
            return found
        return choose(
            context, fn.typing_key if isinstance(fn, types.Function) else fn, sig.args, found
        )


def around_optimization(
    concerns: Callable[[binding.ModuleRef], bool], optimize: Callable[[Library], None]
) -> None:
    """Hand over each library whose module is of concern. The others never notice."""

    @_intercept(CPUCodeLibrary, "_optimize_final_module")
    def _(usual: Any, library: Any, *others: Any, **named: Any) -> Any:
        as_usual = partial(usual, library, *others, **named)
        return (
            optimize(Library(library, as_usual)) if concerns(library._final_module) else as_usual()
        )


def postpone_simplifying(concerns: Callable[[binding.ModuleRef], bool]) -> None:
    """Leave such a module as it was written, until `Library.simplify`."""

    @_intercept(CPUCodeLibrary, "_optimize_functions")
    def _(usual: Any, library: Any, ll_module: Any, *others: Any, **named: Any) -> Any:
        return None if concerns(ll_module) else usual(library, ll_module, *others, **named)


def around_ufunc_rows(change: Callable[[np.ufunc, dict[str, Any]], dict[str, Any]]) -> None:
    """`change` sees how each of a NumPy ufunc's rows, such as `dd->d`, is about to be lowered."""

    @_intercept(CPUContext, "get_ufunc_info")
    def _(usual: Any, context: Any, ufunc_key: Any, *others: Any, **named: Any) -> Any:
        return change(ufunc_key, usual(context, ufunc_key, *others, **named))


def _code_in(entry: Any) -> bytes:
    """Of an entry of Numba's cache."""
    if isinstance(entry, tuple):
        return b"".join(map(_code_in, entry))
    return entry if isinstance(entry, bytes) else b""


def refuse_stale_kernels() -> None:
    """Numba checks only the file that defines a cached function, which holds our kernels too.

    An entry with another release's is taken for missing, so Numba compiles and overwrites it.
    So is one that refers to a symbol which this process lacks, since LLVM would abort.
    """

    @_intercept(IndexDataCacheFile, "load")
    def _(usual: Any, *arguments: Any, **named: Any) -> Any:
        code = _code_in(entry := usual(*arguments, **named))
        if PREFIX.encode() not in code:
            return entry
        needed = re.findall(rf"({loader.PROVIDED}[\w.]+)\0".encode(), code)
        can_link = all(name.decode() in _symbols for name in needed)
        return entry if can_link and release_mark().encode() in code else None


def add_symbols() -> None:
    """Let Numba's code refer to all that the loader has been provided with."""
    for name, address in loader.provided.items():
        binding.add_symbol(name, address)
        _symbols.add(name)


def separate_caches(label: Callable[[], str], patched_only: str) -> None:
    """While there is a label, Numba's cache uses files named after it, which others never read.

    Code with the name `patched_only` in it is never saved to the ordinary files.
    """

    def redirect(usual: Any, file: Any, *arguments: Any, **named: Any) -> Any:
        if suffix := label():
            file = copy(file)
            for name in ("_index_name", "_index_path", "_data_name_pattern"):
                setattr(file, name, f".{suffix}".join(splitext(getattr(file, name))))
            file._source_stamp = file._source_stamp, sources.fingerprint()
        elif patched_only.encode() in _code_in((*arguments, *named.values())):
            return None
        return usual(file, *arguments, **named)

    for method in ("load", "save", "flush"):
        _intercept(IndexDataCacheFile, method)(redirect)


@cache
def index_without_branches() -> None:
    """In an array expression that calls forms, choose each operand's index with a `select`.

    Numba branches on whether each operand broadcasts. LLVM copies the loop for a few such
    branches, and gives up on it if there are more.
    """
    from numba.np.npyimpl import _ArrayHelper, _ArrayIndexingHelper

    require(_ArrayIndexingHelper, "update_indices array indices")
    require(_ArrayHelper, "builder context")

    @_intercept(_ArrayIndexingHelper, "update_indices")
    def _(usual: Any, helper: Any, indices: Sequence[ir.Value], *others: Any, **named: Any) -> None:
        array, builder = helper.array, helper.array.builder
        callees = getattr(array.context.active_code_library, "_linking_libraries", ())
        if not any(map(_note_of, callees)):
            usual(helper, indices, *others, **named)
            return
        innermost = indices[len(indices) - array.ndim :]
        for index, place, length in zip(innermost, helper.indices, array.shape, strict=True):
            moves = builder.icmp_unsigned(">", length, length.type(1))
            builder.store(builder.select(moves, index, index.type(0)), place)


def is_ufunc_loop(function: binding.ValueRef) -> bool:
    """Whether this is the loop that `vectorize` or `guvectorize` hands to NumPy."""
    return not function.is_declaration and function.name.startswith(("__ufunc__.", "__gufunc__."))


def add_function(
    ufunc: np.ufunc,
    infer: Callable[[Any, Any], Any],
    lower: Callable[..., ir.Value],
    target: Any = cpu_target,
    template: Any = AbstractTemplate,
) -> None:
    """Teach a target a function, at once, since it may be in the middle of typing a call."""

    @cache
    def add_lowering() -> None:
        """Making the target's context takes Numba's lock, which only the typing thread may hold."""
        target.target_context.insert_func_defn([(lower, ufunc, (types.VarArg(types.Any),))])

    class Template(template):
        key, prefer_literal = ufunc, True

        def generic(self, positional: Any, keywords: Any) -> Any:
            add_lowering()
            return infer(positional, keywords)

    target.typing_context.insert_user_function(ufunc, Template)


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


def freeze(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """LLVM's `freeze`, for which llvmlite has no method."""
    instruction = ir.Instruction(builder.block, value.type, "freeze", [value])
    builder._insert(instruction)
    return instruction
