"""astropy: a Lomb-Scargle periodogram of a light curve"""

from typing import Any

import numpy as np
from astropy.timeseries import LombScargle


def job(random: np.random.Generator) -> Any:
    days = np.sort(random.uniform(0, 1000, 2000))
    light = 0.3 * np.sin(2 * np.pi * days / 0.57) + random.normal(0, 0.1, days.size)
    frequency, power = LombScargle(days, light, 0.1).autopower(maximum_frequency=50)
    return frequency[power.argmax()], power.max()
