"""A kernel as an LLVM function of scalars or of vectors, whose name says all about it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from llvmlite import ir

from mathkern.catalogue import FUNCTIONS
from mathkern.formats import FLOAT32, FLOAT64
from mathkern.jit import PREFIX, internals
from mathkern.kernels.declaration import Kernel, find_kernel
from mathkern.lanes import storage
from mathkern.lanes.scope import INT32, Scope
from mathkern.target import Target
from mathkern.ufuncs.abi import Loop

VECTOR_LANES = (2, 4, 8, 16, 32)
"""What the vectorizer may ask for: a register of the types that the loop loads and stores."""

_LOOPS = {
    str(loop): loop
    for facts in product(FUNCTIONS.values(), (FLOAT32, FLOAT64), (64, 32), (False, True))
    for loop in [Loop(*facts)]
}
_NAME = re.compile(rf"{PREFIX}([\w-]+)\.(\d+)x(\d+)(?:\.(.+))?")


@dataclass(frozen=True)
class Form:
    """It takes each call's arguments in turn, and returns a structure of results for each call."""

    loop: Loop
    lanes: int = 1
    calls: int = 1
    """How many independent calls it does the work of. More than one return an array."""
    last: float | None = None
    """For one of the kernel's shortcuts, the value of the last argument."""

    @staticmethod
    def named(name: str) -> "Form | None":
        if not (match := _NAME.fullmatch(name)):
            return None
        loop, lanes, calls, last = match.groups()
        return Form(_LOOPS[loop], int(lanes), int(calls), float(last) if last else None)

    def __str__(self) -> str:
        shortcut = "" if self.last is None else f".{self.last}"
        return f"{PREFIX}{self.loop}.{self.lanes}x{self.calls}{shortcut}"

    @property
    def kernel(self) -> Kernel:
        whole = find_kernel(self.loop.function, self.loop.format, self.loop.correctly_rounded)
        return whole if self.last is None else Kernel(whole.shortcuts[self.last])

    @property
    def type(self) -> ir.FunctionType:
        """Even one result is in a structure: Numba marks calls that return a float as fast-math."""
        function = self.loop.function
        integer = ir.IntType(self.loop.integer_bits)
        inputs = [self._operand(integer if k == "i" else self._element(k)) for k in function.inputs]
        results = ir.LiteralStructType([self._operand(self._element(k)) for k in function.outputs])
        returns = results if self.calls == 1 else ir.ArrayType(results, self.calls)
        return ir.FunctionType(returns, inputs * self.calls)

    def _element(self, kind: str) -> ir.Type:
        return storage.element_type(kind, self.loop.format)

    def _operand(self, element: ir.Type) -> ir.Type:
        return element if self.lanes == 1 else ir.VectorType(element, self.lanes)


def declare(module: ir.Module, loop: Loop) -> ir.Function:
    """The scalar form, with a list of vector forms for the vectorizer, which has no body to spoil.

    It is `speculatable`, so a call under an `if` can run for all lanes.
    """
    scalar = Form(loop)
    if str(scalar) not in module.globals:
        vectors = [replace(scalar, lanes=lanes) for lanes in VECTOR_LANES]
        operands = "v" * len(loop.function.inputs)
        variants = ",".join(f"_ZGV_LLVM_N{v.lanes}{operands}_{scalar}({v})" for v in vectors)
        declared = [ir.Function(module, form.type, str(form)) for form in (scalar, *vectors)]
        for function in declared:
            internals.add_attributes(function, "nounwind willreturn speculatable memory(none)")
        internals.add_attributes(declared[0], f'"vector-function-abi-variant"="{variants}"')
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
    module = ir.Module(str(form))
    function = ir.Function(module, form.type, str(form))
    function.attributes.add("nounwind")
    builder = ir.IRBuilder(function.append_basic_block())
    scope = Scope(builder, target, form.lanes * form.calls)
    kinds, format = form.loop.function.inputs, form.loop.format

    # A caller's fast-math promises about an argument (finite, say) must stop here.
    frozen = [internals.freeze(builder, argument) for argument in function.args]
    vectors = [_as_vector(builder, argument) for argument in frozen]
    arguments = [
        storage.unpack(scope, vectors[k :: len(kinds)], kind, format)
        for k, kind in enumerate(kinds)
    ]
    results = form.kernel(*arguments[: None if form.last is None else -1])
    returned = function.return_value.type(ir.Undefined)
    for k, result in enumerate(results if isinstance(results, tuple) else (results,)):
        for call, vector in enumerate(scope.regroup(storage.pack(result, format), form.lanes)):
            value = builder.extract_element(vector, INT32(0)) if form.lanes == 1 else vector
            returned = builder.insert_value(returned, value, [call, k][form.calls == 1 :])
    builder.ret(returned)
    return module


def _as_vector(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    if isinstance(value.type, ir.VectorType):
        return value
    return builder.insert_element(ir.VectorType(value.type, 1)(ir.Undefined), value, INT32(0))
