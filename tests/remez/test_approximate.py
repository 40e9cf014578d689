"""`mk.approximate`, against mpmath and NumPy's longdouble."""

import pickle

import numba
import numpy as np
import pytest
from mpmath import mp

import mathkern as mk
from mathkern.approximation import request
from mathkern.compiler.host import host
from mathkern.compiler.operands import Loop
from mathkern.compiler.promotion import RULES
from mathkern.compiler.standalone import compile_loop
from mathkern.cuda.device import function_ptx
from mathkern.formats import FORMATS
from mathkern.lanes.targets import TARGETS
from mathkern.remez import FitError

each_type = pytest.mark.parametrize("dtype", ["float32", "float64"])


@pytest.fixture(scope="module")
def sine():
    """It has zeros at 0 and at pi, so its first two coefficients are pairs."""
    return mk.approximate("sin(x)", (-1, 4))


def inputs(low, high, dtype, zeros=(), count=400):
    """Random floats, the ends, and floats ever nearer to each zero, down to its neighbours."""
    near = [z + side * 2.0**-k for z in zeros for side in (-1, 1) for k in range(1, 54)]
    tiny = [*np.ldexp(1.5, np.arange(-1074, -50, 41)), *np.ldexp(1.25, np.arange(-149, -20, 7))]
    x = np.array(
        [*np.random.default_rng(0).uniform(low, high, count), low, high, *zeros, *near, *tiny]
    )
    return x[(x >= low) & (x <= high)].astype(dtype)


def worst_ulps(fitted, exact, x):
    with mp.workprec(2400):
        values = [exact(mp.mpf(point)) for point in x.tolist()]
        misses = [abs(y - value) for y, value in zip(fitted(x).tolist(), values, strict=True)]
        units = np.spacing(np.array([float(abs(value)) for value in values], x.dtype)).tolist()
        return float(max(miss / unit for miss, unit in zip(misses, units, strict=True)))


@each_type
def test_within_two_ulp_right_up_to_the_zeros(sine, dtype):
    x = inputs(-1, 4, dtype, [0, np.pi])
    assert sine(x).dtype == dtype
    assert worst_ulps(sine, mp.sin, x) <= 2


def test_the_measured_error_is_near_the_worst_of_all_float32(sine):
    x = np.linspace(2, 4, 2**23 + 1)
    exact = np.sin(x)
    worst = (abs(sine(x.astype("f4")) - exact) / np.spacing(abs(exact).astype("f4"))).max()
    error = sine.error["float32"]
    assert 0.85 * worst <= error.ulps <= 2
    assert worst_ulps(sine, mp.sin, np.float32([error.at])) == pytest.approx(error.ulps)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "exact", "interval", "zeros"),
    [
        ("j0(x) + 2", lambda x: mp.j0(x) + 2, (0, 20), []),
        ("1 - cos(x)", lambda x: 1 - mp.cos(x), (5, 7), [2 * np.pi]),
        ("x^3/(exp(x) - 1)", lambda x: x**3 / mp.expm1(x) if x else x, (0, 4), [0]),
        ("1 - erf(x)", mp.erfc, (9, 9.125), []),
        (lambda x: abs(x - 0.3) + 1, lambda x: abs(x - 0.3) + 1, (0, 1), [0.3]),
        ("1e38 * exp(-x)", lambda x: 10**38 * mp.exp(-x), (1e-3, 2), []),
        (
            "(x-0.3)*(x-0.301)",
            lambda x: (10 * x - 3) * (1000 * x - 301) / 1e4,
            (0, 1),
            [0.3, 0.301],
        ),
        ("cos(x)+0.9999999", lambda x: mp.cos(x) + mp.mpf("0.9999999"), (0, 4), [3.141145439990]),
        ("sin(400*x)/(400*x)", lambda x: mp.sinc(400 * x), (-1, 1), [0, np.pi / 4]),
        ("exp(-x*x)", lambda x: mp.exp(-x * x), (0, 12), []),
        ("sqrt(x)", mp.sqrt, (1e30, 1e35), []),
        ("1e-37/x", lambda x: 1 / (10**37 * x), (6, 12), []),
    ],
)
def test_awkward_functions(function, exact, interval, zeros):
    fitted = mk.approximate(function, interval)
    for dtype in ("float32", "float64"):
        assert worst_ulps(fitted, exact, inputs(*interval, dtype, zeros, count=100)) <= 2


