"""A function of one-lane LLVM IR as C: a variable for each value, and a line for each operation.

Integers are unsigned, so that they wrap. Floats meet only the prelude's operations.
"""

import re
from collections.abc import Iterator, Sequence
from textwrap import fill

import numpy as np
from llvmlite import ir

from mathkern.export.interface import FLOATS, SIGNED, UNSIGNED, fingerprint, operand_names
from mathkern.export.prelude import operation

_OPERATORS = {
    **{"add": "+", "sub": "-", "mul": "*", "and": "&", "or": "|", "xor": "^"},
    **{"shl": "<<", "lshr": ">>", "ashr": ">>", "udiv": "/", "sdiv": "/", "eq": "==", "ne": "!="},
    **{"ult": "<", "ule": "<=", "ugt": ">", "uge": ">="},
    **{"slt": "<", "sle": "<=", "sgt": ">", "sge": ">="},
}
_TAKE_SIGNED = {"ashr", "sdiv", "slt", "sle", "sgt", "sge", "sext", "sitofp", "smin", "smax"}
_WRAPPERS = {"insertelement", "extractelement", "insertvalue", "extractvalue", "getelementptr"}
"""These only say where a value is, and print no line."""


def definitions(function: ir.Function, name: str, types: Sequence[str] = ()) -> list[str]:
    """The tables and functions that it needs, and last itself.

    It returns a structure in the IR. In C it returns the first member, and stores the others
    through pointers. `types` are the C types of its arguments and results, if not the usual ones.
    """
    printer = _Printer(function, types)
    text = printer.text(name)
    return [*printer.needs, text]


