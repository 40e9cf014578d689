"""Attention weights in float32: a softmax of each row, with the masked logits left out."""

import numba
import numpy as np
from numpy import ndarray

import mathkern as mk

MASKED = np.float32(-np.inf)


def with_ufuncs(logits: ndarray, visible: ndarray) -> ndarray:
    logits = np.where(visible, logits, MASKED)
    weights = mk.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


@numba.njit
def maximum(row: ndarray) -> float:
    """Numba does not vectorize one running maximum of floats, but it does 64 side by side."""
    peaks = np.full(64, MASKED)
    for start in range(0, len(row), 64):
        block = row[start : start + 64]
        for k in range(len(block)):
            peaks[k] = max(peaks[k], block[k])
    return peaks.max()


# "reassoc" frees the order of the sum. Full fast-math would assume that nothing is infinite.
@numba.njit(error_model="numpy", fastmath={"reassoc"})
def in_a_loop(logits: ndarray, visible: ndarray) -> ndarray:
    weights = np.empty_like(logits)
    for i in range(len(logits)):
        row = weights[i]
        for j in range(len(row)):
            row[j] = logits[i, j] if visible[i, j] else MASKED
        largest, total = maximum(row), np.float32(0)
        for j in range(len(row)):
            row[j] = mk.exp(row[j] - largest)
            total += row[j]
        share = np.float32(1) / total
        for j in range(len(row)):
            row[j] *= share
    return weights


def sample(size: int = 1 << 20) -> tuple[ndarray, ...]:
    """A causal mask: each token sees itself and those before it."""
    tokens = int(size**0.5)
    logits = 4 * np.random.default_rng(0).standard_normal((tokens, tokens), np.float32)
    return logits, np.tri(tokens, dtype=bool)


if __name__ == "__main__":
    weights = in_a_loop(*sample())
    print(f"{len(weights)} rows, each summing to 1 within {abs(weights.sum(axis=1) - 1).max():.1e}")
