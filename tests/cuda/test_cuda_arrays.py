"""Calls on a GPU, against the ufuncs. `bench/gpu.py` checks every function and type."""

import ml_dtypes
import numpy as np
import pytest

import mathkern as mk
from mathkern.cuda.launches import TABULATE_FROM

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

FLOATS = ["float16", "bfloat16", "float32", "float64"]


def sample(shape, dtype="float32"):
    return np.random.default_rng(0).uniform(0, 9, shape).astype(dtype)


def assert_same(result, expected):
    result, expected = result.get(), np.asarray(expected)
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(result.astype(complex), expected.astype(complex))


@pytest.mark.parametrize("dtype", FLOATS)
def test_any_length_and_alignment_writes_only_its_own_elements(cupy, dtype):
    x = sample(TABULATE_FROM + 40, dtype)
    on_gpu = cupy.asarray(x)
    for start in (0, 1, 8):
        for count in (0, 1, 7, 1023, 1024, 2049, 40000, TABULATE_FROM + 21):
            part, expected = slice(start, start + count), np.zeros_like(x)
            out = cupy.asarray(expected)
            mk.cuda.log(on_gpu[part], out=out[part])
            mk.log(x[part], out=expected[part])
            assert out.get().tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    "views",
    [
        lambda a: (a.T, a.T),
        lambda a: (a[::-1, :, ::2], a[:, ::-1, 1::2]),
        lambda a: (a, a[0, 0]),
        lambda a: (a[:, :1, :1], a[0]),
        lambda a: (a[:, ::-2, 8:32], a[:, :15, 3:4]),
        lambda a: (a[..., 1:33], a[..., :32]),
        lambda a: (a[..., :7], a[::-1, :, 8:15]),
        lambda a: (a[1, 2, 3, ...], a[3, 2, 1, ...]),
        lambda a: (a[:0], a[0]),
        lambda a: (a, 2.5),
        lambda a: (-3, a),
        lambda a: (a, np.float64(0.1)),
    ],
)
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_strides_broadcasts_and_scalars(cupy, views, dtype):
    x = sample((7, 30, 40), dtype)
    assert_same(mk.cuda.arctan2(*views(cupy.asarray(x))), mk.arctan2(*views(x)))


