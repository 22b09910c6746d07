"""The engine's one entry point from Python, compiled on first use and cached on disk."""

import hashlib
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from simmel.core.compiling import entry_point
from simmel.physics.engine.lanes import fill, kernel, some, sqrt
from simmel.physics.engine.records import Cell
from simmel.physics.engine.state import Body, Bounds, Clock, Contact, Cue, Entry, History, Index, Loop, Pair, World
from simmel.physics.engine.step import tick
from simmel.physics.engine.survey import measure_bounds

_WORK_PER_CALL = 1_000_000
"""Some tens of milliseconds. Compiled code cannot see Ctrl-C, so it hands control back this often."""

Array = NDArray[Any]


def _sources() -> str:
    """A hash of every kernel. Numba's own cache notices edits only in the file of the function that it stores."""
    files = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


@kernel
def _begin(world: World) -> None:
    forced = some(abs(world.clock.gravity_x) + abs(world.clock.gravity_y) > 0)
    for index in range(world.loop.movers):
        body = world.bodies[index]
        forced |= some(body.damping + body.friction + abs(body.spin) > 0)
    world.loop.forced = forced
    world.clock.root_step = sqrt(world.clock.step)
    measure_bounds(world)


def _runner(sources: str) -> Any:
    def run(
        tables: tuple[Array, ...],
        state: Array,
        template: Array,
        given_rows: Array,
        given: Array,
        stops: Array,
        wanted_rows: Array,
        frames: Array,
    ) -> bool:
        """Run each sample from `template`, overlaid with its column of `given`, and copy out the wanted rows after
        each number of ticks in `stops`. False means unfinished: call again with the same arguments.
        """
        loop, clock, bodies, histories, pairs, bounds, due, changed, near, in_play, playing, solving = tables[:12]
        contacts, quantiles, cues, recording, log, log_pairs, last_entry = tables[12:]
        world = World(
            Loop(loop)[0], Clock(clock)[0], Body(bodies), History(histories), Pair(pairs), Bounds(bounds),
            Index(due), Index(changed), Index(near), Index(in_play), Index(playing), Index(solving), Contact(contacts),
            Cell(quantiles), Cue(cues), Cell(recording), Entry(log), Index(log_pairs), Index(last_entry),
        )  # fmt: skip
        cursor, rows, width, samples = world.loop, Cell(state), state.shape[2], frames.shape[2]
        cursor.work = 0 if sources else 1  # a closure's contents are part of the cache's key
        while cursor.block * width < samples:
            first = cursor.block * width
            if cursor.ticks == 0 and cursor.frame == 0:
                for row in range(len(rows)):
                    rows[row].value = fill(rows[row].value, template[row])
                for index in range(len(given_rows)):
                    for lane in range(width):
                        state[given_rows[index], 0, lane] = given[index, min(first + lane, samples - 1)]
                _begin(world)
            while cursor.frame < len(stops):
                while cursor.ticks < stops[cursor.frame]:
                    tick(world)
                    cursor.ticks += 1
                    if cursor.work > _WORK_PER_CALL:
                        return False
                for index in range(len(wanted_rows)):
                    for lane in range(min(width, samples - first)):
                        frames[cursor.frame, index, first + lane] = state[wanted_rows[index], 0, lane]
                cursor.frame += 1
            cursor.block += 1
            cursor.ticks = cursor.frame = 0
        return True

    return entry_point("the physics engine", _nrt=False)(run)


run = _runner(_sources())
