import pytest

from mathkern.formats import BFLOAT16, FLOAT16


@pytest.fixture(params=[FLOAT16, BFLOAT16], ids=lambda format: format.name)
def format(request):
    """Each 16-bit format."""
    if request.param is BFLOAT16:
        pytest.importorskip("ml_dtypes")
    return request.param


@pytest.fixture
def dtype(format):
    return format.dtype