@pytest.mark.parametrize("columns", [slice(0, 4096), slice(1, 4097), slice(0, 4099)])
def test_rows_of_a_large_array_leave_the_rest_alone(cupy, columns):
    x = sample((TABULATE_FROM // 4096 + 3, 4104), "float16")
    on_gpu = cupy.asarray(x)
    mk.cuda.log(on_gpu[:, columns], out=on_gpu[:, columns])
    mk.log(x[:, columns], out=x[:, columns])
    assert on_gpu.get().tobytes() == x.tobytes()


@pytest.mark.parametrize("length", [4096, 4099])
def test_a_broadcast_to_more_than_two_gibibytes(cupy, length):
    column, row = sample((2**18 + 1, 1), "float16"), sample(length, "float16")
    result = mk.cuda.arctan2(cupy.asarray(column), cupy.asarray(row))
    assert_same(result[::-1023], mk.arctan2(column[::-1023], row))


@pytest.mark.parametrize("dtype", FLOATS)
def test_scalar_exponents(cupy, dtype):
    x = (sample(3000) - 1).astype(dtype)
    for exponent in (2, 0.5, -1, 0.1, True):
        assert_same(mk.cuda.power(cupy.asarray(x), exponent), mk.power(x, exponent))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int16", "uint32", "int64", "uint64"])
def test_integers_promote_as_in_numpy(cupy, dtype):
    x = np.array([0, 1, -1, 100, -100, 2**62 + 1]).astype(dtype)
    assert_same(mk.cuda.arcsinh(cupy.asarray(x)), mk.arcsinh(x))
    if dtype != "uint64":
        assert_same(mk.cuda.ldexp(np.float32(3), cupy.asarray(x)), mk.ldexp(np.float32(3), x))


@pytest.mark.parametrize("other", FLOATS)
def test_conversions_keep_subnormals(cupy, other):
    x = np.array([1e-45, 1e-39, 1e-7, 1 + 2.0**-11, 3e38], np.float32)
    y, out = x.astype(other), cupy.empty(5, other)
    assert_same(mk.cuda.hypot(cupy.asarray(x), cupy.asarray(y)), mk.hypot(x, y))
    assert mk.cuda.hypot(cupy.asarray(x), np.float64(0), out=out) is out
    assert_same(out, y)


@pytest.mark.parametrize(
    "views",
    [
        lambda a: (a, a),
        lambda a: (a[1:], a[:-1]),
        lambda a: (a[:-1], a[1:]),
        lambda a: (a.T, a),
        lambda a: (a[::-1], a),
        lambda a: (a[0], a),
    ],
)
def test_an_output_may_overlap_an_input(cupy, views):
    x = sample((2000, 2000))
    on_gpu = cupy.asarray(x)
    mk.cuda.sin(*views(on_gpu))
    mk.sin(*views(x))
    assert_same(on_gpu, x)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_numbers(cupy, dtype):
    parts = sample(6002, np.finfo(dtype).dtype) - 4
    on_gpu = cupy.asarray(parts)
    for view in (
        lambda a: a.view(dtype),
        lambda a: a[1:-1].view(dtype),  # aligned only as its parts are
        lambda a: a[2:].view(dtype).reshape(50, 60)[::-1, 2:42],
        lambda a: a.view(dtype)[::3],
    ):
        assert_same(mk.cuda.exp(view(on_gpu)), mk.exp(view(parts)))
    for other in ("complex64", "complex128"):
        out = mk.cuda.sqrt(on_gpu.view(dtype), out=cupy.empty(3001, other))
        assert_same(out, mk.sqrt(parts.view(dtype)).astype(other))


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_powers_of_scalars_and_real_arrays(cupy, dtype):
    z = (sample((30, 80), np.finfo(dtype).dtype) - 4).view(dtype)
    for operands in (
        lambda a: (a, 3),
        lambda a: (a, -0.5 - 2j),
        lambda a: (2j, a.real),
        lambda a: (a[:, :1], a[0]),
        lambda a: (a, np.complex128(0.3 + 1j)),
    ):
        assert_same(mk.cuda.power(*operands(cupy.asarray(z))), mk.power(*operands(z)))


def test_complex_tensors(torch):
    z = sample(100).view(np.complex64)
    tensor = torch.tensor(z, device=0)
    assert mk.cuda.log(tensor).tolist() == mk.log(z).tolist()
    with pytest.raises(TypeError, match="resolve_conj"):
        mk.cuda.log(tensor.conj())


def test_cupy_takes_over_the_ordinary_ufuncs(cupy):
    x = cupy.asarray(sample(1000))
    assert_same(mk.sin(x), cupy.sin(x).get())


def test_two_results(cupy):
    x = sample(100)
    out = cupy.empty(100, np.int64)
    fraction, exponent = mk.cuda.frexp(cupy.asarray(x), out=(None, out))
    assert exponent is out
    assert_same(fraction, np.frexp(x)[0])
    assert_same(exponent, np.frexp(x)[1].astype(np.int64))


def test_more_than_2_to_the_32_elements(cupy):
    if cupy.cuda.Device().mem_info[0] < 12 << 30:
        pytest.skip("needs 12 GiB of GPU memory")
    x = cupy.zeros((1 << 32) + 5, np.float16)
    mk.cuda.cos(x, x)
    mk.cuda.hypot(x, x, x)
    mk.cuda.mix(x[::-1], 0, 0.5, x[::-1])
    assert x.min() == x.max() == np.float16(0.5**0.5)


def test_cupy_calls_go_to_the_current_stream(cupy):
    x, out = cupy.ones(10), cupy.zeros(10)
    mk.cuda.exp(x)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        mk.cuda.exp(x, out=out)
        graph = stream.end_capture()
        assert not out.any()
        graph.launch()
        assert_same(out, mk.exp(np.ones(10)))


def test_torch_calls_go_to_the_current_stream(torch):
    x, graph = torch.zeros(10, device=0), torch.cuda.CUDAGraph()
    mk.cuda.exp2(x)
    with torch.cuda.graph(graph):
        result = mk.cuda.exp2(x)
    x.fill_(3)
    graph.replay()
    assert result.tolist() == [8] * 10


@pytest.mark.parametrize("dtype", FLOATS)
def test_tensors_give_tensors(torch, dtype):
    x = sample((30, 40), ml_dtypes.bfloat16).astype(dtype)
    tensor = torch.tensor(x.astype(float), dtype=getattr(torch, dtype), device=0).T
    result = mk.cuda.power(tensor, 0.3)
    assert (result.dtype, result.device) == (tensor.dtype, tensor.device)
    assert result.stride() == tensor.stride()
    assert result.tolist() == mk.power(x.T, 0.3).astype(float).tolist()
    assert mk.cuda.isnormal(tensor[0, 0]).item() is True


def test_gradients_are_never_silently_wrong(torch):
    weight, x = torch.nn.Parameter(torch.ones(3, device=0)), torch.ones(3, device=0)
    with pytest.raises(ValueError, match="no gradients"):
        mk.cuda.exp(weight)
    with torch.no_grad():
        assert mk.cuda.log(weight).tolist() == [0, 0, 0]
    with torch.inference_mode():
        temporary = x.clone()
        assert mk.cuda.log(temporary, out=temporary).tolist() == [0, 0, 0]
    loss = (weight * x).sum()
    mk.cuda.exp(x, out=x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_what_is_not_on_the_gpu_is_refused(cupy, torch):
    x = cupy.ones(3)
    for operands, message in [
        ((np.ones(3), x), "not a NumPy array"),
        ((torch.ones(3), 1), "not a tensor on cpu"),
        (([1, 2, 3], x), "not list"),
        ((1, 2), "not numbers alone"),
        ((x, x, np.ones(3)), "not ndarray for out"),
        ((x, torch.ones(3, device=0)), "cannot mix"),
    ]:
        with pytest.raises(TypeError, match=message):
            mk.cuda.hypot(*operands)


def test_a_tensor_with_no_data_of_its_own_or_with_a_tangent_is_refused(torch):
    class Wrapper(torch.Tensor):
        @classmethod
        def __torch_dispatch__(cls, *_):
            return NotImplemented

    x = torch.ones(8, device="cuda")
    with pytest.raises(TypeError, match="a Wrapper stands for others"):
        mk.cuda.exp(torch.Tensor._make_wrapper_subclass(Wrapper, x.shape, device=x.device))
    with torch.autograd.forward_ad.dual_level():
        assert mk.cuda.exp(torch.nn.Parameter(x, requires_grad=False)).shape == x.shape
        with pytest.raises(ValueError, match="has a tangent"):
            mk.cuda.exp(torch.autograd.forward_ad.make_dual(x, x))
    part = x[4:]
    x.untyped_storage().resize_(0)
    with pytest.raises(TypeError, match="no storage"):
        mk.cuda.exp(part)
