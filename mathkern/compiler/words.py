"""A small language for the control flow around kernels.

It has one type, the signed 64-bit word, which serves for counts, truth values and addresses.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from inspect import signature
from typing import Any, NoReturn

from llvmlite import ir

from mathkern.compiler.abi import WORD
from mathkern.compiler.tuning import CACHE_LINE
from mathkern.lanes.scope import INT64, allocate, begin_function, call
from mathkern.lanes.target import Target


def _arithmetic(instruction: str) -> Callable[[Word, Word | int], Word]:
    def emit(left: Word, right: Word | int) -> Word:
        code = left.code
        return code.word(getattr(code.builder, instruction)(left.value, code.word(right).value))

    return emit


def _comparison(operator: str) -> Callable[[Word, Any], Word]:
    def emit(left: Word, right: Any) -> Word:
        code = left.code
        return code.word(code.builder.icmp_signed(operator, left.value, code.word(right).value))

    return emit


class Word:
    """A value at run time. Comparisons give 0 or 1, and `//` and `%` round toward zero."""

    def __init__(self, code: Code, value: ir.Value) -> None:
        self.code, self._value = code, value

    __add__ = __radd__ = _arithmetic("add")
    __mul__ = __rmul__ = _arithmetic("mul")
    __and__ = __rand__ = _arithmetic("and_")
    __or__ = __ror__ = _arithmetic("or_")
    __sub__, __floordiv__, __mod__ = map(_arithmetic, ("sub", "sdiv", "srem"))
    __xor__, __lshift__, __rshift__ = map(_arithmetic, ("xor", "shl", "lshr"))
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    __eq__: Callable[[Word, Any], Word] = _comparison("==")  # type: ignore[assignment]
    __ne__: Callable[[Word, Any], Word] = _comparison("!=")  # type: ignore[assignment]

    def __neg__(self) -> Word:
        return self * -1

    def __abs__(self) -> Word:
        return self.max(-self)

    def __bool__(self) -> NoReturn:
        raise TypeError("a word has no truth value while compiling: use when() or choose()")

    @property
    def value(self) -> ir.Value:
        return self._value

    @property
    def truth(self) -> ir.Value:
        return self.code.builder.icmp_signed("!=", self.value, INT64(0))

    def choose(self, if_true: Word | int, if_false: Word | int) -> Word:
        choices = (self.code.word(choice).value for choice in (if_true, if_false))
        return self.code.word(self.code.builder.select(self.truth, *choices))

    def min(self, other: Word | int) -> Word:
        return (self < other).choose(self, other)

    def max(self, other: Word | int) -> Word:
        return (self > other).choose(self, other)

    def rounded_down(self, power_of_two: int) -> Word:
        """To a multiple."""
        return self & -power_of_two

    def rounded_up(self, power_of_two: int) -> Word:
        return (self + (power_of_two - 1)).rounded_down(power_of_two)

    def past_multiple(self, power_of_two: int) -> Word:
        return self & (power_of_two - 1)

    # The rest treat the word as an address; an index counts words from it.

    def pointer(self, pointee: ir.Type = INT64) -> ir.Value:
        return self.code.builder.inttoptr(self.value, pointee.as_pointer())

    def load(self, stored: ir.Type) -> ir.Value:
        return self.code.builder.load(self.pointer(stored), align=1)

    def store(self, value: ir.Value, align: int = 1) -> ir.Instruction:
        return self.code.builder.store(value, self.pointer(value.type), align=align)

    def field(self, index: Word | int) -> Word:
        return self + index * WORD

    def __getitem__(self, index: Word | int) -> Word:
        return self.code.word(self.field(index).load(INT64))

    def __setitem__(self, index: Word | int, value: Word | int) -> None:
        self.field(index).store(self.code.word(value).value)

    def shared(self, index: int) -> Word:
        """Read a field that another thread may be writing."""
        load = self.code.builder.load_atomic
        return self.code.word(load(self.field(index).pointer(), "acquire", WORD))

    def atomic(self, operation: str, index: int, operand: Word | int) -> Word:
        """Update a field in one step, and return what it held."""
        pointer, value = self.field(index).pointer(), self.code.word(operand).value
        return self.code.word(self.code.builder.atomic_rmw(operation, pointer, value, "acq_rel"))

    def __call__(self, *arguments: Word | int) -> Word:
        callee = self.pointer(ir.FunctionType(INT64, [INT64] * len(arguments)))
        values = [self.code.word(argument).value for argument in arguments]
        return self.code.word(self.code.builder.call(callee, values))


class Variable(Word):
    """A word that can be set. It is read anew wherever it is used."""

    @property
    def value(self) -> ir.Value:
        return self.code.builder.load(self._value)

    def set(self, value: Word | int) -> None:
        self.code.builder.store(self.code.word(value).value, self._value)


Body = Callable[..., Word | int | None]
"""A function to compile: it takes a `Code`, then a `Word` for each parameter."""


@dataclass
class Code:
    """The function that is being written."""

    builder: ir.IRBuilder
    target: Target

    def word(self, value: Word | int | ir.Value) -> Word:
        if isinstance(value, Word):
            return value
        if isinstance(value, int):
            return Word(self, INT64(int(value)))
        cast = self.builder.ptrtoint if value.type.is_pointer else self.builder.zext
        return Word(self, cast(value, INT64))

    def variable(self, initial: Word | int) -> Variable:
        variable = Variable(self, allocate(self.builder, INT64))
        variable.set(initial)
        return variable

    def stack(self, size: int) -> Word:
        """The address of this many bytes, which start a cache line if they fill one."""
        pointer = allocate(self.builder, ir.ArrayType(ir.IntType(8), size))
        pointer.align = CACHE_LINE if size >= CACHE_LINE else WORD
        return self.word(pointer)

    def listed(self, *words: Word | int) -> Word:
        """The address of an array of these words, on the stack."""
        address = self.stack(len(words) * WORD)
        for k, word in enumerate(words):
            address[k] = word
        return address

    def record(self, name: str, words: int) -> Word:
        """The address of a global that starts as zeros, and that the loader can find by name."""
        module = self.builder.module
        if name not in module.globals:
            stored = ir.ArrayType(INT64, words)
            ir.GlobalVariable(module, stored, name).initializer = stored(None)
        return self.word(module.globals[name])

    def when(self, condition: Word, likely: bool | None = None) -> Any:
        """`with code.when(c):`"""
        return self.builder.if_then(condition.truth, likely)

    def either(self, condition: Word, likely: bool | None = None) -> Any:
        """`with code.either(c) as (then, otherwise):`, then a `with` block for each."""
        return self.builder.if_else(condition.truth, likely)

    @contextmanager
    def repeat(self, condition: Callable[[], Word]) -> Iterator[None]:
        """A while loop."""
        builder = self.builder
        test, body, done = map(builder.append_basic_block, ("while", "do", "done"))
        builder.branch(test)
        builder.position_at_end(test)
        builder.cbranch(condition().truth, body, done)
        builder.position_at_end(body)
        yield
        builder.branch(test)
        builder.position_at_end(done)

    @contextmanager
    def range(self, start: Word | int, stop: Word | int, step: Word | int = 1) -> Iterator[Word]:
        index = self.variable(start)
        with self.repeat(lambda: index < stop):
            yield self.word(index.value)
            index.set(index + step)

    def ticks(self) -> Word:
        return self.word(self.target.ticks(self.builder))

    def leave(self, result: Word | int = 0) -> None:
        self.builder.ret(self.word(result).value)

    def external(self, name: str, *arguments: Word | int) -> Word:
        """Call a C function. Where it returns an `int`, only the low half means anything."""
        values = [self.word(argument).value for argument in arguments]
        return self.word(call(self.builder, name, INT64, *values))

    def address(self, body: Body, name: str | None = None) -> Word:
        """The address of another function, which is compiled into this module once."""
        module, name = self.builder.module, name or _name(body)
        if name not in module.globals:
            function = define(module, self.target, body, name)
            function.linkage = "internal"
            function.attributes.add("noinline")
        return self.word(module.globals[name])

    def call(self, body: Body, *arguments: Word | int) -> Word:
        return self.address(body)(*arguments)


def define(module: ir.Module, target: Target, body: Body, name: str | None = None) -> ir.Function:
    """Compile `body` as a C function of 64-bit integers or pointers."""
    takes = [INT64] * (len(signature(body).parameters) - 1)
    code = Code(begin_function(module, name or _name(body), INT64, takes, "nounwind"), target)
    result = body(code, *map(code.word, code.builder.function.args))
    code.leave(0 if result is None else result)
    return code.builder.function


def module_of(target: Target, **bodies: Body) -> ir.Module:
    """A module that defines each body under its keyword."""
    module = ir.Module()
    for name, body in bodies.items():
        define(module, target, body, name)
    return module


def _name(body: Body) -> str:
    """A `partial` is a function of its own, named after the last argument that it binds."""
    if isinstance(body, partial):
        return f"{body.func.__name__}.{body.args[-1]}"
    return body.__name__
