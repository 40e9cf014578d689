"""Unedited Numba code, compiled with our kernels."""

import math
import sys
from textwrap import dedent

import numba
import numpy as np
import pytest
from numba.core.errors import TypingError
from scipy import special

import mathkern as mk
from mathkern import correctly_rounded
from mathkern.catalogue import FUNCTIONS

X = np.random.default_rng(0).uniform(0.05, 0.95, 4099)


def loop_of(expression, **options):
    names = {"math": math, "np": np, "special": special}
    exec(f"def loop(x, out):\n    for i, v in enumerate(x): out[i] = {expression}", names)
    return numba.njit(names["loop"], **options)


def run(loop, x=X):
    loop(x, out := np.empty_like(x))
    return out


def every_name():
    for name, function in FUNCTIONS.items():
        if function.signature in ("f->f", "ff->f"):
            arguments = "(v)" if function.inputs == "f" else "(v, v * v)"
            spellings = [f"np.{name}"] if isinstance(getattr(np, name, None), np.ufunc) else []
            if function.c_name:
                names = {name, *function.aliases} & set(vars(math)) - {"cbrt", "fmod", "remainder"}
                spellings += [f"math.{each}" for each in names]
            for spelling in spellings:
                yield pytest.param(spelling + arguments, name, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("expression", "name"),
    [("math.exp(v)", "exp"), ("np.cbrt(v)", "cbrt"), ("v ** (v * v)", "power"), *every_name()],
)
def test_a_loop_gets_our_bits_and_vectorizes(expression, name):
    x, ours = (X + (name == "arccosh")).astype("float32"), getattr(mk, name)
    with mk.patch_numba():
        result = run(loop := loop_of(expression), x)
    np.testing.assert_array_equal(result, ours(*(x, x * x)[: ours.nin]))
    assert mk.vectorization(loop)


def test_llvm_does_not_rewrite_the_calls_first():
    """It would make exp10 of the one, and compute the other with the C library."""
    constant = next(v for v in X if math.exp(v) != mk.exp(v))
    with mk.patch_numba():
        result = run(loop_of(f"10.0 ** v if v < 0.5 else math.exp({constant})", fastmath=True))
    np.testing.assert_array_equal(result, np.where(X < 0.5, mk.power(10, X), mk.exp(constant)))


def test_remainders_keep_pythons_meaning():
    with mk.patch_numba():
        result = run(loop := loop_of("(100 * v - 50) % -0.3"))
        with pytest.raises(ZeroDivisionError):
            numba.njit(lambda x, y: x % y)(1.0, 0.0)
    np.testing.assert_array_equal(result, (100 * X - 50) % -0.3)
    assert mk.vectorization(loop)


@pytest.mark.parametrize(
    "compile",
    [numba.njit, numba.vectorize, pytest.param(numba.njit(parallel=True), marks=pytest.mark.slow)],
)
def test_array_expressions_and_ufuncs(compile):
    with mk.patch_numba():
        result = (compiled := compile(lambda x: np.log(x) * x**1.7))(X)
    np.testing.assert_array_equal(result, mk.log(X) * mk.power(X, 1.7))
    assert mk.vectorization(compiled)


@pytest.mark.parametrize("helper_first_under_patch", [False, True])
def test_the_outermost_function_decides(helper_first_under_patch):
    @numba.njit
    def helper(x, depth):  # which is never inlined, since it calls itself
        return helper(x, depth - 1) if depth else math.hypot(x, 2.0) + np.cbrt(x)

    def outer(x):
        return np.array([helper(v, len(x) % 3) for v in x])

    usual = numba.njit(lambda x: np.array([math.hypot(v, 2.0) + np.cbrt(v) for v in x]))(X)
    if not helper_first_under_patch:
        np.testing.assert_array_equal(numba.njit(outer)(X), usual)
    with mk.patch_numba():
        patched = numba.njit(outer)(X)
    np.testing.assert_array_equal(numba.njit(outer)(X), usual)
    assert (patched != usual).any()
    if helper_first_under_patch:
        np.testing.assert_array_equal(patched, mk.hypot(X, 2) + mk.cbrt(X))


@pytest.mark.slow
def test_the_outermost_function_decides_for_a_parallel_helper_too():
    helper = numba.njit(lambda x: np.exp(x) + x, parallel=True)
    with mk.patch_numba():
        np.testing.assert_array_equal(numba.njit(lambda x: helper(x))(X), mk.exp(X) + X)
    usual = [math.exp(v) + v for v in X]
    np.testing.assert_array_equal(numba.njit(lambda x: helper(x))(X), usual)


