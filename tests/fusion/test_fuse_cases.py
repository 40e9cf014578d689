"""Functions on which a stand-in could be told from an array, at sizes that are fused."""

import copy
import hashlib
import pickle
import weakref
from collections import deque, namedtuple
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import linalg, ndimage, special

import mathkern as mk

N = 5000
x, bytes_ = np.linspace(-1, 2, N), np.tile(np.uint8([0, 200]), N)
TABLE, WEIGHTS, calls = np.float32([-1, 1]), [1.0, 2.0], 0


def series(*values):
    return pd.Series(np.tile(values, 1 << 14))


def by_type(x):
    y = 2 * x
    return np.where(x < 0, np.nan, y) if isinstance(y, np.ndarray) else y


def by_length(x):
    try:
        return x / len(x)
    except TypeError:
        return x


def changed_default(x, w=WEIGHTS):
    WEIGHTS[1] = 100.0
    return w[0] + w[1] * x


def scratch(x):
    t, total = np.zeros(1), x * 0
    for k in range(3):
        t[:] = k
        total = total + np.broadcast_to(t, x.shape) * x
    return total


def add_in_place(a, b):
    y = a * 1
    y += b
    return y


def into_zeros(x, b):
    y = np.zeros_like(x)
    np.exp(b, out=y)
    return y


def masked_update(c):
    c = c.copy()
    bright = c > 0.04
    c[bright] = ((c[bright] + 0.055) / 1.055) ** 2.4
    c[~bright] /= 12.92
    return c


def guarded(x):
    if np.any(x < -5):
        raise ValueError("too cold")
    return np.exp(x / (x + 9))


CASES = {
    "isinstance": (by_type, x),
    "isinstance of a Series": (lambda a: a + 100 * isinstance(a, pd.Series), series(*x[:2])),
    "len": (by_length, x),
    "a list as a default": (changed_default, x),
    "a view of a scratch array": (scratch, x),
    "+= on 0-d": (add_in_place, np.array(1, "i1"), np.array(1000)),
    "+= that cannot broadcast": (add_in_place, x, np.ones((2, 1))),
    "out= that broadcasts": (into_zeros, np.zeros((2, N)), x),
    "a weak float": (lambda a, s: a * np.where(TABLE > 0, TABLE, s), np.tile(TABLE, (N, 1)), 0.1),
    "matrix": (lambda a: a * a, x[:4900].reshape(70, 70).view(np.matrix)),
    "float16 equality": (lambda a: a == 0.3, np.tile(np.float16([0.3, 1]), N)),
    "float16 overflow": (lambda a: np.nan_to_num(a * a), np.tile(np.float16([400, 1]), N)),
    "Series // 0": (lambda a, b: a // b, series(6, 7), series(2, 0)),
    "Series, a NaN bound": (lambda a, b: np.clip(a, 0, b), series(1.0, 7), series(np.nan, 5)),
    "Series, other labels": (
        lambda a, b: ~(a > 0) & (b > 0),
        series(-1.0, 2),
        series(1.0, 2).rename(lambda k: k + 1),
    ),
    "NA | True": (lambda a: (a > 1) | True, series(1, np.nan).astype("Float64")),
    "masked power": (lambda a: a**1.5 + a**-1, np.ma.array(x, mask=x > 1)),
    "a wide bound": (lambda n: np.clip(n, 10, 1000), bytes_),
    "uint64 > -1": (lambda n: n > -1, bytes_.astype("u8")),
    "divmod from the right": (lambda a: divmod(7.0, a), x),
    "DataArray.where": (
        lambda a: a.where(a > 0, 0),
        xr.DataArray(np.tile(x, 8), attrs={"unit": "K"}),
    ),
    "a dict": (lambda a: {"twice": 2 * a, "growth": np.exp(a)}, x),
    "asarray": (lambda a: np.expm1(1 / np.asarray(a, dtype=float)), x),
    "a sum": (lambda a: -0.5 * np.sum(a**2 + np.log(2 + a)), x),
    "a guard": (guarded, x),
    "assignment under a mask": (masked_update, x),
    "a new axis": (lambda a: np.exp(-((a[:, None] - a) ** 2)), x[:300]),
    "slices": (lambda a: np.tanh(a[2:] - 2 * a[1:-1] + a[:-2]), x),
    "polyval and sinc": (lambda a: np.polyval([0.1, 2, 3], a) * np.sinc(a), x),
    "complex": (lambda a: np.abs(1 + 0.5 * np.exp(3j * a**2)), x),
    "shifts": (lambda n: ((n >> 2) & 3) * 0.25, bytes_),
    "to integers": (lambda a: np.floor(a / 0.1).astype(int), x),
    "a write to an argument": (lambda a, out_: np.multiply(np.sin(a), 2, out=out_), x, np.zeros(N)),
    "dates": (
        lambda t, a: np.where(t < np.datetime64("2020-01-03"), a, 0),
        np.datetime64("2020-01-01") + np.arange(N),
        x,
    ),
}


@dataclass
class State:
    u: np.ndarray
    saved: object = None

    def relax(self, u):
        doubled = u * 2 + 1
        self.u[0] = 50
        self.saved = {"doubled": [doubled]}
        return doubled + u


def counting(a):
    global calls
    calls += 1
    return np.asarray(a) * 2 + (calls > 0)


def rebinding_a_list(arrays):
    arrays[0] = arrays[0] * 2 + arrays[1]
    arrays.append(arrays[1])
    return arrays


def by_element(a):
    y = a * 2 + 1
    for k in range(1, len(a)):
        y[k] += y[k - 1] * a[k]
    return y


def failing_halfway(a, kept):
    a += 1
    kept.append(np.sqrt(a) + 1)
    raise KeyError


def under_errstate(a):
    with np.errstate(invalid="raise"):
        return np.where(a > 0, np.log(a), 0)


def under_scipys_errstate(a):
    with special.errstate(all="raise"):
        return special.ndtri(a) + 1


def before_errstate(a):
    y = np.log(a) + 1
    with np.errstate(all="raise"):
        return y[-1]


def around_a_patch(a):
    before = np.tan(a)
    with mk.patch_numpy(correctly_rounded=True):
        total, within = before.sum(), np.tan(a)
    return before, total, within


def frozen(a):
    a.setflags(write=False)
    a += 1


def frozen_by_its_flags(a):
    a.flags.writeable = False
    a[1:] = 1


def appending(arrays, others):
    arrays.append(arrays[0] * 2 + 1)
    return len(others)


def on_threads(a):
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda k: np.cumsum(a * k + 1), range(8)))


