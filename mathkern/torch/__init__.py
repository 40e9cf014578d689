"""mathkern's real functions as PyTorch operations, with gradients, on the CPU and on CUDA.

`mathkern.torch.betainc(a, b, x)` takes tensors and numbers, and gives the ufunc's bits. It converts
them to one type, and calls the operation `torch.ops.mathkern.betainc`.
"""

from collections.abc import Callable as _Callable
from typing import Any as _Any

from mathkern import catalogue as _catalogue
from mathkern.torch.operations import FUNCTIONS as _FUNCTIONS

globals().update(_FUNCTIONS)
globals().update({other: _FUNCTIONS[name] for other, name in _catalogue.OTHER_NAMES.items()})

__all__ = sorted((*_FUNCTIONS, *_catalogue.OTHER_NAMES))


def __getattr__(name: str) -> _Callable[..., _Any]:
    raise AttributeError(f"mathkern.torch has the real elementwise functions, and not {name!r}")
