"""The methods of the stand-ins. Each lets its operation wait if it can, and else has it done."""

import dis
import gc
import operator
import sys
from collections.abc import Callable
from functools import cache, partial
from math import prod
from sys import _getframe
from typing import Any

import numpy as np
from numpy._core import _methods

from mathkern.compiler import native
from mathkern.fusion import deferring, factors
from mathkern.fusion.containers import enter_labelled
from mathkern.fusion.entrance import symbol
from mathkern.fusion.namespaces import with_substitutes
from mathkern.fusion.operations import OnGpu, attempt, is_visible, leaf, real, run, stand_in
from mathkern.fusion.session import HANDLES, Handle, Session, not_exportable
from mathkern.fusion.shells import Shell

_READERS = frozenset(
    [
        "all",
        "any",
        "argmax",
        "argmin",
        "max",
        "amax",
        "min",
        "amin",
        "mean",
        "std",
        "var",
        "sum",
        "prod",
        "ptp",
        "nanmax",
        "nanmin",
        "nansum",
        "nanmean",
        "count_nonzero",
        "allclose",
        "reshape",
        "ravel",
        "squeeze",
        "transpose",
        "moveaxis",
        "swapaxes",
        "expand_dims",
        "broadcast_to",
        "broadcast_arrays",
        "atleast_1d",
        "atleast_2d",
        "item",
        "__getitem__",
        "__bool__",
    ]
)
"""Functions and methods that write nothing unless given `out`, so other values can wait on."""

IN_PYTHON: set[Any] = {
    *(np.polyval, np.sinc, np.angle, np.isclose, np.isposinf, np.isneginf, np.fix, np.astype),
    *(np.clip, np.round, np.around, np.real, np.imag, np.iscomplex, np.iscomplexobj),
    *(np.isrealobj, np.shape, np.ndim, np.size),
}
"""NumPy's own code for these runs on stand-ins."""

_UNPACKED_UP_TO = 16
"""Rows, as in `x, y, z = points`."""


def enter(session: Session, x: Any) -> Handle | None:
    """For an argument, if it gets a stand-in."""
    node = leaf(x)
    handle = stand_in(session, node) if node else enter_labelled(session, x, _labelled_class)
    if handle:
        handle.original = x
    return handle


