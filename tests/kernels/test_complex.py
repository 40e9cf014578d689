"""The complex loops: their bounds, Annex G, warnings, layouts, and calls from Numba."""

import math
import warnings
from math import inf, nan, pi

import mpmath
import numba
import numpy as np
import pytest

import mathkern as mk
from mathkern.accuracy.inputs import Sampler
from mathkern.accuracy.judge import judge, same
from mathkern.accuracy.search import search
from mathkern.accuracy.subject import Subject
from mathkern.catalogue import COMPLEX
from mathkern.compiler.host import host
from mathkern.compiler.operands import Loop
from mathkern.compiler.standalone import compile_loop
from mathkern.formats import part_format
from mathkern.lanes.targets import TARGETS

UNARY = [name for name in COMPLEX if name != "power"]

every_function = pytest.mark.parametrize("name", COMPLEX)
both_types = pytest.mark.parametrize("dtype", [np.dtype("F"), np.dtype("D")], ids=str)


def drawn(name, dtype, count):
    parts = Sampler(COMPLEX[name], part_format(dtype), seed=2).draw(count)
    return np.random.default_rng(0).permutation(np.stack(parts, axis=1).view(dtype).ravel())


def identical(a, b):
    a, b = (np.ascontiguousarray(z).view(z.real.dtype) for z in (a, b))
    return a.dtype == b.dtype and same(a, b).all()


@every_function
@both_types
def test_against_mpmath_alone(name, dtype):
    subject = Subject.named(COMPLEX[name].name, part_format(dtype).name)
    sampler = Sampler(subject.function, subject.format, seed=1)
    arguments = sampler.confine(sampler.draw(300 if name == "power" else 150))
    tally, _ = judge(subject, arguments, certain=True)
    assert tally.holds, str(tally)
    assert tally.measured > 100


@pytest.mark.slow
@every_function
@both_types
def test_a_search_finds_no_fault(name, dtype):
    tally = search(Subject.named(COMPLEX[name].name, part_format(dtype).name), 50_000)
    assert tally.holds, str(tally)


@pytest.mark.parametrize(
    ("name", "z"),
    [
        ("log1p", 3e-17 + 2e-17j),
        ("log1p", complex(-(2.0**-81), 2.0**-40)),
        ("log1p", -0.4 + 0.8j),
        ("log1p", -1 + 1e-300j),
        ("log", 0.6 + 0.8j),
        ("log", complex(1 - 2.0**-53, 2.0**-26)),
        ("log", 1.7e308 + 1.7e308j),
        ("sqrt", -1.7e308 + 1.7e308j),
        ("sqrt", 5e-324 + 5e-324j),
        ("exp", 709.9 + 0.8j),
        ("cosh", 710.6 + 0.8j),
        ("tan", complex(pi / 2, 1e-320)),
        ("tanh", 300 + 1j),
        ("expm1", 3e-17 + 2e-17j),
        ("expm1", complex(-math.log(math.cos(1)), 1)),
        ("expm1", complex(-math.log(math.cos(pi / 2)), pi / 2)),
        ("expm1", complex(2.0**-61, 2.0**-30)),
        ("expm1", complex(2.0**-141, 2.0**-70)),
        ("exp2", 1 + 1e300j),
        ("exp2", 1000 + 5e-324j),
        ("exp2", complex(0, pi / 2 / math.log(2))),
        ("arcsin", 1 + 1e-310j),
        ("arcsin", 1e308 + 1.7e308j),
        ("arccos", 1 + 2.0**-52 + 1e-310j),
        ("arctanh", 1 + 5e-324j),
        ("arctanh", 1e300 + 1e290j),
    ],
)
def test_cancellation_and_early_overflow(name, z):
    with mpmath.workprec(200):
        exact = complex(*COMPLEX[name].exact(mpmath, mpmath.mpf(z.real), mpmath.mpf(z.imag)))
    result = getattr(mk, name)(z)
    for got, wanted in ((result.real, exact.real), (result.imag, exact.imag)):
        assert abs(got - wanted) <= 2 * np.spacing(abs(wanted))


