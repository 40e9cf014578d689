"""The distributions' derivatives in every argument, against differences taken in mpmath."""

from functools import cache
from importlib import import_module
from itertools import product
from math import inf, sqrt

import mpmath
import pytest

import mathkern as mk

torch = pytest.importorskip("torch")
mt = import_module("mathkern.torch")

mp = mpmath.mp.clone()
mp.dps = 200
STEP, ENDLESS = mp.mpf(10) ** -14, mp.mpf(10) ** 60


@cache
def beta_tails(a, b, odds):
    """By the continued fraction of DLMF 8.17.22, which mpmath's own functions lack."""
    if odds > (a + 1) / (b + 1):
        return beta_tails(b, a, 1 / odds)[::-1]
    x = odds / (1 + odds)
    log_beta = mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)
    tail = mp.exp(-a * mp.log1p(1 / odds) - b * mp.log1p(odds) - log_beta) / a
    c, d, m, change, tolerance = 1, 0, 0, 0, 1e-45 * min(a, b, 1)
    while abs(change - 1) > tolerance:
        change, n = 1, a + 2 * m
        for term in -(a + m) * (a + b + m) / n, (m + 1) * (b - m - 1) / (n + 2):
            term *= x / (n + 1)
            c, d = 1 + term / c, 1 / (1 + term * d)
            change *= c * d
        tail, m = tail / change, m + 1
    return tail, 1 - tail


def student_tails(df, t):
    inner, outer = beta_tails(mp.mpf(0.5), df / 2, t * t / df)
    return (outer / 2, (1 + inner) / 2)[:: 1 if t < 0 else -1]


TAILS = {
    "gamma": lambda a, x: beta_tails(a, ENDLESS, x / ENDLESS),
    "chi": lambda df, x: beta_tails(df / 2, ENDLESS, x / 2 / ENDLESS),
    "beta": lambda a, b, x: beta_tails(a, b, x / (1 - x)),
    "f": lambda m, n, x: beta_tails(m / 2, n / 2, m * x / n),
    "t": student_tails,
}


def exact_slopes(law, point):
    """Both tails, and the lower one's derivatives. The smaller tail's logarithm is differenced."""
    point = [mp.mpf(x) for x in point]
    tails = TAILS[law](*point)
    side, slopes = int(tails[1] < tails[0]), []
    for k, x in enumerate(point):
        step = STEP * (min(x, 1 - x) if (law, k) == ("beta", 2) else x)
        up, down = (TAILS[law](*point[:k], x + h, *point[k + 1 :])[side] for h in (step, -step))
        slopes.append((-1) ** side * tails[side] * mp.log(up / down) / (2 * step))
    return tails, slopes


def slopes_of(name, points, device):
    columns = [
        torch.tensor(column, dtype=torch.float64, device=device, requires_grad=True)
        for column in zip(*points, strict=True)
    ]
    return torch.stack(torch.autograd.grad(getattr(mt, name)(*columns).sum(), columns), 1).tolist()


def assert_close(name, points, found, expected):
    errors = [
        (float(abs(slope - exact) / abs(exact)), k, point)
        for point, slopes, exacts in zip(points, found, expected, strict=True)
        for k, (slope, exact) in enumerate(zip(slopes, exacts, strict=True))
        if 1e-300 < abs(exact) < 1e300
    ]
    assert len(errors) > len(points)
    assert [error for error in errors if not error[0] < 1e-9] == [], name


SHAPES = 1e-100, 1e-6, 0.03, 1.0, 4.5, 70.0, 1e4
GAMMA = [
    *product(SHAPES, (1e-200, 1e-5, 0.3, 3.0, 60.0, 500.0, 3100.0, 5e4, 7e4, 1e18)),
    *((a, a + z * sqrt(a)) for a in (1e3, 1e6, 1e10) for z in (-30, -2, 2, 30, 80, 340, 360)),
]
BETA = [
    *product(SHAPES[:3], (1e-6, 2.5, 1e8), (1e-200, 1e-7, 0.4, 1 - 1e-12)),
    *product(SHAPES[3:], (1e-100, 0.2, 30.0, 1e5), (1e-30, 0.02, 0.7, 1 - 1e-9)),
    *((a, 3 * a, 0.25 + z / sqrt(a)) for a in (1e5, 1e10) for z in (-70, -6, -0.5, 0.5, 6, 80)),
]
F = list(product((1e-20, 0.1, 3.0, 1e3, 1e12), (1e-5, 7.0, 300.0), (1e-40, 0.2, 1.7, 1e3)))
F += [(n, m, 1 / x) for m, n, x in F[-12:]] + [(1e9, 2e9, 1.0002), (1e9, 2e9, 0.999)]
F += [(1e9, 1e-8, 1e-9), (1e-4, 3e5, 1e4)]
T = list(product((1e-30, 1e-3, 0.5, 3.0, 40.0, 1e4, 1e12), (-1e200, -1e9, -30, -2, 1e-9, 0.3, 7)))


