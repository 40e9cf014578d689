"""What a function's bytecode does with the names that it reads. A doubt counts as `ANYTHING`."""

import dis
import sys
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise, takewhile
from types import CodeType

from mathkern.fusion.reach import ATTRIBUTE_READS

_NULLS = {"NULL", "NULL|self"}
_IN_A_CLASS_LIST = "LOAD_GLOBAL", "LOAD_ATTR", "BUILD_TUPLE"


class Use(IntEnum):
    """What code does with a value. The less that is, the more safely another can replace it."""

    TESTS_FOR, CALLS, ANYTHING = range(3)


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
def of_globals(code: CodeType) -> dict[int, tuple[list[str], Use]]:
    """By the offset of each read: the attributes that follow, as in `np.fft.fft`, and their use."""
    uses, every = {}, list(dis.get_instructions(code))
    for k, instruction in enumerate(every):
        if instruction.opname == "LOAD_GLOBAL":
            path = [*takewhile(lambda each: each.opname in ATTRIBUTE_READS, every[k + 1 :])]
            use = _use(every, k, k + 1 + len(path))
            uses[instruction.offset] = [each.argval for each in path], use
    return uses


def _use(instructions: list[dis.Instruction], start: int, end: int) -> Use:
    following = instructions[end]
    if _is_called(instructions, start, end) or _begins_a_call(instructions[start - 1], "map"):
        return Use.CALLS
    if _is_tested_for(instructions, start):
        return Use.TESTS_FOR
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
    return Use.ANYTHING


def _is_called(instructions: list[dis.Instruction], start: int, end: int) -> bool:
    """A call has a NULL beside its function: before it up to Python 3.12, and since then after."""
    words = {word for each in instructions[start:end] for word in each.argrepr.split()}
    beside = instructions[end if sys.version_info >= (3, 13) else start - 1]
    is_marked = beside.opname == "PUSH_NULL" and len(_variables(instructions[start])) < 2
    return is_marked or instructions[end - 1].opname == "LOAD_METHOD" or bool(words & _NULLS)


def _is_tested_for(instructions: list[dis.Instruction], start: int) -> bool:
    """As in `isinstance(x[0], (A, module.B))`."""
    end = start
    while instructions[end].opname in _IN_A_CLASS_LIST:
        end += 1
    if instructions[end].opname not in ("PRECALL", "CALL") or instructions[end].arg != 2:
        return False
    arguments = 0
    while arguments < 2:
        end -= 1
        arguments += dis.stack_effect(instructions[end].opcode, instructions[end].arg)
    return _begins_a_call(instructions[end - 1], "isinstance")


def _begins_a_call(instruction: dis.Instruction, name: str) -> bool:
    return instruction.argrepr in (f"NULL + {name}", f"{name} + NULL")


def _variables(instruction: dis.Instruction) -> tuple[str, ...]:
    """The local ones that it loads or stores. Two instructions may have been merged."""
    names = instruction.argval if instruction.opcode in (*dis.haslocal, *dis.hasfree) else ()
    return names if type(names) is tuple else (names,)
