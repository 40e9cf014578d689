"""Formulas as people write them, with arguments for them and their spelling for numexpr."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

Interval = tuple[float, float]


@dataclass(frozen=True)
class Formula:
    function: Callable[..., Any]
    dtype: str
    ranges: tuple[Interval | type[bool] | float, ...]
    """For each argument, the range of an array, `bool` for a random mask, or a number."""
    numexpr: str
    """Assignments in turn. It has no `ndtr`, so SciPy does that step."""

    @property
    def name(self) -> str:
        return f"{self.function.__name__}, {self.dtype}"

    def arguments(self, size: int) -> list[Any]:
        random = np.random.default_rng(0)

        def draw(wanted: Any) -> Any:
            if wanted is bool:
                return random.random(size) < 0.5
            if isinstance(wanted, float):
                return wanted
            return random.uniform(wanted[0], wanted[1], size).astype(self.dtype)

        return [draw(wanted) for wanted in self.ranges]


def black_scholes(spot: Any, strike: Any, years: Any, volatility: Any, rate: float) -> Any:
    spread = volatility * np.sqrt(years)
    d1 = (np.log(spot / strike) + rate * years) / spread + 0.5 * spread
    return spot * special.ndtr(d1) - strike * np.exp(-rate * years) * special.ndtr(d1 - spread)


def gelu(x: Any) -> Any:
    return 0.5 * x * (1 + np.tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)))


def haversine(lat1: Any, lon1: Any, lat2: Any, lon2: Any, radian: float) -> Any:
    north, east = np.sin((lat2 - lat1) * (radian / 2)), np.sin((lon2 - lon1) * (radian / 2))
    h = north**2 + np.cos(lat1 * radian) * np.cos(lat2 * radian) * east**2
    return 12742 * np.arcsin(np.sqrt(np.minimum(h, 1.0)))


def logistic(dose: Any, responded: Any, intercept: float, slope: float) -> Any:
    log_odds = intercept + slope * dose
    return responded * log_odds - np.logaddexp(0.0, log_odds)


def softmax_terms(logits: Any, visible: Any, largest: float) -> Any:
    return np.where(visible, np.exp(logits - largest), 0.0)


def density(x: Any, mean: float, sigma: float) -> Any:
    return np.exp(-0.5 * ((x - mean) / sigma) ** 2) / sigma


def planck(wavelength: Any, kelvin: float) -> Any:
    return 1.191e-16 / (wavelength**5 * np.expm1(1.4388e-2 / (wavelength * kelvin)))


def damped_wave(t: Any, amplitude: float, decay: float, frequency: float, phase: float) -> Any:
    return amplitude * np.exp(-decay * t) * np.cos(frequency * t + phase)


def cross_entropy(p: Any, y: Any) -> Any:
    return -(y * np.log(p) + (1 - y) * np.log1p(-p))


# fmt: off
FORMULAS = (
    Formula(black_scholes, "float64", ((50, 150), (50, 150), (0.1, 3), (0.1, 0.6), 0.03),
            """spread = volatility * sqrt(years)
            d1 = (log(spot / strike) + rate * years) / spread + 0.5 * spread
            d2 = d1 - spread
            n1 = ndtr d1
            n2 = ndtr d2
            price = spot * n1 - strike * exp(-rate * years) * n2"""),
    Formula(gelu, "float32", ((-4, 4),),
            "y = half * x * (1 + tanh(scale * (x + cubic * x * x * x)))"),
    Formula(haversine, "float64", ((-90, 90), (-180, 180), (-90, 90), (-180, 180), np.pi / 180),
            """h = sin((lat2 - lat1) * (radian / 2))**2 \
                + cos(lat1 * radian) * cos(lat2 * radian) * sin((lon2 - lon1) * (radian / 2))**2
            distance = 12742 * arcsin(sqrt(where(h < 1, h, 1)))"""),
    Formula(logistic, "float64", ((0, 10), bool, -3.0, 0.8),
            """y = where(responded, intercept + slope * dose, 0) \
                - log1p(exp(intercept + slope * dose))"""),
    Formula(softmax_terms, "float32", ((-9, 9), bool, 9.0),
            "y = where(visible, exp(logits - largest), 0)"),
    Formula(density, "float64", ((-4, 4), 0.5, 1.5),
            "y = exp(-0.5 * ((x - mean) / sigma)**2) / sigma"),
    Formula(planck, "float64", ((3e-7, 3e-6), 5800.0),
            "y = 1.191e-16 / (wavelength**5 * expm1(1.4388e-2 / (wavelength * kelvin)))"),
    Formula(damped_wave, "float64", ((0, 10), 2.0, 0.3, 5.0, 0.1),
            "y = amplitude * exp(-decay * t) * cos(frequency * t + phase)"),
    Formula(cross_entropy, "float32", ((0.01, 0.99), (0, 1)),
            "loss = -(y * log(p) + (1 - y) * log1p(-p))"),
)
# fmt: on

SINGLE_CONSTANTS = {"half": 0.5, "scale": 0.7978845608028654, "cubic": 0.044715}
"""numexpr takes a literal for a float64, and would widen a float32 formula."""
