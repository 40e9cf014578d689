"""How the elements of strided arrays lie in memory."""

from collections.abc import Sequence

Shape = tuple[int, ...]


def merge_axes(lengths: Sequence[int], walks: Sequence[Shape]) -> tuple[list[int], list[Shape]]:
    """The fewest axes that visit the same elements, innermost first, and the strides along each."""
    merged: list[int] = []
    steps: list[Shape] = []
    for length, step in reversed(list(zip(lengths, zip(*walks, strict=True), strict=True))):
        if merged and step == tuple(merged[-1] * inner for inner in steps[-1]):
            merged[-1] *= length
        elif length > 1:
            merged.append(length)
            steps.append(step)
    return merged, steps
