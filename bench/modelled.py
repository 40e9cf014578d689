"""Processors that are not at hand, as LLVM models them: `python -m bench.modelled`.

It needs `llvm-mca` and `llvm-objdump` on the path. Nothing is timed.
"""

import re
import subprocess
from collections.abc import Sequence
from functools import cache
from math import nan

from bench.assembly import Listing
from bench.peers import COMMON
from bench.report import Row, Table, publish, with_mean
from bench.rivals import Svml
from mathkern.catalogue import FUNCTIONS
from mathkern.compiler.operands import Loop
from mathkern.formats import FLOAT32, FLOAT64, Format
from mathkern.lanes.target import Target
from mathkern.lanes.targets import TARGETS

MODELS = {
    "icelake-server": "avx512",
    "skylake": "avx2",
    "neoverse-n1": "neon",
    "neoverse-v2": "neon",
}
ITERATIONS = 40
METHOD = """These figures are modelled, not measured. `llvm-mca` runs the instructions that ordinary
inputs take, and knows nothing of caches or branches. A ratio (×) is the cycles of SVML's
high-accuracy function, without its call, over mathkern's, so above 1 mathkern is faster. SVML has
no NEON code, so those columns give mathkern's cycles per element."""


def _output(*command: str, given: str | None = None) -> str:
    done = subprocess.run(command, input=given, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(
            f"{' '.join(command)} failed. An old LLVM lacks some models.\n{done.stderr}"
        )
    return done.stdout


def _cycles(instructions: Sequence[str], target: Target, model: str) -> float:
    options = f"-mtriple={target.triple}", f"-mcpu={model}", f"-iterations={ITERATIONS}"
    report = _output(
        "llvm-mca", *options, "-all-views=0", "-summary-view", given="\n".join(instructions)
    )
    return int(re.findall(r"Total Cycles: +(\d+)", report)[0]) / ITERATIONS


def _svml_path(svml: Svml, symbol: str) -> list[str]:
    """Up to the first return, without the frame and the branches to rare paths."""
    options = "--no-show-raw-insn", "--no-leading-addr", f"--disassemble-symbols={symbol}"
    text = _output("llvm-objdump", *options, svml.library.file).partition(">:\n")[2]
    lines = (line.partition("#")[0].strip() for line in text.partition("\tret")[0].splitlines())
    vector = [line for line in lines if line.startswith(("v", "k")) or "%rsp" not in line]
    kept = [line for line in vector if line and not re.match("j|push|pop|endbr|nop", line)]
    register = "zmm" if symbol.endswith("z0") else "ymm"
    loads = [f"vmovups (%r15), %{register}{k}" for k in (0, 1)]  # or each call would await the last
    return [*loads, *kept, f"vmovups %{register}0, (%r14)"]


@cache
def _listing(loop: Loop, target: Target) -> Listing:
    return Listing.of(loop, target)


def _figure(svml: Svml, name: str, format: Format, model: str) -> float:
    function, target = FUNCTIONS[name], TARGETS[MODELS[model]]
    listing = _listing(Loop.of(function, format), target)
    ours = _cycles(listing.hot, target, model) / listing.registers
    if MODELS[model] == "neon":
        return ours / (target.vector_bits // format.bits)
    symbol = svml.symbol(function, format.bits, target.vector_bits, "_ha")
    return (
        _cycles(_svml_path(svml, symbol), target, model) / ours
        if svml.library.address(symbol)
        else nan
    )


def main() -> None:
    svml, tables = Svml(), []
    header = ["", *(f"{m} cycles" if kind == "neon" else f"{m} ×" for m, kind in MODELS.items())]
    for format in (FLOAT32, FLOAT64):
        rows: list[Row] = [[n, *(_figure(svml, n, format, m) for m in MODELS)] for n in COMMON]
        tables.append(Table(format.name, header, with_mean(rows)))
    version = re.findall(r"LLVM version \S+", _output("llvm-mca", "--version"))[0]
    setting = f"the models of {version}, with {svml.describe()}"
    publish("modelled", "Other processors, modelled", METHOD, tables, setting=setting)


if __name__ == "__main__":
    main()
