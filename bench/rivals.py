"""The other vector math libraries, each on one thread.

A rival gives its forms of a function as calls that write into `out`, or that return the result
if the library cannot. Making one raises `ImportError` or `OSError` if it is not installed.
"""

import os
import platform
from collections.abc import Iterator, Sequence
from functools import cache, partial
from importlib import import_module
from importlib.metadata import version
from typing import ClassVar, Protocol

from bench import machine, native
from bench.timing import Call
from mathkern.accuracy.floats import Array
from mathkern.catalogue import Function
from mathkern.compiler.host import host
from mathkern.lanes.targets import TARGETS

Forms = Iterator[tuple[str, Call]]


class Rival(Protocol):
    def forms(self, function: Function, inputs: Sequence[Array], out: Array) -> Forms: ...
    def describe(self) -> str: ...


def _instruction_sets() -> list[tuple[int, str, str]]:
    """Register bits, the vector ABI's letter and SLEEF's suffix. The widest is not always best."""
    if not host().runs(TARGETS["sse2"]):
        return [(128, "n", "advsimd")]
    wide = [(256, "d", "avx2"), (512, "e", "avx512f")]
    return [each for each in wide if each[0] <= host().vector_bits] or [(128, "b", "sse2")]


class Libmvec:
    def __init__(self) -> None:
        self.library = native.Library("mvec")

    def forms(self, function: Function, inputs: Sequence[Array], out: Array) -> Forms:
        name = f"{function.c_name}{'f' * (out.itemsize == 4)}"
        for bits, letter, _ in _instruction_sets():
            symbol = f"_ZGV{letter}N{bits // 8 // out.itemsize}{'v' * len(inputs)}_{name}"
            if address := self.library.address(symbol):
                yield f"libmvec@{bits}", native.over_registers(address, bits, inputs, out)

    def describe(self) -> str:
        return f"libmvec of {' '.join(platform.libc_ver())}"


class Sleef:
    """`sleef` is a function's most accurate form (u05, u10 or u15), `sleef-u35` its fast one."""

    def __init__(self) -> None:
        self.library = native.Library("sleef")

    def forms(self, function: Function, inputs: Sequence[Array], out: Array) -> Forms:
        for bits, _, suffix in _instruction_sets():
            stem = f"Sleef_{function.c_name}{out.dtype.char}{bits // 8 // out.itemsize}"
            for grade in ("u05", "u10", "u15", "u35"):
                if address := self.library.address(f"{stem}_{grade}{suffix}"):
                    name = "sleef-u35" if grade == "u35" else "sleef"
                    yield f"{name}@{bits}", native.over_registers(address, bits, inputs, out)

    def describe(self) -> str:
        return f"SLEEF ({', '.join(native.loaded('libsleef.'))})"


