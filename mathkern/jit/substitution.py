"""Putting forms where Numba's code calls the C library, for `patch_numba`.

This is the last step before a function is optimized. What it offers to its callers, and so to
their entries in Numba's cache, is the code as Numba wrote it. The state in which the outermost
function is compiled therefore decides for all its helpers, whenever those were compiled.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from llvmlite import binding, ir

from mathkern.catalogue import FUNCTIONS, Function
from mathkern.compiler.operands import Loop
from mathkern.formats import FLOAT32, FLOAT64
from mathkern.jit import internals, names
from mathkern.lanes.scope import begin_function
from mathkern.operation import Operation
from mathkern.startup import load

_STAND_IN = "mathkern.stand_in."
_FORMATS = {"float": FLOAT32, "double": FLOAT64}
_C_NAMES = {
    name: function
    for function in FUNCTIONS.values()
    if function.c_name and not function.arithmetic
    for name in (function.c_name, f"llvm.{function.c_name}")
} | {
    "_hypot": FUNCTIONS["hypot"],  # on Windows
    "fmod": FUNCTIONS["fmod"],
    "numba_gamma": FUNCTIONS["gamma"],
    "numba_ldexp": FUNCTIONS["ldexp"],
}
_C_NAME = re.compile(rf"({'|'.join(_C_NAMES)})f?(?:\.v?\d*f\d+)?")
_RESULT = re.compile(r"(?:<(2|4|8|16|32) x )?(float|double)\b")
_REMAINDER = " = frem "


choose: Callable[[Loop], Loop] | None = None
"""From an ordinary loop to the one that is wanted in its place. None while the patch is off.

Change it only with Numba's compiler lock held.
"""


def install(ufuncs: Mapping[np.ufunc, Function], patched_only: str) -> None:
    """Takes NumPy's ufuncs that we have, and how the loops' names begin that need the patch."""
    internals.around_optimization(_has_usual_math, _optimize)
    internals.postpone_simplifying(lambda module: bool(choose) and any(_calls(module)))
    internals.around_ufunc_rows(lambda ufunc, rows: _mark_rows(ufuncs.get(ufunc), rows))
    internals.separate_caches(_label, internals.PREFIX + patched_only)


def _label() -> str:
    """What tells this state's files in Numba's cache from those of the others."""
    return f"mathkern-{choose.__name__}" if choose else ""


def _mark_rows(function: Function | None, rows: dict[str, Any]) -> dict[str, Any]:
    """Numba builds some of NumPy's functions from others, as `cbrt` from `pow`."""
    if not choose or not function or function.signature not in ("f->f", "ff->f"):
        return rows
    marked = dict(rows)
    for format in _FORMATS.values():
        row = function.signature.replace("f", format.dtype.char)
        if row in rows and (loop := Loop.serving(function, function.dtypes(format.dtype))):
            marked[row] = partial(_lower_marked, loop, rows[row])
    return marked


def _lower_marked(
    loop: Loop, usual: Any, context: Any, builder: ir.IRBuilder, signature: Any, values: Any
) -> ir.Value:
    """Pass Numba's result through a weak function, which returns it unless it is replaced."""
    result, name = usual(context, builder, signature, values), f"{_STAND_IN}{loop}"
    if name not in builder.module.globals:
        mark = begin_function(builder.module, name, result.type, [result.type] * (len(values) + 1))
        mark.function.linkage = "linkonce_odr"
        mark.ret(mark.function.args[-1])
    return builder.call(builder.module.globals[name], [*values, result])


def _calls(module: binding.ModuleRef) -> Iterator[tuple[binding.ValueRef, Loop, int]]:
    """The module's functions that a form can replace, each with the form's loop and lanes."""
    for callee in module.functions:
        function: Operation | None = None
        if callee.name.startswith(_STAND_IN):
            function = names.loop_named(callee.name.removeprefix(_STAND_IN)).function
        elif callee.is_declaration and (name := _C_NAME.fullmatch(callee.name)):
            function = _C_NAMES[name[1]]
        if function and (result := _RESULT.match(str(callee.global_value_type))):
            yield callee, Loop.of(function, _FORMATS[result[2]]), int(result[1] or 1)


def _has_usual_math(module: binding.ModuleRef) -> bool:
    return any(_calls(module)) or (bool(choose) and _REMAINDER in str(module))


def _optimize(library: internals.Library) -> None:
    if choose:
        library.share()
        library.module = _with_fmod_calls(library.module)
        _substitute(library.module, choose)
        library.simplify()
    library.use_own_copies()
    library.optimize()


def _with_fmod_calls(module: binding.ModuleRef) -> binding.ModuleRef:
    """`%` is made of an instruction, which LLVM would turn into this call much later."""
    text = str(module)
    if _REMAINDER not in text:
        return module
    for kind, format in _FORMATS.items():
        name = f"fmod.f{format.bits}"
        call = rf"= call {kind} @{name}({kind} \1, {kind} \2)"
        text, found = re.subn(rf"= frem (?:\w+ )*{kind} (\S+), ([^\s,]+)", call, text)
        text += f"declare {kind} @{name}({kind}, {kind})\n" if found else ""
    return binding.parse_assembly(text)


def _substitute(module: binding.ModuleRef, choose: Callable[[Loop], Loop]) -> None:
    """Give each callee a body that calls a form."""
    forms, bodies, replaced = load("jit.forms"), ir.Module(), []
    bodies.triple, bodies.data_layout = module.triple, module.data_layout
    for callee, ordinary, lanes in list(_calls(module)):
        loop = choose(ordinary)
        forms.declare(bodies, loop)
        form = bodies.globals[str(forms.Form(loop, lanes))]
        (result,), inputs = form.return_value.type.elements, form.function_type.args
        takes = ir.FunctionType(result, [*inputs, *[result] * (not callee.is_declaration)])
        if str(takes) != str(callee.global_value_type):
            continue  # a user's own C function of that name
        if callee.is_declaration:
            callee.name = f"mathkern.for.{callee.name}"
        body = begin_function(bodies, callee.name, result, takes.args, "alwaysinline")
        body.ret(body.extract_value(body.call(form, body.function.args[: len(inputs)]), 0))
        replaced.append(callee.name)
    module.link_in(binding.parse_assembly(str(bodies)))
    for name in replaced:
        module.get_function(name).linkage = "internal"