def test_looser_targets():
    x = np.linspace(0, 1, 10001) ** 4
    root = mk.approximate("sqrt(x)", "0..1", absolute=1e-2)
    assert abs(root(x) - np.sqrt(x)).max() <= 1.1 * root.error["float64"].absolute <= 1e-2
    rough = mk.approximate(mp.exp, (0, 1), relative="2^-12")
    assert 1e-12 < abs(rough(x) / np.exp(x) - 1).max() <= 2**-12


@pytest.mark.parametrize("order", [1, 2])
def test_an_absolute_target_holds_in_float32_beside_a_zero(order):
    fitted = mk.approximate(f"sin(x)^{order}", (1, 7), absolute=1e-12)
    x = np.float32(np.pi + np.linspace(-0.02, 0.02, 100_000))
    exact = np.sin(x.astype(float)) ** order
    allowed = np.maximum(2 * np.spacing(np.float32(abs(exact))), 1e-12)
    assert (abs(fitted(x) - exact) <= allowed).all()


def test_float32_results_may_overflow():
    fitted = mk.approximate("exp(x)", (88, 89), relative=1e-3)
    with pytest.warns(RuntimeWarning, match="overflow"):
        assert fitted(np.float32([88.5, 89])) == pytest.approx([np.exp(88.5), np.inf], rel=1e-3)


@each_type
def test_nan_and_a_warning_outside_the_interval(sine, dtype):
    ends = np.array([-1, 4], dtype)
    for outside in (*np.nextafter(ends, 2 * ends), *ends * np.inf):
        with pytest.warns(RuntimeWarning, match="invalid value"):
            assert np.isnan(sine(outside))
    with np.errstate(all="raise"):
        assert np.isnan(sine(np.array([*ends, np.nan], dtype))).tolist() == [False, False, True]


def test_the_nearest_float32_counts_as_an_end_where_it_is_near():
    options = {"relative": 1e-2}
    with np.errstate(all="raise"):
        ends = np.float32([0.7, np.pi])  # both are rounded outward
        assert mk.approximate("x", (0.7, "pi"), **options)(ends) == pytest.approx(ends, rel=1e-2)
        tiny, huge = (mk.approximate("1/x", (end, 2 * end), **options) for end in (1e-50, 1e50))
    with np.errstate(invalid="ignore"):
        extremes = np.float32([0, 1e-45, np.finfo(np.float32).max, np.inf])
        assert np.isnan([tiny(extremes), huge(extremes)]).all()
    assert (tiny(1e-50), huge(1e50)) == pytest.approx((1e50, 1e-50), rel=1e-2, abs=0)


def test_it_is_a_ufunc_that_promotes_as_scipys_do(sine):
    assert isinstance(sine, np.ufunc)
    assert sine(np.int8(1)).dtype == sine(1).dtype == np.float64
    assert sine(np.float16(1)) == sine(np.float32(1))


@each_type
def test_the_same_bits_in_numba_fused_and_on_other_targets(sine, dtype):
    @numba.njit
    def loop(x):
        y = np.empty_like(x)
        for i in range(len(x)):
            y[i] = sine(x[i])
        return y

    x = inputs(-1, 4, dtype, [0, np.pi])
    assert loop(x).tobytes() == sine(x).tobytes()
    fused = mk.fuse(lambda x: 2 * sine(x)).explain(many := np.resize(x, 5000))
    assert fused.loops == 1 and fused.result.tobytes() == (2 * sine(many)).tobytes()
    compiled = Loop.of(RULES[sine].function, FORMATS[dtype])
    for target in filter(host().runs, (TARGETS["sse2"], TARGETS["avx2"])):
        assert compile_loop(compiled, target)(x)[0][0].tobytes() == sine(x).tobytes()
    assert "fma.rn" in function_ptx(compiled, "sine")


def test_a_pickle_carries_the_fit_to_another_process(sine, python):
    assert pickle.loads(pickle.dumps([sine, np.sin, mk.sin])) == [sine, np.sin, mk.sin]
    script = f"""
        import pickle
        f = pickle.loads({pickle.dumps(sine)!r})
        print(f(0.5).hex(), f.error["float64"].ulps, "mpmath" in sys.modules)
    """
    assert python(script) == f"{sine(0.5).hex()} {sine.error['float64'].ulps} False"


def test_a_formula_is_fitted_once(monkeypatch, tmp_path):
    monkeypatch.setenv("MATHKERN_CACHE_DIR", str(tmp_path))
    first = mk.approximate("exp(x)", (1, 2), relative=1e-6)
    monkeypatch.delattr(request, "_fit")
    assert mk.approximate("Exp(x)", "1..2", relative="1e-6") is first


