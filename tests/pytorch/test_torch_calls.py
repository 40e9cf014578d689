"""Operands of every kind, PyTorch's transforms, and the manual."""

import pickle
import re
import runpy
import warnings
from importlib import import_module
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from mathkern.catalogue import COMPLEX_VALUED, FUNCTIONS
from mathkern.catalogue.derivatives import SLOPES

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def mt(torch):
    return import_module("mathkern.torch")


@pytest.fixture
def ramp(torch, device):
    def make(*shape, dtype=torch.float64):
        return torch.linspace(0.2, 3, int(np.prod(shape)), dtype=dtype, device=device).view(shape)

    return make


def test_every_function_declares_its_derivatives():
    assert SLOPES.keys() - COMPLEX_VALUED.keys() == FUNCTIONS.keys()


def test_importing_mathkern_leaves_torch_alone(python):
    script = """
    import mathkern.catalogue.derivatives
    dir(mk), mk.cuda, mk.fuse
    print("torch" in sys.modules)
    """
    assert python(script) == "False"


def test_types_promote_as_in_pytorch(torch, mt, device):
    dtypes = torch.bool, torch.int64, torch.float16, torch.bfloat16, torch.float32, torch.float64
    tensors = [torch.ones(s, dtype=d, device=device) for d in dtypes for s in ((), (2,))]
    for x, y in product(tensors, [*tensors, 2, 2.5, np.float64(2), torch.tensor(2.0)]):
        found, expected = mt.hypot(x, y), torch.xlogy(x, y)
        assert (found.dtype, found.shape, found.device) == (
            expected.dtype,
            expected.shape,
            x.device,
        )
    assert mt.pown(tensors[-1] * 2, 3).tolist() == [8, 8]
    assert mt.hypot(3, 4).item() == 5


def test_layouts(torch, mt, ramp):
    x = ramp(2, 3, 4, 5)
    views = x.mT, x[:, ::2], x[0, 0, 0].expand(3, 5), x[:0], x[0, 0, 0, 0], (1j * x).conj().imag
    for view in (*views, x.contiguous(memory_format=torch.channels_last)):
        torch.testing.assert_close(mt.sin(view), torch.sin(view))
    assert mt.sin(x.mT).stride() == x.mT.stride()
    for pair in (x.mT, ramp(4)), (ramp(3, 1), ramp(4)), (ramp(1)[0].cpu(), ramp(3)):
        torch.testing.assert_close(mt.arctan2(*pair), torch.atan2(*pair))
        pair = tuple(each.detach().requires_grad_() for each in pair)
        torch.library.opcheck(torch.ops.mathkern.arctan2.default, pair)
    assert mt.hypot(x.to("meta"), 2).shape == x.shape


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_the_ufunc_works_in_the_tensors_memory(torch, mt, monkeypatch, dtype):
    seen, x = [], torch.ones(4, 6, dtype=getattr(torch, dtype), requires_grad=True)[1:, ::2]
    monkeypatch.setattr("mathkern.sin", lambda *arrays: seen.extend(a.ctypes.data for a in arrays))
    result = mt.sin(x)
    assert seen == [x.data_ptr(), result.data_ptr()]


def test_bad_operands(torch, mt, ramp):
    x = ramp(3)
    for call, message in [
        (lambda: mt.sin(x, x), r"sin takes 1 argument\(s\), not 2"),
        (lambda: mt.sin(x * 1j), "takes real tensors and numbers, not torch.complex128"),
        (lambda: mt.sin(np.ones(2)), "not ndarray"),
        (lambda: mt.pown(x, 0.5), "takes an integer"),
        (lambda: mt.ldexp(x, x), "takes an integer"),
        (lambda: mt.sin(x.to(torch.float8_e5m2)), "no kernel for torch.float8_e5m2"),
        (lambda: mt.hypot(x, ramp(4)), "must match"),
        (lambda: mt.hypot(x, x.to("meta")), "and meta"),
        (lambda: mt.hankel1, "has the real elementwise functions"),
    ]:
        with pytest.raises((TypeError, RuntimeError, AttributeError), match=message):
            call()


