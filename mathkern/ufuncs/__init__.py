"""The kernels as real NumPy ufuncs. `codegen` writes their machine code; the rest runs it."""