def reshaped(a):
    a.shape = 50, -1
    return a * 2 + 1


def renamed(a):
    before = a * 2
    a.name = "new"
    a[0] = 7
    return before, a + 1


def named(a):
    y = np.asarray(a) * 2
    with suppress(AttributeError):
        y.name = "y"
    return y + 1


def yielding(a):
    yield a * 2 + 1


Pair = namedtuple("Pair", "low high")
CASES |= {
    "a dataclass": (lambda a: State(a * 2 + 1, Pair(a - 1, a + 1)), x),
    "an argument that is an attribute too": (lambda s: mk.fuse(s.relax)(s.u), State(x)),
    "a global that is bound": (counting, x),
    "a list that is changed": (rebinding_a_list, [x, -x]),
    "a loop over elements": (by_element, x),
    "an exception": (failing_halfway, x, []),
    "errstate": (under_errstate, x),
    "SciPy's errstate": (under_scipys_errstate, x),
    "a later errstate": (before_errstate, x),
    "a patch that comes and goes": (around_a_patch, x),
    "a frozen argument": (frozen, x),
    "frozen by its flags": (frozen_by_its_flags, x),
    "a list that is given twice": (appending, *[[x]] * 2),
    "a method of the class": (lambda a: np.ndarray.sum(a * 2 + 1), x),
    "such a method as a value": (lambda a, total: total(a * 2 + 1), x, np.ndarray.sum),
    "such an operator": (lambda a, minus=np.ndarray.__neg__: minus(a * 2), x),
    "threads": (on_threads, x),
    "a new shape": (reshaped, x),
    "a Series that is changed": (renamed, series(1.0, 2)),
    "a DataArray that is changed": (renamed, xr.DataArray(np.tile(x, 8))),
    "a generator": (lambda a: list(mk.fuse(yielding)(a)), x),
    "isinstance elsewhere": (lambda a, ask: ask(a * 2, np.ndarray), x, isinstance),
    "__class__": (lambda a: (a * 2).__class__, x),
    "the interface": (lambda a: (a * 2).__array_interface__["shape"], x),
    "type": (lambda a: type(a * 2) is np.ndarray, x),
    "a memoryview": (lambda a: memoryview(a * 2 + 1)[3], x),
    "a buffer": (lambda a: hashlib.sha256(a * 2 + 1).digest(), x),
    "a weak reference": (lambda a: weakref.ref(y := a * 2)() is y, x),
    "copies": (lambda a: (copy.copy(a + 1), pickle.loads(pickle.dumps(a + 2)), f"{a + 3}"), x),
    "hidden in a deque": (lambda a: np.stack(deque([a + 1, a * 2])), x),
    "a long list": (lambda a: np.stack([a + k for k in range(600)]), x),
    "into pandas": (lambda a: pd.DataFrame({"y": a * 2 + 1}).rolling(3).mean(), x),
    "into SciPy": (lambda a: ndimage.uniform_filter1d(a * 2 + 1, 3) * a, x),
    "a library that asks if it has a copy": (linalg.lu, x[:4900].reshape(70, 70)),
    "an attribute that arrays lack": (named, x),
    "copies of a broadcast": (
        lambda a: [f(np.broadcast_to(a, (3, N))) for f in (np.array, np.nan_to_num, np.round)],
        x,
    ),
    "a callback": (lambda a: np.piecewise(a, [a < 0], [lambda v: v * a[0], 1]), x),
    "a NumPy number first": (lambda a: np.float64(2) * a + np.float32(1) / a, x),
    "a structured view": (lambda a: (a * 2).view("f4,f4")["f0"] + 1, x),
}
RAISING = {
    "+= that cannot broadcast": ValueError,
    "a frozen argument": ValueError,
    "frozen by its flags": ValueError,
    "an exception": KeyError,
    "errstate": FloatingPointError,
    "SciPy's errstate": special.SpecialFunctionError,
}


