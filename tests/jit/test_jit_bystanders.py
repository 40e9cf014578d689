"""Numba code that does not call mathkern is compiled as if mathkern were not there."""

import numba
import numpy as np
import pytest

import mathkern as mk

X = np.arange(6.0).reshape(2, 3)


@pytest.mark.parametrize("term", [numba.njit(lambda v: v), mk.degrees], ids=["other", "ours"])
def test_a_gufunc_iterates_over_strided_data_that_is_typed_as_contiguous(term):
    @numba.guvectorize(["(float64[::1], float64[::1])"], "(n)->()")
    def total(x, out):
        out[0] = 0
        for v in x:
            out[0] += term(v)
        for v, w in zip(x, x):  # noqa: B905
            out[0] += v * w

    for x in (X, X.T, X[:, ::-1], np.broadcast_to(2.0, (2, 300_000))):
        expected = (np.degrees(x) if term is mk.degrees else x) + x * x
        np.testing.assert_allclose(total(x), expected.sum(axis=1), rtol=1e-9)


COMPILED = """
import re, sys, numba, numpy as np
if sys.argv[1:]:
    import mathkern as mk
    numba.njit(lambda x: mk.exp(x) + 1)(np.ones(3))  # by now every hook is in place

@numba.njit(fastmath=True)
def other(x, y):
    total = (x * y + np.exp(x))[0]
    for v in x:
        total += v
    for v, w in zip(x, y):
        total += v * w
    return total

other(np.ones(3), np.ones(3))
text = other.inspect_llvm(other.signatures[0])
print(re.findall(r"= (\\w+)", text[text.index("define") :].partition("\\n}")[0]))
"""


def test_the_instructions_of_other_code_are_the_same(python, tmp_path):
    (program := tmp_path / "program.py").write_text(COMPILED)
    script = "import subprocess; subprocess.run([sys.executable, {!r}, *{}], check=True)"
    alone, beside = (python(script.format(str(program), words)) for words in ([], ["mathkern"]))
    assert "fadd" in alone and beside == alone


def test_a_missing_private_name_fails_only_the_use_of_mathkern_inside_numba(python):
    script = """
        import subprocess
        subprocess.run([sys.executable, "-Werror", "-c", '''if True:
            import numba, numpy as np
            from numba.core import caching, codegen
            del caching.IndexDataCacheFile.load
            import mathkern as mk
            assert not hasattr(codegen.CPUCodeLibrary._optimize_final_module, "__wrapped__")
            print(mk.exp(0.0), numba.njit(lambda x: np.exp(x))(0.0))
            for attempt in (numba.njit(lambda: mk.sin(1.0)), mk.patch_numba):
                try:
                    attempt()
                except Exception as error:
                    print(error)
        '''], check=True)
    """
    output = python(script)
    assert output.startswith("1.0 1.0")
    assert output.count("this release of numba (IndexDataCacheFile has no load)") == 2


def test_a_hooked_method_still_takes_keywords(tmp_path):
    file = numba.core.caching.IndexDataCacheFile(str(tmp_path), "name", "stamp")
    file.save(key="key", data="data")
    assert file.load(key="key") == "data"
