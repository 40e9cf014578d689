"""Putting the kernels into a user's code, after LLVM has optimized it.

Until then a kernel is only a declaration. So the caller's fast-math flags never reach it, the
vectorizer meets one call where the kernel has branches, and only the forms in use are compiled.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache
from itertools import count, groupby

import numba
from llvmlite import binding, ir

from mathkern.compiler import backend
from mathkern.compiler.expansion import kernel_of
from mathkern.compiler.float_mode import default_float_mode
from mathkern.compiler.loader import in_default_mode
from mathkern.compiler.schedule import schedule_loop
from mathkern.compiler.words import Code
from mathkern.jit import forms, internals, names, report
from mathkern.jit.forms import Form
from mathkern.jit.internals import PREFIX
from mathkern.lanes import scope
from mathkern.lanes.scope import VOID, begin_function
from mathkern.lanes.target import Target
from mathkern.lanes.targets import target_for

_CALL = re.compile(
    rf"  (?P<result>%\S+) = (?:tail )?call [^@]*@{PREFIX}(?P<loop>[\w-]+)\.(?P<lanes>\d+)x1"
    r"\((?P<arguments>.*)\)(?: #\d+)?(?P<notes>, !.*)?"
)
_LAST_CONSTANT = re.compile(r"(?:float|double) (?:noundef )?(-?\d\.\d+e[+-]\d+)\)?$")
_HEADER = re.compile(r"^define .*\)(?: \w*unnamed_addr)?", re.MULTILINE)
_KEPT = re.compile(rf"^@llvm\.compiler\.used =.*ptr @{PREFIX}.*", re.MULTILINE)
"""The list that has kept the forms' declarations, and must now let them go."""

_MOST_COPIES = 8
"""A form with more calls than this stays a function: its copies would take long to compile."""


@in_default_mode
def optimize(library: internals.Library) -> None:
    internals.index_without_branches()  # not sooner, since it imports much of Numba
    target = target_for(*library.processor)
    if target.loop_attributes:
        text = _HEADER.sub(rf"\g<0> {target.loop_attributes}", str(library.module))
        library.module = binding.parse_assembly(text)
    with _vectorizer_options(target):
        library.optimize()
    for loop in [f for f in library.module.functions if internals.is_ufunc_loop(f)]:
        _silence(library.module, loop, target)
    library.share()
    text = str(library.module)
    library.leave_note(report.summarize(text))
    text, used = _fuse_calls(text, target)
    library.module = binding.parse_assembly(text)
    _inline(library.module, used, target)
    if missed := [
        f.name for f in library.module.functions if f.is_declaration and PREFIX in f.name
    ]:
        raise RuntimeError(  # the call would jump to address 0
            f"mathkern found no way to put {missed[0]} into this function: Numba "
            f"{numba.__version__} or its LLVM writes the call in a form that it does not know"
        )


@contextmanager
def _vectorizer_options(target: Target) -> Iterator[None]:
    """LLVM's options, with the value wanted and the default. None changes a result."""
    options = {
        # Only a "small" loop is interleaved, but a kernel is a long chain that needs company.
        "small-loop-cost": (2000, 20),
        # Else the inliner may give up before it reaches the calls that invite it.
        "inline-cost-full": (1, 0),
        # Else a strided loop is vectorized only for a stride of one byte.
        "enable-mem-access-versioning": (0, 1),
        **target.vectorizer_options,
    }
    with ExitStack() as undo:
        for name, (wanted, default) in options.items():
            binding.set_option("mathkern", f"-{name}={wanted}")
            undo.callback(binding.set_option, "mathkern", f"-{name}={default}")
        yield


def _silence(module: binding.ModuleRef, loop: binding.ValueRef, target: Target) -> None:
    """Wrap a ufunc's loop, or NumPy would warn of flags that the kernels raise in passing."""
    name, linkage = loop.name, loop.linkage
    loop.name, loop.linkage = f"mathkern.unguarded.{name}", "external"  # so that it can be linked
    inner = loop.name  # to which LLVM has added a number, if it was taken
    wrapper = begin_function(ir.Module(), name, VOID, [ir.IntType(8).as_pointer()] * 4)
    with default_float_mode(Code(wrapper, target)):
        scope.call(wrapper, inner, VOID, *wrapper.function.args)
    wrapper.ret_void()
    module.link_in(backend.optimize(wrapper.module, backend.target_machine(target)))
    module.get_function(name).linkage = linkage
    module.get_function(inner).linkage = "internal"


def _fuse_calls(text: str, target: Target) -> tuple[str, Counter[Form]]:
    """Make one call of neighbouring calls of a form, so that their chains are interleaved.

    Neighbours are independent: it takes another instruction to get a result out of its structure.
    Returns the new text of the module, and how often it calls each form.
    """
    lines: list[str] = []
    used, serial = Counter[Form](), count()
    for form, group in groupby(text.split("\n"), _called_form):
        if form is None:
            lines += group
            continue
        calls = [call for line in group if (call := _CALL.fullmatch(line))]
        while calls:
            power_of_two = 1 << (len(calls).bit_length() - 1)
            size = min(_most_calls(form, target), power_of_two)
            fused, batch, calls = replace(form, calls=size), calls[:size], calls[size:]
            returns, first = fused.type.return_type, batch[0]
            result = first["result"] if size == 1 else f"%mathkern.fused.{next(serial)}"
            arguments = ", ".join(call["arguments"] for call in batch)
            lines.append(f"  {result} = call {returns} @{fused}({arguments}){first['notes'] or ''}")
            if size > 1:
                take = f"extractvalue {returns} {result}"
                lines += [f"  {call['result']} = {take}, {k}" for k, call in enumerate(batch)]
            used[fused] += 1
    lines += [
        f"declare {form.type.return_type} @{form}({', '.join(map(str, form.type.args))})"
        for form in sorted(used, key=str)
        if f"@{form}(" not in text
    ]
    return _KEPT.sub("", "\n".join(lines)), used


def _called_form(line: str) -> Form | None:
    if not (call := _CALL.fullmatch(line)):
        return None
    form = Form(names.loop_named(call["loop"]), int(call["lanes"]))
    constant = _LAST_CONSTANT.search(call["arguments"])
    if constant and float(constant[1]) in kernel_of(form.loop).shortcuts:
        return replace(form, last=float(constant[1]))
    return form


def _most_calls(form: Form, target: Target) -> int:
    """As many as make a step of the ufunc's own loop."""
    return 1 if form.lanes == 1 else max(1, schedule_loop(form.loop, target).step // form.lanes)


def _inline(module: binding.ModuleRef, used: Counter[Form], target: Target) -> None:
    """Inline the forms, which keeps their constants and the caller's values in registers.

    Nothing else is done to them: they are optimized already. A scalar form that only finishes a
    vector loop is not worth a copy.
    """
    widened = {form.loop for form in used if form.lanes > 1}
    for form in sorted(used, key=str):
        module.link_in(_definition(form, target), preserve=True)
        function = module.get_function(str(form))
        function.linkage = "internal"
        is_inlined = used[form] <= _MOST_COPIES and (form.lanes > 1 or form.loop not in widened)
        function.add_function_attribute("alwaysinline" if is_inlined else "noinline")
    passes = binding.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.add_constant_merge_pass()
    tuning = binding.create_pipeline_tuning_options()
    passes.run(module, binding.create_pass_builder(backend.target_machine(target), tuning))


@cache
def _definition(form: Form, target: Target) -> binding.ModuleRef:
    return backend.optimize(forms.define(form, target), backend.target_machine(target))
