"""Formulas as people type them, turned into functions of an mpmath number.

The text is rewritten token by token into Python's syntax, parsed, and the tree is walked here.
Nothing is executed.
"""

import ast
import operator
import re
import unicodedata
from collections.abc import Callable
from fractions import Fraction

from mpmath import mp

from mathkern.remez.arithmetic import Real, to_mpf
from mathkern.remez.errors import FitError
from mathkern.remez.problem import RealFunction
from mathkern.remez.vocabulary import ARITY, CONSTANTS, FUNCTIONS, bounded, power

MAX_LENGTH = 1000
ONE_VARIABLE = "only a function of one variable can be fitted"

_MAX_DEPTH = 150
_MAX_LITERAL_EXPONENT = 5000
_CONSTANT_BITS = 2048

_NUMBER = r"0x(?:[\da-f]+\.?[\da-f]*|\.[\da-f]+)(?:p[-+]?\d+)?|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_NAME = "|".join(sorted([*FUNCTIONS, *CONSTANTS, "x"], key=len, reverse=True))
_TOKEN = re.compile(rf"({_NUMBER})|([a-z_]\w*)|(\*\*|[-+*/(),])|(\S)", re.ASCII)
_SYMBOLS = str.maketrans(
    {"π": " pi ", "γ": " gamma ", "∞": "inf", "^": "**", "÷": "/", "⁄": "/"}
    | dict.fromkeys("−–—‐", "-")
    | dict.fromkeys("×·⋅∗", "*")
    | dict.fromkeys("[{", "(")
    | dict.fromkeys("]}", ")")
    | dict.fromkeys("\u200b\ufeff", "")
)
_OPERATORS: dict[type, Callable[..., Real]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: power,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}


