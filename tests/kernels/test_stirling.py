"""The cores of the gamma and beta densities, whose spare bits no public result shows directly."""

import numpy as np
import pytest
from mpmath import mp

from mathkern.compiler.host import host
from mathkern.compiler.operands import Loop
from mathkern.compiler.standalone import compile_loop
from mathkern.formats import FLOAT64, WIDE
from mathkern.kernels.declaration import Kernel
from mathkern.lanes import convert
from mathkern.numerics import stirling
from mathkern.numerics.hilo import HiLo, as_pair
from mathkern.numerics.logarithm import log_quotient
from mathkern.operation import Operation

COUNT = 400
formats = pytest.mark.parametrize("format", [FLOAT64, WIDE], ids=lambda format: format.name)


def bits_right(core, exact, format, *arrays, relative=True):
    def body(*lanes):
        pair = as_pair(core(*(convert(x, format) for x in lanes)))
        return convert(pair.hi, FLOAT64), convert(pair.lo, FLOAT64)

    signature = "f" * len(arrays) + "->ff"
    operation = Operation("core", signature=signature, define=lambda: Kernel(body, registers=1))
    (his, los), _ = compile_loop(Loop.of(operation, FLOAT64), host())(*arrays)
    assert np.isfinite(his + los).all()
    with mp.workprec(300):
        values = [exact(*map(mp.mpf, point)) for point in zip(*arrays, strict=True)]
        errors = (
            abs(value - hi - lo) / ((abs(value) or 1) if relative else 1)
            for value, hi, lo in zip(values, his, los, strict=True)
        )
        return -float(mp.log(max(errors), 2))


def spread(low, high, seed):
    return np.exp2(np.random.default_rng(seed).uniform(low, high, COUNT))


@formats
def test_the_deviance_keeps_its_spare_bits_however_near_x_is_to_a(format):
    a = np.tile(spread(-800, 800, 0), 4)
    near = np.concatenate([spread(-54, -1, 1), spread(-7, -1, 2)]) * np.resize([1, -1], 2 * COUNT)
    x = a * np.concatenate([1 + near, spread(-2, 2, 3), spread(-100, 100, 4)])
    lo = np.spacing(x) * np.resize([0.3, 0, -0.4], len(x)) * format.compensated
    found = bits_right(
        lambda a, x, lo: stirling.deviance(a, HiLo(x, lo)),
        lambda a, x, lo: x + lo - a - a * mp.log((x + lo) / a),
        format,
        *(a, x, lo),
    )
    assert found > (64 if format.compensated else 35)


@formats
def test_the_logarithm_of_a_quotient_that_no_float_holds(format):
    x = np.concatenate([spread(-1074, 1023, 0), spread(-1, 1, 1)])
    y = np.concatenate([spread(-1074, 1023, 2), spread(-1, 1, 3)])
    found = bits_right(log_quotient, lambda x, y: mp.log(x / y), format, x, y)
    assert found > (73 if format.compensated else 50)


@formats
def test_the_scaled_factorial_is_good_enough_for_an_exponent(format):
    a = np.concatenate([spread(-1074, 150, 0), spread(-6, 8, 1)])
    found = bits_right(
        stirling.log_scaled_factorial,
        lambda a: mp.loggamma(1 + a) + a - a * mp.log(a),
        format,
        a,
        relative=False,
    )
    assert found > (54 if format.compensated else 36)


@formats
def test_the_factorial_of_a_small_number_has_a_small_relative_error(format):
    a = np.concatenate([spread(-200, -1.1, 0), -spread(-60, -1.1, 1), np.linspace(0, 2.8, COUNT)])
    found = bits_right(stirling.log_factorial, lambda a: mp.loggamma(1 + a), format, a)
    assert found > (53.5 if format.compensated else 36)
