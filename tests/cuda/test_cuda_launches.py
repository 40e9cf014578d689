"""How a call walks its operands, followed here on NumPy's arrays."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mathkern as mk
from mathkern.catalogue import UFUNCS
from mathkern.compiler.promotion import Rules
from mathkern.cuda.launches import prepare
from mathkern.cuda.walks import reciprocal

BLOCK = np.arange(4 * 6 * 10, dtype=np.float32).reshape(4, 6, 10)
ROWS = BLOCK.reshape(20, 12)


def prepared(name, *operands, devices=(0, 0, 0)):
    facts = [
        (x.dtype, x.shape, x.strides, device, None) if isinstance(x, np.ndarray) else x
        for x, device in zip(operands, devices, strict=False)
    ]
    return prepare(lambda: Rules(getattr(mk, name), UFUNCS[name], False), *facts)


def addresses(call, operand):
    """The offsets that the GPU's threads compute from the kernel's parameters."""
    index, rank = np.arange(call.count), call.variant.rank
    if not rank:
        return index * call.variant.stored[operand].itemsize
    bits, (_, *layout), offset = call.variant.index_bits, call.layout, 0
    *strides, outermost = layout[3 * (rank - 1) + rank * operand :][:rank]
    for axis, stride in enumerate(strides):
        length, *divisor = layout[3 * axis :][:3]
        outer = divide(index, *divisor, bits)
        index, offset = outer, offset + (index - outer * length) * stride
    return offset + index * outermost


def divide(n, multiplier, shift, bits):
    return n * (multiplier % 2**bits) >> bits >> shift


@pytest.mark.parametrize("bits", [32, 64])
@given(data=st.data())
def test_a_reciprocal_divides_exactly_up_to_the_last_index(bits, data):
    last = 2 ** (bits - 1) - 1
    beside_power = st.builds(lambda k, d: 2**k + d, st.integers(2, bits - 2), st.integers(-2, 1))
    divisor = data.draw(st.integers(2, last) | beside_power)
    multiplier, shift = reciprocal(divisor, bits)
    assert -last - 1 <= multiplier < 0
    for n in (0, divisor - 1, divisor, last - last % divisor - 1, last - last % divisor, last):
        assert divide(n, multiplier, shift, bits) == n // divisor


@pytest.mark.parametrize(
    ("x", "y", "repeated"),
    [
        (BLOCK, BLOCK[1, 1, 1, ...], (1,)),
        (ROWS, ROWS[0], ()),
        (ROWS[:, :1], ROWS[0], (0,)),
        (ROWS[:, :8], ROWS[:, 4:], ()),
        (ROWS[:, :6], ROWS[:, :6], None),  # a vector would cross from one row to the next
        (BLOCK[..., :8], BLOCK[..., :8], None),  # every other row is misaligned
        (ROWS, ROWS[:, ::-1], None),
    ],
)
def test_rows_go_in_vectors_just_when_all_are_whole_and_aligned(x, y, repeated):
    variant = prepared("hypot", x, y, None).variant
    assert (variant.repeated if variant.vectors else None) == repeated


@pytest.mark.parametrize("axis", range(3))
def test_an_empty_axis_needs_no_walk(axis):
    empty = BLOCK[::2, ::2, ::2][(slice(None),) * axis + (slice(0),)]
    call = prepared("hypot", empty, empty[:1], None)
    assert (call.count, call.variant.rank) == (0, 0)


@pytest.mark.parametrize(("rows", "bits"), [(2**27, 32), (2**27 + 1, 64)])
def test_offsets_past_two_gibibytes_get_wide_indices(rows, bits):
    x = np.broadcast_to(ROWS[0, :4], (rows, 4))
    assert prepared("exp", x, None).variant.index_bits == bits


@pytest.mark.parametrize(
    ("x", "y", "rank"),
    [
        (BLOCK, BLOCK, 0),
        (BLOCK.T, BLOCK.T, 0),
        (BLOCK.transpose(1, 2, 0), BLOCK.transpose(1, 2, 0), 0),
        (BLOCK[0, 0, 0, ...], BLOCK[1:2, 1:2, 1:2], 0),
        (BLOCK[..., ::2], BLOCK[::-1, ::-1, ::-2], 1),
        (BLOCK, BLOCK[1, 1, 1, ...], 1),
        (BLOCK, BLOCK[0, 0], 2),
        (BLOCK[:, :1, :1], BLOCK[0], 2),
        (BLOCK[:, :3, :4], BLOCK[:, 3:, 6:], 3),
        (BLOCK[:, :4, :4], BLOCK[:, :4, :4].T, 3),
    ],
)
def test_each_result_meets_its_own_arguments(x, y, rank):
    call = prepared("hypot", x, y, None)
    assert call.variant.rank == rank
    for k, (view, expected) in enumerate(zip((x, y), np.broadcast_arrays(x, y), strict=True)):
        first = view.ctypes.data - BLOCK.ctypes.data
        result = np.empty(call.shape, np.float32)
        places = (first + addresses(call, k)) // 4
        result.reshape(-1)[addresses(call, 2) // 4] = BLOCK.reshape(-1)[places]
        np.testing.assert_array_equal(result.transpose(call.axes or range(result.ndim)), expected)


@pytest.mark.parametrize("other", [float, int, bool, np.float64, np.int8, np.int32])
@pytest.mark.parametrize("dtype", ["float16", "float32", "int8", "int64"])
def test_result_types_are_the_ufuncs(dtype, other):
    x = np.ones(3, dtype)
    assert (
        prepared("arctan2", x, other, None).variant.loop.dtypes[-1] == mk.arctan2(x, other(1)).dtype
    )


@pytest.mark.parametrize(
    ("operands", "error", "message"),
    [
        ((BLOCK, BLOCK[:, :, :3], None), ValueError, "broadcast"),
        ((BLOCK, float, BLOCK[0]), ValueError, "out has shape"),
        ((BLOCK, float, BLOCK.astype(int)), TypeError, "cannot store float32"),
        ((BLOCK, float, np.broadcast_to(BLOCK[0], BLOCK.shape)), ValueError, "share their memory"),
        ((BLOCK.astype(object), float, None), TypeError, "real and complex numbers"),
        ((BLOCK.astype(np.int64), int, None), TypeError, "no GPU kernel for int64"),
    ],
)
def test_a_refusal_names_its_cause(operands, error, message):
    with pytest.raises(error, match=message):
        prepared("power", *operands)


def test_a_complex_result_needs_a_complex_output():
    z = BLOCK.astype(np.complex64)
    assert str(prepared("sqrt", z, z.astype(complex)).variant.loop) == "csqrt-complex64"
    with pytest.raises(TypeError, match="cannot store complex64"):
        prepared("exp", z, BLOCK)
    with pytest.raises(TypeError, match="no GPU kernel for float32: use CuPy's"):
        prepared("sqrt", BLOCK, None)


def test_operands_must_share_a_device():
    with pytest.raises(ValueError, match="different GPUs"):
        prepared("power", BLOCK, BLOCK, None, devices=(0, 1, 0))


def test_a_wrong_number_of_operands_is_refused():
    for arguments, out in [((), None), ((1, 2, 3), None), ((1, 2), 3), ((1,), (2, 3))]:
        with pytest.raises(TypeError, match="takes 1 input"):
            mk.cuda.sin(*arguments, out=out)
