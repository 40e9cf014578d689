"""astropy: galactic coordinates and separations of a million stars"""

from typing import Any

import numpy as np
from astropy.coordinates import SkyCoord


def job(random: np.random.Generator) -> Any:
    ra, dec = random.uniform(0, 360, 10**6), np.degrees(np.arcsin(random.uniform(-1, 1, 10**6)))
    stars, centre = SkyCoord(ra, dec, unit="deg"), SkyCoord(83.6, 22.0, unit="deg")
    near = stars.separation(centre).deg < 20
    return np.abs(stars.galactic.b.deg).mean(), stars[near].position_angle(centre).deg.mean()
