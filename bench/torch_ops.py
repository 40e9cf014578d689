"""Time `mathkern.torch` beside PyTorch's own functions: `python -m bench.torch_ops`."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from math import nan
from typing import Any

import torch

import mathkern as mk
import mathkern.torch as mt
from bench.report import LEGEND, Row, Table, publish, with_mean
from bench.special_inputs import BESSEL, STATISTICS, Cases, Draw
from bench.timing import alternate

SMALL, LARGE, DRAWN = 1 << 8, {"cpu": 1 << 18, "cuda": 1 << 23}, 1 << 16

CASES: Cases = {
    "erf": lambda d: (d.uniform(-4, 4),),
    "erfcx": lambda d: (d.uniform(-4, 8),),
    "log_ndtr": lambda d: (d.uniform(-8, 6),),
    "ndtri": lambda d: (d.uniform(0.001, 0.999),),
    "gammaln": lambda d: (d.spread(),),
    "digamma": lambda d: (d.spread(),),
    "i0e": BESSEL["i0e"],
    **{name: STATISTICS[name] for name in ("gammainc", "betainc", "stdtr", "gammaincinv")},
}


def _passes(function: Callable[..., Any], tensors: list[Any], wanted: slice) -> None:
    """Forward, and backward too if any argument is wanted."""
    tensors = [x.detach() for x in tensors]
    leaves = [x.requires_grad_() for x in tensors[wanted]]
    result = function(*tensors)
    if leaves:
        torch.autograd.grad(result, leaves, result)
    if result.is_cuda:
        torch.cuda.synchronize()


def _row(name: str, device: str, dtype: Any, size: int) -> Row:
    drawn = CASES[name](Draw(min(size, DRAWN), scalar=False))
    tensors = [torch.tensor(x, dtype=dtype, device=device).tile(size // len(x)) for x in drawn]
    ours, theirs = getattr(mt, name), getattr(torch.special, name, None)
    calls = {
        f"{owner} {title}": partial(_passes, function, tensors, wanted)
        for owner, function in (("our", ours), ("their", theirs))
        for title, wanted in (("forward", slice(0)), ("both", slice(-1, None)))
        if function
    }
    if len(tensors) > 1:
        calls["shapes"] = partial(_passes, ours, tensors, slice(None))
    times = alternate(calls, 1000, seconds=0.05, fewest_rounds=2)
    row: list[str | float] = [name]
    for title in ("forward", "both"):
        row += [times[f"our {title}"], times.get(f"their {title}", nan) / times[f"our {title}"]]
    return [*row, times.get("shapes", nan)]


def _tables(device: str) -> Iterator[Table]:
    header = ["", "forward: µs", "× PyTorch", "and backward: µs", "× PyTorch", "shapes too: µs"]
    for size in LARGE[device], SMALL:
        for dtype in torch.float32, torch.float64:
            rows = [_row(name, device, dtype, size) for name in CASES]
            yield Table(f"{size:,} elements, {dtype}", header, with_mean(rows))


def main() -> None:
    devices = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=devices, help="by default, each")
    chosen = parser.parse_args().device
    torch.set_num_threads(1)
    mk.set_num_threads(1)
    for device in [chosen] if chosen else devices:
        place = torch.cuda.get_device_name() if device == "cuda" else "one CPU thread"
        method = f"""The time of one call on {place}, beside `torch.special` of PyTorch
        {torch.__version__}. Every argument is a whole tensor. The backward pass is in the last
        argument, and then in the shapes too, which PyTorch cannot do. {LEGEND}"""
        publish(f"torch-{device}", f"PyTorch operations on {place}", method, _tables(device))


if __name__ == "__main__":
    main()
