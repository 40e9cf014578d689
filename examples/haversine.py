"""Great-circle distances between the two ends of each trip in a table."""

import numba
import numpy as np
from numpy import ndarray

import mathkern as mk

EARTH_DIAMETER_KM = 12742.0
RADIAN = np.pi / 180


def with_ufuncs(lat1: ndarray, lon1: ndarray, lat2: ndarray, lon2: ndarray) -> ndarray:
    north = mk.sin((lat2 - lat1) * (RADIAN / 2))
    east = mk.sin((lon2 - lon1) * (RADIAN / 2))
    haversine = north**2 + mk.cos(lat1 * RADIAN) * mk.cos(lat2 * RADIAN) * east**2
    return EARTH_DIAMETER_KM * mk.arcsin(np.sqrt(np.minimum(haversine, 1.0)))


@numba.njit
def in_a_loop(lat1: ndarray, lon1: ndarray, lat2: ndarray, lon2: ndarray) -> ndarray:
    distance = np.empty(len(lat1))
    for i in range(len(lat1)):
        north = mk.sin((lat2[i] - lat1[i]) * (RADIAN / 2))
        east = mk.sin((lon2[i] - lon1[i]) * (RADIAN / 2))
        haversine = north**2 + mk.cos(lat1[i] * RADIAN) * mk.cos(lat2[i] * RADIAN) * east**2
        distance[i] = EARTH_DIAMETER_KM * mk.arcsin(np.sqrt(min(haversine, 1.0)))
    return distance


def sample(size: int = 1_000_000) -> tuple[ndarray, ...]:
    """Four columns in degrees. From a data frame, pass `frame["lat1"].to_numpy()` and so on."""
    random = np.random.default_rng(0)
    return tuple(random.uniform(-limit, limit, size) for limit in (90, 180, 90, 180))


if __name__ == "__main__":
    distance = in_a_loop(*sample())
    print(
        f"{len(distance)} trips: {distance.mean():.0f} km on average, {distance.max():.0f} at most"
    )