class _Printer:
    def __init__(self, function: ir.Function, types: Sequence[str]) -> None:
        self.function, self.needs = function, list[str]()
        results = function.return_value.type.elements
        self.types = list(types or map(_c_type, [*(a.type for a in function.args), *results]))
        self.operands = operand_names(len(function.args), len(results))
        self.used = _used(function)
        self.variables: dict[str, list[str]] = {}
        self.numbers: dict[ir.Value, int] = {}
        self.globals: dict[str, str] = {}

    def text(self, name: str) -> str:
        count, blocks = len(self.function.args), self.function.blocks
        declared = [
            f"{kind} {'*' * (k > count)}{operand}"
            for k, (kind, operand) in enumerate(zip(self.types, self.operands, strict=True))
        ]
        parameters = ", ".join(declared[:count] + declared[count + 1 :])
        body = [  # the caller's own product must not be fused either
            f"  MATHKERN_HIDE({kind}, {operand});" if kind in FLOATS.values() else ""
            for kind, operand in zip(self.types[:count], self.operands, strict=False)
        ]
        body += [f"  (void){self.name(a)};" for a in self.function.args if a not in self.used]
        for block, following in zip(blocks, [*blocks[1:], None], strict=True):
            body += [
                f"{self.label(block)}:",
                *(f"  {line}" for line in self.lines(block, following)),
            ]
        wanted = set(re.findall(r"goto (\w+);", "".join(body)))
        body = [line for line in body if line.startswith(" ") or line[:-1] in wanted]
        variables = [
            fill(f"{kind} {', '.join(names)};", 100, initial_indent="  ", subsequent_indent="    ")
            for kind, names in self.variables.items()
        ]
        head = f"MATHKERN_FUNCTION {self.types[count]} {name}({parameters}) {{"
        return "\n".join([head, "  MATHKERN_STRICT", *variables, *body, "}", ""])

    def lines(self, block: ir.Block, following: ir.Block | None) -> Iterator[str]:
        for step in block.instructions[:-1]:
            if step not in self.used or step.opname in _WRAPPERS:
                continue
            target = self.name(step)
            if isinstance(step.type, ir.LiteralStructType):
                members = [f"{target}_{k}" for k in range(len(step.type.elements))]
                for member, kind in zip(members, step.type.elements, strict=True):
                    self.declare(member, kind)
                arguments = [*map(self.name, step.args), *(f"&{m}" for m in members[1:])]
                yield f"{members[0]} = {self.global_name(step.callee)}({', '.join(arguments)});"
                yield f"(void){members[0]};"
                continue
            self.declare(target, step.type)
            if isinstance(step, ir.PhiInstr):  # all of a block's phis change at once
                self.declare(f"{target}_next", step.type)
                yield f"{target} = {target}_next;"
            else:
                yield f"{target} = {self.expression(step)};"
        yield from self.exit(block, following)

    def exit(self, block: ir.Block, following: ir.Block | None) -> Iterator[str]:
        last = block.terminator
        if last.opname == "ret":
            count = len(self.function.args)
            for k in reversed(range(len(self.types) - count)):
                value = f"({self.types[count + k]}){self.member(last.operands[0], k)}"
                yield f"*{self.operands[count + k]} = {value};" if k else f"return {value};"
            return
        *condition, taken = last.operands[:2]
        for phi in (step for to in last.operands[len(condition) :] for step in to.instructions):
            if isinstance(phi, ir.PhiInstr) and phi in self.used:
                incoming = next(value for value, source in phi.incomings if source is block)
                yield f"{self.name(phi)}_next = {self.name(incoming)};"
        if condition:
            test = self.name(condition[0])
            test = f"MATHKERN_RARELY({test})" if _is_unlikely(last) else test
            yield f"if ({test}) goto {self.label(taken)};"
        if last.operands[-1] is not following:
            yield f"goto {self.label(last.operands[-1])};"

    def expression(self, step: ir.Instruction) -> str:
        kind, values = step.opname, step.operands
        if isinstance(step, ir.CallInstr):
            kind, values = step.callee.name.split(".")[1], step.args  # llvm.fma.v1f64
        elif isinstance(step, ir.CompareInstr):
            kind = step.op
        names, source, result = list(map(self.name, values)), values[0].type, _c_type(step.type)
        if kind == "select" and _is_float(step.type):
            return f"{operation(kind, _bits(step.type))}({', '.join(names)})"
        if kind == "select":
            return "{} ? {} : {}".format(*names)
        if kind == "load":
            return f"{operation('from_bits', _bits(step.type))}({names[0]})"
        if kind == "bitcast":
            if _is_float(source) == _is_float(step.type):
                return names[0]
            kind = "bits" if _is_float(source) else "from_bits"
        if kind == "fptosi":
            return f"({result})({SIGNED[_bits(step.type)]}){names[0]}"
        if _is_float(source) or kind == "from_bits":
            return f"{operation(kind, _bits(source))}({', '.join(names)})"
        if kind in _TAKE_SIGNED:
            signed = SIGNED.get(_bits(source))
            names = [f"({signed}){name}" if signed else f"-{name}" for name in names]
        elif kind in ("mul", "shl") and _bits(source) < 32:
            names[0] = f"(unsigned){names[0]}"  # or C would compute in int, which may overflow
        if kind in ("zext", "sext", "trunc", "sitofp", "uitofp"):
            return f"({result}){names[0]}"
        if kind in ("smin", "smax"):
            a, b = names
            return f"({result})({a} {'<' if kind == 'smin' else '>'} {b} ? {a} : {b})"
        formula = f" {_OPERATORS[kind]} ".join(names)
        needs_cast = kind in ("ashr", "sdiv") or 1 < _bits(step.type) < 32
        return f"({result})({formula})" if needs_cast else formula

    def name(self, value: ir.Value) -> str:
        if isinstance(value, ir.Constant):
            return _constant(value)
        if isinstance(value, ir.Argument):
            k = self.function.args.index(value)
            is_usual = self.types[k] == _c_type(value.type)
            return self.operands[k] if is_usual else f"({_c_type(value.type)}){self.operands[k]}"
        if isinstance(value, ir.InsertElement):
            return self.name(value.operands[1])
        if isinstance(value, ir.ExtractElement):
            return self.name(value.operands[0])
        if isinstance(value, ir.ExtractValue):
            return self.member(value.aggregate, *value.indices)
        if isinstance(value, ir.GEPInstr):
            return f"{self.global_name(value.pointer)}[{self.name(value.indices[-1])}]"
        return f"v{self.numbers.setdefault(value, len(self.numbers))}"

    def member(self, structure: ir.Value, k: int) -> str:
        if not isinstance(structure, ir.InsertValue):
            return f"{self.name(structure)}_{k}"
        is_last = structure.indices[0] == k
        return self.name(structure.value) if is_last else self.member(structure.aggregate, k)

    def label(self, block: ir.Block) -> str:
        return f"block{self.function.blocks.index(block)}"

    def declare(self, name: str, kind: ir.Type) -> None:
        """At the top, since in C++ no jump may pass a declaration that has a value."""
        self.variables.setdefault(_c_type(kind), []).append(name)

    def global_name(self, needed: ir.GlobalValue) -> str:
        """A table or a helper is named after its text, so that all who need it share one."""
        if needed.name not in self.globals:
            is_function = isinstance(needed, ir.Function)
            *others, text = definitions(needed, "@") if is_function else [_table(needed, "@")]
            self.globals[needed.name] = name = f"mathkern_{fingerprint(text)}"
            self.needs += [*others, text.replace("@", name)]
        return self.globals[needed.name]


