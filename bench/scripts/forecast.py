"""statsmodels: an ARIMA model and its forecast"""

from typing import Any

import numpy as np
from statsmodels.tsa.arima.model import ARIMA


def job(random: np.random.Generator) -> Any:
    series = 100 + np.convolve(random.normal(size=3000), [1, 0.6, 0.2], "same").cumsum()
    return ARIMA(series, order=(2, 1, 1)).fit().get_forecast(12).conf_int()
