"""The engine's one entry point from Python. It is compiled for each solver, dimension and precision that is used."""

from pathlib import Path
from typing import Any, NamedTuple

from simmel.core.compiling import entry_point
from simmel.physics.engine import step
from simmel.physics.engine.bundles import bundled
from simmel.physics.engine.fields import Fields, after_tick, before_tick
from simmel.physics.engine.game import caches as game_caches
from simmel.physics.engine.game import step as game_step
from simmel.physics.engine.kernels import by_type, kernel, stage
from simmel.physics.engine.lanes import WIDTH, fill, some, sqrt
from simmel.physics.engine.noise import begin_noise
from simmel.physics.engine.records import Array, Cell, Table
from simmel.physics.engine.snapshots import copy_lanes
from simmel.physics.engine.state import World
from simmel.physics.engine.stepped import caches
from simmel.physics.engine.stepped import step as stepped_step
from simmel.physics.engine.stepped.poses import is_game
from simmel.physics.engine.stepped.state import Rig
from simmel.physics.engine.survey import measure_bounds

_WORK_PER_CALL = 1_000_000
"""Some tens of milliseconds. Compiled code cannot see Ctrl-C, so it hands control back this often."""


class Job(NamedTuple):
    """What `Machine.run` asks for, and where the results go. The last arrays are those of a `Snapshot`."""

    state: Array
    cells: Table[Cell]  # the same, as lanes
    template: Array
    given_rows: Array
    given: Array
    stops: Array
    wanted: Array
    frames: Array
    numbers: Array  # of the samples, in the snapshot
    rows: Array
    contacts: Array
    counts: Array
    resume: bool


@stage
def _begin_exact(world: World, contacts: Array, counts: Array, samples: Array) -> None:
    forced = some(abs(world.clock.gravity_x) + abs(world.clock.gravity_y) > 0)
    for index in range(world.loop.movers):
        body = world.bodies[index]
        forced |= some(body.damping + body.friction + abs(body.spin) > 0)
    world.loop.forced = forced
    measure_bounds(world)


def _by_solver(exact: Any, stepped: Any, game: Any) -> Any:
    return by_type(lambda solver: exact if solver.layout is World else game if is_game(solver) else stepped)


@kernel
def _save_nothing(world: World, lane: int, rows: Array) -> int:
    return 0


@kernel
def _itself(world: World) -> World:
    return world


@kernel
def _world_in(rig: Rig) -> World:
    return rig.world


_world = _by_solver(_itself, _world_in, _world_in)
_begin = _by_solver(_begin_exact, caches.restore, game_caches.restore)
_tick = _by_solver(step.tick, stepped_step.tick, game_step.tick)
_save = _by_solver(_save_nothing, caches.save, game_caches.save)


@stage
def _load(job: Job, samples: Array, first: int) -> None:
    """Fill the lanes. Spare ones repeat the last sample."""
    if job.resume:
        copy_lanes(job.state, job.rows, samples, False)
    for row in range(0 if job.resume else len(job.cells)):
        job.cells[row].value = fill(job.cells[row].value, job.template[row])
    for index in range(len(job.given_rows)):
        for lane in range(WIDTH):
            job.state[job.given_rows[index], 0, lane] = job.given[index, first + min(lane, len(samples) - 1)]


@stage
def _keep(solver: Any, job: Job, samples: Array) -> None:
    """Put the lanes into the snapshot."""
    copy_lanes(job.state, job.rows, samples, True)
    for lane in range(len(samples)):
        job.counts[samples[lane]] = _save(solver, lane, job.contacts[samples[lane]])


@kernel
def _advance(solver: Any, world: World, fields: Fields, stop: int) -> bool:
    """Run the lanes up to a number of ticks. False if it is time to hand control back."""
    cursor, clock = world.loop, world.clock
    fielded = len(fields.pairs) + len(fields.patches) + len(fields.impetus) > 0
    while cursor.ticks < stop and some((clock.tick < clock.last_tick) & (clock.diverged <= 0)):
        if fielded:
            before_tick(world, fields)
        _tick(solver)
        if fielded:
            after_tick(solver, world, fields)
        cursor.ticks += 1
        if cursor.work > _WORK_PER_CALL:
            return False
    return True


@kernel
def _drive(solver: Any, fields: Fields, job: Job) -> bool:
    world = _world(solver)
    cursor, world.loop.work = world.loop, 0
    while cursor.block * WIDTH < len(job.numbers) and not cursor.wanting:
        first = cursor.block * WIDTH
        samples = job.numbers[first : first + WIDTH]
        if cursor.ticks == 0 and cursor.frame == 0:
            _load(job, samples, first)
            world.clock.root_step = sqrt(world.clock.step)
            begin_noise(world)
            _begin(solver, job.contacts, job.counts, samples if job.resume else samples[:0])
        while cursor.frame < len(job.stops):
            if not _advance(solver, world, fields, job.stops[cursor.frame]):
                return False
            for index in range(len(job.wanted)):
                for lane in range(len(samples)):
                    job.frames[cursor.frame, index, first + lane] = job.state[job.wanted[index], 0, lane]
            cursor.frame += 1
        if len(job.rows):
            _keep(solver, job, samples)
        cursor.block += 1
        cursor.ticks = cursor.frame = 0
    return True


@entry_point("the physics engine", sources=[Path(__file__).parent], _nrt=False)
def run(solver: Any, fields: Fields, job: Job, axes: tuple[int, ...]) -> bool:
    """Run some samples, given the arrays of a `World` or a `Rig`. False means unfinished: call again with the same."""
    return _drive(bundled(solver, axes), bundled(fields, axes), bundled(job, axes))
