"""The processor that code is generated for."""

import os
from dataclasses import dataclass
from functools import cache

from llvmlite import binding


@dataclass(frozen=True)
class Target:
    triple: str
    cpu: str
    features: str
    """In LLVM's form, `+avx2,-avx512f`. Only a feature that is named here is relied on."""

    def has(self, feature: str) -> bool:
        return f"+{feature}" in self.features.split(",")

    @property
    def is_x86(self) -> bool:
        return self.triple.startswith("x86_64")

    @property
    def is_gpu(self) -> bool:
        return self.triple.startswith("nvptx")

    @property
    def rounds_to_bfloat16(self) -> bool:
        """Whether one instruction does. AVX-512's would flush subnormals."""
        return self.is_gpu and int(self.cpu.removeprefix("sm_")) >= 80

    @property
    def has_avx512(self) -> bool:
        return all(self.has(f"avx512{part}") for part in ("f", "dq", "vl", "bw"))

    @property
    def lacks_wide_integers(self) -> bool:
        """Whether 64-bit lanes have no signed shift and no conversion to float."""
        return self.is_x86 and not self.has_avx512

    @property
    def has_fma(self) -> bool:
        return self.has("fma") or not self.is_x86

    @property
    def vector_bits(self) -> int:
        """The width of a register. A GPU thread has scalars only."""
        if self.is_gpu:
            return 0
        return 512 if self.has_avx512 else 256 if self.has("avx2") else 128


@cache
def host() -> Target:
    """This machine, or what Numba's variables say that it should be taken for."""
    cpu = os.environ.get("NUMBA_CPU_NAME") or binding.get_host_cpu_name()
    features = os.environ.get("NUMBA_CPU_FEATURES")
    if features is None:
        features = "" if cpu == "generic" else binding.get_host_cpu_features().flatten()
    return Target(binding.get_process_triple(), cpu, features)


_X86, _SSE4 = "x86_64-unknown-linux-gnu", "+sse3,+ssse3,+sse4.1,+sse4.2"
_AVX = f"{_SSE4},+avx,+fma,+f16c"

TARGETS = {
    "sse2": Target(_X86, "x86-64", ""),
    "fma128": Target(_X86, "x86-64", _AVX),
    "avx2": Target(_X86, "haswell", f"{_AVX},+avx2"),
    "avx512": Target(_X86, "x86-64-v4", f"{_AVX},+avx2,+avx512f,+avx512dq,+avx512vl,+avx512bw"),
    "neon": Target("aarch64-unknown-linux-gnu", "generic", "+neon"),
}
"""One processor of each kind, for checks of the code that other machines get."""
