"""mathkern's functions on NVIDIA GPUs, with the CPU's bits.

`mathkern.cuda.sin` and the rest take CuPy arrays or CUDA tensors, and `ptx` gives a device function
for users' own kernels. Importing this loads neither CuPy nor LLVM.
"""

from collections.abc import Callable as _Callable
from types import SimpleNamespace as _Namespace
from typing import Any as _Any

import numpy as _np

from mathkern import catalogue as _catalogue
from mathkern.compiler.operands import Loop as _Loop
from mathkern.cuda.calls import array_function as _array_function
from mathkern.cuda.calls import from_ufunc as from_ufunc
from mathkern.formats import FORMATS as _FORMATS
from mathkern.startup import load as _load

_PARTS = {"complex64": "float32", "complex128": "float64"}


def _functions(names: tuple[str, ...], rounded: bool) -> dict[str, _Callable[..., _Any]]:
    made = {name: _array_function(name, rounded) for name in names}
    return made | {
        other: made[name] for other, name in _catalogue.OTHER_NAMES.items() if name in made
    }


globals().update(_functions(tuple(_catalogue.UFUNCS), False))

_ROUNDED = tuple(name for name, each in _catalogue.FUNCTIONS.items() if each.rounded_formats)
correctly_rounded = _Namespace(**_functions(_ROUNDED, True))
"""The functions of `mathkern.correctly_rounded`."""

__all__ = sorted(
    (*_catalogue.UFUNCS, *_catalogue.OTHER_NAMES, "correctly_rounded", "from_ufunc", "ptx")
)


def ptx(name: str, dtype: _Any, *, correctly_rounded: bool = False) -> str:
    """The PTX text of the device function `mathkern_<name>_<dtype>`. This needs no GPU.

    In CUDA C++, `ptx("exp", "float32")` is `extern "C" __device__ float
    mathkern_exp_float32(float)`. A second result is stored through a last argument, a 16-bit float
    is an `unsigned short` of its bits, and a correctly rounded form's name ends in `_rounded`.
    A complex argument or result is two floats, the real part first.
    """
    function = _catalogue.UFUNCS.get(_catalogue.OTHER_NAMES.get(name, name))
    if function is None:
        raise ValueError(_absence(name))
    is_named = isinstance(dtype, str) or type(dtype).__module__ == "torch"
    given = str(dtype).removeprefix("torch.") if is_named else _np.dtype(dtype).name
    twin = _catalogue.COMPLEX.get(function.name)
    forms = {} if function.is_complex else {each: (function, f) for each, f in _FORMATS.items()}
    if twin or function.is_complex:
        forms |= {each: (twin or function, _FORMATS[part]) for each, part in _PARTS.items()}
    if given not in forms:
        raise ValueError(f"dtype must be one of {', '.join(forms)}, not {given!r}")
    function, format = forms[given]
    if function is _catalogue.SQRT:
        raise ValueError(_absence(name))
    loop = _Loop.of(function, format, correctly_rounded=correctly_rounded)
    symbol = f"mathkern_{name}_{given}" + "_rounded" * correctly_rounded
    return str(_load("cuda.device").function_ptx(loop, symbol))


def _absence(name: str) -> str:
    if name in (*_catalogue.REEXPORTS, _catalogue.SQRT.name):
        return f"mathkern.{name} is NumPy's own, and has no GPU form: use CuPy's or PyTorch's"
    return f"mathkern.cuda has no function {name!r}"


def __getattr__(name: str) -> _Callable[..., _Any]:
    raise AttributeError(_absence(name))
