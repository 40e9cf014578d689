"""How a call walks its operands, followed here on NumPy's arrays."""

import numpy as np
import pytest

import mathkern as mk
from mathkern.catalogue import FUNCTIONS
from mathkern.cuda.plans import plan
from mathkern.jit.rules import Rules

BLOCK = np.arange(4 * 6 * 10, dtype=np.float32).reshape(4, 6, 10)


def planned(name, *operands, devices=(0, 0, 0)):
    facts = [
        (x.dtype, x.shape, x.strides, device, None) if isinstance(x, np.ndarray) else x
        for x, device in zip(operands, devices, strict=False)
    ]
    return plan(lambda: Rules(getattr(mk, name), FUNCTIONS[name], False), *facts)


def addresses(chosen, operand):
    """The offsets that the GPU's threads compute from the kernel's parameters."""
    index, rank = np.arange(chosen.count), chosen.variant.rank
    if not rank:
        return index * chosen.variant.stored[operand].itemsize
    strides, offset = chosen.layout[rank - 1 + rank * operand :][:rank], 0
    for length, stride in zip((*chosen.layout[: rank - 1], chosen.count), strides, strict=True):
        index, coordinate = np.divmod(index, length)
        offset += coordinate * stride
    return offset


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
    chosen = planned("hypot", x, y, None)
    assert chosen.variant.rank == rank
    for k, (given, expected) in enumerate(zip((x, y), np.broadcast_arrays(x, y), strict=True)):
        first = given.ctypes.data - BLOCK.ctypes.data
        result = np.empty(chosen.shape, np.float32)
        places = (first + addresses(chosen, k)) // 4
        result.reshape(-1)[addresses(chosen, 2) // 4] = BLOCK.reshape(-1)[places]
        np.testing.assert_array_equal(result.transpose(chosen.axes or range(result.ndim)), expected)


@pytest.mark.parametrize("other", [float, int, bool, np.float64, np.int8, np.int32])
@pytest.mark.parametrize("dtype", ["float16", "float32", "int8", "int64"])
def test_result_types_are_the_ufuncs(dtype, other):
    x = np.ones(3, dtype)
    assert planned("arctan2", x, other, None).dtypes[-1] == mk.arctan2(x, other(1)).dtype


@pytest.mark.parametrize(
    ("operands", "error", "message"),
    [
        ((BLOCK, BLOCK[:, :, :3], None), ValueError, "broadcast"),
        ((BLOCK, float, BLOCK[0]), ValueError, "out has shape"),
        ((BLOCK, float, BLOCK.astype(int)), TypeError, "cannot store float32"),
        ((BLOCK, float, np.broadcast_to(BLOCK[0], BLOCK.shape)), ValueError, "share their memory"),
        ((BLOCK.astype(complex), float, None), TypeError, "real numbers"),
        ((BLOCK, complex, None), TypeError, "no GPU kernel for complex64"),
        ((BLOCK.astype(np.int64), int, None), TypeError, "no GPU kernel for int64"),
    ],
)
def test_a_refusal_names_its_cause(operands, error, message):
    with pytest.raises(error, match=message):
        planned("power", *operands)


def test_operands_must_share_a_device():
    with pytest.raises(ValueError, match="different GPUs"):
        planned("power", BLOCK, BLOCK, None, devices=(0, 1, 0))


def test_a_wrong_number_of_operands_is_refused():
    for arguments, out in [((), None), ((1, 2, 3), None), ((1, 2), 3), ((1,), (2, 3))]:
        with pytest.raises(TypeError, match="takes 1 input"):
            mk.cuda.sin(*arguments, out=out)
