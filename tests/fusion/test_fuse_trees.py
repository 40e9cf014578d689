"""Seeded random expression trees, against the same trees computed step by step."""

import operator
import random

import numpy as np
import pytest
from scipy import special

import mathkern as mk
from mathkern.catalogue import FUNCTIONS

SPECIAL = [0.0, -0.0, 1, -1, 0.5, 2, np.inf, -np.inf, np.nan, 1e-40, -1e-310, 1e30, 750, 2.5]
NUMBERS = [0, 1, 2, 3, -1, 7, 0.5, 2.0, -0.1, 1e-3, True, np.float32(0.3), np.float64(1.7)]
CATALOGUED = [
    name for name, f in FUNCTIONS.items() if set(f.signature) <= set("f->?") and not f.float64_bound
]
"""Those that are quick to compile."""

CHEAP = [
    *((f, 2) for f in (operator.add, operator.sub, operator.mul, operator.truediv) * 3),
    *((f, 2) for f in (operator.lt, operator.ge, operator.eq, operator.ne)),
    *((f, 2) for f in (operator.and_, operator.or_, operator.xor, np.logical_and, np.logical_xor)),
    *((f, 2) for f in (operator.pow, operator.lshift, operator.rshift, np.fmod, np.heaviside)),
    *((f, 1) for f in (operator.neg, operator.invert, abs, np.sqrt, np.square, np.sign)),
    *((f, 1) for f in (np.floor, np.ceil, np.trunc, np.rint, np.isnan, np.isinf, np.isfinite)),
    *((f, 1) for f in (np.logical_not, np.zeros_like, np.nan_to_num)),
    *((lambda x, p=p: x**p, 1) for p in (2, 3, 0.5, -1, 2.0)),
    *(
        (lambda x, t=t: x.astype(t), 1)
        for t in (np.float16, np.float32, np.float64, bool, np.int32, np.uint8, np.int64)
    ),
    *((lambda x, d=d: np.round(x * 1.5, d), 1) for d in (0, 2, -1)),
    # NumPy's choice between zeros of both signs depends on the processor.
    *((lambda x, y, f=f: f(x, y) + 0, 2) for f in (np.maximum, np.minimum, np.fmax, np.fmin)),
    (lambda *x: np.clip(*x) + 0, 3),
    *[(np.where, 3)] * 3,
]


def arrays(seed, dtypes):
    rng = np.random.default_rng(seed)
    for dtype in map(np.dtype, dtypes):
        if dtype.kind == "f":
            rare = rng.random(5003) < np.linspace(-0.5, 0.5, 5003)
            yield np.where(rare, rng.choice(SPECIAL, 5003), rng.normal(1, 3, 5003)).astype(dtype)
        else:
            yield rng.integers(*(0, 2) if dtype.kind == "b" else (-200, 200), 5003).astype(dtype)


def grow(rng, arguments, size, functions):
    """A function of so many steps, each of which NumPy accepts."""
    steps, values = [], list(arguments)

    def operands(places, values):
        return [values[p] if isinstance(p, int) else p[0] for p in places]

    while len(steps) < size:
        operation, count = rng.choice(functions if rng.random() < 0.2 else CHEAP)
        places = [max(rng.randrange(len(values)) for _ in range(3))]
        places += [
            rng.randrange(len(values)) if rng.random() < 0.6 else [rng.choice(NUMBERS)]
            for _ in range(count - 1)
        ]
        rng.shuffle(places)
        try:
            value = operation(*operands(places, values))
        except (TypeError, ValueError, OverflowError):
            continue
        steps.append((operation, places))
        values.append(value)

    def formula(*arguments):
        values = list(arguments)
        for operation, places in steps:
            values.append(operation(*operands(places, values)))
        return tuple(values[len(arguments) :])

    return formula


def usual_ufunc(name):
    found = (getattr(home, name, None) for home in (np, special, mk))
    return next(ufunc for ufunc in found if isinstance(ufunc, np.ufunc))


def one_result(function):
    return lambda *x: function(*x) if function.nout == 1 else function(*x)[-1]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 24))]
)
def test_every_step_of_a_random_formula_has_the_unfused_type_and_bits(check, seed):
    rng = random.Random(seed)
    dtypes = [
        ["f4", "f4", "?"],
        ["f8", "f8", "i8"],
        ["f4", "f8", "i4"],
        ["i2", "u1", "f4"],
        ["f2", "f2", "i1"],
    ]
    arguments = list(arrays(seed, dtypes[seed % 5]))
    ufuncs = [usual_ufunc(name) for name in rng.sample(CATALOGUED, 4)]
    functions = [(one_result(ufunc), ufunc.nin) for ufunc in ufuncs]
    check(grow(rng, arguments, 12, functions), *arguments)
