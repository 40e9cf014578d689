"""Time `mathkern.fuse` beside NumPy, numexpr, jax.jit and torch.compile: `python -m bench.fuse`.

It needs those libraries, and with `--gpu` CuPy and PyTorch. Every rival's result is checked.
"""

import argparse
import inspect
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from importlib.metadata import version
from itertools import count
from time import perf_counter, process_time
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np
from scipy import special

import mathkern as mk
from bench import machine
from bench.formulas import FORMULAS, SINGLE_CONSTANTS, Formula
from bench.gpu import milliseconds, working
from bench.report import LEGEND, Row, Table, publish, with_mean
from bench.timing import Call, alternate
from mathkern.cuda.libraries import cupy

SIZES = 10**6, 10**4, 100
GPU_SIZE, GPU_SAMPLE = 1 << 26, 1 << 20
"""The arrays repeat a sample, which is also computed on the CPU."""
FIRST_CALL = """
import sys, time, mathkern
from bench.formulas import FORMULAS
formula = FORMULAS[int(sys.argv[1])]
arguments, start = formula.arguments(10**4), time.process_time()
mathkern.fuse(formula.function)(*arguments)
print(time.process_time() - start)
"""


def written_for(formula: Formula, np: Any, special: Any) -> Callable[..., Any]:
    """The same code, on another library's functions."""
    return FunctionType(formula.function.__code__, globals() | {"np": np, "special": special})


def converted(convert: Callable[[Any], Any], arguments: Sequence[Any]) -> list[Any]:
    return [convert(x) if isinstance(x, np.ndarray) else x for x in arguments]


def with_numexpr(formula: Formula, arguments: Sequence[Any]) -> Call:
    numexpr, real = import_module("numexpr"), np.dtype(formula.dtype).type
    numexpr.set_num_threads(1)
    given = dict(zip(inspect.signature(formula.function).parameters, arguments, strict=True))
    given = {k: real(x) if type(x) is float else x for k, x in (SINGLE_CONSTANTS | given).items()}
    lines = [line.strip().split(" = ") for line in formula.numexpr.splitlines()]

    def call() -> Any:
        names = dict(given)
        for name, text in lines:
            is_scipys, operand = text.startswith("ndtr "), text.removeprefix("ndtr ")
            names[name] = (
                special.ndtr(names[operand]) if is_scipys else numexpr.evaluate(text, names)
            )
        return names[name]

    return call


def with_jax(formula: Formula, arguments: Sequence[Any]) -> Call:
    jax = import_module("jax")
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    function = jax.jit(written_for(formula, jax.numpy, import_module("jax.scipy.special")))
    placed = converted(jax.device_put, arguments)
    return lambda: function(*placed).block_until_ready()


def with_torch(formula: Formula, tensors: Sequence[Any]) -> Call:
    torch = import_module("torch")
    torch.set_num_threads(1)
    names = {name: getattr(torch, name, None) for name in formula.function.__code__.co_names}
    names["minimum"] = torch.clamp_max  # these two take no numbers in PyTorch
    names["logaddexp"] = lambda number, x: torch.logaddexp(torch.full_like(x, number), x)
    function = written_for(formula, SimpleNamespace(**names), torch.special)
    return partial(torch.compile(function, fullgraph=True, dynamic=False), *tensors)


def with_new_numbers(function: Callable[..., Any], arguments: Sequence[Any]) -> Call:
    """As in a fit, whose parameters change with every call."""
    shifts = count(0, 1e-12)
    return lambda: function(*[x + next(shifts) if type(x) is float else x for x in arguments])


def check(expected: Any, results: Sequence[Any]) -> None:
    """That all compute the same formula, in the same type."""
    for result in results:
        np.testing.assert_allclose(result, expected, 1e-4, 1e-4, strict=True)


def on_cpu(formula: Formula, size: int) -> Row:
    arguments = formula.arguments(size)
    calls: dict[str, Call] = {
        "ours": partial(mk.fuse(formula.function), *arguments),
        "NumPy": partial(formula.function, *arguments),
        "our fit": with_new_numbers(mk.fuse(formula.function), arguments),
        "NumPy's fit": with_new_numbers(formula.function, arguments),
    }
    if size == SIZES[0]:
        calls["numexpr"] = with_numexpr(formula, arguments)
        calls["jax"] = with_jax(formula, arguments)
        calls["torch"] = with_torch(formula, converted(import_module("torch").tensor, arguments))
    check(calls["NumPy"](), [np.asarray(call()) for call in calls.values()])
    # A rival's long call outlasts the scheduler's slice, and must not pay for others' turns.
    seconds, clock = (0.5, process_time) if size == SIZES[0] else (0.1, perf_counter)
    ours, plain, fit, plain_fit, *others = alternate(calls, size, seconds, clock=clock).values()
    ratios = [other / ours for other in others]
    best = [min(ratios)] if ratios else []
    return [formula.name, ours, plain / ours, plain_fit / fit, *ratios, *best]


