"""`make test-torch` runs these tests, on each device that PyTorch has.

The folder is not named `torch`, since `import torch` would then find it.
"""

import pytest


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request):
    torch = pytest.importorskip("torch")
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return request.param
