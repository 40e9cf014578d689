from functools import partial

import numpy as np

from mathkern.accuracy import libm
from mathkern.accuracy.floats import Array
from mathkern.accuracy.guide import Draw, Guide, logarithm_edges


def _power(x: Array, y: Array) -> Array:
    """Not NumPy's, which may take a square root for a lone y of 1/2."""
    # glibc's powl(-inf, -2**63) is infinite. Twice that y has the same results in float64.
    return libm.call("pow", x, np.where(y == -(2.0**63), 2 * y, y))


def _toward_an_exponent(draw: Draw) -> list[Array]:
    near_one = draw.nudge(np.ones(draw.count, draw.format.dtype)).astype(np.float64)
    x = draw.one_of(draw.arguments[0], near_one, draw.uniform(0.5, 2))
    y = draw.exponent / np.log2(np.abs(x))
    return [x, np.where(x < 0, np.rint(y), y)]


def _powr(x: Array, y: Array) -> Array:
    return np.where(np.isnan(y * np.log(x)), np.nan, _power(np.abs(x), y))


def _signed(size: Array, x: Array, n: Array) -> Array:
    return np.where(n % 2 == 1, np.copysign(size, x), size)


def _pown(x: Array, n: Array) -> Array:
    return _signed(_power(np.abs(x), n.astype(x.dtype)), x, n)


def _rootn(x: Array, n: Array) -> Array:
    """With x = m * 2**(q*n + r), the power of two is taken out, so that 1/n is not magnified."""
    m, k = np.frexp(np.abs(x))
    count = np.where(n == 0, 1, n).astype(x.dtype)
    q = np.trunc(k / count)
    size = np.ldexp(np.exp2((k - q * count + np.log2(m)) / count), q.astype(int))
    return np.where((n == 0) | (x < 0) & (n % 2 == 0), np.nan, _signed(size, x, n))


def _compoundn(x: Array, n: Array) -> Array:
    """1 + x is split into its rounded value and a factor beside 1."""
    base, count = 1 + x, n.astype(x.dtype)
    rest = np.where((base > 0) & (x < np.inf), (x - (base - 1)) / base, 0)
    rough = _power(base, count)
    size = np.where(np.isinf(rough) | (rough == 0), rough, rough * np.exp(count * np.log1p(rest)))
    return np.where(x < -1, np.nan, size)


def _toward_a_whole_exponent(draw: Draw, offset: int = 0) -> list[Array]:
    x, y = _toward_an_exponent(draw)
    return [x - offset, np.clip(np.nan_to_num(y), -(2.0**62), 2.0**62)]


def _exact_roots(draw: Draw) -> list[Array]:
    n = draw.random.integers(-12, 13, draw.count)
    roots = draw.random.integers(-40, 41, len(n)) / 4
    return [np.where(draw.coin, roots**n, draw.arguments[0]), n]


_EDGES = logarithm_edges(np.exp)

GUIDES = {
    "power": Guide(_power, _EDGES, related=_toward_an_exponent),
    "powr": Guide(_powr, _EDGES, related=_toward_an_exponent, is_special=lambda x, y: x == 0),
    "pown": Guide(_pown, _EDGES, related=_toward_a_whole_exponent, is_special=lambda x, n: x == 0),
    "rootn": Guide(_rootn, _EDGES, related=_exact_roots, is_special=lambda x, n: x == 0),
    "compoundn": Guide(
        _compoundn,
        logarithm_edges(np.expm1),
        related=partial(_toward_a_whole_exponent, offset=1),
        is_special=lambda x, n: x == -1,
    ),
}
