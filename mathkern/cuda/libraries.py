"""CuPy and PyTorch: their arrays, and CuPy's way to load and launch a kernel.

Every private name of either library is used here and nowhere else.
"""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from types import SimpleNamespace
from typing import Any, NamedTuple

from mathkern.compiler.layout import Shape
from mathkern.formats import DType, dtype_named


class ArrayLayout(NamedTuple):
    """All about an array but its address."""

    dtype: DType
    shape: Shape
    strides: Shape
    """In bytes."""
    device: int
    library: "Library"


@cache
def cupy() -> Any:
    """The module, once it is known to have a GPU."""
    try:
        module = import_module("cupy")
    except ModuleNotFoundError as error:
        raise RuntimeError(
            "mathkern.cuda needs an NVIDIA GPU and CuPy, which the extras cuda12 and cuda13 "
            "install. For host arrays, call mathkern's ordinary functions"
        ) from error
    try:
        module.cuda.runtime.getDeviceCount()
    except module.cuda.runtime.CUDARuntimeError as error:
        raise RuntimeError(f"mathkern.cuda found no usable NVIDIA GPU: {error}") from error
    return module


def load_kernel(ptx: str, name: str, shared_bytes: int) -> Callable[..., None]:
    """For the current device. It is called with grid, block, arguments, shared bytes and stream."""
    cuda = cupy().cuda
    module = cuda.Module()
    module.load(ptx.encode())
    function: Any = module.get_function(name)
    if shared_bytes:
        attribute = cuda.driver.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        cuda.driver.funcSetAttribute(function.ptr, attribute, shared_bytes)
    return function  # type: ignore[no-any-return]


class CuPy:
    def describe(self, array: Any) -> tuple[int, tuple[Any, ...]]:
        """The address, and the fields of an `ArrayLayout`, which take longer to put in one."""
        memory = array.data
        return memory.ptr, (array.dtype, array.shape, array.strides, memory.device_id, self)

    def empty(self, shape: Shape, dtype: DType, device: int, axes: Shape | None) -> Any:
        """`axes` permutes the new array."""
        array = cupy().ndarray(shape, dtype)
        return array if axes is None else array.transpose(axes)

    def address(self, array: Any) -> int:
        return array.data.ptr  # type: ignore[no-any-return]

    def copy(self, array: Any) -> Any:
        return array.copy()

    def stream(self, device: int) -> object:
        return None  # which a launch takes for the current one

    def note_write(self, array: Any) -> None:
        """CuPy keeps no record."""


class Torch:
    def __init__(self, torch: Any) -> None:
        self._torch, self._forward = torch, torch.autograd.forward_ad
        self._to_numpy = cache(lambda dtype: dtype_named(str(dtype).removeprefix("torch.")))
        self._to_torch = cache(lambda dtype: getattr(torch, dtype.name))

    def describe(self, array: Any) -> tuple[int, tuple[Any, ...]]:
        if not array.is_cuda:
            raise refusal(f"a tensor on {array.device}")
        if type(array).__torch_dispatch__ is not self._torch.Tensor.__torch_dispatch__:
            raise TypeError(
                f"mathkern.cuda takes plain tensors, and a {type(array).__name__} stands for "
                "others: pass the one that holds the data, such as a DTensor's to_local()"
            )
        if array.requires_grad and self._torch.is_grad_enabled():
            raise ValueError(
                "mathkern.cuda computes no gradients, and this tensor requires one: "
                "use mathkern.torch, or pass tensor.detach()"
            )
        if array.layout is not self._torch.strided or array.is_neg() or array.is_conj():
            raise TypeError(
                "mathkern.cuda takes plain tensors: use to_dense(), resolve_neg() or resolve_conj()"
            )
        if self._forward._current_level >= 0 and self._forward.unpack_dual(array)[1] is not None:
            raise ValueError(
                "mathkern.cuda computes no gradients, and this tensor has a tangent: "
                "pass tensor.detach()"
            )
        dtype, address = self._to_numpy(array.dtype), array.data_ptr()
        if address <= array.storage_offset() * dtype.itemsize and array.numel():
            raise TypeError("mathkern.cuda takes plain tensors, and this one has no storage")
        strides = tuple([stride * dtype.itemsize for stride in array.stride()])
        return address, (dtype, array.shape, strides, array.get_device(), self)

    def empty(self, shape: Shape, dtype: DType, device: int, axes: Shape | None) -> Any:
        array = self._torch.empty(shape, dtype=self._to_torch(dtype), device=device)
        return array if axes is None else array.permute(axes)

    def address(self, array: Any) -> int:
        return array.data_ptr()  # type: ignore[no-any-return]

    def copy(self, array: Any) -> Any:
        return array.clone()

    def stream(self, device: int) -> object:
        # The public `current_stream` alone takes as long as a launch.
        return SimpleNamespace(ptr=self._torch._C._cuda_getCurrentRawStream(device))

    def note_write(self, array: Any) -> None:
        """So that autograd notices if it had saved the old values."""
        self._torch.autograd.graph.increment_version(array)


Library = CuPy | Torch

_CUPY, _torch = CuPy(), cache(Torch)


@cache
def library_of(kind: type) -> Library | None:
    """Whose array this is. A library that has not been imported has made none."""
    if (module := sys.modules.get("cupy")) and issubclass(kind, module.ndarray):
        return _CUPY
    if (module := sys.modules.get("torch")) and issubclass(kind, module.Tensor):
        return _torch(module)
    return None


def refusal(given: str) -> Exception:
    """The error for operands that are not on a GPU, unless there is no GPU to put them on."""
    cupy()
    return TypeError(
        f"mathkern.cuda takes CuPy arrays or CUDA tensors, and numbers beside them, not {given}: "
        "move the data with cupy.asarray(x) or x.cuda(), or call mathkern's ordinary function"
    )
