"""Check every symbol of `mathkern export --libm`, on x86-64 Linux with GCC.

Each must give the release's bits in every floating-point mode, and leave that mode alone. And since
rounding upward takes the careful way, the flags and errno in that mode are what the quick way must
give in the others.
"""

import argparse
import ctypes
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from mathkern import export
from mathkern.accuracy import digests
from mathkern.accuracy.floats import Array
from mathkern.accuracy.judge import same
from mathkern.compiler.host import host
from mathkern.compiler.operands import Loop
from mathkern.export.libm.symbols import C_NAMES
from mathkern.export.selection import select_for_libm

MODES = {"up": 0x5F80, "nearest": 0x1F80, "down": 0x3F80, "toward zero": 0x7F80, "flush": 0x9FC0}
"""As values of MXCSR."""

UNDERFLOW = 0x10
_VARIANTS = {"b": (128, "sse2"), "c": (256, "avx"), "d": (256, "avx2"), "e": (512, "avx512f")}

_CALLER = """\
#include <complex.h>
#include <errno.h>
#include <xmmintrin.h>
typedef {real} real;
typedef {real} T __attribute__((vector_size({size}), aligned(1)));
#define IN(type, k) ((type *)arrays[k])[i]
#define JOIN(k) __builtin_complex(IN(real, k), IN(real, k + 1))
void run(void *f, long calls, unsigned mode, void **arrays, int *reports) {{
  unsigned before = _mm_getcsr();
  for (long i = 0; i < calls; i++) {{
    errno = 0;
    _mm_setcsr(mode);
    {call};
    reports[i] = ((_mm_getcsr() ^ mode) & ~0x22) | errno << 16; /* without denormal and inexact */
  }}
  _mm_setcsr(before);
}}
"""
_SPLIT = "IN(real, {0}) = __real__ z; IN(real, {0} + 1) = __imag__ z"
_CALLS = {
    "f->f": "IN(T, 1) = ((T (*)(T))f)(IN(T, 0))",
    "ff->f": "IN(T, 2) = ((T (*)(T, T))f)(IN(T, 0), IN(T, 1))",
    "fn->f": "IN(T, 2) = ((T (*)(T, long))f)(IN(T, 0), IN(long, 1))",
    "f->ff": "((void (*)(T, T *, T *))f)(IN(T, 0), &IN(T, 1), &IN(T, 2))",
    "c->c": f"C z = ((C (*)(C))f)(JOIN(0)); {_SPLIT.format(2)}",
    "cc->c": f"C z = ((C (*)(C, C))f)(JOIN(0), JOIN(2)); {_SPLIT.format(4)}",
}


