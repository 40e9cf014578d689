"""What a measurement found, in a form that adds up and goes into JSON."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mathkern.accuracy.floats import Array

BINS = 320
"""Of the first argument, from the most negative to the most positive."""
_EXAMPLES = 5


def bin_of(x: Array) -> Array:
    """Bins are a sixth of a binade wide near 1, and widen towards zero and infinity."""
    with np.errstate(all="ignore"):
        x = x.astype(np.float64)
        stretched = np.arcsinh(np.nan_to_num(np.log2(np.abs(x))) / 2) / 7
    outward = np.clip((stretched + 1) * (BINS / 4), 0, BINS / 2 - 1).astype(np.intp)
    return np.where(np.signbit(x), BINS // 2 - 1 - outward, BINS // 2 + outward)


@dataclass(frozen=True)
class Case:
    error: float = 0.0
    arguments: tuple[str, ...] = ()
    """As hexadecimal floats."""

    @property
    def point(self) -> list[float]:
        return [float.fromhex(x) for x in self.arguments]

    def __str__(self) -> str:
        return f"{self.error:.4f} at ({', '.join(map(repr, self.point))})"


@dataclass
class ErrorTally:
    inputs: int = 0
    measured: int = 0
    """Results that should be numbers and are not `wrong`. The mean and the share are of these."""
    total_error: float = 0.0
    misrounded: int = 0
    beyond_bound: int = 0
    wrong: int = 0
    """A wrong special value, a zero of the wrong sign, or a result outside the range."""
    asymmetric: int = 0
    unmonotonic: int = 0
    """Steps from a float to the next where the result moves against the function."""
    worst: Case = Case()
    worst_scaled: Case = Case()
    """Of the results whose bound is in ULP of a scale. `worst` is of the others."""
    faults: list[str] = field(default_factory=list)
    """A few examples of broken promises."""
    profile: list[float] = field(default_factory=lambda: [-1.0] * BINS)
    """The worst error in each bin, or -1 where nothing was measured."""

    @property
    def holds(self) -> bool:
        return not (self.beyond_bound or self.wrong or self.asymmetric)

    @property
    def mean(self) -> float:
        return self.total_error / self.measured if self.measured else math.nan

    @property
    def share_correctly_rounded(self) -> float:
        return 1 - self.misrounded / self.measured if self.measured else math.nan

    def add(self, other: "ErrorTally") -> None:
        for name, value in vars(other).items():
            mine = getattr(self, name)
            if isinstance(value, Case):
                setattr(self, name, max(mine, value, key=lambda c: (c.error, bool(c.arguments))))
            elif name == "profile":
                self.profile = np.maximum(mine, value).tolist()
            else:
                setattr(self, name, mine + value)
        del self.faults[_EXAMPLES:]

    def plot(self, x: Array, errors: Array) -> None:
        profile = np.array(self.profile)
        np.maximum.at(profile, bin_of(x), errors)
        self.profile = profile.tolist()

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "ErrorTally":
        cases: dict[str, Any] = {
            name: Case(data[name]["error"], tuple(data[name]["arguments"]))
            for name in ("worst", "worst_scaled")
        }
        return cls(**data | cases)

    def __str__(self) -> str:
        scaled = f", of the scale {self.worst_scaled}" if self.worst_scaled.arguments else ""
        counts = ("misrounded", "beyond_bound", "wrong", "asymmetric", "unmonotonic")
        summary = (
            f"{'holds' if self.holds else 'FAILS'}: worst {self.worst}{scaled}, mean "
            f"{self.mean:.3f}, {self.inputs} inputs"
            + "".join(f", {getattr(self, n)} {n}" for n in counts if getattr(self, n))
        )
        return "\n  ".join([summary, *self.faults])
