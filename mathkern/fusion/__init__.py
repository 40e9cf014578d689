"""`fuse`: a NumPy formula is traced on every call, and runs as one loop.

Each module builds on those before it: `twins`, `graph`, `kernel`, `formula`, `containers`, `plans`,
`numbers`, `tracing`, `calls`. Only `kernel` needs the compiler, and a warm start leaves it alone.
"""
