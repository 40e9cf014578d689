"""Functions of installed libraries, unedited, for `bench.unedited`.

They are the public functions of these modules that take arrays of measurements, whether or not
they suit `fuse`. An argument is a pair for the range of an array, an `Image`, or itself.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from math import isqrt
from typing import Any, NamedTuple

import numpy as np


class Image(NamedTuple):
    low: float
    high: float
    channels: tuple[int, ...] = ()


@dataclass(frozen=True)
class Case:
    name: str
    function: Callable[..., Any]
    wanted: tuple[Any, ...]

    def arguments(self, size: int) -> list[Any]:
        random = np.random.default_rng(0)

        def draw(wanted: Any) -> Any:
            if isinstance(wanted, Image):
                side = max(2, isqrt(size // int(np.prod(wanted.channels))))
                return random.uniform(wanted.low, wanted.high, (side, side, *wanted.channels))
            return random.uniform(wanted[0], wanted[1], size) if type(wanted) is tuple else wanted

        return [draw(wanted) for wanted in self.wanted]


ZENITH, AZIMUTH, RADIANS, UNIT, X, POSITIVE = (0, 89), (0, 360), (0.1, 1), (0, 1), (-3, 3), (0.1, 5)
LIGHT, DIFFUSE, AIR, WIND, AIRMASS, DAY = (1, 1000), (1, 300), (0, 35), (0, 9), (1, 6), (1, 365)
GRAY, RGB, LAB = Image(0, 1), Image(0, 1, (3,)), Image(1, 60, (3,))
DIODE = 6.0, 1e-9, 0.3, 300.0, 1.5
INVERTER = {"Paco": 250, "Pdco": 260, "Vdco": 40, "Pso": 2, "Pnt": 0.1}
INVERTER |= dict.fromkeys(("C0", "C1", "C2", "C3"), -1e-5)

# fmt: off
MODULES: dict[str, dict[str, tuple[Any, ...]]] = {
    "pvlib.atmosphere": {
        "pres2alt": ((7e4, 1e5),), "alt2pres": ((0, 3000),), "get_relative_airmass": (ZENITH,),
        "get_absolute_airmass": (AIRMASS,), "gueymard94_pw": (AIR, (10, 99)),
        "rh_from_tdew": (AIR, AIR), "tdew_from_rh": (AIR, (10, 99)),
        "kasten96_lt": (AIRMASS, POSITIVE, UNIT), "angstrom_alpha": (RADIANS, 380, RADIANS, 500),
    },
    "pvlib.irradiance": {
        "aoi": (30, 180, ZENITH, AZIMUTH), "beam_component": (30, 180, ZENITH, AZIMUTH, LIGHT),
        "klucher": (30, 180, DIFFUSE, LIGHT, ZENITH, AZIMUTH),
        "haydavies": (30, 180, DIFFUSE, LIGHT, 1367, ZENITH, AZIMUTH),
        "reindl": (30, 180, DIFFUSE, LIGHT, LIGHT, 1367, ZENITH, AZIMUTH),
        "perez": (30, 180, DIFFUSE, LIGHT, 1367, ZENITH, AZIMUTH, AIRMASS),
        "get_total_irradiance": (30, 180, ZENITH, AZIMUTH, LIGHT, LIGHT, DIFFUSE),
        "clearness_index": (LIGHT, ZENITH, 1367), "disc": (LIGHT, ZENITH, 100),
        "erbs": (LIGHT, ZENITH, 100), "boland": (LIGHT, ZENITH, 100),
        "campbell_norman": (ZENITH, RADIANS),
    },
    "pvlib.iam": {
        "ashrae": (ZENITH,), "physical": (ZENITH,), "martin_ruiz": (ZENITH,), "schlick": (ZENITH,),
        "martin_ruiz_diffuse": (ZENITH,), "schlick_diffuse": (ZENITH,),
    },
    "pvlib.temperature": {
        "sapm_cell": (LIGHT, AIR, WIND, -3.5, -0.06, 3), "pvsyst_cell": (LIGHT, AIR, WIND),
        "faiman": (LIGHT, AIR, WIND), "noct_sam": (LIGHT, AIR, WIND, 45, 0.2),
    },
    "pvlib.clearsky": {
        "ineichen": (ZENITH, AIRMASS, 3.0), "simplified_solis": (ZENITH,),
        "bird": (ZENITH, AIRMASS, 0.15, 0.1, 1.5),
    },
    "pvlib.pvsystem": {
        "calcparams_desoto": (LIGHT, AIR, 0.004, 1.5, 6.0, 1e-9, 300.0, 0.3),
        "pvwatts_dc": (LIGHT, AIR, 250, -0.004), "i_from_v": ((0, 30), *DIODE),
    },
    "pvlib.inverter": {"sandia": ((30, 50), DIFFUSE, INVERTER), "pvwatts": (DIFFUSE, 260)},
    "pvlib.solarposition": {
        "declination_spencer71": (DAY,), "equation_of_time_pvcdrom": (DAY,),
        "solar_zenith_analytical": (0.7, X, RADIANS),
        "solar_azimuth_analytical": (0.7, X, RADIANS, RADIANS),
    },
    "pvlib.shading": {
        "masking_angle": (ZENITH, 0.5, UNIT), "masking_angle_passias": (ZENITH, 0.5),
        "projected_solar_zenith_angle": (ZENITH, AZIMUTH, 10, 180),
    },
    "pvlib.tracking": {"singleaxis": (ZENITH, AZIMUTH)},
    "pvlib.pvarray": {"pvefficiency_adr": (LIGHT, AIR, 1.0, -6.0, 0.02, 0.05, 0.1)},
    "astropy.modeling.models": {
        "Gaussian1D.evaluate": (X, 2.0, 0.3, 1.1), "Lorentz1D.evaluate": (X, 2.0, 0.3, 1.1),
        "Gaussian2D.evaluate": (X, X, 2.0, 0.3, 0.1, 1.1, 0.7, 0.4),
        "Moffat1D.evaluate": (X, 2.0, 0.3, 1.1, 2.5), "Sine1D.evaluate": (X, 2.0, 0.3, 0.1),
        "Moffat2D.evaluate": (X, X, 2.0, 0.3, 0.1, 1.1, 2.5),
        "Sersic1D.evaluate": (POSITIVE, 2.0, 1.3, 3.5), "Box1D.evaluate": (X, 2.0, 0.3, 1.1),
        "Sersic2D.evaluate": (X, X, 2.0, 1.3, 3.5, 0.3, 0.1, 0.4, 0.7),
        "RickerWavelet2D.evaluate": (X, X, 2.0, 0.3, 0.1, 1.1),
        "Ellipse2D.evaluate": (X, X, 2.0, 0.3, 0.1, 1.5, 0.7, 0.4),
        "Trapezoid1D.evaluate": (X, 2.0, 0.3, 1.1, 1.5),
        "AiryDisk2D.evaluate": (X, X, 2.0, 0.3, 0.1, 1.1),
        "PowerLaw1D.evaluate": (POSITIVE, 2.0, 1.3, 1.7),
        "BrokenPowerLaw1D.evaluate": (POSITIVE, 2.0, 1.3, 1.7, 2.4),
        "ExponentialCutoffPowerLaw1D.evaluate": (POSITIVE, 2.0, 1.3, 1.7, 3.0),
        "LogParabola1D.evaluate": (POSITIVE, 2.0, 1.3, 1.7, 0.2),
        "Drude1D.evaluate": (POSITIVE, 2.0, 1.3, 0.4), "Plummer1D.evaluate": (POSITIVE, 2.0, 1.3),
    },
    "astropy.coordinates": {"angular_separation": (X, RADIANS, X, RADIANS)},
    "astropy.stats": {"biweight_location": (X,), "circmean": (X,), "circvar": (X,)},
    "skimage.color": {
        "rgb2gray": (RGB,), "rgb2xyz": (RGB,), "xyz2lab": (RGB,), "rgb2hsv": (RGB,),
        "lab2lch": (LAB,), "deltaE_cie76": (LAB, LAB), "deltaE_ciede94": (LAB, LAB),
        "deltaE_ciede2000": (LAB, LAB), "deltaE_cmc": (LAB, LAB),
    },
    "skimage.exposure": {
        "adjust_gamma": (GRAY, 2.2), "adjust_log": (GRAY,), "adjust_sigmoid": (GRAY,),
        "rescale_intensity": (GRAY,),
    },
    "skimage.metrics": {"mean_squared_error": (GRAY, GRAY), "normalized_root_mse": (GRAY, GRAY)},
    "skimage.filters": {"sobel": (GRAY,)},
    "scipy.signal": {
        "chirp": (POSITIVE, 1.0, 5.0, 9.0), "gausspulse": (X, 1.0), "sawtooth": (X,),
        "square": (X,), "gauss_spline": (X, 3),
    },
    "scipy.stats": {
        "norm.pdf": (X,), "norm.logcdf": (X,), "lognorm.pdf": (POSITIVE, 0.7), "zscore": (X,),
        "boxcox": (POSITIVE, 0.3), "gmean": (POSITIVE,),
    },
    "scipy.special": {"softmax": (X,), "logsumexp": (X,)},
    "scipy.optimize": {"rosen": (X,), "rosen_der": (X,)},
    "scipy.spatial.distance": {"jensenshannon": (UNIT, UNIT), "canberra": (X, X)},
    "statsmodels.tools.eval_measures": {"rmse": (X, X), "meanabs": (X, X)},
    "statsmodels.robust.norms": {
        "HuberT().rho": (X,), "TukeyBiweight().weights": (X,), "AndrewWave().psi": (X,),
        "RamsayE().rho": (X,),
    },
    "statsmodels.genmod.families": {
        "Poisson().loglike_obs": (POSITIVE, POSITIVE), "Gamma().deviance": (POSITIVE, POSITIVE),
        "Binomial().resid_dev": (UNIT, UNIT), "links.CLogLog().inverse": (X,),
        "links.Logit().inverse_deriv": (X,),
    },
}
# fmt: on


def cases() -> Iterator[Case]:
    for module, functions in MODULES.items():
        for path, wanted in functions.items():
            found: Any = import_module(module)
            for name in path.split("."):
                found = getattr(found, name.removesuffix("()"))
                found = found() if name.endswith("()") else found
            yield Case(f"{module.partition('.')[0]}: {path}", found, wanted)
