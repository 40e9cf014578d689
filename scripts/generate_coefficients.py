"""Run the recipes in scripts/recipes/ and write their numbers to mathkern/coefficients/."""

import argparse
import importlib
import inspect
import json
import sys
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from mpmath import mp
from recipes import PRECISION, Numbers, Recipe

RECIPES = Path(__file__).resolve().parent / "recipes"
OUTPUT = RECIPES.parents[1] / "mathkern" / "coefficients"


def families() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("[!_]*.py"))


def power_of_two(error: float) -> str:
    return f"2**{float(mp.log(error, 2)):.2f}" if error else "0"


def hex_list(values: Sequence[float], indent: str = "") -> str:
    words = []
    for value in values:
        digits, p, exponent = float(value).hex().partition("p")
        words.append(f'"{digits.rstrip("0").rstrip(".")}{p}{exponent}",')
    lines = textwrap.wrap(" ".join(words), 96 - len(indent), break_on_hyphens=False)
    return "\n".join(["[", *(f"{indent}  {line}" for line in lines), f"{indent}]"])


def record(numbers: Numbers) -> Iterator[str]:
    """The lines of one TOML table."""
    for key, value in numbers.facts.items():
        yield f"{key} = {json.dumps(value, ensure_ascii=False)}"
    if numbers.error is not None:
        yield f"error = {numbers.error:.3e}  # {power_of_two(numbers.error)}"
    if numbers.columns:
        yield "columns = ["
        yield from (f"  {hex_list(column, '  ')}," for column in numbers.columns)
        yield "]"
    else:
        yield f"values = {hex_list(numbers.values)}"


def generate(family: str, verbose: bool) -> str:
    """The text of one family's file."""
    with mp.workprec(PRECISION):  # for the module's own constants
        module = importlib.import_module(f"recipes.{family}")
    lines = [f"# Made from scripts/recipes/{family}.py by scripts/generate_coefficients.py."]
    for name, recipe in vars(module).items():
        if not isinstance(recipe, Recipe) or recipe.make.__module__ != module.__name__:
            continue
        description = " ".join((inspect.getdoc(recipe.make) or "").split())
        for format in recipe.formats:
            try:
                numbers = recipe(format)
            except ValueError as error:
                error.add_note(f"in the recipe {family}.{name}, for {format.name}")
                raise
            lines += ["", f"[{name}.{format.name}]"]
            lines += [f"recipe = {json.dumps(description, ensure_ascii=False)}", *record(numbers)]
            if verbose and numbers.error is not None:
                print(f"{f'{family}.{name}':40} {format.name:8} {power_of_two(numbers.error)}")
    return "\n".join(lines) + "\n"


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help="by default, all of them")
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if stale")
    args = parser.parse_args(argv)
    if unknown := sorted(set(args.families) - set(families())):
        parser.error(f"no recipes for {', '.join(unknown)}; there are {', '.join(families())}")

    faults = []
    for family in args.families or families():
        path = OUTPUT / f"{family}.toml"
        text = generate(family, verbose=not args.check)
        if path.exists() and path.read_text("utf-8") == text:
            continue
        if args.check:
            faults.append(f"{path.name} is not what its recipes make")
        else:
            path.write_text(text, "utf-8", newline="\n")
    if not args.families:
        orphans = (path for path in OUTPUT.glob("*.toml") if path.stem not in families())
        faults += [f"{path.name} has no recipes" for path in sorted(orphans)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
