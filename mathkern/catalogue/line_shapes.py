"""The line shapes of spectroscopy, and the exponential integrals."""

from typing import Any

from mathkern.catalogue.declaration import POSITIVE, UNIT, in_scipy, is_not_zero, is_zero
from mathkern.operation import always


def _faddeeva(mp: Any, x: Any, y: Any) -> tuple[Any, Any]:
    z = mp.mpc(x, y)
    w = mp.exp(-z * z) * mp.erfc(-1j * z)
    return w.real, w.imag


def _voigt(mp: Any, x: Any, sigma: Any, gamma: Any) -> Any:
    if sigma == 0:
        return gamma / (mp.pi * (x * x + gamma * gamma))
    unit = sigma * mp.sqrt(2)
    return _faddeeva(mp, x / unit, gamma / unit)[0] / (unit * mp.sqrt(mp.pi))


# fmt: off
DECLARED = (
    in_scipy("dawsn", "line_shapes", "Dawson's integral, exp(-x²) * ∫ exp(t²) dt from 0 to x",
             ((-10, 10),), lambda mp, x: x * mp.hyp1f1(1, 1.5, -x * x), range=UNIT, parity="odd",
             rounded_in_float32=False),
    in_scipy("wofz", "line_shapes", "Faddeeva's function of a complex z, exp(-z²) * erfc(-iz)",
             ((-10, 10), (0, 5)), _faddeeva, signature="ff->ff", complex_signature="c->c",
             parity="even", float64_bound=8,
             unit="that of each part, and below the real axis at least that of 2*|exp(-z²)|",
             underflows=(always, is_not_zero)),
    in_scipy("voigt_profile", "line_shapes",
             "At x, a normal density of width sigma convolved with Cauchy's of half-width gamma",
             ((-10, 10), (0.5, 2), (0, 2)), _voigt, range=POSITIVE, parity="even", float64_bound=8,
             pole=lambda x, sigma, gamma: (x == 0) & (sigma == 0) & (gamma == 0),
             underflows=lambda x, sigma, gamma: (sigma != 0) | (gamma != 0)),

    in_scipy("exp1", "exponential_integrals", "E₁(x), the integral of exp(-t)/t from x on",
             ((0, 20),), lambda mp, x: mp.e1(x), domain=POSITIVE, range=POSITIVE, pole=is_zero,
             underflows=always, rounded_in_float32=False),
    in_scipy("expi", "exponential_integrals", "Ei(x), the integral of exp(t)/t up to x",
             ((-20, 20),), lambda mp, x: mp.ei(x), pole=is_zero, underflows=lambda x: x < 0,
             rounded_in_float32=False),
)
# fmt: on