class Expression:
    """A formula in x. `str` gives it back in Python's syntax."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise FitError(f"the expression is longer than {MAX_LENGTH} characters")
        try:
            tokens = _with_products(_tokens(_plain(text)))
            # Numbers go in as strings, so that 0.1 is not rounded to a float.
            source = " ".join(f"('{t}')" if _is_number(t) else t for t in tokens)
            tree = ast.parse(source, mode="eval").body
            self._evaluate = _compile(tree, _MAX_DEPTH)
        except SyntaxError:
            balanced = _is_balanced(source)
            cause = "it is not a whole formula" if balanced else "its parentheses do not match"
            raise FitError(f"cannot read {text!r}: {cause}") from None
        except FitError as error:
            raise FitError(f"cannot read {text!r}: {error}") from None
        self.is_constant = "x" not in tokens
        self._source = ast.unparse(tree).replace("'", "").replace(" ** ", "**")

    def __call__(self, x: Real) -> Real:
        return self._evaluate(x)

    def __str__(self) -> str:
        return self._source


def describe(function: RealFunction) -> str:
    if isinstance(function, Expression):
        return str(function)
    name = getattr(function, "__name__", "")
    return f"{name if name.isidentifier() else 'f'}(x)"


def parse_number(value: str | Real) -> Real:
    """A number, or a formula without x, such as -pi/4."""
    with mp.workprec(_CONSTANT_BITS):
        if isinstance(value, str):
            expression = Expression(value)
            if not expression.is_constant:
                raise FitError(f"{value!r} must be a number, without x")
            try:
                number = expression(None)
            except FitError:
                raise
            except (ZeroDivisionError, ValueError):
                number = mp.nan
        else:
            try:
                number = to_mpf(value)
            except TypeError:
                why = f"; {ONE_VARIABLE}" if isinstance(value, tuple | list) else ""
                raise FitError(f"{value!r} is not a plain number{why}") from None
        if number.imag or not mp.isfinite(number):
            raise FitError(f"{value!r} is not a finite real number")
        if number and abs(mp.mag(number)) > 1024:
            raise FitError(f"{value!r} is outside the range of float64")
        return number


def parse_interval(*words: str) -> tuple[str, str]:
    """The two ends in `0 1`, `[0, 1]`, `(0; 1)`, `0..1`, `0:1` or `0 to 1`."""
    text = " ".join(words).strip()
    inner = text[1:-1] if text[:1] in "[(]" and text[-1:] in "])[" else text
    if re.fullmatch(r"[-−+]?[\d.,]+\s+[-−+]?[\d.,]+", inner) and re.search(r"\d,\d", inner):
        raise FitError(f"the commas in {text!r} are ambiguous; write decimals as in 0.5")
    separator = r";|:|\.{2,3}|\bto\b"
    splits = [re.split(pattern, inner) for pattern in (separator, ",")]
    splits += [re.split(pattern, text) for pattern in (separator, ",")]
    splits += [list(words)] * (inner == text or "[" not in text) + [inner.split()]
    for ends in splits:
        if len(ends) == 2 and all(end.strip() and _is_balanced(end) for end in ends):
            return ends[0].strip(), ends[1].strip()
    raise FitError(f"an interval has two ends, as in 0 1 or [0, 1], not {text!r}")


def _is_balanced(text: str) -> bool:
    return text.count("(") == text.count(")")


def _is_number(token: str) -> bool:
    return token[0] in "0123456789."


def _plain(text: str) -> str:
    """Lower-case ASCII, without the `y =` before a formula or the `np.` before a name."""
    text = re.sub("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹ˣ]+", r"^(\g<0>)", text)
    if re.search(r"\d\s*[¼-¾⅐-⅞]", text):
        raise FitError("write a mixed number as a sum")
    text = re.sub("[¼-¾⅐-⅞]", r"(\g<0>)", text)
    text = unicodedata.normalize("NFKC", text).lower().translate(_SYMBOLS)
    text = re.sub(r"^\s*(y|[a-z]\s*\(x\))\s*=", "", text)
    text = re.sub(r"\b(np|numpy|math|mp|mpmath|mk|scipy|special|sp)\.", "", text)
    text = re.sub(r"\|([^|]*[^-+*/(|\s]\s*)\|", r" abs(\1)", text)
    text = re.sub(rf"√\s*({_NUMBER}|x|pi)(?![\w.]|\s*[\w(])", r"√(\1)", text)
    return text.replace("√", " sqrt ")


def _tokens(text: str) -> list[str]:
    tokens = []
    for number, word, symbol, other in _TOKEN.findall(text):
        names = re.findall(_NAME, word)  # xexp(x) is x exp(x)
        if other:
            raise FitError(f"{other!r} has no meaning here")
        if word in ("inf", "infinity", "nan"):
            raise FitError("numbers must be finite")
        if "".join(names) != word:
            why = f"; {ONE_VARIABLE}" if len(word) == 1 else ""
            raise FitError(f"{word!r} is not x, pi, e or a known function{why}")
        tokens += names or [number or symbol]
    if not tokens:
        raise FitError("it is empty")
    return tokens


def _with_products(tokens: list[str]) -> list[str]:
    """Write out the * in 2x, and refuse it where readers disagree on what it multiplies."""
    result: list[str] = []
    last_operator = [""]  # for each open parenthesis
    for before, token in zip(["(", *tokens], [*tokens, ")"], strict=True):
        if before in FUNCTIONS and token != "(":
            raise FitError(f"{before} needs its argument in parentheses, as in {before}(x)")
        follows_value = before in (")", "x", *CONSTANTS) or _is_number(before)
        if follows_value and (token == "(" or token[0].isalpha() or _is_number(token)):
            if _is_number(token) and before != ")":
                raise FitError(f"an operator is missing before {token}")
            # x^2 sin(x) is clear. 1/2x and e^2x are not.
            if last_operator[-1] == "/" or (
                last_operator[-1] == "**" and token in ("x", *CONSTANTS)
            ):
                raise FitError("a product after / or ^ is ambiguous without * or parentheses")
            result.append("*")
            last_operator[-1] = "*"
        if token == "(":
            last_operator.append("")
        elif token == ")":
            last_operator = last_operator[:-1] or [""]
        elif follows_value and token in ("+", "-", "*", "/", "**", ","):
            last_operator[-1] = "/" if (last_operator[-1], token) == ("/", "**") else token
        result.append(token)
    return result[:-1]


def _literal(text: str) -> Fraction:
    is_hex = text.startswith("0x")
    digits, _, written = text.removeprefix("0x").partition("p" if is_hex else "e")
    if abs(exponent := int(written or 0)) > _MAX_LITERAL_EXPONENT:
        raise FitError(f"the exponent of {text} is too large")
    if not is_hex:
        return Fraction(text)
    whole, _, fraction = digits.partition(".")
    return int(f"0{whole}{fraction}", 16) * Fraction(2) ** (exponent - 4 * len(fraction))


def _compile(node: ast.expr, depth: int) -> RealFunction:
    def apply(operation: Callable[..., Real], *operands: ast.expr) -> RealFunction:
        parts = [_compile(operand, depth - 1) for operand in operands]
        return lambda x: bounded(operation(*(part(x) for part in parts)))

    if not depth:
        raise FitError("it is nested too deeply")
    match node:
        case ast.Name("x"):
            return to_mpf
        case ast.Name(name):
            return lambda _: +CONSTANTS[name]
        case ast.Constant(str(text)):
            number = _literal(text)
            return lambda _: to_mpf(number)
        case ast.UnaryOp(op, operand):
            return apply(_OPERATORS[type(op)], operand)
        case ast.BinOp(left, op, right):
            return apply(_OPERATORS[type(op)], left, right)
        case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
            if len(arguments) != (count := ARITY.get(name, 1)):
                word = ("one", "two", "three", "four")[count - 1]
                raise FitError(f"{name} takes {word} argument{'s' * (count > 1)}")
            return apply(FUNCTIONS[name], *arguments)
        case ast.Tuple([_, _, *_]):
            raise FitError("a comma only separates arguments; write decimals as in 0.5")
    raise SyntaxError
