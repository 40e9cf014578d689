"""Loops whose operands are complex in part, or that have several complex arguments."""

import numpy as np
import pytest

from mathkern.accuracy.parts import in_parts
from mathkern.catalogue import UFUNCS, Function
from mathkern.kernels.declaration import Kernel
from mathkern.startup import first_use
from mathkern.ufuncs import factory

CASES = {
    "ff->c": (lambda x, y: (x + y, x - y), lambda x, y: (x + y) + 1j * (x - y)),
    "cc->c": (lambda a, b, c, d: (a + d, b - c), lambda z, w: z - 1j * w),
}


@pytest.mark.parametrize("operands", CASES)
def test_arrays_and_scalars(operands, monkeypatch):
    body, expected = CASES[operands]
    signature = operands.replace("c", "ff")
    function = Function(
        f"mixed_{operands[:2]}", "", "", (), expected,
        signature=signature, complex_signature=operands, define=lambda: Kernel(body),
    )  # fmt: skip
    monkeypatch.setitem(UFUNCS, function.name, function)
    ufunc = first_use(factory._make, function.name, function)
    assert (ufunc.nin, ufunc.nout) == (2, 1)
    parts = np.random.default_rng(0).normal(size=(signature.index("-"), 301))
    ours, theirs = (in_parts(each, operands) for each in (ufunc, expected))
    assert np.array_equal(ours(*parts), theirs(*parts))
    x, y = (parts[0], parts[1]) if operands == "ff->c" else parts[::2] + 1j * parts[1::2]
    for arguments in ((x[0], y), (x, y[0]), (x[::3], y[::-3]), (2, 3)):
        result = ufunc(*arguments)
        assert result.dtype == np.complex128
        assert np.array_equal(result, expected(*arguments))