@dataclass(frozen=True)
class Symbol:
    library: Path
    loop: Loop
    letter: str = ""
    """Of the vector ABI, if it is not scalar."""

    @property
    def lanes(self) -> int:
        return _VARIANTS[self.letter][0] // self.loop.format.bits if self.letter else 1

    def __str__(self) -> str:
        prefix = f"_ZGV{self.letter}N{self.lanes}{'v' * len(self.loop.inputs)}_" * bool(self.letter)
        return f"{prefix}{C_NAMES[self.loop.entry]}{'f' * (self.loop.format.bits == 32)}"

    def run(self, mode: str, *arguments: Array) -> tuple[list[Array], Array]:
        """The results, and for each call its flags and errno."""
        loop, count = self.loop, len(arguments[0])
        calls = -(-count // self.lanes)
        typed = zip(arguments, loop.inputs, strict=True)
        inputs = [np.resize(x.astype(dtype), calls * self.lanes) for x, dtype in typed]
        outputs = [np.empty(calls * self.lanes, dtype) for dtype in loop.outputs]
        arrays = np.array([array.ctypes.data for array in (*inputs, *outputs)])
        reports = np.empty(calls, np.int32)
        signature = loop.entry.complex_signature or loop.entry.signature
        run = _caller(signature, loop.format.bits, self.letter).run
        function = ctypes.CDLL(str(self.library))[str(self)]
        run(function, ctypes.c_long(calls), MODES[mode], arrays.ctypes, reports.ctypes)
        return [output[:count] for output in outputs], reports

    def as_implementation(self, _: Loop) -> Callable[..., tuple[Array, ...]]:
        return lambda *arguments: tuple(self.run("nearest", *arguments)[0])


@cache
def _caller(signature: str, bits: int, letter: str) -> ctypes.CDLL:
    size, feature = _VARIANTS.get(letter, (bits, "sse2"))
    real = "float" if bits == 32 else "double"
    source = _CALLER.format(real=real, size=size // 8, call=_CALLS[signature])
    source = source if letter else re.sub(r" __attribute__.*;", ";", source)
    with TemporaryDirectory() as folder:
        options = f"-O1 -m{feature} -shared -fPIC -x c - -o {folder}/caller.so".split()
        command = ["gcc", f"-DC={real} _Complex", *options]
        subprocess.run(command, input=source, text=True, check=True)
        return ctypes.CDLL(f"{folder}/caller.so")


def symbols(library: Path, loop: Loop) -> Iterator[Symbol]:
    """Those that take the ufunc's operands, and that this processor can call."""
    name = C_NAMES[loop.entry]
    if name not in ("jn", "yn"):
        yield Symbol(library, loop)
        if loop.entry.signature in ("f->f", "ff->f") and name != "lgamma":
            letters = (letter for letter, (_, needs) in _VARIANTS.items() if host().has(needs))
            yield from (Symbol(library, loop, letter) for letter in letters)


def _moderate(loop: Loop, count: int) -> list[Array]:
    """Where the quick way runs, and past its edges."""
    random, reach = np.random.default_rng(0), loop.format.max_exponent
    columns = []
    for dtype in loop.inputs:
        spread = (np.exp2(random.uniform(-r, r, count)) for r in (3, 10, 30, reach / 3))
        sizes = np.concatenate([*spread, random.uniform(0, reach, count), np.arange(count) % 9 / 2])
        values = random.permutation(sizes * random.choice([-1, 1], len(sizes)))
        columns.append(values.clip(-1e18, 1e18) if dtype.kind == "i" else values)
    return columns


def faults(library: Path, loop: Loop, count: int) -> Iterator[str]:
    moderate, fixed = _moderate(loop, count), digests.inputs(loop.entry, loop.format)
    for symbol in symbols(library, loop):
        if digests.verify(symbol.as_implementation, [loop]):
            yield f"{symbol} has other bits than the release"
        alike = (np.repeat(x[:: symbol.lanes], symbol.lanes) for x in moderate)
        pairs = zip(alike, fixed, strict=True)
        arguments = [np.concatenate([x.astype(y.dtype), y]) for x, y in pairs]
        careful, expected = symbol.run("up", *arguments)
        for mode in MODES:
            results, reports = symbol.run(mode, *arguments)
            # C allows an underflow that is not deserved.
            is_wrong = (reports & ~(UNDERFLOW & ~expected) != expected) | (reports & 0xFFC0 != 0)
            differs = ~np.all([same(a, b) for a, b in zip(results, careful, strict=True)], axis=0)
            for what, places in (
                ("flags or errno", np.flatnonzero(is_wrong) * symbol.lanes),
                ("bits", np.flatnonzero(differs)),
            ):
                if len(places):
                    at = [x[places[0]].item() for x in arguments]
                    yield f"{symbol}, {mode}: {len(places)} have other {what}, first near {at}"


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", metavar="FUNCTION")
    parser.add_argument("--cpu")
    parser.add_argument("--correctly-rounded", action="store_true")
    parser.add_argument("--count", type=int, default=100_000, help="random inputs of each kind")
    options = parser.parse_args(arguments)
    names, rounded = options.functions, options.correctly_rounded
    with TemporaryDirectory() as folder:
        path = Path(folder, "libmathkern.so")
        export.write_libm(path, names, correctly_rounded=rounded, cpu=options.cpu)
        loops = select_for_libm(names, None, rounded)
        found = [fault for loop in loops for fault in faults(path, loop, options.count)]
    print(*found, f"{len(found)} faults in {len(loops)} loops", sep="\n")
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
