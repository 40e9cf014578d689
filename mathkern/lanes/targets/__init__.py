"""The processors that code is made for. Every test of a target is in this package."""

from mathkern.lanes.target import Target
from mathkern.lanes.targets.aarch64 import AArch64
from mathkern.lanes.targets.avx512 import Avx512
from mathkern.lanes.targets.x86 import Avx2, Sse


def target_for(triple: str, cpu: str, features: str) -> Target:
    """The CPU that LLVM describes so."""
    facts = triple, cpu, features
    architecture, has = triple.partition("-")[0], Target(*facts).has
    if architecture in ("aarch64", "arm64"):
        if "windows" in triple:  # LLVM aborts on the ELF objects that its loader would need
            raise RuntimeError("mathkern does not run on Windows for Arm: use an x86-64 Python")
        return AArch64(*facts)
    if architecture != "x86_64":
        raise RuntimeError(f"mathkern runs on x86-64 and AArch64 processors, not on {triple}")
    if not has("fma"):  # which no processor with wider registers lacks
        return Sse(*facts)
    if all(has(f"avx512{part}") for part in ("f", "dq", "vl", "bw")):
        return Avx512(*facts)
    return Avx2(*facts) if has("avx2") else Sse(*facts)


_X86, _SSE4 = "x86_64-unknown-linux-gnu", "+sse3,+ssse3,+sse4.1,+sse4.2"
_AVX = f"{_SSE4},+avx,+fma,+f16c"

TARGETS: dict[str, Target] = {
    "sse2": Sse(_X86, "x86-64", ""),
    "fma128": Sse(_X86, "x86-64", _AVX),
    "avx2": Avx2(_X86, "haswell", f"{_AVX},+avx2"),
    "avx512": Avx512(_X86, "x86-64-v4", f"{_AVX},+avx2,+avx512f,+avx512dq,+avx512vl,+avx512bw"),
    "neon": AArch64("aarch64-unknown-linux-gnu", "generic", "+neon"),
}
"""One processor of each kind, for checks of the code that other machines get."""
