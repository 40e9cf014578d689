"""A kernel as an LLVM function of scalars or of vectors, whose name says all about it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from llvmlite import ir

from mathkern.compiler.expansion import expand
from mathkern.compiler.operands import Loop
from mathkern.formats import DType
from mathkern.jit import internals, names
from mathkern.jit.internals import PREFIX
from mathkern.lanes import storage
from mathkern.lanes.scope import INT32, Scope, add_attributes, as_vector, begin_function
from mathkern.lanes.target import Target

VECTOR_LANES = (2, 4, 8, 16, 32)
"""What the vectorizer may ask for: a register of the types that the loop loads and stores."""

_INVITES_INLINING = '"call-inline-cost"="0" "call-threshold-bonus"="5000"'
"""Each call raises the size up to which LLVM inlines its caller. A loop must see it to widen it."""


@dataclass(frozen=True)
class Form:
    """It takes each call's arguments in turn, and returns a structure of results for each call."""

    loop: Loop
    lanes: int = 1
    calls: int = 1
    """How many independent calls it does the work of. More than one return an array."""
    last: float | None = None
    """For one of the kernel's shortcuts, the value of the last argument."""

    def __str__(self) -> str:
        shortcut = "" if self.last is None else f".{self.last}"
        return f"{PREFIX}{self.loop}.{self.lanes}x{self.calls}{shortcut}"

    @property
    def type(self) -> ir.FunctionType:
        """Even one result is in a structure: Numba marks calls that return a float as fast-math."""
        inputs = list(map(self._operand, self.loop.inputs))
        results = ir.LiteralStructType(list(map(self._operand, self.loop.outputs)))
        returns = results if self.calls == 1 else ir.ArrayType(results, self.calls)
        return ir.FunctionType(returns, inputs * self.calls)

    def _operand(self, dtype: DType) -> ir.Type:
        element = storage.element_type(dtype)
        return element if self.lanes == 1 else ir.VectorType(element, self.lanes)


def declare(module: ir.Module, loop: Loop) -> ir.Function:
    """The scalar form, with a list of vector forms for the vectorizer, which has no body to spoil.

    It is `speculatable`, so a call under an `if` can run for all lanes.
    """
    scalar = Form(loop)
    names.enter(loop)
    if str(scalar) not in module.globals:
        vectors = [replace(scalar, lanes=lanes) for lanes in VECTOR_LANES]
        operands = "v" * len(loop.function.inputs)
        variants = ",".join(f"_ZGV_LLVM_N{v.lanes}{operands}_{scalar}({v})" for v in vectors)
        declared = [ir.Function(module, form.type, str(form)) for form in (scalar, *vectors)]
        for function in declared:
            add_attributes(function, "nounwind willreturn speculatable memory(none)")
        add_attributes(declared[0], _INVITES_INLINING)
        add_attributes(declared[0], f'"vector-function-abi-variant"="{variants}"')
        _keep(module, declared[1:])
    return module.globals[str(scalar)]


def _keep(module: ir.Module, functions: Sequence[ir.Function]) -> None:
    """Save declarations that nothing calls yet from being deleted."""
    name, pointer = "llvm.compiler.used", ir.IntType(8).as_pointer()
    kept = [function.bitcast(pointer) for function in functions]
    if name in module.globals:
        kept += module.globals[name].initializer.constant
    entries = ir.Constant.literal_array(kept)
    used = module.globals.get(name) or ir.GlobalVariable(module, entries.type, name)
    used.value_type, used.initializer = entries.type, entries
    used.linkage, used.section = "appending", "llvm.metadata"


def define(form: Form, target: Target) -> ir.Module:
    module, kind, count = ir.Module(str(form)), form.type, len(form.loop.inputs)
    builder = begin_function(module, str(form), kind.return_type, kind.args, "nounwind")
    scope = Scope(builder, target, form.lanes * form.calls, is_serial=form.lanes == 1)
    # A caller's fast-math promises about an argument (finite, say) must stop here.
    vectors = [as_vector(builder, internals.freeze(builder, x)) for x in builder.function.args]
    outputs = expand(scope, form.loop, [vectors[k::count] for k in range(count)], form.last)
    returned = kind.return_type(ir.Undefined)
    for k, output in enumerate(outputs):
        for call, vector in enumerate(scope.regroup(output, form.lanes)):
            value = builder.extract_element(vector, INT32(0)) if form.lanes == 1 else vector
            returned = builder.insert_value(returned, value, [call, k] if form.calls > 1 else k)
    builder.ret(returned)
    return module