def test_correctly_rounded():
    x = X.astype("float32")
    with mk.patch_numba(correctly_rounded=True):
        result = run(loop_of("math.sin(v) + special.ndtr(v)"), x)
    np.testing.assert_array_equal(result, correctly_rounded.sin(x) + correctly_rounded.ndtr(x))
    assert (result != mk.sin(x) + mk.ndtr(x)).any()


def test_scipys_names_compile_with_its_types_and_special_values():
    x = np.append(X, -np.inf)
    with mk.patch_numba():
        result = run(loop := loop_of("special.gammaln(v)"), x)
        whole = numba.njit(lambda n: special.gamma(n) + 1)(np.arange(1, 5))
        with pytest.raises(TypingError, match=r"scipy\.special\.erf takes one real number"):
            numba.njit(lambda z: special.erf(z))(1j)
    np.testing.assert_array_equal(result, [*mk.lgamma(X), special.gammaln(-np.inf)])
    np.testing.assert_array_equal(whole, [2.0, 2, 3, 7], strict=True)
    assert mk.vectorization(loop)
    with pytest.raises(TypingError, match=r"compiles only under mathkern\.patch_numba"):
        run(loop_of("special.gammaln(v)"))


LIBRARY = """
    import math, numba, numpy as np

    @numba.njit(cache=True)
    def helper(v):
        return math.exp(v) + np.cbrt(v)

    @numba.njit(cache=True)
    def loop(x):
        return np.array([helper(v) for v in x])

    def show():
        x = np.linspace(0.1, 9, 999)
        on_top = numba.njit(lambda x: loop(x))  # which links what the cache holds
        print(hash(tuple(loop(x))), hash(tuple(on_top(x))), len(loop.stats.cache_hits))
"""


def test_numbas_cache_keeps_the_states_apart(python, tmp_path):
    (tmp_path / "library.py").write_text(dedent(LIBRARY))

    def show(first):
        script = f"import library; {first}; library.show()"
        return python(script, PYTHONPATH=tmp_path).split()

    x = np.linspace(0.1, 9, 999)
    ours = str(hash(tuple(mk.exp(x) + mk.cbrt(x))))
    usual, _, _ = show("mk.patch_numba(); library.helper(1.0); mk.unpatch_numba()")
    assert usual != ours
    assert show("mk.patch_numba()") == [ours, ours, "0"]
    with_answer = (
        "mk.patch_numba(); library.loop(np.ones(1)); assert mk.vectorization(library.loop)"
    )
    assert show(with_answer) == [ours, ours, "1"]
    without_mathkern = [sys.executable, "-c", "import library; library.show()"]
    alone = f"import subprocess; subprocess.run({without_mathkern})"
    assert python(alone, PYTHONPATH=tmp_path).split() == [usual, usual, "1"]


def test_code_that_needs_the_patch_stays_out_of_the_ordinary_cache(tmp_path):
    source = "helper = numba.njit(lambda v: special.ndtr(v))\ndef outer(v): return helper(v)\n"
    (path := tmp_path / "module.py").write_text(source)
    exec(compile(source, path, "exec"), names := {"numba": numba, "special": special})
    with mk.patch_numba():
        names["helper"](1.0)
    assert numba.njit(names["outer"], cache=True)(1.0) == mk.ndtr(1.0)
    assert not list(tmp_path.rglob("*.nbc"))


def test_a_cached_function_finds_scipys_loop_in_another_process(python, tmp_path):
    source = """
        import numba, sys
        if sys.wanted:
            from scipy.special import gammaln
        else:
            gammaln = numba.njit(lambda x: x + 1)

        function = numba.njit(cache=True)(lambda x: gammaln(x))
    """
    (tmp_path / "library.py").write_text(dedent(source))
    script = """
        sys.path.append({!r}), mk.patch_numba()
        sys.wanted = {}
        from library import function
        print(function(-np.inf), len(function.stats.cache_hits))
    """
    outputs = [python(script.format(str(tmp_path), wanted)) for wanted in (True, True, False)]
    assert outputs == [f"{special.gammaln(-np.inf)} {hits}" for hits in (0, 1)] + ["-inf 0"]
