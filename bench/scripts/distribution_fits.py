"""scipy.stats: fits of four distributions, and a test of each"""

from typing import Any

import numpy as np
from scipy import stats


def job(random: np.random.Generator) -> Any:
    data = random.gamma(2.5, 3, 20_000)
    families = stats.gamma, stats.weibull_min, stats.lognorm, stats.genextreme
    return [stats.kstest(data, each(*each.fit(data)).cdf).statistic for each in families]
