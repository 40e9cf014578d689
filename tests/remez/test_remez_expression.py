"""Formulas and intervals as people type them."""

import math

import mpmath
import pytest
from mpmath import mp

from mathkern import catalogue
from mathkern.remez import FitError
from mathkern.remez.expression import Expression, parse_interval, parse_number

X = 0.3


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2x", 2 * X),
        ("2πx", 2 * math.pi * X),
        ("x² − 1", X**2 - 1),
        ("x⁻¹", 1 / X),
        ("eˣ", math.exp(X)),
        ("e^x", math.exp(X)),
        ("e^-x^2", math.exp(-(X**2))),
        ("e^{-x}", math.exp(-X)),
        ("2e^x", 2 * math.exp(X)),
        ("2e-1x", 0.2 * X),
        ("-x^2", -(X**2)),
        ("2^3^2", 512),
        ("Sin(X)", math.sin(X)),
        ("Sin[x]", math.sin(X)),
        ("np.sin(x) ** 2", math.sin(X) ** 2),
        ("f(x) = ln(1+x)", math.log1p(X)),
        ("xexp(x)", X * math.exp(X)),
        ("x^2 sin(x)", X**2 * math.sin(X)),
        ("(x+1)(x-1)", X**2 - 1),
        ("3 × x ÷ 2", 1.5 * X),
        ("½x", X / 2),
        ("|x - 1| + |x|", 1),
        ("√x + √(2x)", math.sqrt(X) + math.sqrt(2 * X)),
        ("\u00a0ｘ +\n1 ", X + 1),
        ("0x1.8p-1", 0.75),
        ("cbrt(-8)", -2),
        ("lgamma(-x)", math.lgamma(-X)),
        ("atan2(x, 2)", math.atan2(X, 2)),
    ],
)
def test_readings(text, value):
    expression = Expression(text)
    assert float(expression(mp.mpf(X))) == pytest.approx(value)
    assert Expression(str(expression))(mp.mpf(X)) == expression(mp.mpf(X))


def test_formulas_know_the_catalogues_real_functions():
    for name, function in catalogue.FUNCTIONS.items():
        if set(function.signature) == set("f->") and function.outputs == "f":
            point = [low + (high - low) * 0.618 for low, high in function.ordinary]
            formula = Expression(f"scipy.special.{name}({', '.join(map(repr, point))})")
            exact = function.exact(mpmath, *map(mp.mpf, point))
            assert float(formula(None)) == pytest.approx(float(exact)), name


def test_decimals_are_not_rounded_to_floats():
    assert abs(parse_number("0.1*10 - 1")) < 1e-300


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1/2x", "ambiguous"),
        ("e^2x", "ambiguous"),
        ("e^-2x", "ambiguous"),
        ("sin x", "parentheses, as in sin"),
        ("sin^2(x)", "parentheses, as in sin"),
        ("x 2", "operator is missing"),
        ("0,5*x", "decimals"),
        ("sin(t)", "'t' is not x"),
        ("sin(x", "do not match"),
        ("x +", "whole formula"),
        ("hypot(x)", "two arguments"),
        ("", "empty"),
        ("1e999999999", "too large"),
        ("x+" * 400 + "x", "too deeply"),
        ("x" * 5000, "longer than"),
        ("__import__('os').getcwd()", "not x, pi, e"),
        ("x.real", "no meaning"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(FitError, match=message):
        Expression(text)


@pytest.mark.parametrize(
    "words",
    [
        ["-1", "2"],
        ["-1 2"],
        ["[-1,2]"],
        ["[-1,", "2]"],
        ["[-1", "2]"],
        ["(-1; 2)"],
        ["-1,", "2"],
        ["-1..2"],
        ["−1", "to", "2"],
        ["(1 - 2)", "(1 + 1)"],
        ["(-1),(2)"],
        ["min(-1,0)", "2"],
        ["-1", "max(1,2)"],
    ],
)
def test_intervals(words):
    assert [parse_number(end) for end in parse_interval(*words)] == [-1, 2]


@pytest.mark.parametrize("words", [["1"], ["0", "1", "2"], ["0,5", "1,5"], ["-1,5", "-1"], [""]])
def test_bad_intervals(words):
    with pytest.raises(FitError):
        [parse_number(end) for end in parse_interval(*words)]
