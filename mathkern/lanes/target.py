"""What the rest of the package may ask about a processor. `targets` has the answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any, ClassVar, NamedTuple, ParamSpec, Self, TypeVar

from llvmlite import ir

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class FloatRegister(NamedTuple):
    """A register that holds the floating-point mode, the exception flags, or both."""

    name: str
    watched: int = -1
    """The bits that a call must leave as it found them."""
    mode: int = 0
    """The bits that change results."""
    default: int = 0
    flags: tuple[int, ...] = ()
    """The positions of invalid, divide, overflow and underflow."""
    is_quick_to_write: bool = False
    """Whether writing what it holds already costs less than a read, which waits for results."""


class VectorVariant(NamedTuple):
    """A kind of vector function that compilers call, as in `_ZGVdN4v_sin`."""

    letter: str
    bits: int
    feature: str = ""
    """What it takes to pass such vectors in registers."""
    pointer_bits: int = 0
    """The width of a vector of addresses, if results are ever stored through those."""
    convention: str = ""


class Shape(NamedTuple):
    """Of a pipelined loop."""

    stages: int
    registers: int
    """In one step."""


@dataclass(frozen=True)
class Target:
    """A processor. A method that has a `primitive`'s name is its own way to spell that."""

    triple: str
    cpu: str
    features: str
    """In LLVM's form, `+avx2,-avx512f`. Only a feature that is named here is relied on."""
    is_in_process: bool = True
    """Whether the code can call this process's libraries, as exported code and a GPU's cannot."""

    vector_bits: ClassVar[int]
    """The width of a register, or 0 where there are only scalars."""
    float_registers: ClassVar[tuple[FloatRegister, ...]] = ()
    vector_variants: ClassVar[tuple[VectorVariant, ...]] = ()
    least_vector_bits: ClassVar[int] = 0
    """LLVM pads shorter vectors to this with leftovers, which may raise flags."""
    packs_complex64: ClassVar[bool] = False
    """Whether C passes both parts of a `float complex` in one register."""
    inlines_rare_paths: ClassVar[bool] = False
    streams_stores: ClassVar[bool] = False
    """Whether stores that bypass the caches pay for large outputs."""
    pipeline_room: ClassVar[Mapping[Shape, int]] = {}
    """The shapes that a loop may have, the best first, and how many values each can hand on.

    `python -m bench.shapes` times every shape, and prints the room that serves best.
    """
    has_mask_registers: ClassVar[bool] = False
    stack_alignment: ClassVar[int] = 0
    """What a hot loop asks for, if spilled registers could otherwise straddle cache lines."""
    loop_attributes: ClassVar[str] = ""
    """LLVM's attributes for a user's function that calls a kernel."""
    vectorizer_options: ClassVar[Mapping[str, tuple[int, int]]] = {}
    """LLVM's options for such a function, each with the value wanted and the default."""

    def has(self, feature: str) -> bool:
        return f"+{feature}" in self.features.split(",")

    def is_kin(self, other: "Target") -> bool:
        """Whether both have one architecture."""
        names = {
            each.triple.partition("-")[0].replace("arm64", "aarch64") for each in (self, other)
        }
        return len(names) == 1

    def runs(self, other: "Target") -> bool:
        """Whether this processor has every instruction of the other."""
        needs = (feature[1:] for feature in other.features.split(",") if feature.startswith("+"))
        return self.is_kin(other) and all(map(self.has, needs))

    @property
    def has_fma(self) -> bool:
        return True

    @property
    def converts_float16(self) -> bool:
        return True

    @property
    def machine_options(self) -> dict[str, str]:
        """The arguments for LLVM's target machine."""
        return {"cpu": self.cpu, "features": self.features, "reloc": "pic", "codemodel": "small"}

    def loadable(self) -> Self:
        """The same processor, with an object format that LLVM can load into this process."""
        return self

    def interleaving(self, registers: int) -> int:
        """How many registers to work on at once, for a kernel that wants this many."""
        return registers

    def read_register(self, builder: ir.IRBuilder, name: str) -> ir.Value:
        raise NotImplementedError

    def write_register(self, builder: ir.IRBuilder, name: str, value: ir.Value) -> None:
        raise NotImplementedError

    def ticks(self, builder: ir.IRBuilder) -> ir.Value:
        raise NotImplementedError

    def ticks_per_second(self, builder: ir.IRBuilder) -> ir.Value:
        raise NotImplementedError

    def end_streaming(self, builder: ir.IRBuilder) -> None:
        """Let other threads see the stores that bypassed the caches."""


def primitive(portable: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """An operation with one exact meaning, which a target may spell in a way of its own.

    The target's method returns None for the operands that it has no better way for.
    """

    @wraps(portable)
    def spelled(*arguments: Any, **options: Any) -> Result:
        target = next(each.scope.target for each in arguments if hasattr(each, "scope"))
        own = getattr(target, portable.__name__, None)
        result = own(*arguments, **options) if own else None
        return portable(*arguments, **options) if result is None else result

    return spelled
