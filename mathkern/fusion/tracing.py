"""The stand-in for an array, which adds to a graph whatever is done to it.

All of this runs on every call, so that nothing can go stale. The common paths are kept short.
"""

import operator
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, ClassVar, NoReturn

import numpy as np

from mathkern.cuda.libraries import library_of
from mathkern.formats import DType
from mathkern.fusion.graph import (
    COMPARISONS,
    Input,
    Literal,
    Node,
    Step,
    TooLargeError,
    astype,
    in_order,
    input_node,
    literal,
    refusal,
    step,
    unknown,
)
from mathkern.fusion.numbers import NUMBERS, PLAIN, plain
from mathkern.fusion.plans import evaluate

COMMON_EXPONENTS = 2, 0.5, -1
"""These are compiled in, so that `power` takes its shortcuts."""


class Traced:
    __slots__ = ("is_argument", "node", "values")
    node: Any
    values: list[Any]
    """The arrays and numbers that the call has met, which all its stand-ins share."""
    is_argument: bool
    """Set only where it is true, which saves every operation some time."""

    functions: ClassVar[dict[Any, Callable[..., Any]]] = {}
    """What stands for each of NumPy's functions that are no ufuncs."""

    __pandas_priority__ = 5000  # a Series or a DataFrame leaves an operator to us
    __hash__ = None  # type: ignore[assignment]

    @property
    def dtype(self) -> DType:
        return self.node.dtype  # type: ignore[no-any-return]

    @property
    def real(self) -> "Traced":
        return self

    def astype(self, dtype: Any, *, copy: bool = True) -> "Traced":
        return record(astype, self, literal(np.dtype(dtype)))

    def copy(self) -> "Traced":
        return _holding(self.node, self.values)

    def clip(self: Any, min: Any = None, max: Any = None) -> Any:
        if min is None:
            return self.copy() if max is None else np.minimum(self, max)
        return np.maximum(self, min) if max is None else record(np.clip, self, min, max)

    def round(self: Any, decimals: int = 0) -> Any:
        if self.dtype.kind in "biu":
            if decimals < 0:
                raise refusal("round of integers to tens", "convert them to floats first")
            return self.copy()
        scale = 10.0 ** abs(decimals)
        if decimals > 0:
            return np.rint(self * scale) / scale
        return np.rint(self / scale) * scale if decimals else np.rint(self)

    def __pow__(self, exponent: Any) -> "Traced":
        if exponent.__class__ is int and exponent == 2:
            return _square(self)
        return record(operator.pow, self, _exponent(self, exponent))

    def __divmod__(self, divisor: Any) -> tuple["Traced", "Traced"]:
        return record(np.floor_divide, self, divisor), record(np.remainder, self, divisor)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        if method != "__call__":
            raise unknown(f"{ufunc.__name__}.{method}")
        if options:
            return _with_options(ufunc, operands, **options)
        return _recorder(ufunc)(*operands)

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        if function not in self.functions:
            raise unknown(f"np.{function.__name__}")
        try:
            return self.functions[function](*arguments, **options)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:  # the arguments were accepted
                raise
            advice = "give it only the usual arguments, and no out="
            raise refusal(f"this form of np.{function.__name__}", advice) from error

    def __repr__(self) -> str:
        return f"<{self.dtype} values in a fused formula>"


_new = object.__new__


def _holding(node: Node, values: list[Any]) -> Traced:
    result = _new(Traced)
    result.node, result.values = node, values
    return result


@cache
def is_array(cls: type) -> bool:
    return cls not in PLAIN and bool(getattr(cls, "__array_ufunc__", None) or library_of(cls))


def enter(value: Any, values: list[Any]) -> Input:
    """Make an array or a number one of the call's values."""
    values.append(value)
    return input_node(len(values) - 1, value.__class__, getattr(value, "dtype", None))


