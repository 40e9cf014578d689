"""Seeded random programs with views, writes, escapes and containers, against their plain runs."""

import copy
import random
import re
import warnings

import numpy as np
import pandas as pd
import pytest
import xarray as xr

SPECIAL = [0.0, -0.0, 1, -1, 0.5, np.inf, -np.inf, np.nan, 1e-40, 1e30]
NUMBERS = "0", "1", "2", "-1", "300", "0.5", "-0.1", "2.5", "True", "np.float32(0.3)", "np.int8(3)"

# `a`, `b` and `c` are values, `s` is either or a number, and `v` is a new name.
ELEMENTWISE = [
    *(
        f"v = a {operator} s"
        for operator in [
            "+",
            "-",
            "*",
            "/",
            "+",
            "-",
            "*",
            "/",
            "//",
            "%",
            "**",
            "<",
            ">=",
            "==",
            "&",
            "|",
            ">>",
        ]
    ),
    *("v = s - a", "v = -a", "v = abs(a)", "v = ~a", "v = a**2", "v = a**0.5", "v = np.sqrt(a)"),
    *("v = np.exp(a)", "v = np.floor(a)", "v = np.isnan(a)", "v = np.maximum(a, s)"),
    *("v = np.where(a > 0, b, s)", "v = np.clip(a, 0, 2)", "v = np.round(a, 1)"),
    *("v = np.nan_to_num(a)", "v = np.select([a > 0, b > 0], [c, 2], s)", "v = a + 1j"),
    *("v = a.astype('f4')", "v = a.astype(int)", "v = a.astype('f2')", "v = a.copy()"),
    *("v = np.zeros_like(a)", "v = np.full_like(a, 3, float)", "v = np.array(a)"),
]
VIEWS = [
    *("v = a", "v = a[::-1]", "v = a[...]", "v = a.T", "v = a.reshape(a.shape[::-1])"),
    *("v = a[0]", "v = a[:, :1]", "v = a[0][:, None]", "v = a.real", "v = a.imag"),
    *("v = np.asarray(a)", "v = np.asarray(a, float)", "v = a.astype(a.dtype, copy=False)"),
    *("v = a.ravel()", "v = np.broadcast_to(a[0], a.shape)", "v = a[b > 0]", "v = a.values"),
]
WRITES = [
    *("a += s", "a *= s", "a -= b", "a /= 2", "a **= 2", "a[0] = 1", "a[...] = b", "a.sort()"),
    *("a[b > 0] = s", "a[b > 1] *= 2", "a[b > 0] = c[b > 0] * 2 + 1", "a[1:] = b[:-1]"),
    *("v = b < 1; a[v] = np.sqrt(c[v]); a[~v] -= 1", "np.add(b, s, out=a)", "a.fill(2)"),
    *("np.negative(b, out=a, where=c > 0)", "np.copyto(a, b)", "a.flat[3] = 5", "a.iloc[3] = 5"),
    *("v = a[b > 0] + 1; c[0] = 2; c[b > 0] = v", "np.add.at(a, 0, 1)"),
]
ESCAPES = [
    *("v = a.sum()", "v = a - a.mean()", "v = np.cumsum(a, 0)", "v = b if np.any(a > 1) else c"),
    *("v = convert(a)", "convert(a)[1] = 7", "kept.append(a)", "v = kept[-1]", "v = len(a) * b"),
    *("v = a * enclosed", "enclosed[...] = a", "enclosed[0] += 1", "v = a + enclosed[0]"),
    *("v = enclosed[0] * 2; v = a * v", "v = isinstance(a, np.ndarray) + b", "v, _ = a[:2]"),
    *("v = pd.DataFrame(a, copy=False)", "v = xr.DataArray(a)", "v = np.ma.array(a)"),
]


def arguments_for(seed):
    rng, shape = np.random.default_rng(seed), (1 << 15,) if seed % 4 == 3 else (70, 70)

    def draw(dtype):
        values = np.where(
            rng.random(shape) < 0.05, rng.choice(SPECIAL, shape), rng.normal(1, 3, shape)
        )
        return (values if dtype[0] == "f" else rng.integers(-9, 99, shape)).astype(dtype)

    x, y, z = map(draw, ("f8", rng.choice(["f4", "f8"]), rng.choice(["i2", "i8", "u1", "?", "f8"])))
    if seed % 8 == 3:
        x, y = pd.Series(x, name="x"), pd.Series(y, name="xy"[seed // 8 % 2])
    elif seed % 8 == 7:
        t = "t", np.arange(len(x)), {"unit": "s"}
        x, y = (xr.DataArray(v, {"t": t}, "t", "x", {"size": v.itemsize}) for v in (x, y))
    elif seed % 8 == 2:
        x, y = x.T, y.T
    elif seed % 8 == 1:
        y = y.astype(y.dtype.newbyteorder())
    return x, y, z, {"enclosed": draw("f8"), "kept": []}


def program(seed, arguments, length):
    """Each statement is tried as it is drawn. Only the last may fail."""
    rng, lines = random.Random(seed), []
    space = {"np": np, "pd": pd, "xr": xr, "convert": np.asarray}
    x, y, z, others = copy.deepcopy(arguments)
    tried, names = space | others | {"x": x, "y": y, "z": z}, ["x", "y", "z"]
    while len(lines) < length:
        kind = rng.choices([ELEMENTWISE, VIEWS, WRITES, ESCAPES], [10, 2, 3, 2])[0]
        a, b, c, s = (names[max(rng.randrange(len(names)) for _ in "12")] for _ in "abcs")
        new = rng.choice(names[3:]) if names[3:] and rng.random() < 0.4 else f"v{len(lines)}"
        chosen = {"a": a, "b": b, "c": c, "s": rng.choice([s, rng.choice(NUMBERS)]), "v": new}
        line = re.sub(r"(?<![\w.'])[abcsv]\b", lambda m: chosen[m[0]], rng.choice(kind))  # noqa: B023
        if x.ndim == 1 and ("pd." in line or "xr." in line):
            continue  # with other labels, a long array would broadcast against itself
        try:
            with warnings.catch_warnings(action="ignore"):
                exec(line, trial := dict(tried))
        except Exception:
            if len(lines) < length - 1 or seed % 10:
                continue
        lines.append(line)
        tried = trial
        names += [new] * (new not in names and np.size(trial.get(new)) > 1)
    returned = rng.sample(names, min(4, len(names)))
    head = "def program(x, y, z, others):", "enclosed, kept = others['enclosed'], others['kept']"
    source = "\n    ".join([*head, *lines, f"return {{'results': [{', '.join(returned)}]}}"])
    exec(source, space)
    return space["program"], source


def sharing(results):
    arrays = [x for x in results if isinstance(x, np.ndarray)]
    return [[(x is y, np.may_share_memory(x, y)) for x in arrays] for y in arrays]


def check_program(check, seed):
    arguments = arguments_for(seed)
    function, source = program(seed, arguments, 16)
    try:
        explained, expected = check(function, *arguments, raises=Exception)
        if not isinstance(expected, Exception):
            assert sharing(explained.result["results"]) == sharing(expected["results"])
    except AssertionError as error:
        error.add_note(f"seed {seed}\n{source}")
        raise


@pytest.mark.parametrize(
    "seeds",
    [range(50), *(pytest.param(range(k, k + 300), marks=pytest.mark.slow) for k in (50,))],
)
def test_what_waits_is_computed_in_time(check, without_compiling, seeds):
    for seed in seeds:
        check_program(check, seed)


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 20))]
)
def test_the_loops_have_the_plain_bits(check, seed):
    check_program(check, seed)
