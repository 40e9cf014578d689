"""From a kernel to machine code in this process. Ufuncs, Numba and CUDA all build on it.

`operands`, `promotion`, `abi`, `cache` and `loader` serve a warm start, so they import no kernel.
"""
