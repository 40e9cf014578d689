"""The special values of C's Annex F, written out from the rules and not computed."""

import math

import numpy as np
import pytest
from numpy import inf, nan, pi

import mathkern as mk
from mathkern.catalogue import FUNCTIONS, elementary

_ = None  # an ordinary value
LN2 = math.log(2)

# fmt: off
COLUMNS =          (-inf,  -2.0, -1.0,  -0.0, 0.0,  1.0,  2.0, inf)
ONE_ARGUMENT = {
    "exp":         (0.0,   _,    _,     1,    1,    _,    _,   inf),
    "exp2":        (0.0,   0.25, 0.5,   1,    1,    2,    4,   inf),
    "exp10":       (0.0,   _,    _,     1,    1,    10,   100, inf),
    "expm1":       (-1,    _,    _,     -0.0, 0.0,  _,    _,   inf),
    "exp2m1":      (-1,    -0.75, -0.5, -0.0, 0.0,  1,    3,   inf),
    "exp10m1":     (-1,    _,    _,     -0.0, 0.0,  9,    99,  inf),
    "log":         (nan,   nan,  nan,   -inf, -inf, 0.0,  _,   inf),
    "log2":        (nan,   nan,  nan,   -inf, -inf, 0.0,  1,   inf),
    "log10":       (nan,   nan,  nan,   -inf, -inf, 0.0,  _,   inf),
    "log1p":       (nan,   nan,  -inf,  -0.0, 0.0,  _,    _,   inf),
    "log2p1":      (nan,   nan,  -inf,  -0.0, 0.0,  1,    _,   inf),
    "log10p1":     (nan,   nan,  -inf,  -0.0, 0.0,  _,    _,   inf),
    "sin":         (nan,   _,    _,     -0.0, 0.0,  _,    _,   nan),
    "cos":         (nan,   _,    _,     1,    1,    _,    _,   nan),
    "tan":         (nan,   _,    _,     -0.0, 0.0,  _,    _,   nan),
    "sinpi":       (nan,   -0.0, -0.0,  -0.0, 0.0,  0.0,  0.0, nan),
    "cospi":       (nan,   1,    -1,    1,    1,    -1,   1,   nan),
    "tanpi":       (nan,   -0.0, 0.0,   -0.0, 0.0,  -0.0, 0.0, nan),
    "arcsin":      (nan,   nan,  -pi/2, -0.0, 0.0,  pi/2, nan, nan),
    "arccos":      (nan,   nan,  pi,    pi/2, pi/2, 0.0,  nan, nan),
    "arctan":      (-pi/2, _,    _,     -0.0, 0.0,  _,    _,   pi/2),
    "asinpi":      (nan,   nan,  -0.5,  -0.0, 0.0,  0.5,  nan, nan),
    "acospi":      (nan,   nan,  1,     0.5,  0.5,  0.0,  nan, nan),
    "atanpi":      (-0.5,  _,    -0.25, -0.0, 0.0,  0.25, _,   0.5),
    "sinh":        (-inf,  _,    _,     -0.0, 0.0,  _,    _,   inf),
    "cosh":        (inf,   _,    _,     1,    1,    _,    _,   inf),
    "tanh":        (-1,    _,    _,     -0.0, 0.0,  _,    _,   1),
    "arcsinh":     (-inf,  _,    _,     -0.0, 0.0,  _,    _,   inf),
    "arccosh":     (nan,   nan,  nan,   nan,  nan,  0.0,  _,   inf),
    "arctanh":     (nan,   nan,  -inf,  -0.0, 0.0,  inf,  nan, nan),
    "cbrt":        (-inf,  _,    -1,    -0.0, 0.0,  1,    _,   inf),
    "rsqrt":       (nan,   nan,  nan,   -inf, inf,  1,    _,   0.0),
    "degrees":     (-inf,  _,    _,     -0.0, 0.0,  _,    _,   inf),
    "radians":     (-inf,  _,    _,     -0.0, 0.0,  _,    _,   inf),
    "sindg":       (nan,   _,    _,     -0.0, 0.0,  _,    _,   nan),
    "cosdg":       (nan,   _,    _,     1,    1,    _,    _,   nan),
    "tandg":       (nan,   _,    _,     -0.0, 0.0,  _,    _,   nan),
    "erf":         (-1,    _,    _,     -0.0, 0.0,  _,    _,   1),
    "erfc":        (2,     _,    _,     1,    1,    _,    _,   0.0),
    "erfinv":      (nan,   nan,  -inf,  -0.0, 0.0,  inf,  nan, nan),
    "ndtr":        (0.0,   _,    _,     0.5,  0.5,  _,    _,   1),
    "log_ndtr":    (-inf,  _,    _,     -LN2, -LN2, _,    _,   -0.0),
    "ndtri":       (nan,   nan,  nan,   -inf, -inf, inf,  nan, nan),
    "ndtri_exp":   (-inf,  _,    _,     inf,  inf,  nan,  nan, nan),
    "erfcx":       (inf,   _,    _,     1,    1,    _,    _,   0.0),
    "erfcinv":     (nan,   nan,  nan,   inf,  inf,  -0.0, -inf, nan),
    "gamma":       (nan,   nan,  nan,   -inf, inf,  1,    1,   inf),
    "lgamma":      (inf,   inf,  inf,   inf,  inf,  0.0,  0.0, inf),
    "digamma":     (nan,   nan,  nan,   inf,  -inf, _,    _,   inf),
    "softplus":    (0.0,   _,    _,     LN2,  LN2,  _,    _,   inf),
    "expit":       (0.0,   _,    _,     0.5,  0.5,  _,    _,   1),
    "log_expit":   (-inf,  _,    _,     -LN2, -LN2, _,    _,   -0.0),
    "exprel":      (0.0,   _,    _,     1,    1,    _,    _,   inf),
    "logit":       (nan,   nan,  nan,   -inf, -inf, inf,  nan, nan),
    "entr":        (-inf,  -inf, -inf,  0.0,  0.0,  -0.0, _,   -inf),
    "round_away":  (-inf,  -2,   -1,    -0.0, 0.0,  1,    2,   inf),
    "saturate":    (0.0,   0.0,  0.0,   _,    0.0,  1,    1,   1),
    "frac":        (-0.0,  0.0,  0.0,   -0.0, 0.0,  0.0,  0.0, 0.0),
}

