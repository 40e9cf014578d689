"""The recipe for `Target.pipeline_room`: time each common function in each shape of pipeline.

Shape by shape, from the last in the table to the first, it finds the room that gives the least
geometric mean of the times. Set `NUMBA_CPU_FEATURES` to tune a narrower target.
"""

from dataclasses import astuple, replace
from functools import partial
from itertools import product
from math import inf

from bench import inputs
from bench.peers import COMMON
from bench.report import mean
from bench.timing import alternate
from mathkern.catalogue import FUNCTIONS
from mathkern.compiler import loader, native
from mathkern.compiler.backend import loadable_code
from mathkern.compiler.host import host
from mathkern.compiler.loop import loop_module
from mathkern.compiler.operands import Loop
from mathkern.compiler.pipeline import TRIAL_REGISTERS
from mathkern.compiler.pipelined_loop import trial
from mathkern.compiler.schedule import schedule_loop
from mathkern.formats import FLOAT32, FLOAT64
from mathkern.lanes.target import Shape

ROOMS = range(-8, 24)


def times_by_shape(loop: Loop) -> dict[Shape | None, float]:
    """None stands for the plain loop."""
    target, dtype = host(), loop.format.name
    arrays = [*inputs.ordinary(loop.entry, dtype), *inputs.outputs(loop.entry, dtype)]
    calls = {}
    for shape in (None, *target.pipeline_room):
        room = {"pipeline_room": {shape: inf} if shape else {}}
        forced = type("Forced", (type(target),), room)(*astuple(target))
        address = loader.load(loadable_code(loop_module(loop, forced), forced))("loop")
        calls[str(shape)] = partial(native.call_loop, address, arrays)
    times = alternate(calls, inputs.SIZE, seconds=0.1)
    return {shape: times[str(shape)] for shape in (None, *target.pipeline_room)}


def main() -> None:
    target, measured = host(), []
    for name, format in product(COMMON, (FLOAT32, FLOAT64)):
        schedule = schedule_loop(Loop.of(FUNCTIONS[name], format), target)
        if chain := trial(replace(schedule, step=schedule.width * TRIAL_REGISTERS), target):
            measured.append((chain, times_by_shape(schedule.loop)))
    so_far = [times[None] for _, times in measured]
    for shape in reversed(list(target.pipeline_room)):
        needs = [(chain.room_needed(shape.stages), times[shape]) for chain, times in measured]
        outcomes = {
            room: [
                time if needed <= room else other
                for (needed, time), other in zip(needs, so_far, strict=True)
            ]
            for room in ROOMS
        }
        best = min((mean(times), room) for room, times in outcomes.items())[1]
        so_far = outcomes[best]
        print(f"{shape}: {best} (now {target.pipeline_room[shape]}), mean {mean(so_far):.3f} ns")


if __name__ == "__main__":
    main()