def admit(operand: Any, values: list[Any]) -> Any:
    """The node for an operand of any kind."""
    cls = operand.__class__
    if cls is Traced:
        if operand.values is not values:
            raise refusal("a value that was kept from another call", "return it from that call")
        return operand.node
    if cls is Literal:
        return operand
    if cls in PLAIN:
        operand = PLAIN[cls](operand)
        cls = operand.__class__
    if not (cls in NUMBERS or is_array(cls)):
        operand = np.asarray(operand)[()]
        if not isinstance(operand, np.generic | np.ndarray):
            raise refusal(f"an operand of type {cls.__name__}", "use an array or a real number")
    if operand.__class__ is np.ndarray and operand.flags.writeable:
        operand = operand.copy("K")  # the function may go on to change it before the loop runs
    return enter(operand, values)


def record(operation: Callable[..., Any], *operands: Any) -> Traced:
    """At least one of the operands is `Traced`."""
    for x in operands:
        if x.__class__ is Traced:
            values = x.values
            break
    nodes = []
    for x in operands:
        nodes.append(x.node if x.__class__ is Traced and x.values is values else admit(x, values))
    try:
        return _holding(step(operation, *nodes), values)
    except TooLargeError:  # so compute its largest part now, and go on from the result
        parts = [x for x in operands if x.__class__ is Traced and isinstance(x.node, Step)]
        largest = max(parts, key=lambda x: len(in_order([x.node])))
        part = evaluate(largest.node, values)
        largest.node = enter(np.array(part) if np.isscalar(part) else part, values)
        return record(operation, *operands)


def _exponent(base: Any, exponent: Any) -> Any:
    """A power of integers is multiplied out, so there every exponent is compiled in."""
    number = plain(exponent)
    is_common = type(number) in (int, float) and number in COMMON_EXPONENTS
    is_whole = type(number) is int and base.dtype.kind in "biu"
    return literal(number) if is_common or is_whole else number


def _unary(ufunc: np.ufunc) -> Callable[[Traced], Traced]:
    """`record` for one operand, in a third of the time."""

    def method(self: Traced) -> Traced:
        result = _new(Traced)
        try:
            result.node = step(ufunc, self.node)
        except TooLargeError:
            return record(ufunc, self)
        result.values = self.values
        return result

    return method


def _binary(ufunc: np.ufunc, reflected: bool = False) -> Callable[[Traced, Any], Traced]:
    """And for two."""

    def method(self: Traced, other: Any) -> Traced:
        values, cls = self.values, other.__class__
        if cls is Traced and other.values is values:
            y = other.node
        elif cls is float or cls is int:
            y = input_node(len(values), cls, None)
            values.append(other)
        else:
            y = admit(other, values)
        result = _new(Traced)
        try:
            result.node = step(ufunc, y, self.node) if reflected else step(ufunc, self.node, y)
        except TooLargeError:
            return record(ufunc, other, self) if reflected else record(ufunc, self, other)
        result.values = values
        return result

    return method


_square = _unary(np.square)


@cache
def _recorder(ufunc: np.ufunc) -> Callable[..., Any]:
    if ufunc is np.divmod:
        return Traced.__divmod__
    if ufunc.nout > 1:
        return partial(_record_several, ufunc)
    if ufunc.__name__ in ("power", "float_power"):
        return lambda base, exponent: record(ufunc, base, _exponent(base, exponent))
    if ufunc.nin == 2:
        forward, backward = _binary(ufunc), _binary(ufunc, reflected=True)
        return lambda x, y: forward(x, y) if x.__class__ is Traced else backward(y, x)
    return _unary(ufunc) if ufunc.nin == 1 else partial(record, ufunc)


def _record_several(ufunc: np.ufunc, *operands: Any) -> tuple[Traced, ...]:
    results = record(ufunc, *operands)
    return tuple(record(operator.getitem, results, literal(k)) for k in range(ufunc.nout))


