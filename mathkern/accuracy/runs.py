"""A float64 reference for runs of consecutive float32 inputs, at the cost of a matrix product.

A run spans a ten-thousandth of a binade, and most functions are a polynomial of low degree there,
to float64's precision. So the formula is evaluated at a few nodes and interpolated, where further
nodes confirm that. Other runs take the formula itself, or for waves the addition theorem.
"""

import math
from fractions import Fraction

import numpy as np

from mathkern.accuracy import reference
from mathkern.accuracy.families import guide
from mathkern.accuracy.floats import Array, from_bits
from mathkern.catalogue import Function
from mathkern.formats import FLOAT32

RUN = 1024
RELATIVE_ERROR = 2.0**-42
"""What the sweep allows these values: sixteen times what the probes do."""

_NODES = [0, 97, 354, 669, 926, 1023]  # near the extrema of a Chebyshev polynomial
_PROBES = [41, 219, 512, 806, 983]  # between them, where interpolation errs most
_LAGRANGE = np.array(
    [
        [float(math.prod(Fraction(j - m, n - m) for m in _NODES if m != n)) for j in range(RUN)]
        for n in _NODES
    ]
)


class Runs:
    """The values of a function on `count` runs of one binade, from the bit pattern `first`."""

    def __init__(self, function: Function, first: int, count: int) -> None:
        self.function = function
        self.starts = first + RUN * np.arange(count)
        samples = np.array(self._formula(self.starts[:, None] + [*_NODES, *_PROBES]))
        self.nodes = np.ascontiguousarray(samples[..., : len(_NODES)])
        # Compared as bits, a run of one infinity, NaN or zero is constant too.
        bits = samples.view(np.int64)
        self.constant = (bits == bits[..., :1]).all(axis=-1)
        with np.errstate(all="ignore"):
            misfit = np.abs(self.nodes @ _LAGRANGE[:, _PROBES] - samples[..., len(_NODES) :])
            ratios = samples / samples[..., :1]
            smooth = (misfit < RELATIVE_ERROR / 16 * np.abs(samples[..., :1])).all(axis=-1)
            smooth &= ((ratios > 0.5) & (ratios < 2)).all(axis=-1)
        self.rough = ~(smooth | self.constant).all(axis=0)
        if function.arithmetic:  # these jump
            self.rough[:] = True
        self.turns = None
        ends = from_bits(self.starts[0] + np.arange(2), FLOAT32)
        is_wave = guide(function).combine_turns or guide(function).envelope
        if is_wave and self.rough.any() and 1 <= abs(ends[0]) < np.inf:
            steps = float(ends[1] - ends[0]) * np.arange(RUN)
            self.turns = np.array([np.cos(steps), np.sin(steps)])

    def values(self, runs: slice) -> list[Array]:
        """For each result, a flat array."""
        rough = self.rough[runs]
        if rough.all():
            return [values.ravel() for values in self._direct(self.starts[runs])]
        results = []
        for nodes, constant in zip(self.nodes[:, runs], self.constant[:, runs], strict=True):
            if constant.all():
                results.append(np.repeat(nodes[:, :1], RUN, axis=1))
            else:
                results.append(nodes @ _LAGRANGE)
                results[-1][constant] = nodes[constant, :1]
        if rough.any():
            for values, direct in zip(results, self._direct(self.starts[runs][rough]), strict=True):
                values[rough] = direct
        return [values.ravel() for values in results]

    def _formula(self, bits: Array) -> list[Array]:
        return reference.evaluate(self.function, FLOAT32, np.float64, from_bits(bits, FLOAT32))

    def _direct(self, starts: Array) -> list[Array]:
        if self.turns is None:
            return self._formula(
                starts.astype(np.uint32)[:, None] + np.arange(RUN, dtype=np.uint32)
            )
        x, known = from_bits(starts, FLOAT32).astype(np.float64), guide(self.function)
        sine, cosine = np.sin(x), np.cos(x)
        # The sums err by about 2**-52 of their amplitude, which is too much of a small one.
        if known.envelope:
            nodes = from_bits(starts[:, None] + _NODES, FLOAT32).astype(np.float64)
            turned = known.envelope(nodes) * (cosine + 1j * sine)[:, None]
            waves = np.concatenate([_LAGRANGE * turn for turn in self.turns])
            results = [np.hstack([turned.real, -turned.imag]) @ waves]
            small = np.flatnonzero(np.abs(results[0]) < 2.0**-5 * np.abs(turned[:, :1]))
        else:
            assert known.combine_turns
            pairs = (sine, cosine), (cosine, -sine)
            sums = [np.column_stack(pair) @ self.turns for pair in pairs]
            small = np.flatnonzero(np.minimum(*np.abs(sums)) < 2.0**-8)
            results = list(known.combine_turns(*sums))
        direct = self._formula(starts[small // RUN] + small % RUN)
        for values, mended in zip(results, direct, strict=True):
            values.ravel()[small] = mended
        return results
