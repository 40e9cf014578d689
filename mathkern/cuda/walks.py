"""How a GPU kernel finds its elements in strided and broadcast arrays."""

import math
from collections.abc import Sequence
from dataclasses import replace

from mathkern.compiler.layout import Shape, merge_axes
from mathkern.cuda.variants import GridVariant


def arrange(
    variant: GridVariant, lengths: Shape, strides: Sequence[Shape]
) -> tuple[GridVariant, Shape]:
    """The variant for arrays with these strides, and its parameters that describe them."""
    sizes, (merged, steps) = variant.sizes, merge_axes(lengths, strides)
    if math.prod(lengths) < 2 or steps == [tuple(sizes.values())]:
        return variant, ()
    walks = dict(zip(sizes, zip(*steps, strict=True), strict=True))
    reach = max(end - start for start, end in (extent(0, merged, w) for w in walks.values()))
    bits = 32 if max(reach, math.prod(merged)) < 1 << 31 else 64
    variant = replace(variant, rank=len(merged), index_bits=bits, vectors=False)

    def holds_vectors(k: int) -> bool:
        inner, *outer = walks[k]
        return inner == sizes[k] and not any(step % (inner * variant.width) for step in outer)

    repeated = tuple(k for k, walk in walks.items() if not walk[0])
    has_whole_rows = len(merged) == 1 or not merged[0] % variant.width
    if has_whole_rows and all(k in repeated or holds_vectors(k) for k in sizes):
        variant = replace(variant, vectors=True, repeated=repeated)
    divisors = (word for length in merged[:-1] for word in (length, *reciprocal(length, bits)))
    return variant, (*divisors, *(step for walk in walks.values() for step in walk))


def reciprocal(divisor: int, bits: int) -> tuple[int, int]:
    """m and s with n // divisor = n*m >> bits >> s, for n below 2**(bits - 1).

    A GPU has no integer divider. m is rounded up, which adds less than 1/divisor to the quotient.
    Its top bit is always set, so it is given as the negative word that has the same bits.
    """
    shift = (divisor - 1).bit_length() - 1
    return -(-(1 << bits + shift) // divisor) - (1 << bits), shift


def extent(size: int, shape: Sequence[int], strides: Shape) -> tuple[int, int]:
    """An array's first byte, and the one past its last."""
    reaches = [(n - 1) * step for n, step in zip(shape, strides, strict=True)]
    return sum(min(r, 0) for r in reaches), sum(max(r, 0) for r in reaches) + size