def _used(function: ir.Function) -> set[ir.Value]:
    """The values that a result or a branch depends on. Compilers would warn of the others."""
    used, pending = set(), [block.terminator for block in function.blocks]
    while pending:
        if (value := pending.pop()) not in used and not isinstance(value, ir.Constant):
            used.add(value)
            pending += getattr(value, "operands", ())
            pending += [incoming for incoming, _ in getattr(value, "incomings", ())]
    return used


def _is_unlikely(branch: ir.Instruction) -> bool:
    if "prof" not in branch.metadata:
        return False
    _, taken, not_taken = branch.metadata["prof"].operands
    return bool(taken.constant < not_taken.constant)


def _table(table: ir.GlobalVariable, name: str) -> str:
    """It holds bits, since no literal for an infinity or a NaN works in every language."""
    entries = table.initializer.constant
    words = ", ".join(_word(_pattern(entry), _bits(entry.type)) for entry in entries)
    rows = fill(words, 100, initial_indent="  ", subsequent_indent="  ")
    return f"MATHKERN_TABLE {UNSIGNED[_bits(entries[0].type)]} {name}[] = {{\n{rows}\n}};\n"


def _constant(constant: ir.Constant) -> str:
    bits, pattern = _bits(constant.type), _pattern(constant)
    if not _is_float(constant.type):
        return _word(pattern, bits)
    value = np.array(pattern, f"u{bits // 8}").view(f"f{bits // 8}")
    if value == 0 or np.finfo(value.dtype).smallest_normal <= abs(value) < np.inf:
        return f"{float(value)!r}{'f' * (bits == 32)}"
    return f"{operation('from_bits', bits)}({_word(pattern, bits)})"


def _pattern(constant: ir.Constant) -> int:
    """The bits of a scalar or of one lane. LLVM spells every float with a double's."""
    word = re.findall(r"[\w.-]+", constant.get_reference())[-1]
    number = int(word == "true") if word.isalpha() or word == "0.0" else int(word, 0)
    if _c_type(constant.type) == "float":
        return int(np.uint64(number).view(np.float64).astype(np.float32).view(np.uint32))
    return number % (1 << _bits(constant.type))


def _word(pattern: int, bits: int) -> str:
    digits = f"{pattern:#x}" if pattern > 255 else str(pattern)
    return f"(mathkern_u64){digits}u" if bits == 64 else digits + "u" * (bits == 32)


def _element(kind: ir.Type) -> ir.Type:
    return kind.element if isinstance(kind, ir.VectorType) else kind


def _is_float(kind: ir.Type) -> bool:
    return not isinstance(_element(kind), ir.IntType)


def _bits(kind: ir.Type) -> int:
    return int(_element(kind).intrinsic_name[1:])


def _c_type(kind: ir.Type) -> str:
    return (FLOATS if _is_float(kind) else UNSIGNED)[_bits(kind)]
