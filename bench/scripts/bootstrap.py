"""scipy.stats: a bootstrap interval and a kernel density estimate"""

from typing import Any

import numpy as np
from scipy import stats


def job(random: np.random.Generator) -> Any:
    data = random.lognormal(0, 0.5, 2000)
    result = stats.bootstrap((data,), stats.gmean, n_resamples=5000, random_state=random)
    density = stats.gaussian_kde(result.bootstrap_distribution)(np.linspace(0.9, 1.1, 1000))
    return [*result.confidence_interval, density.max()]
