"""Check and time everything on an NVIDIA GPU: `python -m bench.gpu`.

It needs CuPy, PyTorch, numba-cuda and ml_dtypes. Every core compiles and checks at first, and then
one process times. The exit status is 1 if any result differs from the CPU's.
"""
# mypy: disable-error-code="attr-defined"

import argparse
import math
import multiprocessing
import os
import pkgutil
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from itertools import product
from typing import Any

import numpy as np

import mathkern as mk
from bench.arguments import ELEMENTARY
from bench.report import Row, Table, figure, mean, publish, with_mean
from bench.timing import Call, alternate
from mathkern.accuracy import digests
from mathkern.accuracy.parts import in_parts
from mathkern.catalogue import (
    FUNCTIONS,
    MEASURED,
    OTHER_NAMES,
    UFUNC_NAMES,
    Function,
    Interval,
)
from mathkern.compiler.operands import Loop
from mathkern.cuda.launches import TABULATE_FROM
from mathkern.cuda.libraries import cupy, load_kernel
from mathkern.formats import FORMATS

SIZE = 1 << 27
SWEPT, CHUNK = ("log", "sin", "arcsinh"), 1 << 24
SIZE_ELSEWHERE = 1 << 25
ELSEWHERE = {
    "1 to 10": (1, 10),
    "-10 to -1": (-10, -1),
    "0 to 0.01": (0, 0.01),
    "10 to 10⁴": (10, 1e4),
}
"""Ranges for the first argument, other than the ordinary one."""
METHOD = f"""Lower is better in every table. Bits are compared with the CPU's in the same run, on
the digests' ordinary and unusual inputs. Large arrays are {SIZE:,} contiguous elements from each
function's ordinary range, and in other ranges {SIZE_ELSEWHERE:,}. CUDA's events time them, and each
contender keeps the best of its interleaved rounds. The copy moves as many bytes as the call reads
and writes. Where CuPy lacks a function, it runs the usual NumPy expression. Other layouts have
about 2^26 elements from [0, 1). Small calls are the host's time. Inside a kernel, each thread sums
calls on values in its registers, beside libdevice's function without fast-math."""
CALLS, THREADS = 128, 1 << 22
"""Of the compute-bound kernel: calls in each thread, and threads."""

Case = tuple[str, str, bool]
"""A loop's function, format and rounding, in a form that pickles."""


def loop_of(case: Case) -> Loop:
    return Loop.of(MEASURED[case[0]], FORMATS[case[1]], correctly_rounded=case[2])


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


def upload(array: Any, dtype: Any) -> Any:
    return cupy().asarray(np.ascontiguousarray(array, dtype).view(np.uint8)).view(dtype)


