"""Short, plain calls skip NumPy's machinery. Nothing but their speed may show it."""

import sys
import warnings
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mathkern as mk
from mathkern import correctly_rounded


class Subclass(np.ndarray):
    pass


def read_only(x):
    x.flags.writeable = False
    return x


def misaligned(x):
    return np.frombuffer(bytearray(1) + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


DISGUISES = {
    "plain": lambda x: x,
    "transposed": lambda x: x.T,
    "reversed": np.flip,
    "subclass": lambda x: x.view(Subclass),
    "read-only": read_only,
    "misaligned": misaligned,
    "swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "metadata": lambda x: x.astype(np.dtype(x.dtype, metadata={"unit": "m"})),
    "single": lambda x: x.real.astype(np.float32),
    "flat": np.ravel,
    "one more axis": lambda x: x[None],
    "float": lambda x: 0.0,
    "float64": lambda x: np.float64(1.5),
    "float32": lambda x: np.float32(1.5),
    "int": lambda x: 3,
    "none": lambda x: None,
}
UFUNCS = [mk.log, mk.power, mk.fma, mk.sincos, mk.ldexp, mk.isnormal, correctly_rounded.expit]


def outcome(ufunc, operands, by_name, **options):
    """The result with its type and layout, or the error, and what was warned of."""
    arguments, given_out = list(operands), len(operands) > ufunc.nin
    if given_out and by_name:
        options["out"] = arguments.pop()
    with warnings.catch_warnings(record=True) as caught, np.errstate(all="warn"):
        warnings.simplefilter("always")
        try:
            result = ufunc(*arguments, **options)
        except (TypeError, ValueError) as error:
            return repr(error)
    array = np.asarray(result)
    facts = type(result), array.dtype, array.dtype.metadata, array.shape, array.tobytes()
    return *facts, array.flags.c_contiguous, result is operands[-1], [*map(str, caught)]


@pytest.mark.parametrize("ufunc", UFUNCS, ids=lambda ufunc: ufunc.__name__)
@given(
    shape=st.sampled_from([(), (0,), (1,), (7,), (3, 3), (2, 3), (600,)]),
    dtype=st.sampled_from("efdD"),
    disguises=st.lists(st.just("plain") | st.sampled_from([*DISGUISES]), min_size=4, max_size=4),
    extra=st.sampled_from([0, 1]),
    by_name=st.booleans(),
)
def test_a_call_has_the_outcome_of_numpys_own_way(ufunc, shape, dtype, disguises, extra, by_name):
    def operands():
        x = np.linspace(-1, 2, int(np.prod(shape))).reshape(shape).astype(dtype)
        return [DISGUISES[name](x.copy()) for name in disguises[: ufunc.nin + extra]]

    expected = outcome(ufunc, operands(), by_name, subok=True)  # any other keyword means NumPy's
    assert outcome(ufunc, operands(), by_name) == expected


@pytest.mark.parametrize("shift", [-100, -99, -1, 0, 1, 99, 100])
def test_an_output_may_overlap_an_input(shift):
    room = np.linspace(1, 2, 300)
    x = room[100:200]
    expected = mk.hypot(2.0, x)
    assert np.array_equal(mk.hypot(2.0, x, room[100 + shift : 200 + shift]), expected)


def test_a_warning_that_is_raised_leaks_nothing():
    x, out = np.zeros(5), np.ones(5)
    mk.log(out)
    before = [sys.getrefcount(x), sys.getrefcount(out)]
    with np.errstate(divide="raise"):
        for arguments in ([x], [x, out], [0.0]):
            with pytest.raises(FloatingPointError, match="divide by zero encountered in log"):
                mk.log(*arguments)
    del arguments
    assert mk.exp(out, out) is out and not out.any()
    assert [sys.getrefcount(x), sys.getrefcount(out)] == before
    result = weakref.ref(mk.exp(x))
    assert result() is None


def test_numpys_functions_follow_each_patch_and_its_end():
    x = np.linspace(0.1, 9, 2000, dtype=np.float32)
    own = np.log(x)
    for _ in range(2):  # a loop's first call is never direct
        with mk.patch_numpy():
            assert np.array_equal(np.log(x), mk.log(x))
            with mk.patch_numpy(correctly_rounded=True):
                assert np.array_equal(np.log(x), correctly_rounded.log(x))
        assert np.array_equal(np.log(x), own)
    assert not np.array_equal(mk.log(x), correctly_rounded.log(x))


def test_plain_calls_never_reach_the_shared_entry(python):
    """NumPy's way leads there, and here that does nothing."""
    script = """
        import ctypes
        from mathkern.ufuncs import capi
        x = np.ones(9)
        with mk.patch_numpy():
            for log in (mk.log, np.log):
                log(np.ones(100_000))  # brings the tuned loop
                nothing = ctypes.CFUNCTYPE(None)(lambda: print("entry", end=" "))
                row = next(row for row in capi.rows(log) if row.dtypes[0] == float)
                capi.replace_loop(log, row.types, ctypes.cast(nothing, ctypes.c_void_p).value)
                print(log(1.0), log(x).sum(), log(x, out=x.copy()).sum(), end=" ")
                log(x[::2])
    """
    assert python(script).split() == ["0.0", "0.0", "0.0", "entry"] * 2
