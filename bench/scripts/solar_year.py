"""pvlib: a year of clear-sky light on a tilted panel, every five minutes"""

from typing import Any

import numpy as np
import pandas as pd
from pvlib import irradiance, location


def job(random: np.random.Generator) -> Any:
    site = location.Location(32.2, -110.9, altitude=700)
    times = pd.date_range("2023-01-01", "2024-01-01", freq="5min", tz="UTC")
    sun = site.get_solarposition(times)
    sky = site.get_clearsky(times, solar_position=sun, linke_turbidity=3)
    light = sun.apparent_zenith, sun.azimuth, sky.dni, sky.ghi, sky.dhi
    return irradiance.get_total_irradiance(random.uniform(20, 40), 180, *light).poa_global.sum()