EVEN, ODD, FRACTION = [2, 4, 2.0**70], [1, 3, 2**24 - 1], [0.5, 2.5, 1e-40]
FINITE = [*EVEN, *ODD, *FRACTION]
ZEROS, INFINITIES = [0.0, -0.0], [inf, -inf]


def minus(values):
    return [-value for value in values]


def both(values):
    return [*values, *minus(values)]


NUMBERS = [*ZEROS, *both(FINITE), *INFINITIES]
ANY = [*NUMBERS, nan]
ABOVE_ONE, BELOW_ONE = both([1.5, 3, 1e30, inf]), both([0.0, 1e-40, 0.75])
NOT_ODD = [*EVEN, *FRACTION, inf]
ODD_HALVES, EVEN_HALVES = [1.5, 3.5, 2**22 - 0.5], [0.5, 2.5, 2**22 + 0.5]

LONG_ODD, LONG_EVEN = both([2**53 + 1, 2**63 - 1]), [2**53 + 2, -(2**63)]

# Each rule is the values of each argument, in every combination, and then the result.
RULES = {
    "sinpi": [([*EVEN, *ODD], 0.0), (minus([*EVEN, *ODD]), -0.0), (EVEN_HALVES, 1)],
    "cospi": [(both([*ODD_HALVES, *EVEN_HALVES]), 0.0), (both(EVEN), 1), (both(ODD), -1)],
    "tanpi": [
        ([*EVEN, *minus(ODD)], 0.0), ([*ODD, *minus(EVEN)], -0.0),
        ([*EVEN_HALVES, *minus(ODD_HALVES)], inf), ([*ODD_HALVES, *minus(EVEN_HALVES)], -inf),
    ],
    "sindg": [([-180, 360, 45 * 2.0**100], 0.0), ([180, -360], -0.0)],
    "cosdg": [(both([90, 90 * (2**17 + 1)]), -0.0), (both([270]), 0.0)],
    "tandg": [([180, 360], 0.0), ([-180, -360], -0.0), ([90, 270], inf), ([-90, -270], -inf)],
    "gamma": [(minus([*EVEN, *ODD]), nan), ([-200.5, -1e6 - 0.5], -0.0), ([-201.5], 0.0)],
    "lgamma": [(minus([*EVEN, *ODD]), inf)],
    "digamma": [(minus([*EVEN, *ODD]), nan)],
    "sincos": [([0.0], (0.0, 1)), ([-0.0], (-0.0, 1)), ([*INFINITIES, nan], (nan, nan))],
    "arctan2": [
        ([0.0], [0.0, *FINITE, inf], 0.0), ([-0.0], [0.0, *FINITE, inf], -0.0),
        ([0.0], minus([0.0, *FINITE, inf]), pi), ([-0.0], minus([0.0, *FINITE, inf]), -pi),
        ([*FINITE, inf], ZEROS, pi / 2), (minus([*FINITE, inf]), ZEROS, -pi / 2),
        (FINITE, [-inf], pi), (minus(FINITE), [-inf], -pi),
        (FINITE, [inf], 0.0), (minus(FINITE), [inf], -0.0),
        ([inf], both(FINITE), pi / 2), ([-inf], both(FINITE), -pi / 2),
        ([inf], [inf], pi / 4), ([-inf], [inf], -pi / 4),
        ([inf], [-inf], 3 * pi / 4), ([-inf], [-inf], -3 * pi / 4),
        ([nan], ANY, nan), (ANY, [nan], nan),
    ],
    "power": [
        (ANY, ZEROS, 1), ([1], ANY, 1), ([-1], [*INFINITIES, *both(EVEN)], 1),
        ([0.0], minus(ODD), inf), ([-0.0], minus(ODD), -inf), (ZEROS, minus(NOT_ODD), inf),
        ([0.0], ODD, 0.0), ([-0.0], ODD, -0.0), (ZEROS, NOT_ODD, 0.0),
        (minus(FINITE), both(FRACTION), nan), ([-1], both(ODD), -1),
        (BELOW_ONE, [-inf], inf), (ABOVE_ONE, [-inf], 0.0),
        (BELOW_ONE, [inf], 0.0), (ABOVE_ONE, [inf], inf),
        ([-inf], minus(ODD), -0.0), ([-inf], minus(NOT_ODD), 0.0),
        ([-inf], ODD, -inf), ([-inf], NOT_ODD, inf),
        ([inf], minus(FINITE), 0.0), ([inf], FINITE, inf),
        ([nan], [*both(FINITE), *INFINITIES, nan], nan), ([*ABOVE_ONE, *BELOW_ONE, -1], [nan], nan),
        ([-2], [2**24 - 1], -inf), ([-2], [1 - 2**24], -0.0),
    ],
    "powr": [
        (minus([*FINITE, inf]), ANY, nan), ([nan], ANY, nan), (ANY, [nan], nan),
        ([*ZEROS, inf], ZEROS, nan), ([1], INFINITIES, nan), (FINITE, ZEROS, 1), ([1], FINITE, 1),
        (ZEROS, minus([*FINITE, inf]), inf), (ZEROS, [*FINITE, inf], 0.0),
        ([inf], [*FINITE, inf], inf), ([inf], minus(FINITE), 0.0), ([0.5], [inf], 0.0),
    ],
    "pown": [
        (ANY, [0], 1), ([nan], [1, -2], nan), ([-1], LONG_ODD, -1), ([-1], LONG_EVEN, 1),
        ([0.0], minus(ODD), inf), ([-0.0], minus(ODD), -inf), (ZEROS, [-2], inf),
        ([0.0], ODD, 0.0), ([-0.0], ODD, -0.0), (ZEROS, [2], 0.0),
        ([-inf], minus(ODD), -0.0), ([-inf], ODD, -inf), (INFINITIES, [2], inf),
        ([-2], [2**63 - 1], -inf), ([-2], [-(2**63)], 0.0), ([-3], [5], -243),
    ],
    "rootn": [
        (ANY, [0], nan), ([nan], [1, -2], nan), (minus([*FINITE, inf]), [2, -2], nan),
        ([0.0], minus(ODD), inf), ([-0.0], minus(ODD), -inf), (ZEROS, [-2], inf),
        ([0.0], ODD, 0.0), ([-0.0], ODD, -0.0), (ZEROS, [2], 0.0),
        ([inf], [1, 2], inf), ([-inf], ODD, -inf), ([inf], [-1, -2], 0.0), ([-inf], [-3], -0.0),
        ([-243], [5], -3), ([-1], LONG_ODD, -1), ([-1], LONG_EVEN, nan),
    ],
    "compoundn": [
        ([-1, *ZEROS, *FINITE, inf, nan], [0], 1), ([-1.5, -inf], [-1, 0, 2], nan),
        ([-1], [-1, -2], inf), ([-1], [1, 2], 0.0), ([inf], [1, 2], inf), ([inf], [-1, -2], 0.0),
        ([nan], [1, -1], nan), (ZEROS, LONG_ODD, 1), ([0.5], [4], 5.0625),
    ],
    "hypot": [
        (INFINITIES, ANY, inf), (ANY, INFINITIES, inf), (ZEROS, ZEROS, 0.0),
        ([nan], [*ZEROS, *FINITE, nan], nan), ([*ZEROS, *FINITE], [nan], nan),
        ([3, -3], ZEROS, 3), (ZEROS, [3, -3], 3),
    ],
    "rel_entr": [
        (ZEROS, [*ZEROS, *FINITE, inf], 0.0), ([*FINITE, inf], ZEROS, inf), ([3], [3], 0.0),
        (minus([*FINITE, inf]), NUMBERS, inf), (NUMBERS, minus([*FINITE, inf]), inf),
        ([inf], FINITE, inf), (FINITE, [inf], -inf), ([inf], [inf], nan),
        ([nan], ANY, nan), (ANY, [nan], nan),
    ],
    "fma": [
        (INFINITIES, ZEROS, ANY, nan), (ZEROS, INFINITIES, ANY, nan), ([inf], FINITE, [-inf], nan),
        ([nan], ANY, ANY, nan), (ANY, [nan], ANY, nan), (ANY, ANY, [nan], nan),
        ([0.0], FINITE, ZEROS, 0.0), ([-0.0], FINITE, [-0.0], -0.0), ([2], [3], [-6], 0.0),
        (FINITE, FINITE, [-inf], -inf),
    ],
    "fmod": [
        ([0.0], [*both(FINITE), *INFINITIES], 0.0), ([-0.0], [*both(FINITE), *INFINITIES], -0.0),
        (INFINITIES, ANY, nan), (ANY, [*ZEROS, nan], nan), ([nan], ANY, nan),
        ([-2.5], INFINITIES, -2.5), (minus(EVEN), [2, -2], -0.0),
    ],
    "remainder": [
        (ZEROS, [*FINITE, inf], 0.0), (ZEROS, minus([*FINITE, inf]), -0.0),
        (INFINITIES, ANY, nan), (ANY, [*ZEROS, nan], nan), ([nan], ANY, nan),
        ([2.5], [inf], 2.5), ([-2.5], [inf], inf), (both(EVEN), [-2], -0.0), ([-1e-40], [3], 3),
    ],
    "floor_divide": [
        ([*FINITE, inf], [0.0], inf), ([*FINITE, inf], [-0.0], -inf), (ZEROS, ZEROS, nan),
        (INFINITIES, [*both(FINITE), *INFINITIES], nan), ([nan], ANY, nan), (ANY, [nan], nan),
        (FINITE, [inf], 0.0), (FINITE, [-inf], -1), ([-0.0], [*FINITE, inf], -0.0),
    ],
    "frexp": [([x], (x, 0)) for x in [*ZEROS, *INFINITIES, nan]],
    "ldexp": [([x], [0, 5, -5000, 2**31 - 1], x) for x in [*ZEROS, *INFINITIES, nan]] + [
        (minus(FINITE), [5000, 2**31 - 1], -inf), (minus(FINITE), [-5000, -(2**31)], -0.0),
    ],
    "modf": [([x], (math.copysign(0, x), x)) for x in [*ZEROS, *INFINITIES, 3, -3]] + [
        ([nan], (nan, nan)), ([-0.5], (-0.5, -0.0)),
    ],
    "round_away": [([-0.25, -1e-40], -0.0), ([0.5], 1), ([-2.5], -3)],
    "isnormal": [([*ZEROS, *INFINITIES, nan], False), (both([*EVEN, *ODD]), True)],
    "clamp": [
        ([nan], ANY, ANY, nan), (ANY, [nan], ANY, nan), (ANY, ANY, [nan], nan),
        ([inf], [-1], [2], 2), ([-inf], [-1], [2], -1), ([-0.0], [-inf], [inf], -0.0),
    ],
    "step": [(ZEROS, ZEROS, 1), ([inf], FINITE, 0.0), ([-inf], NUMBERS, 1), ([inf], [inf], 1)],
    "mix": [([3], FINITE, ZEROS, 3), (FINITE, [3], [1], 3), ([nan], ANY, ANY, nan)],
}
RULES["atan2pi"] = [(y, x, angle / pi) for y, x, angle in RULES["arctan2"]]
for _name in ("logaddexp", "logaddexp2"):
    RULES[_name] = [
        ([inf], NUMBERS, inf), (NUMBERS, [inf], inf), ([-inf], [-inf], -inf),
        ([-inf], [-2.5], -2.5), ([-2.5], [-inf], -2.5), ([nan], ANY, nan), (ANY, [nan], nan),
    ]
