"""pandas: log returns, volatility and correlation of 500 prices"""

from typing import Any

import numpy as np
import pandas as pd


def job(random: np.random.Generator) -> Any:
    days = pd.bdate_range("2005-01-01", periods=4000)
    prices = pd.DataFrame(100 * np.exp(random.normal(0, 0.01, (4000, 500)).cumsum(axis=0)), days)
    returns = np.log(prices / prices.shift())
    yearly = np.expm1(returns.groupby(days.year).sum())
    return returns.rolling(60).std().mean().mean(), yearly.corr().abs().mean().mean()
