"""The names that C and glibc's vector ABI give to a function, and how each passes its operands."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from llvmlite import ir

from mathkern.catalogue import COMPLEX, FUNCTIONS, UFUNCS, Function
from mathkern.compiler.operands import Loop
from mathkern.export.libm.calls import ATTRIBUTES, define_call
from mathkern.formats import FLOAT32
from mathkern.lanes import Lanes, floor, has_sign_bit, is_between, select
from mathkern.lanes.control import any_lane
from mathkern.lanes.scope import (
    INT32,
    INT64,
    VOID,
    Scope,
    add_attributes,
    aggregate,
    as_vector,
    begin_function,
    members,
)
from mathkern.lanes.target import Target, VectorVariant
from mathkern.lanes.values import float_type

_NOT_IN_C = ("exp2", "expm1", "log2", "log1p")
"""C has no complex form of these. A program's own `clog2` may well mean something else."""

_WHOLE_ORDERS = {"jv": "jn", "yv": "yn"}

C_NAMES: dict[Function, str] = {
    **{f: f.c_name for f in FUNCTIONS.values() if f.c_name and not f.arithmetic},
    **{FUNCTIONS[name]: c_name for name, c_name in _WHOLE_ORDERS.items()},
    **{f: f"c{UFUNCS[x].c_name or x}" for x, f in COMPLEX.items() if x not in _NOT_IN_C},
}
"""The functions of the library, each with the name of its form for doubles."""

_OF_PARTS = {"hypot": ("cabs", 1), "atan2": ("carg", -1)}
"""The real functions of a complex number, and the order in which they take its parts."""


def module_of(loop: Loop, target: Target) -> ir.Module:
    """All the symbols of one function in one format."""
    exports, name = _Exports(loop, target), C_NAMES[loop.entry]
    if loop.entry.is_complex:
        exports.of_complex(name)
    elif name in _WHOLE_ORDERS.values():
        exports.of_whole_order(name)
    elif name == "lgamma":
        exports.with_sign(name)
    else:
        exports.plain(name)
        if name in _OF_PARTS:
            exports.of_complex(*_OF_PARTS[name])
        for variant in exports.variants():
            exports.vector(name, variant)
    return exports.module


