"""The log-likelihood of a logistic model of the response to a dose."""

import numba
import numpy as np
from numpy import ndarray

import mathkern as mk


def with_ufuncs(dose: ndarray, responded: ndarray, intercept: float, slope: float) -> float:
    log_odds = intercept + slope * dose
    return float(np.sum(responded * log_odds - mk.softplus(log_odds)))


# The loop vectorizes without "reassoc" too, but must then add its terms one by one.
@numba.njit(fastmath={"reassoc"})
def in_a_loop(dose: ndarray, responded: ndarray, intercept: float, slope: float) -> float:
    total = 0.0
    for i in range(len(dose)):
        log_odds = intercept + slope * dose[i]
        total += responded[i] * log_odds - mk.softplus(log_odds)
    return total


def sample(size: int = 1_000_000) -> tuple[ndarray, ndarray, float, float]:
    random, intercept, slope = np.random.default_rng(0), -3.0, 0.8
    dose = random.uniform(0, 10, size)
    return dose, random.random(size) < mk.expit(intercept + slope * dose), intercept, slope


if __name__ == "__main__":
    dose, responded, intercept, slope = sample()
    best = max(np.linspace(0, 2, 101), key=lambda s: in_a_loop(dose, responded, intercept, s))
    print(f"{len(dose)} subjects: the likeliest slope is {best:.2f}, and the true one {slope:.2f}")
