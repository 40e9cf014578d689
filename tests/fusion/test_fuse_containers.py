"""Other libraries' arrays keep their kind, and fused functions travel to other processes."""

import pickle

import numpy as np
import pandas
import pytest
import xarray
from numpy.testing import assert_array_equal

import mathkern as mk

X = np.linspace(0.5, 40, 40000, dtype="float32")


@mk.fuse
def decay(x, y, rate=0.3):
    return (x > 1) * np.exp(-rate * x) * y, x**2


def plain(x):
    return np.exp(x / 7) - 1


def test_pandas_aligns_and_keeps_types():
    series, fused = pandas.Series(X, index=X + 1, name="x"), mk.fuse(plain)
    for result, expected in zip(decay(series, series[::-1]), decay(X, X), strict=True):
        expected = pandas.Series(expected, index=X + 1, name="x")
        pandas.testing.assert_series_equal(result, expected, check_exact=True)
    assert mk.fuse(lambda x: series * x)(X).equals(series * X)
    frame = pandas.DataFrame({"single": X, "whole": np.arange(40000) % 9})
    assert fused(frame).equals(pandas.DataFrame({k: fused(frame[k].to_numpy()) for k in frame}))
    centred = mk.fuse(lambda x, mean: (x - mean) * 2)
    assert centred(frame, frame.mean()).equals((frame - frame.mean()) * 2)
    assert fused(pandas.Series([0, None], dtype="Float64")).tolist() == [0, pandas.NA]


def test_series_and_data_arrays_of_floats_stay_fused(check):
    def formula(x, y):
        return np.exp(-x / 7) * y, (x > 1) & ~(y > 2), np.where(x > 2, y, 0), x**2 + 1

    x = pandas.Series(X, index=X + 1, name="x")
    x.attrs["unit"] = "m"
    check(formula, x, x.rename("y"), loops=1)
    x = xarray.DataArray(X, {"t": ("t", X + 1, {"unit": "s"})}, "t", "x", {"unit": "m"})
    check(formula, x, -x, loops=1)


def test_pandas_may_use_numexpr(check):
    check(lambda x: x**1.7 * 0.1 + 1, pandas.Series(np.resize(X, 1_000_001)))


def test_xarray_broadcasts_by_name():
    x, y = xarray.DataArray(X, coords={"t": X + 1}), xarray.DataArray(X[:3], dims="s")
    first, second = decay(x, y)
    assert (first.dims, second.dims) == (("t", "s"), ("t",))
    assert_array_equal(first.coords["t"], X + 1)
    assert_array_equal(first.data, decay(X[:, None], X[:3])[0], strict=True)
    dataset = mk.fuse(plain)(xarray.Dataset({"x": x}))
    assert_array_equal(dataset["x"].data, mk.fuse(plain)(X), strict=True)


def test_dask_stays_lazy_with_the_numbers_of_the_call():
    array, scale = pytest.importorskip("dask.array").from_array(X, chunks=15000), 2.0
    fused = mk.fuse(lambda x: decay(x, x)[0] * scale)
    doubled, scale = fused(array), 3.0
    assert len(doubled.dask.layers) == len(array.dask.layers) + 1
    labelled = mk.fuse(fused.__wrapped__)(xarray.DataArray(array, name="x"))
    assert (labelled.name, labelled.data.name.partition("-")[0]) == ("x", "fused")
    for lazy, factor in ((doubled, 2), (fused(array), 3)):
        assert_array_equal(lazy.compute(), decay(X, X)[0] * factor, strict=True)


@pytest.mark.slow
def test_dask_on_a_cluster_of_processes():
    distributed = pytest.importorskip("distributed")
    array = pytest.importorskip("dask.array").from_array(X, chunks=15000)
    fused = mk.fuse(lambda x: np.exp(x / 7))
    options = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=1, **options) as cluster,
        cluster.get_client() as client,
    ):
        for lazy in (fused(array), array.map_blocks(fused)):
            assert_array_equal(client.compute(lazy).result(), fused(X), strict=True)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_masks_and_units_keep_their_meaning():
    units = pytest.importorskip("astropy.units")
    masked = np.ma.array([-1.0, 1, 2], mask=[0, 0, 1])
    assert mk.fuse(lambda x: np.log(x) + 1)(masked).tolist() == [None, 1, None]
    assert mk.fuse(lambda x, y: np.sqrt(x**2 + y**2))(3 * units.m, 400 * units.cm) == 5 * units.m


def test_other_containers_are_computed_step_by_step():
    series = pytest.importorskip("polars").Series(X)
    result = mk.fuse(plain)(series)
    with mk.patch_numpy():
        assert result.equals(plain(series))


def test_pickling():
    assert_array_equal(pickle.loads(pickle.dumps(decay))(X, X), decay(X, X))
    assert_array_equal(pickle.loads(pickle.dumps(mk.fuse(plain)))(X), mk.fuse(plain)(X))


@pytest.mark.slow
def test_a_scripts_own_function_travels_whole(python):
    script = """
        import cloudpickle
        @mk.fuse
        def double(x):
            return x * 2
        print(cloudpickle.dumps(double).hex())
    """
    loads = f"import pickle; print(pickle.loads(bytes.fromhex('{python(script)}'))(np.ones(2)))"
    assert python(loads) == "[2. 2.]"
