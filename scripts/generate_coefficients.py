"""Run the recipes in scripts/recipes/ and write their numbers to coefficients/."""

import argparse
import importlib
import inspect
import json
import os
import sys
import textwrap
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from mpmath import mp
from recipes import PRECISION, Numbers, Recipe

from mathkern.remez.arithmetic import hex_float, power_of_two

RECIPES = Path(__file__).resolve().parent / "recipes"
OUTPUT = RECIPES.parents[1] / "coefficients"


def families() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("[!_]*.py"))


def hex_list(values: Sequence[float], indent: str = "") -> str:
    words = (f'"{hex_float(value)}",' for value in values)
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


def recipes_of(family: str) -> dict[str, Recipe]:
    with mp.workprec(PRECISION):  # for the module's own constants
        module = importlib.import_module(f"recipes.{family}")
    return {name: value for name, value in vars(module).items() if isinstance(value, Recipe)}


def generate(family: str) -> tuple[str, str]:
    """The text of one family's file, and a report of its errors."""
    lines = [f"# Made from scripts/recipes/{family}.py by scripts/generate_coefficients.py."]
    report = ""
    for name, recipe in recipes_of(family).items():
        description = " ".join((inspect.getdoc(recipe.make) or "").split())
        for format in recipe.formats:
            try:
                numbers = recipe(format)
            except ValueError as error:
                raise ValueError(f"{family}.{name}, for {format.name}: {error}") from error
            lines += ["", f"[{name}.{format.name}]"]
            lines += [f"recipe = {json.dumps(description, ensure_ascii=False)}", *record(numbers)]
            if numbers.error is not None:
                report += f"{f'{family}.{name}':40} {format.name:8} {power_of_two(numbers.error)}\n"
    return "\n".join(lines) + "\n", report


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help="by default, all of them")
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if stale")
    args = parser.parse_args(argv)
    if unknown := sorted(set(args.families) - set(families())):
        parser.error(f"no recipes for {', '.join(unknown)}; there are {', '.join(families())}")

    faults = []
    chosen = args.families or families()
    with ProcessPoolExecutor(min(len(chosen), os.cpu_count() or 1)) as pool:
        for family, (text, report) in zip(chosen, pool.map(generate, chosen), strict=True):
            path = OUTPUT / f"{family}.toml"
            if not args.check:
                print(report, end="")
                path.write_text(text, "utf-8", newline="\n")
            elif not path.exists() or path.read_text("utf-8") != text:
                faults.append(f"{path.name} is not what its recipes make")
    if not args.families:
        orphans = (path for path in OUTPUT.glob("*.toml") if path.stem not in families())
        faults += [f"{path.name} has no recipes" for path in sorted(orphans)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
