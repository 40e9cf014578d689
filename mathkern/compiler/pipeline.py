"""Software pipelining: one pass of a loop runs every stage of a kernel, each on a different step.

A kernel is one long chain of operations, and a processor that waits for one link can look only so
far ahead. Cut into stages, the chain gives it several short ones at once, which also mix work for
the multipliers, the adders and the divider. No operation changes, and so no result does.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from llvmlite import ir

from mathkern.compiler import tuning
from mathkern.compiler.expansion import Stored
from mathkern.lanes.scope import allocate

_RESPELLINGS = ("bitcast", "fneg", "getelementptr")
"""These cost nothing, so each stage makes its own and none takes up a register."""

_TRAPPING = ("sdiv", "udiv", "srem", "urem")
"""Until the first step reaches a stage, that stage works on zeros, which these cannot divide by."""

_LATENCIES = {"sqrt": 20, "fdiv": 13, "fma": 4, "perm": 4, "fmul": 3}
"""In cycles, roughly, by a part of the operation's name. All others take 2."""


@dataclass(frozen=True)
class Chain:
    """One step of a kernel without its rare paths, as instructions that belong to no block."""

    inputs: Sequence[Stored]
    instructions: Sequence[ir.Instruction]
    results: Sequence[Stored]
    doubt: ir.Value
    """True if the step needs a rare path after all, or may merit a warning."""

    def fitting_stages(self, room: Mapping[int, int]) -> int | None:
        """How many stages pay, if any do. The longer the chain, the more spills are worth it."""
        length = max(self._leads().values(), default=0)
        spills = length / tuning.CYCLES_PER_SPILL
        counts = (stages for stages in room if stages * tuning.CYCLES_PER_STAGE <= length)
        return max((n for n in counts if self._handed_on(n) <= room[n] + spills), default=None)

    def emit(
        self, builder: ir.IRBuilder, stages: int, load: Callable[[int], Sequence[Stored]]
    ) -> tuple[list[Stored], ir.Value]:
        """Write one pass of the loop, and return the results and the doubt of its oldest step.

        `load(age)` reads the inputs of the step that began so many passes ago.
        """
        load, stage = cache(load), self._stages(stages)
        places = {r: (k, i) for k, each in enumerate(self.inputs) for i, r in enumerate(each)}
        made: dict[tuple[ir.Value, int], ir.Value] = {}
        handovers: list[tuple[ir.Value, int, ir.Value]] = []

        def seen(value: ir.Value, at: int) -> ir.Value:
            """The value as it is for the step that has reached this stage."""
            if not isinstance(value, ir.Instruction):
                return value
            if value in places:
                operand, register = places[value]
                return load(at)[operand][register]
            if value in stage and (value, at) not in made:
                made[value, at] = make(value, at)
            return made.get((value, at), value)

        def make(value: ir.Instruction, at: int) -> ir.Value:
            if value.opname in _RESPELLINGS:
                return _respell(builder, value, [seen(operand, at) for operand in value.operands])
            if stage[value] < at:
                kept = allocate(builder, value.type, initial=value.type(None))
                handovers.append((value, at - 1, kept))
                return builder.load(kept)
            value.operands = [seen(operand, at) for operand in value.operands]
            builder.block.instructions.append(value)
            builder.position_at_end(builder.block)
            return value

        for value in sorted(stage, key=stage.__getitem__):
            seen(value, stage[value])
        results: list[Stored] = [[seen(r, stages - 1) for r in each] for each in self.results]
        doubt = seen(self.doubt, stages - 1)
        # Where a value skips a stage, the list grows while it is read. The stores come last.
        for value, kept in [(seen(value, at), kept) for value, at, kept in handovers]:
            builder.store(value, kept)
        return results, doubt

    def _leads(self) -> dict[ir.Value, int]:
        """For what the results depend on, the cycles from its start until the last is ready."""
        leads = {r: _latency(r) for each in self.results for r in _computed(each)}
        for value in reversed(self.instructions):
            for operand in _computed(value.operands) if value in leads else ():
                leads[operand] = max(leads.get(operand, 0), leads[value] + _latency(operand))
        return leads

    def _stages(self, stages: int) -> dict[ir.Value, int]:
        """What the results need runs as late as it can, and all else as early."""
        leads, stage = self._leads(), dict[ir.Value, int]()
        length = max(leads.values()) + 1
        for value in self.instructions:
            earliest = max((stage.get(each, 0) for each in _computed(value.operands)), default=0)
            middle = length - 1 - leads.get(value, length) + _latency(value) / 2
            stage[value] = max(earliest, int(middle * stages / length) if value in leads else 0)
        return stage

    def _handed_on(self, stages: int) -> float:
        """How many values pass from one stage to the next, for each register of input."""
        stage, last_use = self._stages(stages), dict[ir.Value, int]()
        for value in reversed(self.instructions):
            at = last_use.get(value, 0) if value.opname in _RESPELLINGS else stage[value]
            for operand in _computed(value.operands):
                last_use[operand] = max(last_use.get(operand, 0), at)
        spans = (
            max(0, last_use.get(value, 0) - stage[value])
            for value in self.instructions
            if value.opname not in _RESPELLINGS and isinstance(value.type, ir.VectorType)
        )
        return sum(spans) / tuning.PIPELINED_REGISTERS


def trace(
    builder: ir.IRBuilder,
    inputs: Sequence[Stored],
    compute: Callable[[Sequence[Stored]], tuple[Sequence[Stored], ir.Value]],
) -> Chain | None:
    """Take out of the builder's block what `compute` puts there. None if it branches or traps."""
    block, start = builder.block, len(builder.block.instructions)
    results, doubt = compute(inputs)
    instructions = block.instructions[start:]
    if builder.block is not block or any(each.opname in _TRAPPING for each in instructions):
        return None
    del block.instructions[start:]
    builder.position_at_end(block)
    return Chain(inputs, instructions, results, doubt)


def _computed(values: Sequence[ir.Value]) -> list[ir.Instruction]:
    return [value for value in values if isinstance(value, ir.Instruction)]


def _latency(value: ir.Instruction) -> int:
    name = value.callee.name if isinstance(value, ir.CallInstr) else value.opname
    usual = 0 if name in _RESPELLINGS else 2
    return next((cycles for part, cycles in _LATENCIES.items() if part in name), usual)


def _respell(builder: ir.IRBuilder, value: ir.Instruction, operands: list[ir.Value]) -> ir.Value:
    first, *indices = operands
    if isinstance(value, ir.GEPInstr):
        return builder.gep(first, indices)
    return builder.fneg(first) if value.opname == "fneg" else builder.bitcast(first, value.type)
