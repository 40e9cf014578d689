"""scikit-learn: a Gaussian mixture of 100,000 points"""

from typing import Any

import numpy as np
from sklearn.mixture import GaussianMixture


def job(random: np.random.Generator) -> Any:
    x = random.normal(0, 2, (5, 3)).repeat(20_000, axis=0) + random.normal(size=(100_000, 3))
    return GaussianMixture(5, random_state=0).fit(x).bic(x)
