"""Every function: its bits, its registration, and its first and second derivatives."""

from importlib import import_module

import mpmath
import numpy as np
import pytest

import mathkern as mk
from mathkern.catalogue import FUNCTIONS
from mathkern.formats import FORMATS

torch = pytest.importorskip("torch")
mt = import_module("mathkern.torch")

every_function = pytest.mark.parametrize("name", FUNCTIONS)

DIFFERENTIABLE = [name for name, function in FUNCTIONS.items() if "f" in function.outputs]

LACKING = {
    **dict.fromkeys(("jv", "yv", "iv", "ive", "kv", "kve", "polygamma"), "its order"),
    **dict.fromkeys(("pdtr", "pdtrc"), "its count"),
    "zeta": "s",
}
"""These have no derivative in their first argument."""


def draw(name, device, dtype=torch.float64, size=3):
    """From the middle of the ordinary ranges. Each that can requires a gradient."""
    function, random, tensors = FUNCTIONS[name], np.random.default_rng(1), []
    for k, (kind, (low, high)) in enumerate(zip(function.inputs, function.ordinary, strict=True)):
        values = low + (high - low) * random.uniform(0.1, 0.9, size)
        if kind != "f" or (name, k) == ("polygamma", 0):
            values = np.rint(values)
        tensor = torch.tensor(values, device=device).to(dtype if kind == "f" else torch.int64)
        tensors.append(tensor.requires_grad_(kind == "f" and (k > 0 or name not in LACKING)))
    return tensors


def as_array(tensor):
    name = str(tensor.dtype).removeprefix("torch.")
    dtype = FORMATS[name].dtype if name in FORMATS else name
    return tensor.detach().cpu().double().numpy().astype(dtype)


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


def assert_same_bits(name, tensors):
    with np.errstate(all="ignore"):
        expected = as_tuple(getattr(mk, name)(*map(as_array, tensors)))
    for result, array in zip(as_tuple(getattr(mt, name)(*tensors)), expected, strict=True):
        assert result.device == tensors[0].device
        assert as_array(result).tobytes() == array.tobytes()


@every_function
def test_the_bits_are_the_ufuncs(name, device):
    assert_same_bits(name, draw(name, device, size=100))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize("name", ["erf", "hypot", "mix", "frexp", "pown", "isnormal", "gammainc"])
def test_narrow_types(name, dtype, device):
    """The gradient is the float64 one, rounded."""
    tensors = draw(name, device, getattr(torch, dtype), size=100)
    assert_same_bits(name, tensors)
    if name != "isnormal":
        wide = [x.double() if x.is_floating_point() else x for x in tensors]
        found, expected = (
            torch.autograd.grad(as_tuple(getattr(mt, name)(*each))[0].sum(), tensors[0])
            for each in (tensors, wide)
        )
        torch.testing.assert_close(
            found, expected, rtol=max(torch.finfo(found[0].dtype).eps, 2e-6), atol=1e-30
        )


@every_function
def test_opcheck(name, device):
    torch.library.opcheck(getattr(torch.ops.mathkern, name).default, tuple(draw(name, device)))


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_gradcheck(name, device):
    function, tensors = getattr(mt, name), draw(name, device)
    options = {"fast_mode": True, "atol": 1e-7, "rtol": 1e-5}
    assert torch.autograd.gradcheck(function, tensors, check_forward_ad=True, **options)
    assert torch.autograd.gradgradcheck(function, tensors, **options | {"rtol": 1e-3})


@pytest.mark.parametrize("name", LACKING)
def test_a_derivative_that_we_lack_is_an_error(name, device):
    first, second = draw(name, device)
    function, message = getattr(mt, name), f"{name} has no derivative in {LACKING[name]}"
    with pytest.raises(NotImplementedError, match=message):
        torch.func.jvp(lambda first: function(first, second), (first,), (torch.ones_like(first),))
    result = function(first.requires_grad_(), second)
    with pytest.raises(NotImplementedError, match=message):
        result.sum().backward()


