"""scipy.optimize: 300 fits of a damped oscillation"""

from typing import Any

import numpy as np
from scipy.optimize import curve_fit


def job(random: np.random.Generator) -> Any:
    def model(t: Any, size: float, decay: float, frequency: float, phase: float) -> Any:
        return size * np.exp(-decay * t) * np.cos(frequency * t + phase)

    t = np.linspace(0, 10, 1000)
    traces = model(t, 2, 0.3, 4, 0.5) + random.normal(0, 0.1, (300, t.size))
    return np.mean([curve_fit(model, t, y, [1, 0.2, 3.9, 0])[0] for y in traces], axis=0)
