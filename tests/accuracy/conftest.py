import pytest

from mathkern.accuracy.subject import Subject
from mathkern.catalogue import FUNCTIONS, elementary

QUICK = {"gammainc", "j0", "zeta", *(function.name for function in elementary.DECLARED)}
NAMES = [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in FUNCTIONS]
"""The other special functions have slow references."""


@pytest.fixture(params=["float32", "float64"], scope="session")
def dtype(request):
    return request.param


@pytest.fixture(params=NAMES, scope="session")
def subject(request, dtype):
    """Each function of the catalogue in each type, through its public name."""
    return Subject.named(request.param, dtype)
