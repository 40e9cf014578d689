"""Black-Scholes prices of a book of European call options."""

import numba
import numpy as np
from numpy import ndarray

import mathkern as mk

RATE = 0.03


def with_ufuncs(spot: ndarray, strike: ndarray, years: ndarray, volatility: ndarray) -> ndarray:
    spread = volatility * np.sqrt(years)
    d1 = (mk.log(spot / strike) + RATE * years) / spread + 0.5 * spread
    return spot * mk.ndtr(d1) - strike * mk.exp(-RATE * years) * mk.ndtr(d1 - spread)


# By default Numba tests each divisor for zero, and a loop that may raise does not vectorize.
@numba.njit(error_model="numpy")
def in_a_loop(spot: ndarray, strike: ndarray, years: ndarray, volatility: ndarray) -> ndarray:
    price = np.empty(len(spot))
    for i in range(len(spot)):
        spread = volatility[i] * np.sqrt(years[i])
        d1 = (mk.log(spot[i] / strike[i]) + RATE * years[i]) / spread + 0.5 * spread
        discounted = strike[i] * mk.exp(-RATE * years[i])
        price[i] = spot[i] * mk.ndtr(d1) - discounted * mk.ndtr(d1 - spread)
    return price


def sample(size: int = 1_000_000) -> tuple[ndarray, ...]:
    random = np.random.default_rng(0)
    ranges = (50, 150), (50, 150), (0.1, 3), (0.1, 0.6)
    return tuple(random.uniform(low, high, size) for low, high in ranges)


if __name__ == "__main__":
    price = in_a_loop(*sample())
    print(f"{len(price)} options, worth {price.sum():,.0f} in all")