@pytest.mark.parametrize(
    ("law", "points", "names"),
    [
        ("gamma", GAMMA, "gammainc gammaincc log_gammainc log_gammaincc"),
        ("chi", GAMMA[::5], "chdtr chdtrc"),
        ("beta", BETA, "betainc betaincc log_betainc log_betaincc"),
        ("f", F, "fdtr fdtrc"),
        ("t", T, "stdtr"),
    ],
    ids=TAILS,
)
def test_tails(law, points, names, device):
    exact = [exact_slopes(law, point) for point in points]
    for k, name in enumerate(names.split()):
        side, is_log = k % 2, name.startswith("log_")
        # A tail has underflowed, or nearly, unless its own logarithm is taken.
        kept = [
            (point, [(-1) ** side * slope / (tails[side] if is_log else 1) for slope in slopes])
            for point, (tails, slopes) in zip(points, exact, strict=True)
            if min(tails[1 - side], 1 if is_log else tails[side]) > 1e-250
        ]
        chosen, expected = zip(*kept, strict=True)
        assert_close(name, chosen, slopes_of(name, chosen, device), expected)


PROBABILITIES = 1e-250, 1e-12, 0.05, 0.9, 1 - 1e-10
ONE_SHAPE = list(product((1e-3, 0.2, 6.0, 1e3, 1e9), PROBABILITIES))
TWO_SHAPES = list(product((0.02, 3.0, 1e8), (0.1, 40.0), PROBABILITIES))


@pytest.mark.parametrize(
    ("name", "law", "side"),
    [
        ("gammaincinv", "gamma", 0),
        ("gammainccinv", "gamma", 1),
        ("chdtri", "chi", 1),
        ("betaincinv", "beta", 0),
        ("betainccinv", "beta", 1),
        ("fdtri", "f", 0),
        ("stdtrit", "t", 0),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow")
def test_inverses(name, law, side, device):
    points, expected = [], []
    for *shapes, p in TWO_SHAPES if law in ("beta", "f") else ONE_SHAPE:
        x = mp.mpf(getattr(mk, name)(*shapes, p))
        if law == "beta" and x > 0.5:
            x = 1 - mp.mpf((mk.betainccinv, mk.betaincinv)[side](*shapes[::-1], p))
        if 1e-300 < abs(x) < 1e300 and (law != "beta" or 1 - x > 1e-150):
            *in_shapes, density = exact_slopes(law, (*shapes, x))[1]
            points.append((*shapes, p))
            expected.append([*(-slope / density for slope in in_shapes), (-1) ** side / density])
    assert_close(name, points, slopes_of(name, points, device), expected)


@pytest.mark.parametrize(
    ("name", "point", "expected"),
    [
        ("gammainc", (0.5, 0), [0, inf]),
        ("gammainc", (1, 0), [0, 1]),
        ("gammaincc", (3, 0), [0, 0]),
        ("gammainc", (3, inf), [0, 0]),
        ("log_gammaincc", (1, 0), [0, -1]),
        ("log_gammainc", (2, inf), [0, 0]),
        ("log_gammainc", (2, 0), [0, inf]),
        ("gammainc", (2, 1e5), [0, 0]),
        ("gammaincc", (2, 1e300), [0, 0]),
        ("gammainc", (1e40, 3), [0, 0]),
        ("betaincc", (1e40, 1e40, 0.25), [0, 0, 0]),
        ("betainc", (1, 3, 0), [0, 0, 3]),
        ("betainc", (4, 1, 1), [0, 0, 4]),
        ("betaincinv", (1, 2, 0), [0, 0, 0.5]),
        ("betaincinv", (2, 1, 1), [0, 0, 0.5]),
        ("fdtr", (2, 5, 0), [0, 0, 1]),
        ("stdtr", (3, -inf), [0, 0]),
        ("stdtr", (2, 0), [0, 8**-0.5]),
        ("stdtr", (inf, 0), [0, (2 * mpmath.fp.pi) ** -0.5]),
        ("stdtr", (50, 1e200), [0, 0]),
        ("stdtrit", (2, 0.5), [0, 8**0.5]),
        ("stdtrit", (2, 1), [0, inf]),
    ],
)
def test_ends(name, point, expected, device):
    assert slopes_of(name, [point], device) == [pytest.approx(expected, rel=1e-13, abs=0)]


def test_the_reference_agrees_with_mpmaths_own_functions():
    a, b, x = mp.mpf(2.5), mp.mpf(0.75), mp.mpf(0.3)
    assert abs(TAILS["beta"](a, b, x)[0] - mp.betainc(a, b, 0, x, regularized=True)) < 1e-40
    assert abs(TAILS["gamma"](b, a)[1] - mp.gammainc(b, a, regularized=True)) < 1e-40