def test_there_are_no_warnings(mt, ramp):
    with warnings.catch_warnings(action="error"), np.errstate(all="raise"):
        assert mt.log(-ramp(3)).isnan().all()


def test_names(mt):
    assert mt.gammaln is mt.lgamma and pickle.loads(pickle.dumps(mt.stdtr)) is mt.stdtr


def test_gradients_sum_over_broadcast_axes(torch, mt, ramp):
    operands = ramp(2, 1), ramp(1)[0].cpu(), ramp(3) / 4
    assert torch.autograd.gradcheck(mt.betainc, [x.requires_grad_() for x in operands])


def test_writes_in_place(torch, mt, ramp):
    x = ramp(3).requires_grad_()
    mt.exp(x).mul_(2).sum().backward()
    torch.testing.assert_close(x.grad, 2 * x.exp())
    result = mt.exp(changed := x.clone())
    changed += 1
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        result.sum().backward()


def test_modes_without_gradients(torch, mt, ramp):
    x = ramp(3).requires_grad_()
    for mode in torch.no_grad, torch.inference_mode:
        with mode():
            result = mt.hypot(x, x + 1)
        assert not result.requires_grad and result.equal(mt.hypot(x, x + 1))
        assert mt.hypot(x.detach(), result).equal(mt.hypot(x, result.clone()))


def test_vmap(torch, mt, ramp):
    a, x = ramp(4), ramp(3, 4, 2)
    found = torch.vmap(mt.gammainc, (0, 1))(a, x)
    assert found.equal(torch.stack([mt.gammainc(a[k], x[:, k]) for k in range(4)]))
    assert torch.vmap(mt.gammainc, (0, None))(a, x).equal(mt.gammainc(a.view(4, 1, 1, 1), x))
    assert torch.vmap(torch.vmap(mt.sincos), 2, 2)(x)[1].equal(mt.cos(x))


@pytest.mark.parametrize(("outer", "inner"), list(product(["jacrev", "jacfwd"], repeat=2)))
def test_hessians_in_both_modes(torch, mt, ramp, outer, inner):
    def hessian(module, outer, inner):
        def function(x):
            return (module.xlogy(x[0], module.cosh(x)) ** 2).sum()

        return getattr(torch.func, outer)(getattr(torch.func, inner)(function))(ramp(3))

    torch.testing.assert_close(hessian(mt, outer, inner), hessian(torch, "jacrev", "jacrev"))


def test_gradients_for_each_sample(torch, mt, ramp):
    df, t = ramp(5).requires_grad_(), ramp(5)
    (expected,) = torch.autograd.grad(mt.stdtr(df, t).sum(), df)
    torch.testing.assert_close(torch.vmap(torch.func.grad(mt.stdtr))(df, t), expected)


def test_compile(torch, mt, ramp):
    def loss(a, x):
        return (mt.log_gammaincc(a, x.mT).mT * mt.erf(x) + mt.hypot(x, 2.5)).sum()

    compiled = torch.compile(loss, fullgraph=True)
    operands = ramp(1).requires_grad_(), ramp(3, 4).requires_grad_()
    found, expected = (
        (value := function(*operands), *torch.autograd.grad(value, operands))
        for function in (compiled, loss)
    )
    torch.testing.assert_close(found, expected, rtol=1e-9, atol=0)


def test_compile_with_transforms_and_changing_shapes(torch, mt, ramp):
    def slopes(x):
        forward = torch.func.jvp(mt.sin, (x,), (torch.ones_like(x),))[1]
        return forward, torch.vmap(torch.func.grad(mt.sin))(x)

    compiled = torch.compile(slopes, fullgraph=True, backend="aot_eager")
    for x in ramp(3), ramp(5):
        torch.testing.assert_close(compiled(x), (x.cos(), x.cos()))


def test_the_manuals_examples_run(torch):
    page = (ROOT / "docs/torch.md").read_text("utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})


def test_the_example_recovers_its_parameters(torch, device):
    example = runpy.run_path(str(ROOT / "examples/pytorch/censored_t.py"))
    found = example["fit"](example["sample"]().to(device))
    assert found == pytest.approx(example["TRUTH"], rel=0.1)
