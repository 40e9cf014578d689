"""NumPy's arithmetic of integers. Numba's own rounds `power`, and loses the sign of `fmod`."""


def power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError("mathkern.power: integers to negative integer powers are not allowed")
    result = one = type(base)(1)  # a plain 1 would turn uint64 into float64
    while exponent:
        result *= base if exponent & one else one
        base, exponent = base * base, exponent >> one
    return result


def fmod(x: int, y: int) -> int:
    rest = x % y if y else y  # it has the sign of y
    return rest - y if rest and (x < 0) != (y < 0) else rest


def remainder(x: int, y: int) -> int:
    return x % y if y else y


def floor_divide(x: int, y: int) -> int:
    return x * y if y == 0 or y == -1 else x // y  # the least integer over -1 wraps around
