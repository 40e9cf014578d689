"""NumPy's own ufuncs with our loops in them."""

import operator

import numpy as np
import pytest

import mathkern as mk
from mathkern import correctly_rounded
from mathkern.patches import numpy as numpy_patch
from mathkern.patches.counterparts import numpy_loop
from mathkern.patches.switch import ordinary
from mathkern.ufuncs import capi

X = np.linspace(0.5, 40, 5000, dtype="float32")


def is_patched():
    """NumPy's float32 `exp` and ours round some of these differently."""
    return np.array_equal(np.exp(X), mk.exp(X))


@pytest.fixture(autouse=True)
def unpatched():
    assert not is_patched()
    yield
    mk.unpatch_numpy()


def test_patching_is_reversible_and_may_be_repeated():
    before = np.exp(X)
    mk.patch_numpy(), mk.patch_numpy()
    assert is_patched()
    mk.unpatch_numpy(), mk.unpatch_numpy()
    assert np.array_equal(np.exp(X), before)


def test_a_block_leaves_numpy_as_it_found_it():
    with pytest.raises(KeyError), mk.patch_numpy():
        with mk.patch_numpy():
            assert is_patched()
        assert is_patched()
        raise KeyError
    assert not is_patched()


def test_blocks_may_end_in_any_order_as_those_of_two_threads_do():
    first, second = mk.patch_numpy(), mk.patch_numpy()
    with second:
        with first:
            pass
        assert is_patched()
    assert not is_patched()
    with mk.patch_numpy():
        mk.patch_numpy()
    assert is_patched()


def test_every_way_of_calling_reaches_our_loops():
    mk.patch_numpy()
    for x in (X.astype("float16"), X, X.astype("float64"), X[::-2], np.arange(1, 99), 0.7):
        assert np.array_equal(np.log(x), mk.log(x))
    assert np.array_equal(X.astype(float) ** 1.7, mk.power(X.astype(float), 1.7))
    assert np.array_equal(np.ma.exp(X), mk.exp(X))
    assert np.exp(0j) == 1
    with np.errstate(all="raise"), pytest.raises(FloatingPointError, match="divide"):
        np.log(0.0)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_operators_and_float_power(dtype):
    x = X.astype(dtype)
    expected = x % 0.3, x // -0.3, x**0, x**1.0, mk.power(x.astype(float), 1.7), mk.exp(1j * x)
    with mk.patch_numpy():
        actual = x % 0.3, x // -0.3, x**0, x**1.0, np.float_power(x, 1.7), np.exp(1j * x)
    for pair in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(*pair, strict=True)


def test_correct_rounding_is_used_wherever_it_exists():
    x = X.astype(float)
    with mk.patch_numpy(correctly_rounded=True):
        assert np.array_equal(np.sin(X), correctly_rounded.sin(X))
        assert np.array_equal(np.exp(x), correctly_rounded.exp(x))
        assert np.array_equal(np.logaddexp(x, 1), mk.logaddexp(x, 1))
        assert np.array_equal(np.exp(1j * x), mk.exp(1j * x))
    assert (mk.exp(x) != correctly_rounded.exp(x)).any()


@pytest.mark.slow
def test_numpy_s_own_tests_pass(own_tests):
    """All of the three files, with none left out. They compile nearly every loop that NumPy has."""
    modules = [f"numpy._core.tests.test_umath{part}" for part in ("", "_accuracy", "_complex")]
    assert own_tests(*modules) > 4000


def test_a_patch_that_has_no_effect_is_an_error_and_is_taken_back(monkeypatch, request):
    numpy_patch._tables().fill(None)  # a fused function may have left its relays there
    request.addfinalizer(lambda: numpy_patch.switch.stand_by(numpy_patch.switch.thread_key))
    request.addfinalizer(monkeypatch.undo)
    replace = capi.replace_loop
    monkeypatch.setattr(
        capi, "replace_loop", lambda ufunc, *row: ufunc is np.sin or replace(ufunc, *row)
    )
    with pytest.raises(RuntimeError, match="no effect on sin,"):
        mk.patch_numpy()
    assert not is_patched()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("operation", [operator.mod, operator.floordiv])
def test_operators_run_our_loops_though_the_results_are_numpys(operation, dtype, loop_calls):
    ufunc = np.remainder if operation is operator.mod else np.floor_divide
    loop = numpy_loop(ufunc, (np.dtype(dtype),) * 3, ordinary)
    with mk.patch_numpy(), loop_calls(loop) as counts:
        operation(X.astype(dtype), 0.3)
    assert sum(counts) == len(X)
