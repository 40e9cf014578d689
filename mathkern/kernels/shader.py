"""The small functions of shading languages."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from mathkern import lanes
from mathkern.formats import Format
from mathkern.kernels import halves
from mathkern.kernels.declaration import Body, Kernel, kernel
from mathkern.kernels.exact import fma_to_halves, fma_underflows
from mathkern.lanes import Lanes, Mask, copysign, floor, fma, is_infinite, is_nan, minimum, select
from mathkern.lanes.halves import nearest


@kernel(screened=True, halves=halves.unchanged)
def clamp(x: Lanes, lo: Lanes, hi: Lanes) -> Lanes:
    """min(max(x, lo), hi). As in `np.clip`, a NaN in any argument is passed on."""
    return select(is_nan(lo) | is_nan(hi), math.nan, lanes.clamp(x, lo, hi))


@kernel(screened=True, halves=halves.unchanged)
def saturate(x: Lanes) -> Lanes:
    """clamp(x, 0, 1), which passes NaN on."""
    return lanes.clamp(x, 0, 1)


@kernel(screened=True, halves=halves.unchanged)
def step(edge: Lanes, x: Lanes) -> Lanes:
    """One comparison. As in OpenCL and GLSL, a NaN fails it and gives 1."""
    return select(x < edge, x.like(0.0), 1.0)


def _mix_underflows(x: Lanes, y: Lanes, a: Lanes, fused: Body = fma) -> Mask:
    """Either step may be the one that rounds to zero."""
    rest: Lanes = fused(-a, x, x)
    return fma_underflows(a, y, rest) | ((rest == 0) & (x != 0) & (a != 1))


def _mix_halves(mix: Kernel, format: Format) -> Kernel:
    fused = partial(fma_to_halves, format)
    return Kernel(partial(mix.body, fused=fused), underflows=partial(_mix_underflows, fused=fused))


@kernel(underflows=_mix_underflows, halves=_mix_halves)
def mix(x: Lanes, y: Lanes, a: Lanes, fused: Callable[..., Lanes] = fma) -> Lanes:
    """Two fused steps. For finite arguments they give x at a = 0, and y at a = 1."""
    return fused(a, y, fused(-a, x, x))


def _frac_halves(frac: Kernel, format: Format) -> Kernel:
    below_one = 1 - format.epsilon / 2
    return replace(frac, body=lambda x: nearest(minimum(frac(x), below_one), format))


@kernel(screened=True, halves=_frac_halves)
def frac(x: Lanes) -> Lanes:
    """OpenCL's `fract`: zeros and infinities give a zero of their sign.

    The difference rounds to 1 for tiny negative x, and is held at the float below.
    """
    fraction = minimum(x - floor(x), 1 - x.format.epsilon / 2)
    return select((x == 0) | is_infinite(x), copysign(0.0, x), fraction)
