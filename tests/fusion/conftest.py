import numpy as np
import pytest

import mathkern as mk


def assert_same(result, expected):
    """The same type, shape and bits, but for those of a NaN."""
    assert type(result) is type(expected)
    if isinstance(expected, tuple):
        for pair in zip(result, expected, strict=True):
            assert_same(*pair)
        return
    np.testing.assert_array_equal(result, expected, strict=True)
    if np.result_type(expected).kind == "f":
        assert np.all((np.signbit(result) == np.signbit(expected)) | np.isnan(expected))


@pytest.fixture
def check():
    """Compare a fused function with the plain one under the patches."""

    def compare(function, *arguments, **keywords):
        with np.errstate(all="ignore"):
            result = mk.fuse(function)(*arguments, **keywords)
            with mk.patch_numpy(), mk.patch_scipy():
                assert_same(result, function(*arguments, **keywords))
        return result

    return compare
