"""NumPy's `power` and `fmod` of integers. Numba's own round the one and lose the other's sign."""

from collections.abc import Callable


def power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError("mathkern.power: integers to negative integer powers are not allowed")
    result = one = type(base)(1)  # a plain 1 would turn uint64 into float64
    while exponent:
        result *= base if exponent & one else one
        base, exponent = base * base, exponent >> one
    return result


def fmod(x: int, y: int) -> int:
    if y == 0:
        return y
    remainder = x % y  # it has the sign of y
    return remainder - y if remainder and (x < 0) != (y < 0) else remainder


FUNCTIONS: dict[str, Callable[[int, int], int]] = {"power": power, "fmod": fmod}
