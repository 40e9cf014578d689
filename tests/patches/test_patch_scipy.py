"""SciPy's own ufuncs with our loops in them."""

import warnings
from itertools import product

import numpy as np
import pytest
from scipy import special, stats

import mathkern as mk
from mathkern import correctly_rounded
from mathkern.catalogue import FUNCTIONS

NAMES = {
    function.usual.removeprefix("scipy.special."): name
    for name, function in FUNCTIONS.items()
    if str(function.usual).startswith("scipy.special.") and name != "polygamma"  # a formula
} | {name: name for name in ("exp2", "cbrt", "log1p", "expm1")}
X = np.random.default_rng(0).uniform(0.01, 0.99, 1000)
SIZES = 0, 0.5, 1, 2, 3, 45, 90, 180, 270, 360, 450, 540, 1e4, np.inf
SPECIAL = [*SIZES, *np.negative(SIZES, dtype=float), np.nan]


def case(name):
    is_long = FUNCTIONS[NAMES[name]].has_parameters
    return pytest.param(name, marks=pytest.mark.slow if is_long else ())


@pytest.mark.parametrize("dtype", ["float64", pytest.param("float32", marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", [*map(case, NAMES)])
@pytest.mark.versions
def test_our_bits_with_scipys_special_values_and_silence(name, dtype):
    theirs, ours = getattr(special, name), getattr(mk, NAMES[name])
    function = FUNCTIONS[NAMES[name]]
    ordinary = [function.ordinary_at(k, np.roll(X, k)).astype(dtype) for k in range(ours.nin)]
    unusual = np.array(list(product(SPECIAL, repeat=ours.nin)), dtype).T
    with np.errstate(all="ignore"):  # a Bessel function's ordinary values may pass float32's range
        expected, our_results = theirs(*unusual), ours(*ordinary)
        closer = theirs(*unusual.astype(float)).astype(dtype)  # its float32 fdtrc errs by 7%
    with mk.patch_scipy(), warnings.catch_warnings(action="error"), np.errstate(all="raise"):
        np.testing.assert_array_equal(theirs(*ordinary), our_results, strict=True)
        actual = theirs(*unusual)
    expected[np.isnan(unusual).any(axis=0) & np.isnan(actual)] = np.nan  # SciPy is not asked
    tiny = np.finfo(dtype).tiny / np.finfo(dtype).eps  # SciPy's expit and fdtrc underflow too soon
    is_special = ~np.isfinite(expected) | (expected == 0) & ~((actual > 0) & (actual < tiny))
    is_special &= ~(np.isinf(expected) & np.isfinite(closer))  # 1.14's float32 expi(90) is inf
    if name == "stdtrit":  # SciPy 1.14 has up to 1e-16 for the median
        closer[unusual[1] == 0.5] = 0
    cases = zip(unusual.T.tolist(), actual.tolist(), expected.tolist(), is_special, strict=True)
    assert not [(x, a, b) for x, a, b, counts in cases if counts and str(a) != str(b)]
    np.testing.assert_allclose(actual[~is_special], closer[~is_special], rtol=1e-6, atol=tiny)


def test_scipys_errstate_still_reports():
    with mk.patch_scipy(), special.errstate(singular="raise", domain="warn"):
        assert special.gammaln(1.0) == 0
        with pytest.raises(special.SpecialFunctionError, match="singularity"):
            special.gammaln(0.0)
        with pytest.warns(special.SpecialFunctionWarning, match="erfinv"):
            special.erfinv(2.0)


def test_it_reaches_scipy_stats_and_is_reversible():
    before = stats.norm.cdf(-5 * X), special.erf(X + 1j)
    with mk.patch_scipy():
        np.testing.assert_array_equal(stats.norm.cdf(-5 * X), mk.ndtr(-5 * X))
        np.testing.assert_array_equal(special.erf(X + 1j), before[1])
    mk.patch_scipy(), mk.unpatch_scipy()
    np.testing.assert_array_equal(stats.norm.cdf(-5 * X), before[0])
    assert (before[0] != mk.ndtr(-5 * X)).any()


def test_correct_rounding_holds_while_any_block_wants_it():
    x = X.astype("float32")
    assert (mk.erfc(x) != correctly_rounded.erfc(x)).any()
    with mk.patch_scipy():
        with mk.patch_scipy(correctly_rounded=True), mk.patch_scipy():
            np.testing.assert_array_equal(special.erfc(x), correctly_rounded.erfc(x))
        np.testing.assert_array_equal(special.erfc(x), mk.erfc(x))


@pytest.mark.slow
def test_scipys_own_tests_pass(own_tests):
    """The files about these functions, and from the general files the tests that name one."""
    whole = "digamma", "erfinv", "gamma", "logit", "logsumexp", "ndtr", "ndtri_exp", "sf_error"
    whole += "gammainc", "pdtr", "zeta"
    whole += "exponential_integrals", "faddeeva"
    modules = [
        f"scipy.special.tests.test_{name}" for name in (*whole, "basic", "data", "nan_inputs")
    ]
    words = *(f"test_{name}.py" for name in whole), *NAMES, "psi", "Trigonometric", "test_data.py"
    words += "wofz", "TestBessel"
    assert own_tests(*modules, "-m", "not slow and not xslow", "-k", " or ".join(words)) > 500


SERVED = """
    from scipy import special
    from mathkern.catalogue import FUNCTIONS
    from mathkern.kernels.declaration import Kernel
    from mathkern.lanes.regimes import sort_by
    from mathkern.operation import Operation
    from mathkern.patches import counterparts
    from mathkern.patches.services import Service

    def operation(signature, body):
        kernel = Kernel(lambda *x: sort_by(x[1]) or body(*x), widens=True, sorts=True)
        facts = {"define": lambda: kernel, "pole": lambda *x: x[0] < x[1]}
        return Operation(signature, signature=signature, **facts)

    hankel = operation("fff->ff", lambda v, x, y: (v + x, v * x))

    counterparts.SERVICES = (
        Service("_zeta", FUNCTIONS["hypot"]),
        Service("_none_such", FUNCTIONS["hypot"]),
        Service("kn", operation("ff->f", lambda n, x: n + x), lambda n, x: n > 1),
        Service("hankel1", hankel, lambda v, x, y: y == 0),
    )
    n, x = np.arange(100) % 4, np.linspace(1, 9, 100)
    z = x + 1j * (n == 3)
    theirs = special.kn(n, x), special.hankel1(2, z), special.hankel1(np.float32(2), z.astype("F"))
    mk.patch_scipy()
    assert special.zeta(3.0, 4.0) == 5
    assert np.array_equal(special.kn(n, x), np.where(n > 1, n + x, theirs[0]))
    assert np.array_equal(special.hankel1(2, z, out=z), np.where(n < 3, 2 + x + 2j * x, theirs[1]))
    x, single = x.astype("f"), special.hankel1(np.float32(2), (x + 1j * (n == 3)).astype("F"))
    assert np.array_equal(single, np.where(n < 3, 2 + x + 2j * x, theirs[2]))
"""


def test_private_ufuncs_and_parts_of_rows_can_be_served(python, tmp_path):
    python(SERVED, MATHKERN_CACHE_DIR=str(tmp_path))  # these loops must not be taken for the real


def test_special_values_reach_scipy_in_place_in_threads_and_fused():
    x = np.resize([-0.0, -180, np.inf, 90, 270, 0.3, np.nan], 100_001)
    expected, fused = special.tandg(x), mk.fuse(lambda x: special.tandg(x) * 1)
    expected[x == 0.3] = mk.tandg(0.3)
    with np.errstate(all="ignore"):
        results = [fused(x)]
    with mk.patch_scipy():
        results += [special.tandg(x[::-1])[::-1], special.tandg(x, out=x)]
    for result in results:
        np.testing.assert_array_equal(result, expected)
        np.testing.assert_array_equal(
            np.signbit(result[result == 0]), np.signbit(expected[expected == 0])
        )


def test_scipy_is_asked_about_special_elements_alone(python):
    script = """
        import ctypes
        from scipy import special
        from mathkern.compiler import loader, native
        from mathkern.patches import counterparts

        @ctypes.CFUNCTYPE(None, *[ctypes.POINTER(ctypes.c_int64)] * 4)
        def count(operands, lengths, steps, data):
            print(lengths[0])

        mk.patch_scipy()
        for row in counterparts.served_rows().values():
            address = ctypes.cast(count, ctypes.c_void_p).value
            native.write_word(loader.provided[row.symbol], 0, address)
        x = np.resize([0, 0.5, np.nan], 999)
        special.ndtr(x), special.ndtr(x - 99), special.log1p(x), special.xlogy(x, 2)
        special.ndtr([0.5, np.inf])
    """
    assert python(script) == "1"
