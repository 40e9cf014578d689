"""Tensors in and out of a kernel: their types, their layout, and the call on each device."""

from collections.abc import Sequence
from functools import reduce
from numbers import Integral, Real
from typing import Any

import numpy as np
import torch

import mathkern
from mathkern.formats import FORMATS, dtype_named
from mathkern.operation import Operation

_FLOATS = tuple(getattr(torch, name) for name in FORMATS)
_OTHER_RESULTS = {"i": torch.int32, "?": torch.bool}


def promote(name: str, kinds: str, arguments: Sequence[Any]) -> list[Any]:
    """Tensors of the type that PyTorch's own functions of floats would give, or int64 for an n.

    Floats with axes choose it, else floats with none, else it is the default. A number becomes a
    tensor on the CPU, which PyTorch takes beside those of any device.
    """
    if len(arguments) != len(kinds):
        raise TypeError(f"{name} takes {len(kinds)} argument(s), not {len(arguments)}")
    floats = [x for x in arguments if isinstance(x, torch.Tensor) and x.is_floating_point()]
    dtypes = [x.dtype for x in floats if x.ndim] or [x.dtype for x in floats]
    dtype = reduce(torch.promote_types, dtypes) if dtypes else torch.get_default_dtype()
    if dtype not in _FLOATS:
        raise TypeError(f"{name} has no kernel for {dtype}")
    return [
        _convert(name, x, dtype if kind == "f" else torch.int64)
        for x, kind in zip(arguments, kinds, strict=True)
    ]


def _convert(name: str, x: Any, dtype: Any) -> Any:
    takes_floats = dtype.is_floating_point
    if isinstance(x, torch.Tensor):
        if x.dtype == dtype:
            return x
        if not x.is_complex() and (takes_floats or not x.is_floating_point()):
            return x.to(dtype)
    elif isinstance(x, Real if takes_floats else Integral):
        return torch.tensor(x, dtype=dtype, device="cpu")
    wanted = "real tensors and numbers" if takes_floats else "an integer as its second argument"
    given = x.dtype if isinstance(x, torch.Tensor) else type(x).__name__
    raise TypeError(f"{name} takes {wanted}, not {given}")


def allocate(function: Operation, tensors: Sequence[Any]) -> list[Any]:
    """The results, laid out like the first operand that has their shape."""
    model = tensors[0]
    dtypes = [_OTHER_RESULTS.get(kind, model.dtype) for kind in function.outputs]
    if len(tensors) > 1:
        placed = [x for x in tensors if x.ndim or not x.is_cpu] or tensors
        if len(devices := {str(x.device) for x in placed}) > 1:
            raise RuntimeError(f"{function.name} got tensors on {' and '.join(sorted(devices))}")
        shape = torch.broadcast_tensors(*placed)[0].shape
        whole = [x for x in placed if x.shape == shape]
        if not whole:
            return [placed[0].new_empty(shape, dtype=dtype) for dtype in dtypes]
        model = whole[0]
    return [torch.empty_like(model, dtype=dtype) for dtype in dtypes]


@np.errstate(all="ignore")  # PyTorch gives no warnings
def run_on_cpu(name: str, tensors: Sequence[Any], results: Sequence[Any]) -> None:
    getattr(mathkern, name)(*map(_view, tensors), *map(_view, results))


def run_on_cuda(name: str, tensors: Sequence[Any], results: Sequence[Any]) -> None:
    operands = [x.detach() if x.is_cuda else _view(x)[()] for x in tensors]
    getattr(mathkern.cuda, name)(*operands, *results)


def _view(tensor: Any) -> Any:
    if tensor.dtype == torch.bfloat16:
        return _view(tensor.view(torch.int16)).view(dtype_named("bfloat16"))
    return tensor.numpy(force=True)  # which detaches it, and copies nothing
