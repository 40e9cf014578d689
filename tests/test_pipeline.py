"""Long arrays run a pipelined loop, which hands over to the plain one at each unusual input."""

import numpy as np
import pytest

import mathkern as mk
from bench import inputs
from mathkern.catalogue import FUNCTIONS
from mathkern.compiler import loop
from mathkern.compiler.abi import Flag
from mathkern.compiler.host import host
from mathkern.compiler.operands import Loop
from mathkern.compiler.standalone import compile_loop
from mathkern.formats import FORMATS
from mathkern.lanes.targets import TARGETS

QUICK = ("exp", "log2", "arcsinh", "arctan2")
NAMES = [
    pytest.param(name, marks=() if name in QUICK else pytest.mark.slow)
    for name, function in FUNCTIONS.items()
    if not function.arithmetic
]
SIZE, PIECE = 20_011, 100
"""Pieces are too short to be pipelined."""


def with_rare_values(name, dtype):
    arguments = inputs.ordinary(FUNCTIONS[name], dtype, SIZE)
    random, limits = np.random.default_rng(1), np.finfo(dtype)
    rare = [0, -1, np.inf, -np.inf, np.nan, limits.max, limits.smallest_subnormal]
    for argument in (x for x in arguments if x.dtype.kind == "f"):
        argument[random.choice(SIZE, len(rare))] = rare
    return arguments


def in_pieces(name, arguments):
    with np.errstate(all="ignore"):
        pieces = (np.array_split(argument, SIZE // PIECE) for argument in arguments)
        return np.concatenate([*map(getattr(mk, name), *pieces)], axis=-1)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", NAMES)
def test_a_long_array_gives_the_results_of_its_pieces_even_in_place(name, dtype):
    arguments = with_rare_values(name, dtype)
    expected = in_pieces(name, arguments)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(getattr(mk, name)(*arguments, arguments[0]), expected)


@pytest.mark.skipif(not host().runs(TARGETS["avx2"]), reason="needs AVX2")
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("name", ["exp", "arctanh", pytest.param("erfc", marks=pytest.mark.slow)])
def test_so_it_does_on_avx2(name, dtype):
    arguments = with_rare_values(name, dtype)
    (result,), _ = compile_loop(Loop.of(FUNCTIONS[name], FORMATS[dtype]), TARGETS["avx2"])(
        *arguments
    )
    np.testing.assert_array_equal(result, in_pieces(name, arguments))


@pytest.mark.parametrize(
    ("name", "dtype", "rare", "result", "warning"),
    [("log2", "float64", 0, -np.inf, "divide"), ("cosh", "float16", 20, np.inf, "overflow")],
)
def test_one_rare_value_is_found_wherever_it_is(name, dtype, rare, result, warning):
    ordinary = np.linspace(1, 2, 700).astype(dtype)
    function, warnings = getattr(mk, name), []
    expected = function(ordinary)
    for position in range(len(ordinary)):
        is_rare = np.arange(len(ordinary)) == position
        padded = np.full(len(ordinary) + 200, 7, dtype)
        with np.errstate(all="call", call=lambda kind, _: warnings.append(kind.split()[0])):
            function(np.where(is_rare, rare, ordinary), padded[100:-100])
        assert (padded[100:-100] == np.where(is_rare, result, expected)).all()
        assert (padded[:100] == 7).all() and (padded[-100:] == 7).all()
    assert warnings == [warning] * len(ordinary)


def test_an_integer_division_does_not_trap_while_the_stages_fill(python):
    python("""
        def formula(x, n, d):
            for _ in range(13):  # so long that a stage would end just before the division
                d = d * 3 - n * 0 - 2 * d
            return np.arcsinh(x + n // d)

        x, n = np.linspace(1, 2, 5000), np.arange(5000)
        assert (mk.fuse(formula)(x, n, n % 7 + 1) == mk.arcsinh(x + n // (n % 7 + 1))).all()
    """)


@pytest.mark.skipif(not host().runs(TARGETS["avx2"]), reason="needs AVX2")
@pytest.mark.parametrize("target", [host(), TARGETS["avx2"]], ids=["host", "avx2"])
def test_ordinary_inputs_do_take_the_pipelined_loop(target, monkeypatch):
    def _middle(schedule, code, start, stop, operands, options):
        """The plain loop, which here computes nothing, and says that it was asked to."""
        return (stop - start > PIECE) * Flag.OVERFLOW

    monkeypatch.setattr(loop, "_middle", _middle)
    run, x = compile_loop(Loop.of(FUNCTIONS["log"], FORMATS["float64"]), target), np.ones(SIZE)
    assert run(x)[1] == 0
    assert Flag.OVERFLOW in run(-x)[1]