def _with_options(
    ufunc: np.ufunc, operands: Sequence[Any], out: Any = None, where: Any = True, **others: Any
) -> Any:
    if others or not out or (ufunc.nout > 1 and where is not True):
        advice = "write np.where to choose elements, and astype to choose types"
        raise refusal(f"{ufunc.__name__} with {'=, '.join(others) or 'where'}=", advice)
    if ufunc.nout > 1:
        return overwrite(out, ufunc(*operands))
    (target,), result = out, ufunc(*operands)
    return overwrite(target, result if where is True else np.where(where, result, target))


def overwrite(target: Any, result: Any) -> Any:
    """An update in place, which every other name for the target sees too."""
    if isinstance(target, tuple):
        return tuple(overwrite(*pair) for pair in zip(target, result, strict=True))
    is_own = target.__class__ is Traced and not hasattr(target, "is_argument")
    if not is_own or result.__class__ is not Traced:
        advice = "write y = y + x for y += x, and pass out= to the fused function itself"
        raise refusal("a write into an array that the formula did not compute", advice)
    if result.dtype != target.dtype:
        if not np.can_cast(result.dtype, target.dtype, "same_kind"):
            raise TypeError(f"cannot store {result.dtype} results in {target.dtype} values")
        result = result.astype(target.dtype)
    target.node = admit(result, target.values)
    return target


def _in_place(name: str) -> Callable[[Traced, Any], Any]:
    return lambda self, other: overwrite(self, getattr(self, name)(other))


def _refusing(what: str, advice: str) -> Callable[..., NoReturn]:
    def method(*_: Any, **__: Any) -> NoReturn:
        raise refusal(what, advice)

    return method


_ARITHMETIC = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide},
    **{"floordiv": np.floor_divide, "mod": np.remainder, "pow": np.power, "matmul": np.matmul},
    **{"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor},
    **{"lshift": np.left_shift, "rshift": np.right_shift},
}
_COMPARISONS = dict(zip(("lt", "le", "gt", "ge", "eq", "ne"), COMPARISONS, strict=True))
_UNARY = {"neg": np.negative, "pos": np.positive, "abs": np.absolute, "invert": np.invert}

_OUTSIDE = "do that outside the fused function, and pass the result in"
_CHOOSE = "write np.where(condition, a, b), np.maximum or np.minimum, and & | ~ for and, or, not"
_REFUSALS = {
    "bool": ("`if`, `and`, `or`, `not`, `max` or `min` on an array", _CHOOSE),
    "getitem": ("indexing", f"write np.where for a mask; for a slice, {_OUTSIDE}"),
    "setitem": ("assignment to an index", "for y[mask] = a, write y = np.where(mask, a, y)"),
    "iter": ("a loop over an array", _OUTSIDE),
    "len": ("len", _OUTSIDE),
    "round": ("Python's round", "write np.round"),
    "index": ("the use of an array as an index or an int", _OUTSIDE),
    "float": ("float(x), or a function of `math`", "write NumPy's function, or x.astype(float)"),
    "array": (
        "np.asarray, np.float32(x) or a function that converts its argument so",
        "leave it out or write x.astype(dtype), and call other functions outside the fused one",
    ),
}

_SPECIAL_METHODS: dict[str, Any] = {
    **{name: _binary(ufunc) for name, ufunc in (_ARITHMETIC | _COMPARISONS).items()},
    **{f"r{name}": _binary(ufunc, reflected=True) for name, ufunc in _ARITHMETIC.items()},
    **{f"i{name}": _in_place(f"__{name}__") for name in _ARITHMETIC},
    **{name: _unary(ufunc) for name, ufunc in _UNARY.items()},
    **{name: _refusing(*words) for name, words in _REFUSALS.items()},
}
for _name, _method in _SPECIAL_METHODS.items():
    if _name != "pow":
        setattr(Traced, f"__{_name}__", _method)
for _name in dir(np.ndarray):
    if not _name.startswith("_") and not hasattr(Traced, _name):
        setattr(Traced, _name, property(_refusing(f"an array's .{_name}", _OUTSIDE)))
