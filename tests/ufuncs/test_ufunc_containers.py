"""Other libraries' arrays, each with the real library."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import mathkern as mk

X = np.linspace(0.5, 40, 5000, dtype="float32")
"""Enough that NumPy's own `exp` differs from ours somewhere."""


@pytest.mark.parametrize("name", ["log", "log10", "arcsin", "arctanh", "sin", "fmod"])
def test_masked_arrays_mask_what_numpy_masks(name):
    x = np.ma.array([-2.0, -1, 0, 0.5, 1, 3, 4], mask=[0, 0, 0, 0, 0, 0, 1])
    arguments = [x] * getattr(np, name).nin
    with np.errstate(all="ignore"):
        ours, theirs = getattr(mk, name)(*arguments), getattr(np, name)(*arguments)
    assert_array_equal(ours.mask, theirs.mask)
    np.testing.assert_allclose(ours.data, theirs.data, rtol=1e-15)


def test_masked_arrays_mask_outside_our_own_domains():
    x = np.ma.array([-1.0, 0, 0.25, 1, np.inf])
    with np.errstate(all="ignore"):
        assert mk.rsqrt(x).tolist() == [None, None, 2, 1, 0]
        assert mk.logit(x).mask.tolist() == [True, True, False, True, True]


def test_pandas():
    pandas = pytest.importorskip("pandas")
    series = pandas.Series(X, index=X + 1, name="x")
    expected = pandas.Series(mk.exp(X), index=X + 1, name="x")
    pandas.testing.assert_series_equal(mk.exp(series), expected, check_exact=True)
    assert mk.exp(series.to_frame()).equals(expected.to_frame())
    assert mk.exp(pandas.array([0, None], "Float64")).tolist() == [1, pandas.NA]


def test_xarray():
    xarray = pytest.importorskip("xarray")
    array = xarray.DataArray(X, coords={"t": X + 1})
    assert mk.exp(array).identical(array.copy(data=mk.exp(X)))


def test_polars():
    polars = pytest.importorskip("polars")
    assert_array_equal(mk.exp(polars.Series(X)).to_numpy(), mk.exp(X), strict=True)
    frame = polars.DataFrame({"x": [0.0, None]})
    assert frame.select(mk.exp(polars.col("x")))["x"].to_list() == [1, None]


def test_astropy():
    units = pytest.importorskip("astropy.units")
    assert mk.sin(90 * units.deg) == 1 * units.one
    assert mk.sincos(0 * units.deg) == (0 * units.one, 1 * units.one)
    assert mk.hypot(3 * units.m, 400 * units.cm) == 5 * units.m
    assert mk.power(3 * units.m, 2) == 9 * units.m**2
    assert mk.rsqrt(4 * units.m**2) == 0.5 / units.m
    assert mk.saturate(50 * units.percent) == 0.5 * units.one
    with pytest.raises(units.UnitTypeError):
        mk.exp(1 * units.m)


def test_dask():
    lazy = mk.exp(pytest.importorskip("dask.array").from_array(X, chunks=700))
    assert_array_equal(lazy.compute(), mk.exp(X), strict=True)


@pytest.mark.slow
def test_dask_on_a_cluster_of_processes():
    distributed = pytest.importorskip("distributed")
    lazy = mk.exp(pytest.importorskip("dask.array").from_array(X, chunks=700))
    options = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):
        assert_array_equal(client.compute(lazy).result(), mk.exp(X), strict=True)


@pytest.mark.parametrize("first", ["", "import ml_dtypes, astropy.units, numpy.ma"])
def test_the_order_of_imports_makes_no_difference(python, first):
    pytest.importorskip("ml_dtypes"), pytest.importorskip("astropy")
    script = f"""
        {first}
        mk.log(1.0), mk.sin(1.0)
        import ml_dtypes, astropy.units as units
        assert "mathkern" not in repr(ml_dtypes.__spec__.loader)
        x = np.ones(2, ml_dtypes.bfloat16)
        print(mk.log(x).dtype, mk.fmod(x, 2.0).dtype, mk.sin(90 * units.deg))
        print(mk.log(np.ma.array([-1.0, 1.0])))
    """
    assert python(script) == "bfloat16 bfloat16 1.0\n[-- 0.0]"
