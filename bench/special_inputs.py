"""Arguments for the functions that have a shape or an order, as programs would give them.

Shapes are log-uniform from 0.5 to 1000, a distribution's argument is drawn from that distribution,
and probabilities are uniform. Orders are uniform up to 50, with x log-uniform from 0.1 to 200.
"""

from collections.abc import Callable

import numpy as np

from mathkern.accuracy.floats import Array

Arguments = tuple[Array, ...]


class Draw:
    def __init__(self, size: int, scalar: bool, seed: int = 0) -> None:
        """If `scalar`, each shape and order is one number."""
        self.size, self.random = size, np.random.default_rng(seed)
        self.parameters = None if scalar else size

    def shape(self) -> Array:
        return np.exp(self.random.uniform(np.log(0.5), np.log(1000), self.parameters))

    def order(self) -> Array:
        return self.random.uniform(0, 50, self.parameters)

    def uniform(self, low: float = 0, high: float = 1) -> Array:
        return self.random.uniform(low, high, self.size)

    def spread(self, low: float = 0.1, high: float = 200) -> Array:
        return np.exp(self.uniform(np.log(low), np.log(high)))

    def variate(self, distribution: str, shapes: int) -> Arguments:
        parameters = [self.shape() for _ in range(shapes)]
        return *parameters, getattr(self.random, distribution)(*parameters, size=self.size)

    def count(self) -> Arguments:
        k = np.ceil(self.shape())
        return k, self.random.gamma(k + 1, size=self.size)


Cases = dict[str, Callable[[Draw], Arguments]]


def _each(names: str, draw: Callable[[Draw], Arguments]) -> Cases:
    return dict.fromkeys(names.split(), draw)


STATISTICS: Cases = {
    **_each("gammainc gammaincc log_gammainc log_gammaincc", lambda d: d.variate("gamma", 1)),
    **_each("gammaincinv gammainccinv chdtri stdtrit", lambda d: (d.shape(), d.uniform())),
    **_each("betainc betaincc log_betainc log_betaincc", lambda d: d.variate("beta", 2)),
    **_each("betaincinv betainccinv fdtri", lambda d: (d.shape(), d.shape(), d.uniform())),
    **_each("stdtr", lambda d: d.variate("standard_t", 1)),
    **_each("chdtr chdtrc", lambda d: d.variate("chisquare", 1)),
    **_each("fdtr fdtrc", lambda d: d.variate("f", 2)),
    **_each("pdtr pdtrc", Draw.count),
    **_each("ndtri_exp", lambda d: (-d.spread(0.01, 1000),)),
    **_each("beta betaln", lambda d: (d.shape(), d.spread(0.5, 1000))),
    **_each("binom", lambda d: (n := d.shape(), n * d.uniform())),
    **_each("poch", lambda d: (d.shape(), d.uniform(0, 20))),
    **_each("zeta", lambda d: (1.1 + d.order() / 5, d.spread(0.5, 1000))),
    **_each("polygamma", lambda d: (np.ceil(d.order() / 10), d.spread(0.5, 1000))),
}

BESSEL: Cases = {
    **_each("j0 j1 y0 y1 i0 i1 i0e i1e k0 k1 k0e k1e", lambda d: (d.spread(0.1, 50),)),
    **_each("jv yv iv ive kv kve hankel1 hankel2", lambda d: (d.order(), d.spread())),
    **_each("wofz", lambda d: (d.uniform(-20, 20) + 1j * d.spread(0.001, 10),)),
    **_each("voigt_profile", lambda d: (d.uniform(-20, 20), 1 + d.order() / 50, d.order() / 50)),
    **_each("dawsn expi", lambda d: (d.uniform(-20, 20),)),
    **_each("exp1", lambda d: (d.spread(0.01, 50),)),
}


def as_type(arguments: Arguments, dtype: str) -> list[Array]:
    complex_type = np.result_type(dtype, np.complex64)
    return [np.asarray(x, complex_type if np.iscomplexobj(x) else dtype) for x in arguments]