@dataclass
class _Exports:
    loop: Loop
    target: Target
    module: ir.Module = field(default_factory=ir.Module)
    calls: dict[int, ir.Function] = field(default_factory=dict)
    """By their number of lanes."""

    @property
    def real(self) -> ir.Type:
        return float_type(self.loop.format)

    def variants(self) -> Iterator[VectorVariant]:
        """Compilers pass only floats in vectors, and know of a second result only on x86."""
        function = self.loop.entry
        if set(function.inputs) == {"f"}:
            for variant in self.target.vector_variants:
                fits = variant.bits > self.loop.format.bits
                if fits and (function.outputs == "f" or variant.pointer_bits):
                    yield variant

    def begin(
        self, name: str, returns: ir.Type, takes: Sequence[ir.Type], ending: str = ""
    ) -> tuple[ir.IRBuilder, list[ir.Value]]:
        symbol = f"{name}{'f' * (self.loop.format is FLOAT32)}{ending}"
        builder = begin_function(self.module, symbol, returns, takes, ATTRIBUTES)
        return builder, list(builder.function.args)

    def call(self, builder: ir.IRBuilder, arguments: Sequence[ir.Value]) -> list[ir.Value]:
        """The first symbol of each width holds the quick way, and saves a jump."""
        lanes = getattr(arguments[0].type, "count", 1)
        is_first = lanes not in self.calls
        if is_first:
            self.calls[lanes] = define_call(self.module, self.target, self.loop, lanes)
        callee = self.calls[lanes]
        inlining = "alwaysinline" if is_first and "cold" not in callee.attributes else "noinline"
        results = builder.call(callee, arguments)
        add_attributes(results, inlining)
        return members(builder, results)

    def plain(self, name: str) -> None:
        """One result is returned, and two are stored."""
        takes = [INT64 if letter == "n" else self.real for letter in self.loop.function.inputs]
        if len(self.loop.outputs) == 1:
            builder, arguments = self.begin(name, self.real, takes)
            builder.ret(*self.call(builder, arguments))
            return
        builder, (x, *places) = self.begin(name, VOID, [*takes, *[self.real.as_pointer()] * 2])
        for result, place in zip(self.call(builder, [x]), places, strict=True):
            builder.store(result, place)
        builder.ret_void()

    def of_whole_order(self, name: str) -> None:
        builder, (n, x) = self.begin(name, self.real, [INT32, self.real])
        builder.ret(*self.call(builder, [builder.sitofp(n, self.real), x]))

    def with_sign(self, name: str) -> None:
        """`lgamma_r` stores the sign of gamma where it is told to, and `lgamma` in `signgam`."""
        signgam = ir.GlobalVariable(self.module, INT32, "signgam")
        for ending, pointers in (("", []), ("_r", [INT32.as_pointer()])):
            builder, (x, *places) = self.begin(name, self.real, [self.real, *pointers], ending)
            lane = Lanes(Scope(builder, self.target, 1), self.loop.format, [as_vector(builder, x)])
            sign = builder.select(_gamma_is_negative(lane), INT32(-1), INT32(1))
            builder.store(sign, *places or [signgam])
            builder.ret(*self.call(builder, [x]))

    def of_complex(self, name: str, order: int = 1) -> None:
        count = len(self.loop.inputs)
        is_packed = self.loop.format is FLOAT32 and self.target.packs_complex64
        pair = ir.VectorType(self.real, 2) if is_packed else ir.LiteralStructType([self.real] * 2)
        returns = pair if len(self.loop.outputs) == 2 else self.real
        builder, numbers = self.begin(name, returns, [pair] * (count // 2))
        results = self.call(builder, [x for z in numbers for x in members(builder, z)][::order])
        builder.ret(aggregate(builder, pair, results) if returns is pair else results[0])

    def vector(self, name: str, variant: VectorVariant) -> None:
        """One that is wider than the target's registers works in parts."""
        loop, lanes = self.loop, variant.bits // self.loop.format.bits
        count, vector = len(loop.inputs), ir.VectorType(self.real, lanes)
        stored = len(loop.outputs) * (len(loop.outputs) > 1)
        in_one = variant.pointer_bits // 64 or 1
        pointers = [ir.VectorType(INT64, in_one)] * (stored * lanes // in_one)
        symbol = f"_ZGV{variant.letter}N{lanes}{'v' * (count + stored)}_{name}"
        takes = [*[vector] * count, *pointers]
        builder, arguments = self.begin(symbol, VOID if stored else vector, takes)
        builder.function.calling_convention = variant.convention
        if variant.feature and not self.target.has(variant.feature):
            features = f"{self.target.features},+{variant.feature}".lstrip(",")
            add_attributes(builder.function, f'"target-features"="{features}"')
        scope = Scope(builder, self.target, lanes)
        width = scope.width(loop.format.bits)
        parts = zip(*(scope.regroup([x], width) for x in arguments[:count]), strict=True)
        outputs = zip(*(self.call(builder, part) for part in parts), strict=True)
        results = [scope.regroup(output, lanes)[0] for output in outputs]
        if not stored:
            builder.ret(*results)
            return
        values = [value for result in results for value in members(builder, result)]
        addresses = [address for each in arguments[count:] for address in members(builder, each)]
        for value, address in zip(values, addresses, strict=True):
            builder.store(value, builder.inttoptr(address, self.real.as_pointer()))
        builder.ret_void()


def _gamma_is_negative(x: Lanes) -> ir.Value:
    """From -1 to -0, and in every other unit below that. No step rounds, or meets a NaN."""
    size = select(is_between(abs(x), 1.0, 1 / x.format.epsilon), abs(x), 1.0)
    half = size * 0.5
    in_even_unit = (half - floor(half) < 0.5) & (floor(size) != size)
    return any_lane(has_sign_bit(x) & (in_even_unit | (abs(x).bits < x.like(1.0).bits)))