def assert_slopes_are_exact(name, tensors):
    """Against a central difference of the catalogue's definition, in mpmath."""
    mp, exact = mpmath.mp.clone(), FUNCTIONS[name].exact
    mp.dps = 70
    result = as_tuple(getattr(mt, name)(*tensors))[0]
    for k, tensor in enumerate(tensors):
        if tensor.requires_grad:
            (slope,) = torch.autograd.grad(result, tensor, retain_graph=True)
            point = [mp.mpf(x.item()) for x in tensors]
            step = (abs(point[k]) or 1) * mp.mpf(10) ** -25
            up, down = (
                as_tuple(exact(mp, *point[:k], point[k] + h, *point[k + 1 :]))[0]
                for h in (step, -step)
            )
            expected = float((up - down) / (2 * step))
            assert slope.item() == pytest.approx(expected, rel=1e-11, abs=0), k


CLOSED_FORMS = [
    name for name in DIFFERENTIABLE if not FUNCTIONS[name].family.endswith(("_gamma", "_beta"))
]


@pytest.mark.parametrize("name", [*CLOSED_FORMS, "pdtr", "pdtrc"])
def test_an_ordinary_slope(name, device):
    if FUNCTIONS[name].arithmetic:  # exactly linear, so that float64 differences are enough
        assert torch.autograd.gradcheck(getattr(mt, name), draw(name, device), atol=1e-7, rtol=1e-7)
    else:
        assert_slopes_are_exact(name, draw(name, device, size=1))


HARD = {
    "log_ndtr": [-1e5, -40, 0, 30],
    "ndtri": [1e-300, 1 - 1e-15],
    "ndtri_exp": [-1e10, -1e-200],
    "erfcinv": [1e-300],
    "erfinv": [1 - 1e-15],
    "erfc": [26],
    "erfcx": [-20, 29.9, 30.1, 1e9],
    "dawsn": [-30.1, 29.9, 1e9],
    "exprel": [-1e6, -0.06, 0, 1e-9, 0.07, 700],
    "expm1": [-40],
    "tanh": [-25],
    "expit": [-600, 50],
    "softplus": [-600],
    "arcsin": [1 - 1e-15],
    "arcsinh": [1e200],
    "arccosh": [1 + 1e-15, 1e200],
    "expi": [712],
    "j1": [0, 1e-7],
    "i1": [0, -700],
    "i0e": [-1e9, 6000, 7000],
    "i1e": [1e-9, -3, 1e9],
    "k0e": [1e-9, 7000, 1e9],
    "k1e": [1e-9, 1e9],
    "ive": [(2.5, 1e9), (2, -3)],
    "kve": [(2.5, 1e9)],
    "jv": [(1, 0), (0.25, 1e-9)],
    "betaln": [(1e12, 0.5), (999, 1), (1001, 1), (-2.5, 0.75)],
    "binom": [(1e10, 3), (7.5, 9)],
    "poch": [(1e10, 0.5), (3, 1e-12)],
    "voigt_profile": [(3, 1, 1e-20), (9, 1, 0.1), (43, 1, 0.1), (1e6, 2, 3), (1, 1e-3, 2)],
    "arctan2": [(1e-200, -3e-200)],
    "logaddexp": [(-1000, -1030), (5, 5)],
}


@pytest.mark.parametrize(("name", "point"), [(n, p) for n, ps in HARD.items() for p in ps], ids=str)
def test_a_slope_where_the_plain_formula_fails(name, point, device):
    tensors = [torch.tensor(x, dtype=torch.float64, device=device) for x in as_tuple(point)]
    for tensor in tensors[name in LACKING :]:
        tensor.requires_grad_()
    assert_slopes_are_exact(name, tensors)


@pytest.mark.parametrize(
    ("name", "x", "expected"),
    [("log_ndtr", -1e8, -1), ("log_ndtr", 50, 0), ("tanh", 800, 0), ("exprel", 0, 1 / 3)],
)
def test_a_second_derivative_in_a_tail(name, x, expected, device):
    second = torch.func.grad(torch.func.grad(getattr(mt, name)))
    found = second(torch.tensor(x, dtype=torch.float64, device=device))
    assert found.item() == pytest.approx(expected, rel=1e-12)
