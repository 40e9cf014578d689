"""mathkern inside users' kernels, in CUDA C++ and in numba-cuda."""

import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import mathkern as mk

PAGE = (Path(__file__).parents[2] / "docs" / "gpu.md").read_text("utf-8")
X = np.array([1e-42, 1e-30, 0.3, 2, 77, 1e30], np.float32)

needs_numba_cuda = pytest.mark.skipif(not find_spec("numba_cuda"), reason="needs numba-cuda")


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(scope="module")
def linked(tmp_path_factory):
    """The manual's CUDA C++ example, built by the manual's commands."""
    if not shutil.which("nvcc"):
        pytest.skip("needs the CUDA toolkit")
    folder = tmp_path_factory.mktemp("linked")
    (folder / "kernel.cu").write_text(*examples("cpp"))
    commands = examples("sh")[-1].replace("python ", f"'{sys.executable}' ")
    subprocess.run(["sh", "-ec", commands], cwd=folder, check=True)
    return folder / "kernel.cubin"


def test_cuda_cpp_links_the_device_functions(linked):
    assert b"mathkern_sincos_float32" in linked.read_bytes()


def test_linked_functions_give_the_cpus_bits(cupy, linked):
    x, cosine = cupy.asarray(X), cupy.empty_like(X)
    cupy.RawModule(path=str(linked)).get_function("spiral")((1,), (len(X),), (x, cosine))
    expected = mk.sincos(mk.cbrt(X))
    assert (x.get().tobytes(), cosine.get().tobytes()) == tuple(y.tobytes() for y in expected)


@needs_numba_cuda
def test_the_manuals_examples_run(torch):
    names = {}
    for example in examples("python"):
        exec(example, names)
    assert names["y"].get().tobytes() == mk.softplus(names["x"].get()).tobytes()


@needs_numba_cuda
@pytest.mark.parametrize("fastmath", [False, True])
def test_cuda_jit_gives_the_ufuncs_bits_and_types(cupy, fastmath):
    from numba import cuda

    @cuda.jit("void(float32[:], float32[:, :], float64[:])", fastmath=fastmath)
    def kernel(x, out, wide):
        k = cuda.grid(1)
        out[0, k], out[1, k] = mk.sincos(x[k])
        out[2, k] = mk.power(mk.power(x[k], 1.01), 1)
        out[3, k] = mk.ldexp(mk.correctly_rounded.erf(x[k]), 1)
        wide[k] = mk.hypot(x[k], wide[k]) if mk.isnormal(x[k]) or k == 0 else -1

    out, wide = cupy.zeros((4, len(X)), X.dtype), cupy.zeros(len(X))
    kernel[1, len(X)](cupy.asarray(X), out, wide)
    expected = [*mk.sincos(X), mk.power(X, 1.01), mk.ldexp(mk.correctly_rounded.erf(X), 1)]
    assert out.get().tobytes() == np.array(expected).tobytes()
    assert wide.get().tolist() == X.tolist()


@needs_numba_cuda
def test_cuda_jit_infers_the_ufuncs_types_and_names_a_wrong_one():
    from numba import cuda, types

    def result_type(function, *arguments):
        return cuda.compile_ptx(function, arguments, device=True, cc=(8, 0))[1]

    assert result_type(lambda x: mk.power(x, 2.5), types.float32) == types.float32
    assert result_type(lambda x: mk.clamp(x, -np.pi, np.pi), types.float32) == types.float32
    assert result_type(lambda x: mk.exp(x), types.int32) == types.float64
    assert result_type(lambda x: mk.frexp(x)[1], types.float64) == types.int32
    assert result_type(lambda x: mk.exp(x), types.complex64) == types.complex64
    with pytest.raises(Exception, match=r"mathkern\.power has no GPU kernel for int32"):
        result_type(lambda x: mk.power(x, x), types.int32)
    with pytest.raises(Exception, match=r"mathkern\.exp takes one real number"):
        result_type(lambda x: mk.exp(x), types.float32[:])


@needs_numba_cuda
@pytest.mark.parametrize("imports", ["from numba import cuda; mk.sin", "mk.sin; import numba.cuda"])
def test_numba_cuda_may_be_imported_first_or_last(imports):
    program = f"""if True:
        import mathkern as mk; {imports}
        from numba import cuda, float32
        print(cuda.compile_ptx(lambda x: mk.sin(x), (float32,), device=True, cc=(8, 0))[0])"""
    assert b"fma.rn.f32" in subprocess.check_output([sys.executable, "-c", program])
