"""Compare two commits, with pytest-benchmark:

pytest bench -k float32 --benchmark-autosave --benchmark-compare
"""

from typing import Any

import pytest

from bench import inputs
from mathkern.catalogue import FUNCTIONS


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.benchmark(max_time=0.1)
def test_speed(benchmark: Any, name: str, dtype: str) -> None:
    function = FUNCTIONS[name]
    ours, _ = inputs.pair(
        function, inputs.ordinary(function, dtype), inputs.outputs(function, dtype)
    )
    ours()  # compiles
    benchmark(ours)