@pytest.mark.parametrize("name", CASES)
def test_the_plain_function_and_the_fused_one_agree(check, without_compiling, name):
    check(*CASES[name], raises=RAISING.get(name, ()))


@pytest.mark.parametrize(
    "name",
    [
        *("isinstance", "float16 overflow", "divmod from the right", "a dict", "asarray", "a sum"),
        *("assignment under a mask", "a new axis", "slices", "polyval and sinc", "complex"),
        *("shifts", "to integers", "a dataclass", "a NumPy number first"),
        "an attribute that arrays lack",
    ],
)
def test_what_people_commonly_write_is_one_loop(check, name):
    check(*CASES[name], loops=1)


def test_a_numba_function_takes_a_pending_value(check):
    second = pytest.importorskip("numba").njit(lambda y: y[1])
    check(lambda a: second(a * 2 + 1) * a, x)


class Holder(SimpleNamespace):
    """Its methods are not copied."""

    def clear(self):
        self.grid.u[0] = 50

    def kind(self, a):
        return type(a)

    def __call__(self):
        SHARED[0] = 50

    @property
    def scale(self):
        return 2.0


SHARED = x.copy()


def binding_a_global():
    global calls
    SHARED[0] = calls = 50


WRITERS = {
    "a deep attribute": (Holder(grid=Holder(u=SHARED)), lambda h: h.grid.u.fill(50)),
    "a list in a dict": ({"k": [SHARED[:9]]}, lambda h: np.copyto(h["k"][0], 50)),
    "a method": (Holder(grid=Holder(u=SHARED)), lambda h: h.clear()),
    "a special method": (Holder(), lambda h: h()),
    "a computed name": (Holder(), lambda h: getattr(h, "__call__".lower())()),
    "a helper that is not copied": (None, lambda _: binding_a_global()),
    "a bound method": (SHARED.fill, lambda fill: fill(50)),
    "a memoryview": (memoryview(SHARED), lambda view: view.__setitem__(0, 50.0)),
    "an iterator": (SHARED.flat, lambda flat: flat.__setitem__(0, 50)),
    "a weak reference": (weakref.ref(SHARED), lambda ref: ref().fill(50)),
    "a table": (pd.DataFrame(SHARED, copy=False), lambda t: t.iloc.__setitem__((0, 0), 50)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_write_under_another_name_comes_after_what_was_read(without_compiling, name):
    def formula(a, holder, write):
        before = a * 2 + 1
        write(holder)
        return before, a + 1

    SHARED[:] = x
    before, after = mk.fuse(formula).explain(SHARED, *WRITERS[name]).result
    assert (before[0], after[0]) == (-1, 51)


def test_a_write_through_self_comes_after_what_was_read(without_compiling):
    def step(self, a):
        before = a * 2 + 1
        self.clear()
        return before, a + 1

    SHARED[:] = x
    before, after = mk.fuse(step).explain(Holder(grid=Holder(u=SHARED)), SHARED).result
    assert (before[0], after[0]) == (-1, 51)


def test_a_method_gets_an_array_if_it_could_tell(check):
    holder = Holder()
    check(lambda a: holder.kind(a * 2 + 1), x)
    assert mk.fuse(lambda a: a * holder.scale + 1).explain(x).loops == 1


def test_fusing_goes_on_within_methods(check):
    class Model:
        scale, generator = 2.0, np.random.default_rng(0)

        def predict(self, a):
            return self.inner(a + 1) * self.scale if type(self.scale) is float else None

        def inner(self, a):
            from scipy.special import erf

            self.last = a
            return np.asarray(a) * erf(2)

    check(Model().predict, x, loops=1)
    assert mk.fuse(Model.predict).explain(Model(), x).passes[0].operations == 3


def test_a_class_that_is_only_tested_for_is_not_examined(check):
    def formula(a):
        y = a * 2 + 1
        return (memoryview(y) if isinstance(a, (memoryview, np.matrix)) else y) * 2

    explained, _ = check(formula, x, loops=1)
    assert explained.passes[0].operations == 3


def test_an_argument_that_is_stored_is_the_callers_own(without_compiling):
    def store(a, arrays, holder, kept):
        holder.a, holder.arrays = a, arrays
        kept.append({"pair": Pair(a, 2)})
        return State(a * 2 + 1, a), lambda: a

    holder, kept, arrays = Holder(), deque(), [-x]
    explained = mk.fuse(store).explain(x, arrays, holder, kept)
    state, closure = explained.result
    assert explained.passes[0].operations == 2 and holder.arrays is arrays
    assert holder.a is kept[0]["pair"].low is state.saved is closure() is x
