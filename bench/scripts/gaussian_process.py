"""scikit-learn: a Gaussian process through 600 points"""

from typing import Any

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor, kernels


def job(random: np.random.Generator) -> Any:
    x = random.uniform(0, 10, (600, 1))
    y = np.sin(x[:, 0]) + random.normal(0, 0.2, len(x))
    model = GaussianProcessRegressor(kernels.RBF() + kernels.WhiteKernel()).fit(x, y)
    return model.predict(np.linspace(0, 10, 2000)[:, None], return_std=True)[1].mean()
