"""Fused formulas on a GPU, against the same on the CPU."""

import ml_dtypes
import numpy as np
import pytest

import mathkern as mk

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1e-40, 5e-324, 1e30, -750]


@mk.fuse
def mixture(x, n, keep, scale=0.3):
    y = np.where(keep | (n % 3 == 1), mk.exp(x * scale) + x * x, mk.sin(x) / (n // 7 - 2))
    z = np.clip(mk.sqrt(abs(x)) - np.ceil(x), -1, 2) * mk.ndtr(x) + mk.power(x, 3)
    return y, z, y.astype("float16"), (y > z) & ~keep, n * n - abs(n)


def sample(dtype, count=5003):
    rng = np.random.default_rng(0)
    x = np.concatenate([SPECIAL, rng.normal(0, 5, count - len(SPECIAL))]).astype(dtype)
    return x, rng.integers(-200, 200, count, dtype="int16"), rng.random(count) < 0.5


def assert_same(results, expected):
    for result, wanted in zip(results, expected, strict=True):
        result = result.get()
        assert (result.dtype, result.shape) == (wanted.dtype, wanted.shape)
        bits = f"u{wanted.itemsize}"
        assert np.all(
            (result.view(bits) == wanted.view(bits)) | (result != result) & (wanted != wanted)
        )


def test_a_repeated_call(cupy):
    fused = mk.fuse(lambda x, y, k: (np.exp(k * x) + y, x - y))
    x, y, _ = sample("float32")
    for arguments in [(x, y, 0.5), (-x, y + 1, 0.5), (x, y, 0.25), (x, y, 0.5)]:
        results = fused(*map(cupy.asarray, arguments[:2]), arguments[2])
        assert all(type(each) is cupy.ndarray for each in results)
        assert_same(results, fused(*arguments))
    assert len(fused._repeats) == 2


@pytest.mark.parametrize("dtype", ["float16", ml_dtypes.bfloat16, "float32", "float64"])
def test_every_type_has_the_cpus_bits(cupy, dtype):
    arguments = sample(dtype)
    assert_same(mixture(*map(cupy.asarray, arguments)), mixture(*arguments))


def test_strides_broadcasts_enclosed_arrays_and_out(cupy):
    def scaled(weights):
        return mk.fuse(lambda x, y: (weights * np.hypot(x, y) - np.float32(2),))

    x = sample("float32", 6000)[0].reshape(60, 100)
    on_gpu, out = cupy.asarray(x), cupy.empty((50, 60), "float64")
    (expected,) = scaled(x[:, 0])(x.T[::2], x[1, :50, None])
    (result,) = scaled(on_gpu[:, 0])(on_gpu.T[::2], on_gpu[1, :50, None], out=out)
    assert result is out
    assert_same([out], [expected.astype("float64")])


@pytest.mark.parametrize("count", [16, 60])
def test_many_arrays(cupy, count):
    rows = np.random.default_rng(0).random((count, 4096), "float32")
    total = mk.fuse(lambda *xs: sum(x * (k + 0.1) for k, x in enumerate(xs)))
    assert_same([total(*cupy.asarray(rows))], [total(*rows)])


def test_tensors_stay_tensors(cupy, torch):
    arguments = sample("float32")
    results = mixture(*(torch.as_tensor(x, device="cuda") for x in arguments))
    assert all(type(result) is torch.Tensor for result in results)
    assert_same(map(cupy.asarray, results), mixture(*arguments))


def test_a_number_among_the_arguments_meets_an_enclosed_array(cupy):
    weights = cupy.arange(3, dtype="float32")
    result = mk.fuse(lambda x, a: x + weights * a + a * weights)(weights, 0.5)
    assert_same([result], [2 * weights.get()])


def test_host_arrays_are_not_mixed_in(cupy):
    with pytest.raises(TypeError):
        mk.fuse(np.add)(cupy.ones(3), np.ones(3))


def standardized(x, n):
    y = np.where(n > 0, x, 0) * 2
    y[y > 1] *= 0.5
    y[:3] = 7
    return {"y": (y - y.max())[1:] * (n[1:] >> 1), "whole": (y * 3).astype("int32")}


def test_what_cannot_be_fused_goes_to_cupy(cupy):
    x, n, _ = (each[len(SPECIAL) :] for each in sample("float32"))
    results = mk.fuse(standardized)(cupy.asarray(x), cupy.asarray(n))
    assert_same(results.values(), standardized(x, n).values())


def test_what_cannot_be_fused_goes_to_pytorch(cupy, torch):
    x, n, _ = (each[len(SPECIAL) :] for each in sample("float32"))
    results = mk.fuse(standardized)(*(torch.as_tensor(each, device="cuda") for each in (x, n)))
    assert_same(map(cupy.asarray, results.values()), standardized(x, n).values())
