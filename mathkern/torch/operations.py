"""An operation of `torch.library` for each function, with its rules for autograd and `vmap`.

`torch.library.register_autograd` would drop tangents silently and refuse `torch.func.grad`. So each
operation has an autograd kernel that works as those of PyTorch's own do: it records one level of
differentiation, and calls the operation again for the levels below. That takes private names of
PyTorch's, which are all in this file.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from types import SimpleNamespace
from typing import Any

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad
from torch.autograd.function import _SingleLevelFunction

from mathkern import catalogue
from mathkern.catalogue.derivatives import IN_FLOAT64, PRIMITIVES, SLOPES, Lacking
from mathkern.operation import Operation
from mathkern.torch.tensors import allocate, promote, run_on_cpu, run_on_cuda

_LIBRARY = torch.library.Library("mathkern", "DEF")

_LEVEL = 0
"""Forward mode has no other, and `forward_ad` does not know when compiled code has entered it."""


class Operator:
    def __init__(self, function: Operation) -> None:
        self.function, name = function, function.name
        inputs = ", ".join(f"Tensor {letter}" for letter in "xyz"[: len(function.inputs)])
        outputs = ", ".join("Tensor" for _ in function.outputs)
        _LIBRARY.define(f"{name}({inputs}) -> ({outputs})", tags=(torch.Tag.pt2_compliant_tag,))
        self.call = getattr(torch.ops.mathkern, name).default
        self.node: Any = type(name, (_Node,), {})  # which names a result's `grad_fn`
        _LIBRARY.impl(name, partial(self._compute, run_on_cpu), "CPU")
        _LIBRARY.impl(name, partial(self._compute, run_on_cuda), "CUDA")
        _LIBRARY.impl(name, self._differentiate, "Autograd")
        torch.library.register_fake(self.call, self._allocate, lib=_LIBRARY)
        torch.library.register_vmap(self.call, self._batch, lib=_LIBRARY)

    def _allocate(self, *tensors: Any) -> Any:
        return _pack(allocate(self.function, tensors))

    def _compute(self, run: Callable[..., None], *tensors: Any) -> Any:
        results = allocate(self.function, tensors)
        run(self.function.name, tensors, results)
        return _pack(results)

    def _batch(self, info: Any, axes: Sequence[int | None], *tensors: Any) -> tuple[Any, int]:
        """The batch becomes an axis ahead of all that broadcast."""
        pairs = list(zip(tensors, axes, strict=True))
        rank = max(x.ndim + (axis is None) for x, axis in pairs)
        moved = [
            x if axis is None else x.movedim(axis, 0)[:, *[None] * (rank - x.ndim)]
            for x, axis in pairs
        ]
        return self.call(*moved), 0

    def _differentiate(self, *tensors: Any) -> Any:
        duals = [torch._unpack_dual(x, _LEVEL) for x in tensors]
        if any(tangent is not None for _, tangent in duals):
            return self._push_forward(*zip(*duals, strict=True))
        if torch.is_grad_enabled() and any(x.requires_grad for x in tensors):
            with enable_single_level_autograd_function():
                return self.node.apply(self, *tensors)
        return self.below_autograd(*tensors)

    def below_autograd(self, *tensors: Any) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            return self.call(*tensors)

    def _push_forward(self, primals: Sequence[Any], tangents: Sequence[Any]) -> Any:
        results = list(_unpack(self._differentiate(*primals)))
        changes: dict[int, Any] = {}
        for i, j, slope in self.slopes(primals, [tangent is not None for tangent in tangents]):
            changes[i] = changes.get(i, torch.zeros_like(results[i])) + tangents[j] * slope
        for i, change in changes.items():
            results[i] = forward_ad.make_dual(results[i], change.to(results[i].dtype), level=_LEVEL)
        return _pack(results)

    def slopes(self, tensors: Sequence[Any], wanted: Sequence[bool]) -> list[tuple[int, int, Any]]:
        """(i, j, the derivative of result i in argument j), for each argument that is wanted."""
        name = self.function.name
        least = torch.float64 if name in IN_FLOAT64 else torch.float32
        dtype = torch.promote_types(tensors[0].dtype, least)
        widened = [x.to(dtype) if x.is_floating_point() else x for x in tensors]
        places = product(range(len(self.function.outputs)), range(len(tensors)))
        found = []
        for (i, j), slope in zip(places, _unpack(SLOPES[name](_NAMES, *widened)), strict=True):
            if wanted[j] and isinstance(slope, Lacking):
                raise NotImplementedError(
                    f"mathkern.torch.{name} has no derivative in {slope.argument}: "
                    "detach that argument if it is meant to be a constant"
                )
            if wanted[j] and slope is not None:
                found.append((i, j, slope() if callable(slope) else slope))
        return found


class _Node(_SingleLevelFunction):
    """It keeps the arguments alone, so a result may be changed in place."""

    @staticmethod
    def forward(context: Any, operator: Operator, *tensors: Any) -> Any:
        context.operator = operator
        context.save_for_backward(*tensors)
        # `apply` turns both modes off, but the outer levels of `torch.func` have yet to record.
        with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(True):
            return operator.below_autograd(*tensors)

    @staticmethod
    def backward(context: Any, *gradients: Any) -> Any:
        """Autograd itself sums each gradient to its argument's shape, and rounds it."""
        tensors = context.saved_tensors
        totals: list[Any] = [None] * len(tensors)
        for i, j, slope in context.operator.slopes(tensors, context.needs_input_grad[1:]):
            term = gradients[i] * (slope.conj() if gradients[i].is_complex() else slope)
            totals[j] = term if totals[j] is None else totals[j] + term
        return None, *totals


def _pack(results: Sequence[Any]) -> Any:
    return results[0] if len(results) == 1 else tuple(results)


def _unpack(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


def _public(function: catalogue.Function) -> Callable[..., Any]:
    operator, kinds = Operator(function).call, function.inputs
    name = f"mathkern.torch.{function.name}"

    def call(*arguments: Any) -> Any:
        return operator(*promote(name, kinds, arguments))

    # `torch.compile` limits how often it compiles one code object, so each function has its own.
    call.__code__ = call.__code__.replace(co_name=function.name)
    call.__name__ = call.__qualname__ = function.name
    call.__module__ = "mathkern.torch"
    call.__doc__ = f"{function.summary}, for tensors, with gradients."
    return call


FUNCTIONS = {name: _public(function) for name, function in catalogue.FUNCTIONS.items()}

_NAMES = SimpleNamespace(
    **FUNCTIONS,
    **{name: getattr(torch, name) for name in PRIMITIVES},
    wofz=Operator(Operation("wofz", signature="c->c")).call,
)
