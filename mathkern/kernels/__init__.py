"""The functions as mathematics over lanes, one file for each family."""

from importlib import import_module

from mathkern.catalogue import Function
from mathkern.kernels.declaration import Kernel


def default_kernel(function: Function) -> Kernel:
    kernel: Kernel = getattr(import_module(f"mathkern.kernels.{function.family}"), function.name)
    return kernel
