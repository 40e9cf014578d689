"""scipy.stats: a Latin hypercube through three quantile functions"""

from typing import Any

import numpy as np
from scipy import stats


def job(random: np.random.Generator) -> Any:
    u = stats.qmc.LatinHypercube(3, seed=random).random(200_000).T
    exposure, rate = stats.lognorm.ppf(u[0], 0.5, scale=100), stats.norm.ppf(u[1], 0.05, 0.01)
    loss = exposure * np.exp(-rate) * stats.beta.ppf(u[2], 2, 5)
    return np.percentile(loss, [50, 95, 99])
