"""scipy.integrate: a driven pendulum, one number at a time"""

from typing import Any

import numpy as np
from scipy.integrate import solve_ivp


def job(random: np.random.Generator) -> Any:
    def slope(t: float, state: Any) -> Any:
        angle, speed = state
        return speed, 0.5 * np.cos(2 * t / 3) - 0.5 * speed - np.sin(angle)

    return solve_ivp(slope, (0, 1000), random.random(2), rtol=1e-8, atol=1e-8).y[:, -1]
