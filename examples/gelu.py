"""The GELU activation in float32, in the tanh form that language models use."""

import numba
import numpy as np
from numpy import ndarray

import mathkern as mk

# In Numba's arithmetic a float literal is a float64, which would halve the lanes.
HALF, ONE, SCALE, CUBIC = np.array([0.5, 1, np.sqrt(2 / np.pi), 0.044715], np.float32)


def with_ufuncs(x: ndarray) -> ndarray:
    return HALF * x * (ONE + mk.tanh(SCALE * (x + CUBIC * x * x * x)))


@numba.njit
def in_a_loop(activations: ndarray) -> ndarray:
    result = np.empty_like(activations)
    for i in range(len(activations)):
        x = activations[i]
        result[i] = HALF * x * (ONE + mk.tanh(SCALE * (x + CUBIC * x * x * x)))
    return result


def sample(size: int = 1_000_000) -> tuple[ndarray, ...]:
    return (np.random.default_rng(0).standard_normal(size, np.float32),)


if __name__ == "__main__":
    result = in_a_loop(*sample())
    print(f"{len(result)} activations: mean {result.mean():.4f}, least {result.min():.4f}")
