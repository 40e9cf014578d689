"""Count what the loops for AVX2, AVX-512 and NEON execute for each register of ordinary inputs.

Nothing is run, so any machine can check every target.
"""

import argparse
import re
import sys
from collections import Counter, deque
from dataclasses import dataclass

from bench.arguments import function_name, named_functions
from bench.report import Table
from mathkern.catalogue import CORRECTLY_ROUNDED, FUNCTIONS
from mathkern.compiler import backend
from mathkern.compiler.expansion import kernel_of
from mathkern.compiler.loop import loop_module
from mathkern.compiler.operands import Loop
from mathkern.compiler.pipelined_loop import pipelined_schedule
from mathkern.compiler.schedule import schedule_loop
from mathkern.formats import FORMATS
from mathkern.lanes.target import Target
from mathkern.lanes.targets import TARGETS

VECTOR_TARGETS = ("avx2", "avx512", "neon")

_STACK = r".*(\(%rsp|\[sp)"
_TO_MEMORY = r"(v\w+ .*\)( \{%k\d\})?$|kmov\w .*\)$|mov\w* .*\)$|st\w+ )"

KINDS = {
    "all": r"",
    "fma": r"(vfn?m(add|sub)|fml[as] |fn?m(add|sub) )",
    "div": r"[vf](div|sqrt)",
    "spill": rf"(?={_STACK}){_TO_MEMORY}",
    "reload": rf"(?={_STACK})(?!{_TO_MEMORY})",
}
"""A square root counts as a division. A reload may be of a constant, or part of an operation."""

_STREAMING = r"vmovnt"
_RESULT = rf"(?!{_STACK}|{_STREAMING}){_TO_MEMORY}"
_BRANCH = r"(j\w+|b|b\.\w+|[ct]bn?z) .*?(\.LBB\w+)$"
_NO_NEXT = r"(jmpq?|b|br|retq?)( |$)"


@dataclass(frozen=True)
class Listing:
    text: str
    """The whole module, rare paths included."""
    hot: list[str]
    """One step of the main loop. A kernel with regimes has no main path, so it is all of that."""
    registers: int
    """Of each input, in one step."""

    @classmethod
    def of(cls, loop: Loop, target: Target) -> "Listing":
        text = backend.assembly(loop_module(loop, target), target)
        plan = schedule_loop(loop, target)
        if kernel_of(loop).sorts:
            return cls(text, _instructions(text), plan.step // plan.width)
        pipelined = pipelined_schedule(plan, target)
        plan, label = (pipelined, "run_ordinary") if pipelined else (plan, "_middle")
        main = text.partition(f'\n"{label}.{loop}":')[2].partition("\n.Lfunc_end")[0]
        hot = hot_path(main)
        computes = any(re.match(KINDS["fma"], line) for line in hot)
        if not (computes or loop.entry.arithmetic):  # it has passed by every regime
            hot = _instructions(main)
        return cls(text, hot, plan.step // plan.width)

    def select(self, kind: str) -> list[str]:
        return [line for line in self.hot if re.match(KINDS[kind], line)]

    def per_register(self, kind: str) -> float:
        return len(self.select(kind)) / self.registers

    def external_calls(self) -> set[str]:
        jumps = r'(?m)^\s(?:callq?|jmpq?|bl?)\s+\*?"?([A-Za-z_][^\s"@]*)|([\w.]+)@GOTPCREL'
        defined = re.findall(r'(?m)^"?([^\s"]+)"?:', self.text)
        return {direct or loaded for direct, loaded in re.findall(jumps, self.text)} - {*defined}


def _instructions(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.splitlines() if re.match(r"\t[a-z]", line)]


def hot_path(function: str) -> list[str]:
    """The shortest cycle that stores a result in the usual way: rare paths only add to it."""
    code: list[str] = []
    labels: dict[str, int] = {}
    for line in function.splitlines():
        if line.endswith(":"):
            labels[line[:-1]] = len(code)
        code += _instructions(line)

    def successors(i: int) -> list[int]:
        taken = [labels[branch[2]]] if (branch := re.match(_BRANCH, code[i])) else []
        following = taken if re.match(_NO_NEXT, code[i]) else [i + 1, *taken]
        return [j for j in following if j < len(code) and not re.match(_STREAMING, code[j])]

    graph = [successors(i) for i in range(len(code))]
    stores = [i for i, line in enumerate(code) if re.match(_RESULT, line)]
    cycles = [cycle for i in stores if (cycle := _shortest_cycle(graph, i))]
    if not cycles:
        raise ValueError("the assembly has no loop that stores a result")
    shortest = min(cycles, key=len)
    return [code[i] for i in sorted(shortest)]


def _shortest_cycle(graph: list[list[int]], start: int) -> list[int]:
    came_from: dict[int, int] = {}
    queue = deque([start])
    while queue and start not in came_from:
        node = queue.popleft()
        fresh = [each for each in graph[node] if each not in came_from]
        came_from |= dict.fromkeys(fresh, node)
        queue += fresh
    cycle = [start] if start in came_from else []
    while cycle and came_from[cycle[-1]] != start:
        cycle.append(came_from[cycle[-1]])
    return cycle


def _mix(listing: Listing) -> str:
    opcodes = Counter(re.sub("132|213|231", "", line.split()[0]) for line in listing.hot)
    return ", ".join(f"{name} {n / listing.registers:.3g}" for name, n in opcodes.most_common())


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("python -m bench.assembly", description=__doc__)
    add = parser.add_argument
    add("functions", nargs="*", type=function_name, metavar="FUNCTION")
    add("--dtype", nargs="+", choices=FORMATS, default=["float32", "float64"])
    add("--target", nargs="+", choices=TARGETS, default=VECTOR_TARGETS)
    add("--rounded", action="store_true", help="the correctly rounded float32 loops")
    add("--opcodes", action="store_true", help="count each opcode too")
    add("--show", action="store_true", help="print the hot path, as input for llvm-mca")
    options = parser.parse_intermixed_args(arguments)
    offered = CORRECTLY_ROUNDED if options.rounded else tuple(FUNCTIONS)
    names = offered if "all" in options.functions else named_functions(options.functions, offered)
    if missing := [name for name in names if name not in offered]:
        parser.error(f"no correctly rounded form of {', '.join(missing)}")
    for dtype in ["float32"] if options.rounded else options.dtype:
        rows = []
        for name in names:
            loop = Loop.of(FUNCTIONS[name], FORMATS[dtype], correctly_rounded=options.rounded)
            rows.append([name])
            for target in options.target:
                listing = Listing.of(loop, TARGETS[target])
                counts = (f"{listing.per_register(kind):.1f}" for kind in KINDS)
                rows[-1] += [f"×{listing.registers}", *counts]
                if options.opcodes:
                    print(f"# {loop} {target}: {_mix(listing)}")
                if options.show:
                    print(f"# {loop} {target}", *listing.hot, sep="\n")
        header = ["", *(heading for target in options.target for heading in (target, *KINDS))]
        table = Table(f"{dtype}: instructions per register (× registers in a step)", header, rows)
        print(table.render(), end="\n\n", file=sys.stderr if options.show else sys.stdout)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
