import pytest

from mathkern.cuda import libraries


@pytest.fixture(scope="session")
def cupy():
    try:
        return libraries.cupy()
    except RuntimeError as error:
        pytest.skip(f"needs a GPU: {error}")


@pytest.fixture(scope="session")
def torch(cupy):
    module = pytest.importorskip("torch")
    if not module.cuda.is_available():
        pytest.skip("needs a build of PyTorch with CUDA")
    return module
