"""A pickled approximation is users' stored data, so every release must open it."""

import hashlib
import pickle
from pathlib import Path

import numpy as np
import pytest


@pytest.mark.parametrize(
    ("dtype", "digest"), [("float32", "9c493e67dc36635b"), ("float64", "8d35fa63dfcf4dc5")]
)
def test_the_first_format_keeps_its_bits(dtype, digest):
    """It is `mk.approximate("j0(x) + 2", (0, 20))` of release 0.1."""
    stored = pickle.loads(Path(__file__).with_name("approximation-1.pickle").read_bytes())
    x = (np.arange(20 * 1024 + 1) / 1024).astype(dtype)
    assert hashlib.sha256(stored(np.append(x, x[1:] / 3)).tobytes()).hexdigest()[:16] == digest
    assert "16 pieces" in stored.fit.to_table()
    assert f"{stored.error[dtype].ulps:.3g} ULP" in str(stored.error[dtype])
    assert pickle.loads(pickle.dumps(stored)) is stored
