import pytest

from mathkern.accuracy.subject import Subject
from mathkern.catalogue import FUNCTIONS


@pytest.fixture(params=["float32", "float64"], scope="session")
def dtype(request):
    return request.param


@pytest.fixture(params=FUNCTIONS, scope="session")
def subject(request, dtype):
    """Each function of the catalogue in each type, through its public name."""
    return Subject.named(request.param, dtype)
