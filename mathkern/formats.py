"""The floating-point formats, and the facts that follow from their two field widths."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

DType = np.dtype[Any]


def dtype_named(name: str) -> DType:
    if name == "bfloat16":
        import ml_dtypes  # noqa: F401  (it tells NumPy the name)
    return np.dtype(name)


@dataclass(frozen=True)
class Format:
    name: str
    bits: int
    precision: int
    """Bits of the significand, the hidden one included."""
    compensated: bool = True
    """Whether hi/lo arithmetic keeps the rounding errors."""

    @property
    def dtype(self) -> DType:
        """For one of `FORMATS`."""
        return dtype_named(self.name)

    @property
    def fraction_bits(self) -> int:
        return self.precision - 1

    @property
    def max_exponent(self) -> int:
        """The exponent of the largest float, which is also the bias."""
        return (1 << (self.bits - self.precision - 1)) - 1

    @property
    def min_exponent(self) -> int:
        """The exponent of the smallest normal float."""
        return 1 - self.max_exponent

    @property
    def epsilon(self) -> float:
        return math.ldexp(1, -self.fraction_bits)

    @property
    def max(self) -> float:
        return math.ldexp(2 - self.epsilon, self.max_exponent)

    @property
    def min_normal(self) -> float:
        return math.ldexp(1, self.min_exponent)

    @property
    def min_subnormal(self) -> float:
        return self.min_normal * self.epsilon

    @property
    def sign_mask(self) -> int:
        return 1 << (self.bits - 1)

    @property
    def fraction_mask(self) -> int:
        return (1 << self.fraction_bits) - 1

    @property
    def exponent_mask(self) -> int:
        return self.sign_mask - 1 - self.fraction_mask

    @property
    def shifter(self) -> float:
        """Adding this rounds a small number to an integer and leaves it in the low bits."""
        return math.ldexp(1.5, self.fraction_bits)


FLOAT16 = Format("float16", 16, 11)
BFLOAT16 = Format("bfloat16", 16, 8)
FLOAT32 = Format("float32", 32, 24)
FLOAT64 = Format("float64", 64, 53)

WIDE = Format("wide", 64, 53, compensated=False)
"""float64 lanes that compute a float32 result: no low parts, and shorter polynomials."""

SHORT = Format("short", 32, 24, compensated=False)
"""float32 lanes that compute a 16-bit result, to about 20 bits: no low parts, and fewer tables."""

FORMATS = {format.name: format for format in (FLOAT16, BFLOAT16, FLOAT32, FLOAT64)}
"""The formats that arrays come in."""


def format_of(dtype: DType) -> Format | None:
    """None for every type but the real floats that have kernels."""
    return FORMATS.get(dtype.name) if dtype.char != "g" else None  # Windows' longdouble is float64


def is_real(dtype: DType) -> bool:
    """Whether it is a boolean, an integer or a float that has kernels."""
    return dtype.kind in "biu" or format_of(dtype) is not None


def part_format(dtype: DType) -> Format | None:
    """Of each part of a complex type that has kernels, and None for every other type."""
    return {"F": FLOAT32, "D": FLOAT64}.get(dtype.char)


def parts_of(dtype: DType) -> tuple[DType, ...]:
    """The types of a complex number's two parts. Any other number is its own only part."""
    format = part_format(dtype)
    return (format.dtype,) * 2 if format else (dtype,)