def download(arrays: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(array.view(np.uint8).get().view(array.dtype) for array in arrays)


def through_arrays(loop: Loop, arrange: Callable[[Any], Any], *arguments: Any) -> tuple[Any, ...]:
    module = mk.cuda.correctly_rounded if loop.correctly_rounded else mk.cuda
    on_gpu = map(arrange, map(upload, arguments, loop.entry.stored_dtypes(loop.format)))
    results = as_tuple(getattr(module, UFUNC_NAMES[loop.function.name])(*on_gpu))
    return download([result[-len(arguments[0]) :] for result in results])


def as_rows(array: Any) -> Any:
    """Each element as a row of integers, which CuPy copies without changing a bit."""
    return array.view(f"u{min(array.itemsize, 8)}").reshape(len(array), -1)


def repeated(array: Any) -> Any:
    """Long enough for the paths of large arrays."""
    copies = TABULATE_FROM // len(array) + 1
    return cupy().tile(as_rows(array).ravel(), copies).view(array.dtype)


def spread(array: Any) -> Any:
    return as_rows(array).repeat(2, axis=0).ravel().view(array.dtype)[::2]


def through_numba(loop: Loop, *arguments: Any) -> tuple[Any, ...]:
    from numba import cuda

    module = mk.correctly_rounded if loop.correctly_rounded else mk
    function = getattr(module, UFUNC_NAMES[loop.function.name])
    dtypes = loop.entry.stored_dtypes(loop.format)
    arity, is_pair = len(arguments), function.nout == 2

    def one(x: Any, y: Any, z: Any) -> Any:
        return function(x)

    def two(x: Any, y: Any, z: Any) -> Any:
        return function(x, y)

    def three(x: Any, y: Any, z: Any) -> Any:
        return function(x, y, z)

    call = cuda.jit(fastmath=True)((one, two, three)[arity - 1])

    def single(x: Any, y: Any, z: Any, first: Any, second: Any) -> None:
        k = cuda.grid(1)
        first[k] = call(x[k], y[k], z[k])

    def pair(x: Any, y: Any, z: Any, first: Any, second: Any) -> None:
        k = cuda.grid(1)
        first[k], second[k] = call(x[k], y[k], z[k])

    inputs, count = [*map(upload, arguments, dtypes)], len(arguments[0])
    outputs = [cupy().empty(count, dtype) for dtype in dtypes[arity:]]
    arrays = (*(inputs * 3)[:3], *(outputs * 2)[:2])
    ptx = numba_ptx(pair if is_pair else single, [a.dtype for a in arrays], fastmath=True)
    load(ptx)((count,), (1,), tuple(array.data.ptr for array in arrays))
    return download(outputs)


def numba_ptx(kernel: Callable[..., None], pointers: Sequence[Any], fastmath: bool = False) -> str:
    from numba import cuda

    names = ["uint8" if dtype.kind == "b" else dtype.name for dtype in map(np.dtype, pointers)]
    signature = cuda.types.void(*(cuda.types.CPointer(getattr(cuda.types, n)) for n in names))
    return str(cuda.compile_ptx(kernel, signature, fastmath=fastmath, device=False)[0])


def load(ptx: str) -> Callable[..., None]:
    return load_kernel(ptx, re.findall(r"\.entry (\w+)", ptx)[0], 0)


def check(case: Case) -> dict[str, bool]:
    """Whether each way of calling gives this CPU's bits. It also fills the compilers' caches."""
    loop = loop_of(case)
    ways = {
        "contiguous arrays": partial(through_arrays, loop, lambda array: array),
        "large arrays": partial(through_arrays, loop, repeated),
        "strided arrays": partial(through_arrays, loop, spread),
        "numba-cuda with fastmath": partial(through_numba, loop),
    }
    expected = digests.digest(loop, digests.ufunc(loop))
    outcome = dict.fromkeys(ways, False)
    for way, call in ways.items():
        try:
            outcome[way] = digests.digest(loop, on_floats(loop.entry, call)) == expected
        except Exception as error:  # the rest of a long run is still worth having
            print(f"{loop}, {way}: {error!r:.300}")
    is_committed = not digests.verify(only=[loop])
    outcome["committed digests"] = outcome["contiguous arrays"] and is_committed
    return outcome


def on_floats(function: Function, call: Callable[..., Any]) -> Callable[..., Any]:
    """The digests see a complex number as its two parts."""
    if not function.is_complex:
        return call
    return in_parts(lambda *arguments: call(*arguments)[0], function.complex_signature)


def compile_rival(case: Case) -> None:
    loop = loop_of(case)
    cupy_rival(loop, [upload([1], dtype) for dtype in loop.inputs])


def sweep(name: str, start: int) -> int:
    """How many of a run of float32 inputs differ."""
    gpu = cupy()
    x = (gpu.arange(CHUNK, dtype=np.uint32) + np.uint32(start)).view(np.float32)
    with np.errstate(all="ignore"):
        host = getattr(mk, name)(np.arange(start, start + CHUNK, dtype=np.uint32).view(np.float32))
    ours, theirs = getattr(mk.cuda, name)(x), gpu.asarray(host)
    differs = ours.view(np.uint32) != theirs.view(np.uint32)
    return int(gpu.count_nonzero(differs & ~(gpu.isnan(ours) & gpu.isnan(theirs))))


def cupy_rival(loop: Loop, arguments: Sequence[Any]) -> Call | None:
    """What people call today, which NumPy hands over to CuPy."""
    usual = loop.entry.usual or f"numpy.{loop.function.name}"
    if isinstance(usual, str):
        name = usual.replace("numpy", "cupy").replace("scipy", "cupyx.scipy")
        try:
            usual = pkgutil.resolve_name(name)
        except AttributeError:
            return None
    return working(partial(usual, *arguments))


def torch_rival(function: Function, arguments: Sequence[Any]) -> Call | None:
    import torch

    other = {"power": "pow", "degrees": "rad2deg", "radians": "deg2rad", "mix": "lerp"}
    name = other.get(function.name, function.name)
    homes = [home for home in (torch, torch.special, torch.nn.functional) if hasattr(home, name)]
    return working(partial(getattr(homes[0], name), *arguments)) if homes else None


def working(call: Call) -> Call | None:
    with suppress(Exception):  # each library has its own way to refuse a type
        call()
        return call
    return None


def milliseconds(calls: Sequence[Call | None], rounds: int = 3, repeats: int = 4) -> list[float]:
    """Each call's least time by the GPU's clock, over interleaved rounds. NaN for no call."""
    cuda = cupy().cuda
    start, end, best = cuda.Event(), cuda.Event(), [math.inf] * len(calls)
    for _ in range(rounds):
        for k, call in enumerate(calls):
            if call:
                call()  # the GPU is still busy when the clock starts
                start.record()
                for _ in range(repeats):
                    call()
                end.record()
                end.synchronize()
                best[k] = min(best[k], cuda.get_elapsed_time(start, end) / repeats)
    return [time if call else math.nan for time, call in zip(best, calls, strict=True)]


def draw(loop: Loop, size: int, first: Interval | None = None) -> tuple[list[Any], list[Any]]:
    """Arguments from the ordinary ranges, or another for the first: tensors, and CuPy's views."""
    import torch

    torch.manual_seed(0)
    usual, *others = loop.entry.ordinary
    pairs = list(zip([first or usual, *others], loop.dtypes, strict=False))
    tensors = [
        torch.empty(size, dtype=torch.float64, device=0).uniform_(*ends).to(getattr(torch, d.name))
        for ends, d in pairs
    ]
    bytes_ = (cupy().asarray(tensor.view(torch.uint8)) for tensor in tensors)
    return tensors, [array.view(d) for array, (_, d) in zip(bytes_, pairs, strict=True)]


def relative_times(loop: Loop, size: int, first: Interval | None = None) -> list[float]:
    """mathkern's time over a copy's, CuPy's and PyTorch's."""
    tensors, arrays = draw(loop, size, first)
    moved = size * sum(loop.sizes) // 2
    source, copy = (cupy().empty(moved, np.uint8) for _ in range(2))
    ours, *others = milliseconds(
        [
            partial(getattr(mk.cuda, loop.function.name), *tensors),
            partial(copy.data.copy_from_device_async, source.data, moved),
            cupy_rival(loop, arrays),
            torch_rival(loop.entry, tensors),
        ]
    )
    return [ours / other for other in others]


def cell(ratios: Sequence[float] | None) -> str:
    return f"{figure(ratios[0])} ({figure(np.fmax.reduce(ratios[1:]))})" if ratios else "-"


def large_arrays(names: Sequence[str]) -> list[Table]:
    """The summary, then the long tables."""
    ordinary = {
        (name, dtype): relative_times(Loop.of(FUNCTIONS[name], format), SIZE)
        for dtype, format in FORMATS.items()
        for name in names
    }
    wide = ("float32", "float64")
    elsewhere = {
        (name, dtype, label): relative_times(
            Loop.of(f, FORMATS[dtype]), SIZE_ELSEWHERE, (low, high)
        )
        for name, dtype, (label, (low, high)) in product(names, wide, ELSEWHERE.items())
        if not (f := FUNCTIONS[name]).arithmetic and f.domain[0] <= low and high <= f.domain[1]
    }
    groups = {dtype: [ordinary[name, dtype] for name in names] for dtype in FORMATS}
    for dtype in wide:
        groups[f"{dtype}, other ranges"] = [v for key, v in elsewhere.items() if key[1] == dtype]
    means: list[Row] = [[g, *map(mean, zip(*each, strict=True))] for g, each in groups.items()]
    columns = list(product(wide, ELSEWHERE))
    measure = "time ÷ a copy's (÷ the faster of CuPy's and PyTorch's)"
    return [
        Table("Large arrays: geometric mean", ["", "÷ copy", "÷ CuPy", "÷ PyTorch"], means),
        Table(
            f"Ordinary ranges: {measure}",
            ["", *FORMATS],
            [[name, *(cell(ordinary[name, dtype]) for dtype in FORMATS)] for name in names],
        ),
        Table(
            f"Other ranges: {measure}",
            ["", *map(", ".join, columns)],
            [
                [name, *(cell(elsewhere.get((name, *column))) for column in columns)]
                for name in dict.fromkeys(key[0] for key in elsewhere)
            ],
        ),
    ]


def layouts() -> Table:
    import torch

    rows: dict[str, list[str]] = {}
    for format in FORMATS:
        uniform = partial(torch.rand, device=0, dtype=getattr(torch, format))
        square, wide, line = uniform(8192, 8192), uniform(8192, 8200), uniform(2 << 26)
        cases: dict[str, tuple[Any, ...]] = {
            "every other element": ("exp", line[::2]),
            "misaligned": ("exp", line[1 : 1 << 26]),
            "long rows": ("tanh", wide[:, :8192]),
            "long rows, odd length": ("tanh", wide[:, :8191]),
            "rows of 3": ("exp", uniform(1 << 24, 4)[:, :3]),
            "a box in three axes": ("sin", uniform(256, 600, 600)[:, :512, :512]),
            "by a row": ("arctan2", square, uniform(8192)),
            "by a column": ("arctan2", square, uniform(8192, 1)),
            "by channel": ("logaddexp", uniform(64, 64, 128, 128), uniform(64, 1, 1)),
            "outer": ("hypot", uniform(8192, 1), uniform(8192)),
            "one transposed": ("hypot", square, wide[:, :8192].T),
            "exponent 2.5": ("pow", square, 2.5),
            "exponent -0.5": ("pow", square, -0.5),
            "exponent 3, either sign": ("pow", square - 0.5, 3),
        }
        for title, (name, *arguments) in cases.items():
            calls = [partial(getattr(library, name), *arguments) for library in (mk.cuda, torch)]
            ours, theirs = milliseconds(calls)
            rows.setdefault(title, [f"{title} (`{name}`)"]).append(figure(ours / theirs))
    return Table("Other layouts: time ÷ PyTorch's", ["", *FORMATS], list(rows.values()))


def small_calls() -> Table:
    import torch

    gpu = cupy()
    x, out, tensor = gpu.ones(100, np.float32), gpu.ones(100, np.float32), torch.ones(100, device=0)
    cases: dict[str, tuple[Any, ...]] = {
        "exp(x)": ("exp", x),
        "exp(x, out)": ("exp", x, out),
        "arctan2(x, x)": ("arctan2", x, x),
        "power(x, 2.5)": ("power", x, 2.5),
        "exp(x[::2])": ("exp", x[::2]),
        "exp(tensor)": ("exp", tensor),
    }
    rows: list[Row] = []
    for title, (name, *arguments) in cases.items():
        ours = partial(getattr(mk.cuda, name), *arguments)
        theirs = partial(getattr(gpu, name), *(x if a is tensor else a for a in arguments))
        mine, rival = alternate({"ours": ours, "CuPy": theirs}, 1, 0.1).values()
        rows.append([f"`{title}`", mine / 1e3, mine / rival])
    return Table("Small calls: 100 float32 elements", ["", "µs", "÷ CuPy"], rows)


def compute_bound_ptx(name: str, dtype: str) -> list[str]:
    """A sum of calls on arguments in registers, of mathkern's function and of CUDA's."""
    from numba import cuda
    from numba.cuda import libdevice

    function, real = FUNCTIONS[name], np.dtype(dtype).type
    is_unary, shrink = len(function.inputs) == 1, real(0.9999)
    centre = real(sum(function.ordinary[0]) / 2)

    def kernel_for(f: Callable[..., Any]) -> Callable[..., None]:
        call = cuda.jit((lambda x, y: f(x)) if is_unary else (lambda x, y: f(x, y)))

        def kernel(xs: Any, ys: Any, sums: Any) -> None:
            k = cuda.grid(1)
            x, y, total = xs[k], ys[k], real(0)
            for _ in range(CALLS):
                total += call(x, y)
                x = (x - centre) * shrink + centre
            sums[k] = total

        return kernel

    theirs = getattr(libdevice, f"{function.c_name}{'f' * (dtype == 'float32')}")
    texts = [numba_ptx(kernel_for(f), [dtype] * 3) for f in (getattr(mk, name), theirs)]
    for text in texts:
        load(text)
    return texts


def compute_bound(kernels: dict[tuple[str, str], list[str]]) -> Table:
    ratios: dict[str, list[float]] = {}
    for (name, dtype), texts in kernels.items():
        _, arrays = draw(Loop.of(FUNCTIONS[name], FORMATS[dtype]), THREADS)
        arguments = arrays[0], arrays[-1], cupy().empty(THREADS, dtype)
        pointers = tuple(array.data.ptr for array in arguments)
        calls = [partial(load(text), (THREADS // 128,), (128,), pointers) for text in texts]
        ours, theirs = milliseconds(calls, rounds=2, repeats=2)
        ratios.setdefault(name, []).append(ours / theirs)
    rows = with_mean([[name, *values] for name, values in ratios.items()])
    return Table("Inside a kernel: time ÷ CUDA's own function's", ["", "float32", "float64"], rows)


def measure(names: Sequence[str], timed: Sequence[str], failures: list[str]) -> Iterator[Table]:
    from numba.cuda import libdevice

    loops = [loop for loop in digests.loops() if loop.function.name in names]
    cases = [(loop.function.name, loop.format.name, loop.correctly_rounded) for loop in loops]
    in_cuda = [
        (name, dtype)
        for name in timed
        for dtype in ("float32", "float64")
        if hasattr(libdevice, str(FUNCTIONS[name].c_name))
        and FUNCTIONS[name].signature in ("f->f", "ff->f")
    ]
    os.environ["MATHKERN_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        checks = pool.map(check, cases)
        pool.map(compile_rival, [case for case in cases if case[0] in timed])
        kernels = {key: pool.submit(compute_bound_ptx, *key) for key in in_cuda}
        starts = range(0, 1 << 32, CHUNK)
        sweeps = {name: pool.map(partial(sweep, name), starts) for name in SWEPT if name in names}
        if timed:
            import torch  # noqa: F401  (slow, so while the others work)
        outcomes = dict(zip(loops, checks, strict=True))
        differing = {name: sum(counts) for name, counts in sweeps.items()}
    rows = []
    for way in outcomes[loops[0]]:
        wrong = [f"{loop}: {way}" for loop, outcome in outcomes.items() if not outcome[way]]
        rows.append([f"{way}, functions and types", str(len(loops)), str(len(wrong))])
        failures += wrong
    rows += [[f"`{name}`, float32 inputs", "2^32", str(n)] for name, n in differing.items()]
    failures += [f"{name}: {count} float32 inputs" for name, count in differing.items() if count]
    bits = Table("The CPU's bits", ["", "checked", "differing"], rows)
    if not timed:
        yield bits
        return
    summary, *long_tables = large_arrays(timed)
    yield summary
    yield bits
    yield small_calls()
    yield layouts()
    yield from long_tables
    if kernels:
        yield compute_bound({key: future.result() for key, future in kernels.items()})


def describe_card() -> str:
    card = cupy().cuda.runtime.getDeviceProperties(0)["name"].decode()
    return (
        f"an {card}, with CuPy {cupy().__version__}, PyTorch {version('torch')} and "
        f"numba-cuda {version('numba-cuda')}"
    )


def function_name(text: str) -> str:
    name = OTHER_NAMES.get(text.lower(), text.lower())
    if name != "all" and name not in MEASURED:
        raise argparse.ArgumentTypeError(f"{text!r} is none of mathkern's kernels")
    return name


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "functions", nargs="*", type=function_name, metavar="FUNCTION",
        help="by default, all; a complex one has C's name, such as cexp",
    )  # fmt: skip
    parser.add_argument("--bits", action="store_true", help="only check, and time nothing")
    options = parser.parse_args()
    named = options.functions
    names = list(dict.fromkeys(named if named and "all" not in named else MEASURED))
    timed = [] if options.bits else [name for name in names if name in ELEMENTARY]
    try:
        setting = describe_card()
    except RuntimeError as error:
        parser.error(str(error))
    failures: list[str] = []
    tables = measure(names, timed, failures)
    publish("gpu", "On a GPU", METHOD, tables, setting=setting, write=bool(timed) and not named)
    for failure in failures:
        print(f"DIFFERS {failure}")
    return 1 if failures else 0


if __name__ == "__main__":
    raise SystemExit(main())