ANNEX_G = [
    ("exp", (-0.0, 0), (1, 0), ""),
    ("exp", (inf, 0), (inf, 0), ""),
    ("exp", (-inf, 2), (-0.0, 0), ""),
    ("exp", (-inf, inf), (0, 0), ""),
    ("exp", (inf, inf), (inf, nan), "invalid"),
    ("exp", (1, inf), (nan, nan), "invalid"),
    ("exp", (nan, 0), (nan, 0), ""),
    ("exp", (2000, 0), (inf, 0), "overflow"),
    ("exp", (-2000, 2), (-0.0, 0), "underflow"),
    ("log", (-0.0, 0), (-inf, pi), "divide"),
    ("log", (-1, 0), (0, pi), ""),
    ("log", (0, 1), (0, pi / 2), ""),
    ("log", (-inf, inf), (inf, 3 * pi / 4), ""),
    ("log", (nan, inf), (inf, nan), ""),
    ("log2", (8, 0), (3, 0), ""),
    ("log10", (1000, 0), (3, 0), ""),
    ("log1p", (-1, 0), (-inf, 0), "divide"),
    ("log1p", (-2, 0), (0, pi), ""),
    ("log1p", (-1, 1), (0, pi / 2), ""),
    ("sqrt", (-0.0, 0), (0, 0), ""),
    ("sqrt", (-4, 0), (0, 2), ""),
    ("sqrt", (-5, 12), (2, 3), ""),
    ("sqrt", (nan, inf), (inf, inf), ""),
    ("sqrt", (-inf, 1), (0, inf), ""),
    ("sqrt", (inf, nan), (inf, nan), ""),
    ("sinh", (0, 0), (0, 0), ""),
    ("sinh", (0, inf), (0, nan), "invalid"),
    ("sinh", (inf, 2), (-inf, inf), ""),
    ("cosh", (0, 0), (1, 0), ""),
    ("cosh", (inf, 0), (inf, 0), ""),
    ("cosh", (inf, nan), (inf, nan), ""),
    ("tanh", (inf, 2), (1, -0.0), ""),
    ("tanh", (0, inf), (0, nan), "invalid"),
    ("tanh", (nan, 0), (nan, 0), ""),
    ("tanh", (1000, 1), (1, 0), "underflow"),
    ("sin", (0, 2000), (0, inf), "overflow"),
    ("cos", (0, 0), (1, -0.0), ""),
    ("tan", (inf, inf), (0, 1), ""),
    ("exp2", (10, 0), (1024, 0), ""),
    ("exp2", (2000, 0), (inf, 0), "overflow"),
    ("exp2", (-inf, inf), (0, 0), ""),
    ("expm1", (-0.0, 0), (-0.0, 0), ""),
    ("expm1", (2000, 0), (inf, 0), "overflow"),
    ("expm1", (-inf, inf), (-1, 0), ""),
    ("expm1", (0, inf), (nan, nan), "invalid"),
    ("arcsin", (1, 0), (pi / 2, 0), ""),
    ("arcsin", (0, nan), (0, nan), ""),
    ("arccos", (1, 0), (0, -0.0), ""),
    ("arccos", (-inf, inf), (3 * pi / 4, -inf), ""),
    ("arccosh", (-1, -0.0), (0, -pi), ""),
    ("arccosh", (nan, inf), (inf, nan), ""),
    ("arcsinh", (inf, 1), (inf, 0), ""),
    ("arctanh", (1, 0), (inf, 0), "divide"),
    ("arctanh", (nan, inf), (0, pi / 2), ""),
    ("arctan", (-0.0, -1), (-0.0, -inf), "divide"),
]


@both_types
@pytest.mark.parametrize(("name", "z", "expected", "warning"), ANNEX_G)
def test_special_values_and_their_warnings(name, z, expected, warning, dtype):
    for length in (1, 3, 200):
        with np.errstate(all="warn"), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            result = getattr(mk, name)(np.full(length, complex(*z), dtype))
        assert identical(result, np.full(length, complex(*expected), dtype))
        assert " ".join(str(each.message).split()[0] for each in caught) == warning


def test_only_the_part_that_is_inexact_underflows():
    with np.errstate(under="raise"):
        assert mk.sin(np.complex64(1j)).real == 0
        with pytest.raises(FloatingPointError):
            mk.exp(np.complex64(-60 + 1e-30j))


@pytest.mark.parametrize("name", UNARY)
@both_types
@np.errstate(all="ignore")
def test_layout_and_conjugation_change_no_bit(name, dtype):
    function, z = getattr(mk, name), drawn(name, dtype, 1000)
    expected = function(z)
    assert identical(function(z.conj()), expected.conj())
    for part in (np.s_[1:], np.s_[::2], np.s_[::-1], np.s_[5::3], *map(slice, range(1, 20))):
        assert identical(function(z[part]), expected[part])
        in_place = z.copy()[part]
        assert identical(function(in_place, out=in_place), expected[part])
    half_aligned = np.empty(2 * len(z) + 1, z.real.dtype)[1:].view(dtype)
    assert identical(function(z, out=half_aligned), expected)


@both_types
def test_a_phase_has_the_bits_of_sincos_in_an_array_of_any_size(dtype):
    phase = np.linspace(-1e3, 1e3, (33 << 20) // dtype.itemsize, dtype=part_format(dtype).dtype)
    result = mk.exp(1j * phase, out=np.ones(len(phase), dtype))
    assert all(map(np.array_equal, (result.imag, result.real), mk.sincos(phase)))


@pytest.mark.slow
@both_types
@pytest.mark.parametrize("target", [name for name in TARGETS if host().runs(TARGETS[name])])
@np.errstate(all="ignore")
def test_other_processors_take_the_parts_apart_alike(target, dtype):
    z = drawn("log", dtype, 1000)
    (result,), _ = compile_loop(Loop(COMPLEX["log"], (dtype, dtype)), TARGETS[target])(z)
    assert identical(result, mk.log(z))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        pytest.param(name, np.dtype(code), marks=[] if name == "exp" else pytest.mark.slow)
        for name, code in [("exp", "F"), *zip(UNARY, "DF" * 10, strict=True)]
    ],
    ids=str,
)
@np.errstate(all="ignore")
def test_numba_gives_the_same_bits(name, dtype):
    function, z = getattr(mk, name), drawn(name, dtype, 1000)

    @numba.njit(fastmath=name == "log")
    def loop(z, out):
        for i in range(len(z)):
            out[i] = function(z[i])
        return out

    assert identical(loop(z, np.empty_like(z)), function(z))


def test_sqrt_of_real_numbers_is_numpys():
    assert mk.sqrt.types == np.sqrt.types
    x = np.linspace(0, 9, 100)
    assert np.array_equal(mk.sqrt(x), np.sqrt(x))
    assert numba.njit(lambda x: mk.sqrt(x))(2) == np.sqrt(2)
    halves = x.astype(pytest.importorskip("ml_dtypes").bfloat16)
    assert mk.sqrt(halves).tobytes() == np.sqrt(halves).tobytes()


def test_the_patch_serves_numpys_own_functions():
    z = drawn("log1p", np.dtype(complex), 200)
    with mk.patch_numpy(), np.errstate(all="ignore"):
        assert identical(np.log1p(z), mk.log1p(z))
        assert identical(np.sqrt(z), mk.sqrt(z))