for _name, _pole, _roots in (("xlogy", ZEROS, [1]), ("xlog1py", [-1], [0.0])):
    RULES[_name] = [
        (ZEROS, NUMBERS, 0.0), ([nan], ANY, nan), (ANY, [nan], nan),
        ([*FINITE, inf], _pole, -inf), (minus(FINITE), _pole, inf), ([*FINITE, inf], [inf], inf),
        (FINITE, _roots, 0.0), (minus(FINITE), _roots, -0.0), (INFINITIES, _roots, nan),
        ([*both(FINITE), *INFINITIES], [-1.5, -inf], nan), ([-inf], [3], -inf),
    ]
RULES["xlog1py"] += [(FINITE, [-0.0], -0.0), ([inf], [1e-45], inf), ([1e-40], [-1e-300], -0.0)]
# fmt: on


def rules(name):
    if name not in ONE_ARGUMENT:
        return RULES[name]
    row = zip((*COLUMNS, nan), (*ONE_ARGUMENT[name], nan), strict=True)
    return [([x], result) for x, result in row if result is not None] + RULES.get(name, [])


def test_every_elementary_function_has_rules():
    """Each of the other families has a file of its own under tests/kernels."""
    assert {function.name for function in elementary.DECLARED} <= {*ONE_ARGUMENT, *RULES}


@pytest.mark.parametrize("name", ONE_ARGUMENT | RULES)
def test_special_values(name, dtype):
    for *values, expected in rules(name):
        axes = map(np.array, values, FUNCTIONS[name].dtypes(np.dtype(dtype)))
        arguments = [x.ravel() for x in np.meshgrid(*axes)]
        with np.errstate(all="ignore"):
            results = np.array(getattr(mk, name)(*arguments), dtype, ndmin=2)
        wanted = repr(np.array(expected, dtype, ndmin=1).tolist())  # which tells -0.0 from 0.0
        for i, result in enumerate(results.T.tolist()):
            assert repr(result) == wanted, f"{name}{tuple(float(x[i]) for x in arguments)}"
