"""Warnings follow from the results alone, and the floating-point mode does not matter."""

import platform
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import mathkern as mk
from mathkern.catalogue import FUNCTIONS

inf, nan = np.inf, np.nan
DIVIDE, OVERFLOW, UNDERFLOW, INVALID = 1, 2, 4, 8  # as NumPy numbers them


def flags(ufunc, *arguments, **options):
    raised = [0]
    with np.errstate(all="call", call=lambda _, bits: raised.append(bits)):
        ufunc(*arguments, **options)
    return raised[-1]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("log", [0], DIVIDE),
        ("log", [-1], INVALID),
        ("log", [-inf], INVALID),
        ("log", [inf], 0),
        ("log", [nan], 0),
        ("log", [1], 0),
        ("exp", [1000], OVERFLOW),
        ("exp", [-1000], UNDERFLOW),
        ("exp", [-inf], 0),
        ("exp", [inf], 0),
        ("fmod", [1, 0], INVALID),
        ("fmod", [nan, 0], 0),
        ("fmod", [4, 2], 0),
    ],
)
def test_one_element_anywhere_decides(name, arguments, expected, dtype):
    ufunc = getattr(mk, name)
    for count in (1, 5, 64, 1500):
        for place in {0, count // 2, count - 1}:
            arrays = np.full((len(arguments), count), 1.5, dtype)
            arrays[:, place] = arguments
            assert flags(ufunc, *arrays) == expected
            assert flags(ufunc, *arrays[:, ::-1]) == expected
            assert flags(ufunc, *arrays, out=arrays[0]) == expected


def test_overflow_of_a_narrow_result():
    assert flags(mk.exp, np.float16(11.1)) == OVERFLOW
    assert flags(mk.exp, np.float16(-18)) == UNDERFLOW


@pytest.mark.parametrize(
    ("x", "exponent", "expected"),
    [(1e200, 2, OVERFLOW), (1e-200, 2, UNDERFLOW), (-1, 0.5, INVALID), (0, -1, DIVIDE), (0, 2, 0)],
)
def test_shortcuts_warn_too(x, exponent, expected):
    for count in (3, 200):
        assert flags(mk.power, np.full(count, float(x)), exponent) == expected


def test_mix_underflows_in_either_of_its_steps():
    assert flags(mk.mix, 5e-324, 0, 0.5) == flags(mk.mix, 0, 5e-324, 0.25) == UNDERFLOW
    assert flags(mk.mix, -1.0, 1, 0.5) == flags(mk.mix, 3.0, 0, 1) == 0
    assert flags(mk.mix, 1e308, -1e308, 9) == OVERFLOW


@pytest.mark.parametrize(
    ("dtype", "cancelling", "vanishing"),
    [
        ("float16", ("-1.3f8p0", "1.178p3", "1p-3"), ("1.8p-23", "0", "1.e8p-1")),
        ("bfloat16", ("-1.eep-2", "1.1p0", "1.4p-2"), ("1p-131", "0", "1.f8p-1")),
    ],
)
def test_mix_warns_by_its_steps_as_rounded_to_16_bits(dtype, cancelling, vanishing):
    pytest.importorskip("ml_dtypes")
    for digits, expected in ((cancelling, 0), (vanishing, UNDERFLOW)):
        arguments = [np.array([float.fromhex(number)]).astype(dtype) for number in digits]
        assert mk.mix(*arguments) == 0 and flags(mk.mix, *arguments) == expected


def test_a_log_of_a_sum_underflows_among_subnormals():
    assert flags(mk.logaddexp2, -1075.0, -5e-324) == UNDERFLOW
    assert flags(mk.logaddexp, np.float16(-17), np.float16(-6e-8)) == UNDERFLOW
    assert flags(mk.logaddexp2, -1.0, -1.0) == flags(mk.logaddexp2, np.float16(-1), -1) == 0


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_a_kernel_s_own_poles_and_zeros_hold_in_every_type(dtype):
    assert flags(mk.poch, *np.array([1, -1], dtype)) == DIVIDE
    assert flags(mk.poch, *np.array([-1, 3], dtype)) == 0
    assert flags(mk.poch, *np.array([1000, -500], dtype)) == UNDERFLOW


def test_flags_add_up_over_numpy_s_chunks():
    x = np.ones(40_000, ">f8")
    x[0], x[-1] = 0, -1
    assert flags(mk.log, x) == DIVIDE | INVALID


def is_pole_of_gamma(x):
    return x <= 0 and x.denominator == 1


# These take exact arithmetic, so the catalogue does not have them.
POLES = {
    "beta": lambda a, b: is_pole_of_gamma(a) or is_pole_of_gamma(b),
    "betaln": lambda a, b: any(map(is_pole_of_gamma, (a, b, a + b))),
    "poch": lambda x, m: is_pole_of_gamma(x + m) and not is_pole_of_gamma(x),
    "zeta": lambda s, q: s == 1 or is_pole_of_gamma(q),
    "polygamma": lambda n, x: is_pole_of_gamma(x),
}
ZEROS = {
    "fma": lambda x, y, z: x * y + z == 0,
    **dict.fromkeys(("logaddexp", "logaddexp2"), lambda x, y: x == y == -1),
    "beta": lambda a, b: is_pole_of_gamma(a + b) and not POLES["beta"](a, b),
    "binom": lambda n, k: is_pole_of_gamma(k + 1) or is_pole_of_gamma(n - k + 1),
    "poch": lambda x, m: is_pole_of_gamma(x) and not is_pole_of_gamma(x + m),
}


def is_pole(function, arguments):
    if function.name in POLES:
        return POLES[function.name](*(Fraction(float(x)) for x in arguments))
    return function.pole and function.pole(*arguments)


def is_inexact_zero(function, arguments):
    if function.name in ZEROS:
        return not ZEROS[function.name](*(Fraction(float(x)) for x in arguments))
    return function.underflows and function.underflows(*arguments)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name != "mix"])
