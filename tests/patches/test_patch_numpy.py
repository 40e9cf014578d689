"""NumPy's own ufuncs with our loops in them."""

import re

import numpy as np
import pytest

import mathkern as mk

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


@pytest.mark.slow
def test_numpy_s_own_tests_pass(python, tmp_path):
    """All of the three files, with none left out. They compile nearly every loop that NumPy has."""
    script = f"""
        import os, pytest
        os.chdir({str(tmp_path)!r})
        parts = "", "_accuracy", "_complex"
        modules = [f"numpy._core.tests.test_umath{{part}}" for part in parts]
        options = ["-q", "--tb=short", "--disable-warnings", "-p", "no:cacheprovider"]
        with mk.patch_numpy():
            print(int(pytest.main([*options, "--pyargs", *modules])))
    """
    report, _, status = python(script).rpartition("\n")
    assert status == "0", report
    assert int(re.search(r"(\d+) passed", report)[1]) > 4000