def first_calls(index: int) -> Row:
    """In a new process with an empty cache, and then in another."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", FIRST_CALL, str(index)]
        environment = os.environ | {"MATHKERN_CACHE_DIR": folder}
        times = [float(subprocess.check_output(command, env=environment)) for _ in range(2)]
    return [FORMULAS[index].name, *times]


def cpu_tables() -> list[Table]:
    tables = []
    for size in SIZES:
        rivals = ["numexpr", "jax.jit", "torch.compile", "the best of the three"]
        header = ["", "ns", "× NumPy", "with new numbers"]
        header += [f"× {name}" for name in rivals if size == SIZES[0]]
        rows = [on_cpu(formula, size) for formula in FORMULAS]
        tables.append(Table(f"{size:,} elements", header, with_mean(rows)))
    rows = [first_calls(index) for index in range(3)]  # the third is the longest
    return [*tables, Table("A first call, in CPU seconds", ["", "empty cache", "warm cache"], rows)]


def on_gpu(formula: Formula) -> Row:
    gpu, torch, fused = cupy(), import_module("torch"), mk.fuse(formula.function)
    arguments = formula.arguments(GPU_SAMPLE)
    copies = GPU_SIZE // GPU_SAMPLE
    arrays = converted(lambda x: gpu.tile(gpu.asarray(x), copies), arguments)
    tensors = converted(lambda x: torch.as_tensor(x, device="cuda").repeat(copies), arguments)
    expected = fused(*arguments)
    for result in (fused(*arrays), fused(*tensors)):
        bits = gpu.asarray(result)[-GPU_SAMPLE:].get().view(np.uint8)
        np.testing.assert_array_equal(bits, expected.view(np.uint8))
    plain = written_for(formula, gpu, import_module("cupyx.scipy.special"))
    calls = [working(partial(function, *arrays)) for function in (fused, plain, gpu.fuse(plain))]
    calls.append(with_torch(formula, tensors))
    checked = filter(None, (*calls[:2], calls[3]))  # cupy.fuse narrows Python's numbers
    results = [gpu.asarray(call())[:GPU_SAMPLE].get() for call in checked]
    check(expected, [result.astype(expected.dtype) for result in results])
    ours, *others = milliseconds(calls)
    moved = GPU_SIZE * expected.itemsize + sum(getattr(x, "nbytes", 0) for x in arrays)
    return [formula.name, moved / ours / 1e6, *(other / ours for other in others)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true", help="time on an NVIDIA GPU instead")
    if parser.parse_args().gpu:
        card = cupy().cuda.runtime.getDeviceProperties(0)["name"].decode()
        header = ["", "GB/s", "× CuPy", "× cupy.fuse", "× torch.compile"]
        table = Table(f"{GPU_SIZE:,} elements", header, with_mean([*map(on_gpu, FORMULAS)]))
        method = f"""The formulas are in `bench/formulas.py`. mathkern's results are compared
        with the CPU's bits, for CuPy arrays and for tensors. `cupy.fuse`'s are not checked: its
        haversine errs by over 1%. GB/s counts the arguments and the result once each. {LEGEND}"""
        setting = f"an {card}, with CuPy {cupy().__version__} and PyTorch {version('torch')}"
        return publish("fuse-gpu", "Fused formulas on a GPU", method, [table], setting=setting)
    rivals = ", ".join(f"{name} {version(name)}" for name in ("numexpr", "jax", "torch"))
    setting = f"{machine.describe()}, {rivals}"
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])  # XLA has no other sure limit
    mk.set_num_threads(1)
    method = f"""The formulas are in `bench/formulas.py`. All run on one core and allocate their
    result. JAX and PyTorch are given their own arrays, and "NumPy" includes SciPy. Times are per
    element. {LEGEND} "With new numbers" is the gain over NumPy when a formula's parameters, if it
    has any, change with every call. A first call includes importing the compiler, and with an
    empty cache compiling the runtime that all loops share."""
    return publish("fuse", "Fused formulas", method, cpu_tables(), setting=setting)


if __name__ == "__main__":
    main()