def _array_ufunc(self: Any, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
    result = None
    if method == "__call__" and not options:
        if ufunc is np.divmod:
            return _divmod(operands[0], operands[1], self)
        if ufunc is np.multiply and factors.are_complex(operands) and _is_at("BINARY_OP"):
            operands = factors.in_numpys_order(factors.holders(operands), operands, _getframe(1))
        result = attempt(deferring.elementwise, self, (ufunc, operands))
    elif method == "__call__" and options.keys() <= {"out", "where"} and "out" in options:
        arguments = ufunc, operands, options["out"][0], options.get("where", True)
        result = attempt(deferring.into, self, arguments)
    if result is not None:
        return result
    only_reads = "out" not in options and method != "at"
    function = _native(ufunc, self) if method == "__call__" else getattr(ufunc, method)
    return run(function, operands, options, only_reads)


def _array_function(self: Any, function: Any, types: Any, arguments: Any, options: Any) -> Any:
    handle = HANDLES.get(id(self))
    if handle and not is_visible(self, arguments, options):
        handle.session.give_up()
    elif handle and (function is np.where or all(each in _PLAIN for each in types)):
        if function in IN_PYTHON:
            return with_substitutes(function._implementation)(*arguments, **options)
        lazily = deferring.FUNCTIONS.get(function)
        if lazily and (result := attempt(lazily, self, arguments, options)) is not None:
            return result
    return run(
        _native(function, self), arguments, options, _reads(function.__name__, arguments, options)
    )


_PLAIN = Shell, OnGpu, np.ndarray


def _reads(name: str, arguments: Any, options: Any) -> bool:
    """`out` is never among the first two parameters."""
    return name in _READERS and len(arguments) <= 2 + (name == "moveaxis") and "out" not in options


def _native(function: Any, subject: Any) -> Any:
    """CuPy takes NumPy's functions to its own, but PyTorch does not."""
    if type(subject) is not OnGpu or "torch" not in sys.modules:
        return function

    def call(*arguments: Any, **options: Any) -> Any:
        torch = sys.modules["torch"]
        first = arguments[0][0] if type(arguments[0]) in (list, tuple) else arguments[0]
        has_tensors = any(isinstance(x, torch.Tensor) for x in (first, *arguments))
        chosen = getattr(torch, function.__name__, function) if has_tensors else function
        return chosen(*arguments, **options)

    return call


def _operator(operation: Any, ufunc: np.ufunc, is_reflected: bool = False) -> Callable[..., Any]:
    def method(self: Any, *others: Any) -> Any:
        operands = (*others, self) if is_reflected else (self, *others)
        if ufunc is np.multiply and factors.are_complex(operands):
            operands = factors.in_numpys_order(factors.holders(operands), operands, _getframe(1))
        result = attempt(deferring.elementwise, self, (ufunc, operands, operation))
        return run(operation, operands, {}, only_reads=True) if result is None else result

    return method


def _in_place(operation: Any, ufunc: np.ufunc) -> Callable[..., Any]:
    function = operator.pow if ufunc is np.power else ufunc

    def method(self: Any, other: Any) -> Any:
        result = attempt(deferring.into, self, (function, (self, other), self))
        return run(operation, (self, other), {}) if result is None else result

    return method


def _divmod(x: Any, y: Any, subject: Any) -> Any:
    ufuncs = np.floor_divide, np.remainder
    results = [attempt(deferring.elementwise, subject, (ufunc, (x, y))) for ufunc in ufuncs]
    if all(type(result) in _PLAIN for result in results):
        return tuple(results)
    return run(divmod, (x, y), {}, only_reads=True)


def _method(name: str, lazily: Any = None) -> Callable[..., Any]:
    def call(array: Any, *arguments: Any, **options: Any) -> Any:
        return getattr(array, name)(*arguments, **options)

    def method(*arguments: Any, **options: Any) -> Any:
        if lazily and (result := attempt(lazily, arguments[0], arguments, options)) is not None:
            return result
        return run(call, arguments, options, _reads(name, arguments, options))

    return method


def _fact(name: str, of_node: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """What is known before the values are."""

    def get(self: Any) -> Any:
        if not (handle := HANDLES.get(id(self))):
            return getattr(real(self), name)
        if handle.session.is_export and name not in ("dtype", "ndim"):
            raise not_exportable()
        if handle.node.mask and name != "dtype":
            with handle.session.lock:
                handle.session.compute([handle.node])
        return of_node(handle.node)

    return get


def _view(name: str) -> property:
    def get(self: Any) -> Any:
        if name == "real" and self.dtype.kind != "c":
            return self
        return run(getattr, (self, name), {}, only_reads=True)

    return property(get)


def _iterate(self: Any) -> Any:
    if self.ndim > 1 and len(self) <= _UNPACKED_UP_TO:
        return (self[k] for k in range(len(self)))
    return iter(real(self))


def _length(self: Any) -> int:
    return self.shape[0] if self.shape else len(real(self))


def _original(self: Any) -> Any:
    """An argument's stand-in becomes a view, but what concerns the object goes to the caller's."""
    handle, array = HANDLES.get(id(self)), real(self)
    return array if not handle or handle.labels or handle.original is None else handle.original


def _set_attribute(self: Any, name: str, value: Any) -> None:
    if type(self) is Shell and not hasattr(np.ndarray, name):
        setattr(np.empty(0), name, value)  # which raises, and need not end a loop
    original = _original(self)
    setattr(original, name, value)
    if original is not self and type(self) is np.ndarray and name in ("shape", "dtype"):
        setattr(self, name, value)  # which is now a view of the caller's array


def _revealing(name: str) -> Callable[..., Any]:
    return lambda self, *arguments, **options: getattr(real(self), name)(*arguments, **options)


def _is_at(instruction: str) -> bool:
    """Whether the method that calls this is run by that instruction, and not by some C function."""
    frame = _getframe(2)
    code, place = frame.f_code.co_code, frame.f_lasti
    while dis.opname[code[place]] == "CACHE":
        place -= 2
    return dis.opname[code[place]] == instruction


def _class_of(self: Any) -> type:
    """`isinstance` asks after it has tried the type, and ignores an answer that is now the type."""
    real(self)
    return np.ndarray if _is_at("LOAD_ATTR") else _SUBCLASS


_SUBCLASS = type("ndarray", (np.ndarray,), {})


def _interface(self: Any) -> Any:
    """NumPy would take this before `__array__`, and make another array of it."""
    if not _is_at("LOAD_ATTR"):
        raise AttributeError("__array_interface__")
    return real(self).__array_interface__


_BINARY = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide},
    **{"floordiv": np.floor_divide, "mod": np.remainder, "pow": np.power, "matmul": np.matmul},
    **{"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor},
    **{"lshift": np.left_shift, "rshift": np.right_shift},
}
_UNREFLECTED = {
    **{"lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal},
    **{"eq": np.equal, "ne": np.not_equal},
    **{"neg": np.negative, "pos": np.positive, "abs": np.absolute, "invert": np.invert},
}


def _named(name: str) -> Any:
    return getattr(operator, f"__{name}__")


_OPERATORS: dict[str, Any] = {
    **{f"__{k}__": _operator(_named(k), ufunc) for k, ufunc in (_BINARY | _UNREFLECTED).items()},
    **{f"__r{k}__": _operator(_named(k), ufunc, True) for k, ufunc in _BINARY.items()},
    "__array_ufunc__": _array_ufunc,
    "__array_function__": _array_function,
    "__hash__": None,
}
_FOR_ARRAYS: dict[str, Any] = {
    **{
        name: _revealing(name)
        for name in [
            "__array__",
            "__repr__",
            "__str__",
            "__format__",
            "__contains__",
            "__delitem__",
            "__reduce__",
            "__reduce_ex__",
            "__copy__",
            "__deepcopy__",
            "__sizeof__",
            "__dir__",
            "__dlpack__",
            "__dlpack_device__",
        ]
    },
    **{f"__{name}__": _method(f"__{name}__") for name in ("bool", "int", "float", "complex")},
    **_OPERATORS,
    **{f"__i{k}__": _in_place(_named(f"i{k}"), ufunc) for k, ufunc in _BINARY.items()},
    **{name: _view(name) for name in ("T", "mT", "real", "imag")},
    "__index__": _method("__index__"),
    "__divmod__": lambda self, other: _divmod(self, other, self),
    "__rdivmod__": lambda self, other: _divmod(other, self, self),
    "__getitem__": _method("__getitem__", deferring.get_item),
    "__setitem__": _method("__setitem__", deferring.set_item),
    "__len__": _length,
    "__iter__": _iterate,
    "__setattr__": _set_attribute,
    "astype": _method("astype", deferring.astype),
    "copy": _method("copy", deferring.copy),
    "round": _method("round", deferring.round),
    "clip": vars(_methods)["_clip"],
    "dtype": property(_fact("dtype", lambda node: node.dtype)),
    "shape": property(_fact("shape", lambda node: node.shape)),
    "ndim": property(_fact("ndim", lambda node: len(node.shape))),
}
_FOR_NUMPY: dict[str, Any] = {
    **{
        name: _method(name)
        if callable(attribute) and name not in ("resize", "setflags")
        else property(lambda self, name=name: getattr(_original(self), name))  # type: ignore[misc]
        for name, attribute in vars(np.ndarray).items()
        if not name.startswith("_")
    },
    **_FOR_ARRAYS,
    **{
        name: _revealing(name) for name in ("__array_wrap__", "__array_namespace__", "__setstate__")
    },
    "size": property(_fact("size", lambda node: prod(node.shape))),
    "__array__": lambda self, dtype=None, copy=None: np.array(real(self), dtype, copy=copy),
    "__class__": property(_class_of),
    "__array_interface__": property(_interface),
    "__array_priority__": 0.0,
}


def _gpu_attribute(self: Any, name: str) -> Any:
    if name == "array_on_gpu" or name.startswith("__array"):
        raise AttributeError(name)
    if run(_is_method, (self, name), {}, only_reads=True):
        return partial(_method(name), self)
    return run(getattr, (self, name), {}, only_reads=True)


def _is_method(array: Any, name: str) -> bool:
    return callable(getattr(array, name))


_FOR_GPUS: dict[str, Any] = {
    **_FOR_ARRAYS,
    "__getattr__": _gpu_attribute,
    "__cupy_override_elementwise_kernel__": lambda _, kernel, *a, **k: run(kernel, a, k),
    "__torch_function__": classmethod(lambda _, f, types, a=(), k=None: run(f, a, k or {})),
}
for _class, _attributes in ((Shell, _FOR_NUMPY), (OnGpu, _FOR_GPUS)):
    for _name, _attribute in _attributes.items():
        if _name == "__class__":  # which `setattr` would take for the class's own class
            gc.get_referents(vars(_class))[0][_name] = _attribute
        else:
            setattr(_class, _name, _attribute)
native.write_word(symbol("revealer"), 0, id(native.immortal(real)))


@cache
def _labelled_class(base: type) -> type:
    """A subclass. Whatever it inherits begins by reading an attribute, which makes it real."""

    def get(self: Any, name: str) -> Any:
        if name in _OPERATORS or name.endswith("_priority__") or id(self) not in HANDLES:
            return object.__getattribute__(self, name)
        return base if name == "__class__" else getattr(real(self), name)

    attributes = {
        **_OPERATORS,
        "__slots__": (),
        "__new__": lambda _, *arguments, **options: base(*arguments, **options),
        "__getattribute__": get,
        "__setattr__": _set_attribute,
    }
    return type(base.__name__, (base,), attributes)
