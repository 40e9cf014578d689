"""xarray: humidity and wind from two years of daily grids"""

from typing import Any

import numpy as np
import xarray as xr


def job(random: np.random.Generator) -> Any:
    grid = {
        "time": xr.date_range("2020-01-01", periods=730),
        "lat": np.linspace(-88, 88, 45),
        "lon": np.linspace(0, 356, 90),
    }
    shape = [len(axis) for axis in grid.values()]
    dew, east, north = (xr.DataArray(random.normal(5, 8, shape), grid) for _ in range(3))
    vapour = 6.112 * np.exp(17.67 * dew / (dew + 243.5))
    fields = xr.Dataset({"vapour": vapour, "direction": np.degrees(np.arctan2(east, north)) % 360})
    monthly = fields.groupby("time.month").mean()
    return monthly.weighted(np.cos(np.deg2rad(monthly.lat))).mean().to_array().values
