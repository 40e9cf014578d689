"""The LLVM IR of the loops and of their shared runtime. A warm start imports none of this."""
