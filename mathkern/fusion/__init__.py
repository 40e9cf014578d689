"""`fuse`: a NumPy formula is traced on every call, and runs as one loop.

Each module builds on those before it: `twins`, `graph`, `kernel`, `formula`, `containers`, `plans`,
`numbers`, `tracing`, `functions`, `calls`. Only `kernel` needs LLVM, and a warm start skips it.
"""