def test_a_callable_is_known_by_its_values():
    def step(edge):
        return mk.approximate(lambda x: 1 if x < edge else 2, (1, 1 + 2**-40))

    edge = 1 + 2**-41
    assert step(edge) is step(edge)
    assert (step(edge)(edge), step(edge + 2**-52)(edge)) == (2, 1)


def test_jumps_cost_few_pieces_even_at_an_end():
    fitted = mk.approximate("sign(x) + floor(x) + x", (0, 2))
    x = np.array([0, 5e-324, 1 - 2**-53, 1, 2 - 2**-51, 2])
    assert fitted(x).tolist() == (np.sign(x) + np.floor(x) + x).tolist()
    assert len(fitted.fit.pieces["float64"]) == 16


@pytest.mark.parametrize(
    "function", ["sin(x-pi)+sin(-pi-x)", lambda x: np.sin(x - np.pi) + np.sin(-np.pi - x)]
)
def test_a_function_that_cancels_to_nothing(function):
    fitted = mk.approximate(function, (0, 4), absolute=1e-15)
    assert abs(fitted(np.linspace(0, 4, 99))).max() <= 1e-15


@pytest.mark.slow
def test_an_infinite_interval_down_to_underflow():
    fitted = mk.approximate("x**4*exp(-x)", (0, np.inf))
    for dtype in ("float32", "float64"):
        x = np.concatenate([inputs(*ends, dtype, count=150) for ends in [(0, 130), (700, 780)]])
        assert worst_ulps(fitted, lambda x: x**4 * mp.exp(-x), x) <= 2
        assert fitted(np.array([1e30, np.inf], dtype)).tolist() == [0, 0]


@pytest.mark.slow
def test_scaled_pieces_and_an_infinite_end_keep_their_bits_elsewhere():
    fitted = mk.approximate("exp(-x)", (700, np.inf))
    x = np.append(np.linspace(700, 760, 999), np.inf)
    assert any(piece.scale != 1 for piece in fitted.fit.pieces["float64"])
    assert mk.fuse(lambda x: -fitted(x))(x).tobytes() == (-fitted(x)).tobytes()
    compiled = Loop.of(RULES[fitted].function, FORMATS["float64"])
    for target in filter(host().runs, (TARGETS["sse2"], TARGETS["avx2"])):
        assert compile_loop(compiled, target)(x)[0][0].tobytes() == fitted(x).tobytes()
    assert "fma.rn" in function_ptx(compiled, "tail")


def test_a_spike_that_only_the_measurement_meets_is_fitted_too():
    seen = []
    mk.approximate(lambda x: seen.append(float(x)) or 1 + x, (1, 2))
    at = seen[-200]  # The same pieces are measured on the same inputs.
    fitted = mk.approximate(lambda x: 1 + x + (x == at), (1, 2))
    assert fitted(at) == pytest.approx(2 + at)


@pytest.mark.parametrize(
    ("function", "interval", "options", "message"),
    [
        ("tan(x)", (0, 2), {}, "pole at or very near x = 1.5707963"),
        ("1/x", (0, 2), {}, "pole at or very near x = 0"),
        ("log(x)", (-2, -1), {}, "no real value at x = -"),
        ("exp(x)", (709, 711), {}, "too large for float64"),
        ("exp(x)", (1, 0), {}, "empty"),
        ("exp(x)", 1, {}, "two ends"),
        ("sin(x)", (0, np.inf), {}, "does not level off"),
        ("exp(x)", (0, 1), {"ulps": 0.5}, "at least 1"),
        ("exp(x)", (0, 1), {"absolute": -1}, "negative"),
        (None, (0, 1), {}, "give a formula"),
        ("x*y", (0, 1), {}, "one variable"),
        (np.hypot, (0, 1), {}, "one variable"),
        (lambda x, y: x * y, (0, 1), {}, "one variable"),
        (np.exp, [(0, 1), (0, 1)], {}, "one variable"),
        pytest.param(
            "x + 1e-30*sqrt(x)", (0, 1), {}, "not smooth near x = 0,", marks=pytest.mark.slow
        ),
        pytest.param("2 + sin(x)", (0, 1e5), {}, "turns or grows", marks=pytest.mark.slow),
    ],
)
def test_refusals_name_the_cause(function, interval, options, message):
    with pytest.raises(FitError, match=message):
        mk.approximate(function, interval, **options)


def test_long_work_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr(request, "_QUIET_SECONDS", 0)
    mk.approximate(lambda x: mp.exp(x), (0, 1), relative="2^-12")
    assert "fitting f(x)" in capsys.readouterr().err
