"""What a function's bytecode does with the names that it reads. A doubt counts as `ANYTHING`."""

import dis
import sys
from enum import IntEnum
from functools import lru_cache
from itertools import dropwhile, pairwise
from types import CodeType

from mathkern.fusion.reach import ANY_GLOBAL, ATTRIBUTE_READS, codes

_NULLS = {"NULL", "NULL|self"}
_IN_A_CLASS_LIST = "LOAD_GLOBAL", "LOAD_ATTR", "BUILD_TUPLE"


class Use(IntEnum):
    """What code does with a global. The less that is, the more safely another can replace it."""

    CALLS = 0  # it, or an attribute of it
    READS_ATTRIBUTES = 1
    ANYTHING = 2


@lru_cache(maxsize=1024)
def of_attributes(code: CodeType, variable: str) -> dict[str, Use] | None:
    """None if it does anything else with the variable."""
    uses: dict[str, Use] = {}
    for each, after in pairwise(dis.get_instructions(code)):
        if variable in (loaded := _variables(each)):
            is_read = "LOAD" in each.opname and after.opname in (*ATTRIBUTE_READS, "STORE_ATTR")
            if variable in loaded[:-1] or not is_read:
                return None
            is_called = after.opname == "LOAD_METHOD" or "NULL|self" in after.argrepr
            use = Use.CALLS if is_called else Use.ANYTHING
            uses[after.argval] = max(use, uses.get(after.argval, use))
    return None if {"super", "locals", "vars"} & {*code.co_names} else uses


@lru_cache(maxsize=1024)
def of_globals(code: CodeType) -> dict[str, Use] | None:
    """Of each global that it reads. None if it may bind one, or look one up in another way."""
    uses: dict[str, Use] = {}
    instructions = [each for part in codes(code) for each in dis.get_instructions(part)]
    for k, instruction in enumerate(instructions):
        if instruction.opname in ("STORE_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME"):
            return None
        if instruction.opname == "LOAD_GLOBAL":
            use = Use.CALLS if _is_tested_for(instructions, k) else _use(instructions, k)
            uses[instruction.argval] = max(use, uses.get(instruction.argval, use))
    return None if uses.keys() & ANY_GLOBAL else uses


@lru_cache(maxsize=1024)
def tested_classes(code: CodeType) -> set[int]:
    """The offsets at which it reads a global only to show it to `isinstance`."""
    every = list(dis.get_instructions(code))
    places = [k for k, each in enumerate(every) if each.opname == "LOAD_GLOBAL"]
    return {every[k].offset for k in places if _is_tested_for(every, k)}


def _use(instructions: list[dis.Instruction], start: int) -> Use:
    end = start + 1
    while instructions[end].opname == "LOAD_ATTR":
        end += 1
    following = instructions[end]
    if instructions[start].argval == "type" and instructions[start + 1].opname in ATTRIBUTE_READS:
        return Use.ANYTHING  # its substitute can only be called
    if _is_called(instructions, start, end):
        return Use.CALLS
    if following.opname == "STORE_FAST":  # as in `convert = module.function`
        places = [k for k, each in enumerate(instructions) if following.argval in _variables(each)]
        if all(
            instructions[k].opname == "STORE_FAST"
            or (
                _is_called(instructions, k, k + 1)
                and instructions[k + 1].opname not in ATTRIBUTE_READS
            )
            for k in places
        ):
            return Use.CALLS
    return Use.READS_ATTRIBUTES if end > start + 1 else Use.ANYTHING


def _is_called(instructions: list[dis.Instruction], start: int, end: int) -> bool:
    """A call has a NULL beside its function: before it up to Python 3.12, and since then after."""
    words = {word for each in instructions[start:end] for word in each.argrepr.split()}
    beside = instructions[end if sys.version_info >= (3, 13) else start - 1]
    is_marked = beside.opname == "PUSH_NULL" and len(_variables(instructions[start])) < 2
    return is_marked or instructions[end].opname == "LOAD_METHOD" or bool(words & _NULLS)


def _is_tested_for(instructions: list[dis.Instruction], start: int) -> bool:
    """As in `isinstance(x, (A, module.B))`."""
    before = dropwhile(lambda each: each.opname in _IN_A_CLASS_LIST, instructions[start::-1])
    after = dropwhile(lambda each: each.opname in _IN_A_CLASS_LIST, instructions[start:])
    subject, function, call = next(before), next(before, None), next(after)
    is_call = call.opname in ("PRECALL", "CALL") and call.arg == 2
    is_test = function is not None and function.argval == "isinstance"
    return is_call and is_test and len(_variables(subject)) == 1


def _variables(instruction: dis.Instruction) -> tuple[str, ...]:
    """The local ones that it loads or stores. Two instructions may have been merged."""
    names = instruction.argval if instruction.opcode in (*dis.haslocal, *dis.hasfree) else ()
    return names if type(names) is tuple else (names,)
