"""The second look's functions keep the errors that they state, in units of their last digit."""

from dataclasses import replace

import mpmath
import numpy as np

from mathkern.catalogue import FUNCTIONS
from mathkern.compiler.host import host
from mathkern.compiler.operands import Loop
from mathkern.compiler.standalone import compile_loop
from mathkern.formats import FLOAT64
from mathkern.kernels.declaration import Kernel
from mathkern.numerics.multiword import DIGIT_BITS, DIGITS, Multiword
from mathkern.numerics.multiword_series import Exponential, sin_and_cos, turns_in
from mathkern.precision.methods.error import scaled_erfc

RANDOM = np.random.default_rng(0)


@mpmath.workprec(400)
def errors(compute, exact, x):
    """`compute` gives a number and n, which stand for their product with 2**n."""

    def body(x):
        number, n = compute(x)
        return x.like(n), *number.digits

    signature = "f->" + "f" * (DIGITS + 1)
    function = replace(FUNCTIONS["exp"], signature=signature, define=lambda: Kernel(body, 1))
    columns, _ = compile_loop(Loop.of(function, FLOAT64), host())(x)
    found = []
    for point, n, *digits in zip(x, *columns, strict=True):
        value = sum(mpmath.ldexp(digit, -DIGIT_BITS * k) for k, digit in enumerate(digits))
        error = value - mpmath.ldexp(exact(mpmath.mpf(point)), -int(n))
        found.append(float(mpmath.ldexp(abs(error), DIGIT_BITS * (DIGITS - 1))))
    return np.array(found)


def test_exp():
    def exp(x):
        power = Exponential.of(Multiword.of(x))
        return power.rising, power.n

    x = np.concatenate([RANDOM.uniform(-1, 1, 300), RANDOM.uniform(-800, 800, 300)])
    assert (errors(exp, mpmath.exp, x) < 34 + np.abs(x) / np.log(2)).all()


def test_sin_of_any_angle():
    x = np.ldexp(RANDOM.uniform(1, 2, 1120), np.arange(-96, 1024))
    assert errors(lambda x: (sin_and_cos(turns_in(x))[0], 0), mpmath.sin, x).max() < 40


def test_erfc():
    x = np.concatenate([RANDOM.uniform(0, 28, 200), np.arange(0.25, 28, 0.5)])
    assert (errors(scaled_erfc, mpmath.erfc, x) < 256 * np.exp(x / 2)).all()