class Svml:
    """Intel's: `svml-ha` errs below 1 ULP, `svml` up to 4, and `svml-cr` rounds correctly."""

    PACKAGE = "intel-cmplr-lib-rt"
    NAMES: ClassVar = {
        "ndtr": "cdfnorm", "ndtri": "cdfnorminv", "rsqrt": "invsqrt",
        "sindg": "sind", "cosdg": "cosd", "tandg": "tand",
    }  # fmt: skip
    LACKS = ("remainder",)
    """Its function of this name is C's, which is not NumPy's."""

    def __init__(self) -> None:
        native.Library("intlc", self.PACKAGE)  # which the other needs
        self.library = native.Library("svml", self.PACKAGE)

    def address(self, name: str, is_single: bool, lanes: int, tier: str, bits: int) -> int | None:
        return self.library.address(self._spell(name, is_single, lanes, tier, bits))

    def symbol(self, function: Function, element_bits: int, bits: int, tier: str) -> str:
        name = self.NAMES.get(function.name) or function.c_name or function.name
        return self._spell(name, element_bits == 32, bits // element_bits, tier, bits)

    @staticmethod
    def _spell(name: str, is_single: bool, lanes: int, tier: str, bits: int) -> str:
        suffix = {256: "l9", 512: "z0"}.get(bits)
        return f"__svml_{name}{'f' * is_single}{lanes}{tier}_{suffix}"

    def forms(self, function: Function, inputs: Sequence[Array], out: Array) -> Forms:
        bits = host().vector_bits
        for tier in () if function.name in self.LACKS else ("_ha", "", "_cr"):
            if address := self.library.address(self.symbol(function, 8 * out.itemsize, bits, tier)):
                for shift in range(0, 64, 16):  # it does not align the registers that it saves
                    call = native.over_registers(address, bits, inputs, out, shift)
                    yield f"svml{tier.replace('_', '-')}@{shift}", call

    def describe(self) -> str:
        return f"SVML {version(self.PACKAGE)}"


class Mkl:
    """Intel's vector math, for the special functions that SVML lacks. `mkl-ha` is the accurate."""

    NAMES: ClassVar = {
        "j0": "J0", "j1": "J1", "y0": "Y0", "y1": "Y1", "i0": "I0", "i1": "I1", "exp1": "ExpInt1",
    }  # fmt: skip
    MODES: ClassVar = {"mkl-ha": 2, "mkl": 1}
    IGNORE_ERRORS = 0x100

    def __init__(self) -> None:
        os.environ["MKL_THREADING_LAYER"] = "SEQUENTIAL"
        self.library = native.Library("mkl_rt", "mkl")

    def forms(self, function: Function, inputs: Sequence[Array], out: Array) -> Forms:
        symbol = f"vm{'s' if out.itemsize == 4 else 'd'}{self.NAMES.get(function.name)}"
        if address := self.library.address(symbol):
            for form, mode in self.MODES.items():
                quietly = mode | self.IGNORE_ERRORS
                yield form, native.on_words(address, out.size, *inputs, out, quietly)

    def describe(self) -> str:
        return f"MKL {version('mkl')}"


class Torch:
    def __init__(self) -> None:
        self.torch = import_module("torch")
        self.torch.set_num_threads(1)

    def forms(self, function: Function, inputs: Sequence[Array], out: Array) -> Forms:
        for module in (self.torch, self.torch.special):
            for name in (function.name, *function.aliases):
                if found := getattr(module, name, None):
                    *tensors, result = map(self.torch.from_numpy, (*inputs, out))
                    yield "torch", partial(found, *tensors, out=result)
                    return

    def describe(self) -> str:
        return f"PyTorch {self.torch.__version__}"


class Jax:
    """It has no `out=`, and works on its own copies of the inputs, made beforehand."""

    def __init__(self) -> None:
        os.environ["PJRT_NPROC"] = "1"
        self.jax = import_module("jax")
        self.jax.config.update("jax_platforms", "cpu")
        self.jax.config.update("jax_enable_x64", True)
        self.jax.config.update("jax_cpu_enable_async_dispatch", False)

    def forms(self, function: Function, inputs: Sequence[Array], out: Array) -> Forms:
        for module in ("jax.numpy", "jax.scipy.special", "jax.lax"):
            if found := getattr(import_module(module), function.name, None):
                call = partial(self.jax.jit(found), *map(self.jax.device_put, inputs))
                yield "jax", lambda: call().block_until_ready()  # noqa: B023
                return

    def describe(self) -> str:
        return f"JAX {self.jax.__version__}"


PEERS = {"svml": Svml, "libmvec": Libmvec, "sleef": Sleef, "torch": Torch, "jax": Jax}
RIVALS = PEERS | {"mkl": Mkl}


@cache
def load(name: str) -> Rival | Exception:
    try:
        return RIVALS[name]()  # type: ignore[return-value]
    except (ImportError, OSError) as error:
        return error


def forms(
    names: Sequence[str], function: Function, inputs: Sequence[Array], out: Array
) -> dict[str, Call]:
    """Every form of a function that these rivals have. `name@n` is one of its variants."""
    if function.signature not in ("f->f", "ff->f") or out.dtype.char not in "fd":
        return {}
    present = [rival for rival in map(load, names) if not isinstance(rival, Exception)]
    return {form: call for rival in present for form, call in rival.forms(function, inputs, out)}


def describe(names: Sequence[str]) -> str:
    """The machine and these rivals, with those that are absent named as such."""
    parts = [
        f"{name} is not installed" if isinstance(rival, Exception) else rival.describe()
        for name, rival in zip(names, map(load, names), strict=True)
    ]
    return ", ".join([machine.describe(), *parts])
