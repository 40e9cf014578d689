"""A pytest plugin for an AArch64 Linux: compile for macOS, and load the Mach-O objects."""

from llvmlite import binding

from mathkern.compiler import loader

binding.get_process_triple = lambda: "arm64-apple-darwin24.0.0"
binding.get_host_cpu_name = lambda: "apple-m1"

# On macOS itself, LLVM drops a leading underscore before it looks a name up.
binding.add_symbol = lambda name, address, usual=binding.add_symbol: usual(f"_{name}", address)


def load(code, usual=loader.load):
    assert code.startswith(b"\xcf\xfa\xed\xfe"), "this is no Mach-O object"
    return usual(code)


loader.load = load
