"""A vectorized libm: below 1 ULP, with the same bits on every CPU and GPU."""

__version__ = "0.1.0"