def test_every_function_warns_as_its_results_say(name, dtype):
    """This also catches a kernel that is wrongly declared `screened`."""
    function, ufunc, limits = FUNCTIONS[name], getattr(mk, name), np.finfo(dtype)
    sizes = [0, limits.smallest_subnormal, limits.smallest_normal, 0.5, 1, 2, 1000, limits.max, inf]
    if ufunc.nin == 1:
        sizes += [1.5, 12, 28, 39, 90, 105, 150, 172, 180.5, 711, 746, 1076, limits.max**0.5]
    values = {"f": np.array([nan, *sizes, *np.negative(sizes)], dtype)}
    values["i"] = values["n"] = np.array([0, 5, -5, 5000, -5000], np.int32)
    for arguments in product(*(values[kind] for kind in function.inputs)):
        with np.errstate(all="ignore"):
            results = np.array(ufunc(*arguments), float).reshape(-1)[: function.outputs.count("f")]
        expected = INVALID * (np.isnan(results).any() and not np.isnan(arguments).any())
        if np.isfinite(arguments).all():
            if np.isinf(results).any():
                expected |= DIVIDE if is_pole(function, arguments) else OVERFLOW
            if (results == 0).any() and is_inexact_zero(function, arguments):
                expected |= UNDERFLOW
        assert flags(ufunc, *arguments) == expected, arguments
        assert flags(ufunc, *(np.full(130, a) for a in arguments)) == expected, arguments


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="knows glibc's fenv_t")
def test_a_strange_mode_changes_nothing_and_is_left_as_found(python, tmp_path):
    """The loop is compiled under that mode too, and threads inherit it."""
    script = """
        import ctypes, hashlib, platform
        libm, state = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
        # Flush subnormals to zero, read them as zero, and round toward zero.
        word, strange = (7, 0xE040) if platform.machine() == "x86_64" else (0, 0x1C00000)
        x = np.concatenate([np.linspace(-110, 80, 4_000_000), [1e-40, 1e-45]]).astype("float32")
        mk.set_num_threads(2)
        if {strange}:
            libm.fegetenv(state)
            state[word] |= strange
            libm.fesetenv(state)
            assert np.float32(2e-38) / np.float32(4) == 0
        with np.errstate(all="ignore"):
            results = mk.exp(x), mk.log(x[-9:]), mk.log(x[-1])
        libm.fegetenv(state)
        assert state[word] & strange == strange * {strange}
        print(hashlib.sha256(b"".join(result.tobytes() for result in results)).hexdigest())
    """
    usual = python(script.format(strange=False))
    assert python(script.format(strange=True), MATHKERN_CACHE_DIR=tmp_path) == usual


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="knows glibc's fenv_t")
def test_code_for_numba_and_the_gpu_is_generated_in_the_default_mode(python):
    """Else a wrong constant would outlive the mode, in memory and in the cache."""
    script = """
        import ctypes, numba, platform
        libm, (usual, state) = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8 * 2)()
        word, strange = (7, 0xE040) if platform.machine() == "x86_64" else (0, 0x1C00000)
        libm.fegetenv(usual), libm.fegetenv(state)
        state[word] |= strange * {strange}
        libm.fesetenv(state)
        print(mk.cuda.ptx("log", "float32"))
        cbrt = numba.njit("f8(f8)")(lambda x: mk.cbrt(x))
        libm.fesetenv(usual)
        print([cbrt(x) for x in (0, 5e-324, *range(1, 99))])
    """
    assert python(script.format(strange=True)) == python(script.format(strange=False))
