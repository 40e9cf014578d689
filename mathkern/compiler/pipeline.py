"""Software pipelining: one pass of a loop runs every stage of a kernel, each on a different step.

A kernel is one long chain of operations, and a processor that waits for one link can look only so
far ahead. Cut into stages, the chain gives it several short ones at once, which also mix work for
the multipliers, the adders and the divider. No operation changes, and so no result does.
"""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache, cached_property

from llvmlite import ir

from mathkern.compiler import tuning
from mathkern.compiler.expansion import Stored
from mathkern.lanes.scope import BOOL, allocate
from mathkern.lanes.target import Shape, Target

TRIAL_REGISTERS = 2
"""In the step from which the shapes that fit are worked out."""

_RESPELLINGS = ("bitcast", "fneg", "getelementptr")
"""These cost nothing, so each stage makes its own and none takes up a register."""

_UNFIT = ("sdiv", "udiv", "srem", "urem", "extractvalue")
"""Until the first step reaches a stage, that stage works on zeros, which a division would trap on.

The last takes a result from a call of a long function, which stages would not speed up.
"""

_LATENCIES = {"sqrt": 20, "fdiv": 13, "fma": 4, "perm": 4, "fmul": 3}
"""In cycles, roughly, by a part of the operation's name. All others take 2."""


@dataclass(frozen=True)
class Chain:
    """One step of a kernel without its rare paths, as instructions that belong to no block."""

    target: Target
    inputs: Sequence[Stored]
    instructions: Sequence[ir.Instruction]
    results: Sequence[Stored]
    doubt: ir.Value
    """True if the step needs a rare path after all, or may merit a warning."""

    def fitting_shapes(self) -> list[Shape]:
        """Those that pay, the best first."""
        trials_in_a_step = tuning.LONGEST_STEP / max(1, len(self._leads))
        most_registers = max(1, trials_in_a_step) * TRIAL_REGISTERS
        return [
            shape
            for shape, room in self.target.pipeline_room.items()
            if shape.stages * tuning.CYCLES_PER_STAGE <= self._length
            and shape.registers <= most_registers
            and self.room_needed(shape.stages) <= room
        ]

    def room_needed(self, stages: int) -> float:
        """The values that are handed on, less the spills that a chain of this length is worth."""
        return self._handed_on(stages) - self._length / tuning.CYCLES_PER_SPILL

    @cached_property
    def _length(self) -> int:
        return max(self._leads.values(), default=0)

    def emit(
        self, builder: ir.IRBuilder, stages: int, load: Callable[[int], Sequence[Stored]]
    ) -> tuple[list[Stored], ir.Value]:
        """Write one pass of the loop, and return the results and the doubt of its oldest step.

        `load(age)` reads the inputs of the step that began so many passes ago.
        """
        load, stage, remade = cache(load), self._stages(stages), self._remade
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
            if value not in remade and stage[value] < at:
                kept = allocate(builder, value.type, initial=value.type(None))
                handovers.append((value, at - 1, kept))
                return builder.load(kept)
            return _copy(builder, value, [seen(operand, at) for operand in value.operands])

        for value in sorted(stage, key=stage.__getitem__):
            seen(value, stage[value])
        results: list[Stored] = [[seen(r, stages - 1) for r in each] for each in self.results]
        doubt = seen(self.doubt, stages - 1)
        # Where a value skips a stage, the list grows while it is read. The stores come last.
        for value, kept in [(seen(value, at), kept) for value, at, kept in handovers]:
            builder.store(value, kept)
        return results, doubt

    @cached_property
    def _remade(self) -> set[ir.Value]:
        """What each stage makes for itself, rather than have it handed on."""
        remade: set[ir.Value] = {each for each in self.instructions if each.opname in _RESPELLINGS}
        if self.target.has_mask_registers:
            return remade
        # Registers are scarce here. So make again each mask, which LLVM would pack and unpack, and
        # whatever serves only to find unusual lanes.
        vectors = (each for each in self.instructions if isinstance(each.type, ir.VectorType))
        return remade | {each for each in vectors if _is_mask(each) or each not in self._leads}

    @cached_property
    def _leads(self) -> dict[ir.Value, int]:
        """For what the results depend on, the cycles from its start until the last is ready."""
        leads = {r: _latency(r) for each in self.results for r in _computed(each)}
        for value in reversed(self.instructions):
            for operand in _computed(value.operands) if value in leads else ():
                leads[operand] = max(leads.get(operand, 0), leads[value] + _latency(operand))
        return leads

    def _stages(self, stages: int) -> dict[ir.Value, int]:
        """What the results need runs as late as it can, and all else as early."""
        leads, stage = self._leads, dict[ir.Value, int]()
        for value in self.instructions:
            stage[value] = max((stage.get(x, 0) for x in _computed(value.operands)), default=0)
            if value in leads:
                half_done = self._length - leads[value] + _latency(value) / 2  # at this cycle
                stage[value] = max(stage[value], int(half_done * stages / (self._length + 1)))
        # A mask waits for its first use, so that a minimum stays in one piece.
        first_use: dict[ir.Value, int] = {}
        for value in filter(leads.__contains__, reversed(self.instructions)):
            if _is_mask(value):
                stage[value] = first_use.get(value, stage[value])
            for operand in _computed(value.operands):
                first_use[operand] = min(first_use.get(operand, stages), stage[value])
        return stage

    def _handed_on(self, stages: int) -> float:
        """How many values pass from one stage to the next, for each register of a trial."""
        stage, remade, last_use = self._stages(stages), self._remade, dict[ir.Value, int]()
        for value in reversed(self.instructions):
            at = last_use.get(value, 0) if value in remade else stage[value]
            for operand in _computed(value.operands):
                last_use[operand] = max(last_use.get(operand, 0), at)
        spans = (
            max(0, last_use.get(value, 0) - stage[value])
            for value in self.instructions
            if value not in remade and isinstance(value.type, ir.VectorType)
        )
        return sum(spans) / TRIAL_REGISTERS


def take_out(builder: ir.IRBuilder, block: ir.Block, start: int) -> list[ir.Instruction] | None:
    """Remove what the builder has written since this place. None if that is no plain chain."""
    instructions: list[ir.Instruction] = block.instructions[start:]
    if builder.block is not block or any(each.opname in _UNFIT for each in instructions):
        return None
    del block.instructions[start:]
    builder.position_at_end(block)
    return instructions


def _computed(values: Sequence[ir.Value]) -> list[ir.Instruction]:
    return [value for value in values if isinstance(value, ir.Instruction)]


def _is_mask(value: ir.Instruction) -> bool:
    return isinstance(value.type, ir.VectorType) and value.type.element == BOOL


def _latency(value: ir.Instruction) -> int:
    name = value.callee.name if isinstance(value, ir.CallInstr) else value.opname
    usual = 0 if name in _RESPELLINGS else 2
    return next((cycles for part, cycles in _LATENCIES.items() if part in name), usual)


def _copy(builder: ir.IRBuilder, value: ir.Instruction, operands: list[ir.Value]) -> ir.Value:
    if isinstance(value, ir.GEPInstr):  # it keeps its operands in other fields
        return builder.gep(operands[0], operands[1:])
    twin = copy(value)
    twin.name, twin.operands = value.name, operands
    builder.block.instructions.append(twin)
    builder.position_at_end(builder.block)
    return twin
