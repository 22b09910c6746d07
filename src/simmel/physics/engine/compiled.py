"""The engine's one entry point from Python. It is compiled for each solver, dimension and precision that is used."""

import hashlib
from pathlib import Path
from typing import Any

from numba import types
from numpy.typing import NDArray

from simmel.core.compiling import entry_point
from simmel.physics.engine import step
from simmel.physics.engine.fields import Fields, after_tick, before_tick, fields_of
from simmel.physics.engine.game import caches as game_caches
from simmel.physics.engine.game import state as game
from simmel.physics.engine.game import step as game_step
from simmel.physics.engine.lanes import WIDTH, fill, kernel, outline, some, sqrt
from simmel.physics.engine.noise import begin_noise
from simmel.physics.engine.records import Cell, by_type
from simmel.physics.engine.state import Body, Bounds, Clock, Contact, Cue, Entry, History, Index, Loop, Pair, World
from simmel.physics.engine.stepped import caches
from simmel.physics.engine.stepped import state as stepped
from simmel.physics.engine.stepped import step as stepped_step
from simmel.physics.engine.stepped.poses import is_game
from simmel.physics.engine.stepped.state import Rig
from simmel.physics.engine.survey import measure_bounds

_WORK_PER_CALL = 1_000_000
"""Some tens of milliseconds. Compiled code cannot see Ctrl-C, so it hands control back this often."""

Array = NDArray[Any]
Arrays = tuple[Array, ...]


def _sources() -> str:
    """A hash of every kernel. Numba's own cache notices edits only in the file of the function that it stores."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


@kernel
def _begin_exact(world: World, tables: None, saved: Arrays, samples: Array) -> None:
    forced = some(abs(world.clock.gravity_x) + abs(world.clock.gravity_y) > 0)
    for index in range(world.loop.movers):
        body = world.bodies[index]
        forced |= some(body.damping + body.friction + abs(body.spin) > 0)
    world.loop.forced = forced
    measure_bounds(world)


@kernel
def _begin_stepped(rig: Rig, tables: Arrays, saved: Arrays, samples: Array) -> None:
    caches.restore(rig, tables[-2], tables[-1], saved[1], saved[2], samples)


@kernel
def _begin_game(rig: Rig, tables: Arrays, saved: Arrays, samples: Array) -> None:
    game_caches.restore(rig, tables[-1], saved[1], saved[2], samples)


@kernel
def _save_game(rig: Rig, tables: Arrays, lane: int, rows: Array) -> int:
    return game_caches.save(rig, tables[-1], lane, rows)


@kernel
def _save_nothing(world: World, tables: None, lane: int, rows: Array) -> int:
    return 0


@kernel
def _save_caches(rig: Rig, tables: Arrays, lane: int, rows: Array) -> int:
    return caches.save(rig, tables[-2], tables[-1], lane, rows)


@kernel
def _exact(rig: None, world: World, axes: tuple[int, ...]) -> World:
    return world


@kernel
def _stepped(rig: Arrays, world: World, axes: tuple[int, ...]) -> Rig:
    counts, rigids, parts, vertices, links, pushes, part_of, link_ends, push_ends = rig[:9]
    watched, sensors, boxes, by_low, keys, meetings, manifolds, touches = rig[9:17]
    return Rig(
        world, stepped.Counts(counts)[0], stepped.Rigid(rigids, axes), stepped.Part(parts, axes),
        stepped.Vertex(vertices, axes), stepped.Link(links, axes), stepped.Push(pushes, axes),
        stepped.PartOf(part_of), stepped.Ends(link_ends), stepped.Ends(push_ends), Pair(watched),
        stepped.Sensor(sensors), stepped.Box(boxes), Index(by_low), Index(keys), stepped.Meeting(meetings),
        stepped.Manifold(manifolds, axes), stepped.Touch(touches, axes), _game(rig, axes),
    )  # fmt: skip


@kernel
def _game_tables(rig: Arrays, axes: tuple[int, ...]) -> game.Game:
    tally, couples, near, touching, leashes, arbiters, spots = rig[17:]
    return game.Game(
        game.Tally(tally)[0], game.Couple(couples), Index(near), Index(touching), game.Leash(leashes, axes),
        game.Arbiter(arbiters, axes), game.Spot(spots, axes),
    )  # fmt: skip


@kernel
def _no_game(rig: Arrays, axes: tuple[int, ...]) -> Any:
    return None


def _by_solver(exact: Any, stepped: Any, game: Any) -> Any:
    return by_type(lambda solver: exact if solver.instance_class is World else game if is_game(solver) else stepped)


_game = by_type(lambda rig: _game_tables if len(rig) > 17 else _no_game)
_solver = by_type(lambda rig: _exact if rig == types.none else _stepped)
_begin = _by_solver(_begin_exact, _begin_stepped, _begin_game)
_tick = _by_solver(step.tick, stepped_step.tick, game_step.tick)
_save = _by_solver(_save_nothing, _save_caches, _save_game)


@kernel
def _load(state: Array, start: Arrays, saved: Array, samples: Array, first: int, resume: bool) -> None:
    """Fill the lanes. Spare ones repeat the last sample."""
    (template, given_rows, given), rows = start, Cell(state)
    for row in range(0 if resume else len(rows)):
        rows[row].value = fill(rows[row].value, template[row])
    for lane in range(WIDTH):
        own = min(lane, len(samples) - 1)
        for row in range(len(rows) if resume else 0):
            state[row, 0, lane] = saved[samples[own], row]
        for index in range(len(given_rows)):
            state[given_rows[index], 0, lane] = given[index, first + own]


@outline
def _drive(
    solver: Any,
    world: World,
    fields: Fields,
    tables: Any,
    state: Array,
    start: Arrays,
    wanted: Arrays,
    saved: Arrays,
    resume: bool,
) -> bool:
    fielded = len(fields.pairs) + len(fields.patches) + len(fields.impetus) > 0
    (stops, wanted_rows, frames, numbers), cursor, clock = wanted, world.loop, world.clock
    while cursor.block * WIDTH < len(numbers) and not cursor.wanting:
        first = cursor.block * WIDTH
        samples = numbers[first : first + WIDTH]
        if cursor.ticks == 0 and cursor.frame == 0:
            _load(state, start, saved[0], samples, first, resume)
            clock.root_step = sqrt(clock.step)
            begin_noise(world)
            _begin(solver, tables, saved, samples if resume else samples[:0])
        while cursor.frame < len(stops):
            while cursor.ticks < stops[cursor.frame] and some((clock.tick < clock.last_tick) & (clock.diverged <= 0)):
                if fielded:
                    before_tick(world, fields)
                _tick(solver)
                if fielded:
                    after_tick(solver, world, fields)
                cursor.ticks += 1
                if cursor.work > _WORK_PER_CALL:
                    return False
            for index in range(len(wanted_rows)):
                for lane in range(len(samples)):
                    frames[cursor.frame, index, first + lane] = state[wanted_rows[index], 0, lane]
            cursor.frame += 1
        for lane in range(len(samples) if len(saved[0]) else 0):
            for row in range(len(state)):
                saved[0][samples[lane], row] = state[row, 0, lane]
            saved[2][samples[lane]] = _save(solver, tables, lane, saved[1][samples[lane]])
        cursor.block += 1
        cursor.ticks = cursor.frame = 0
    return True


def _runner(sources: str) -> Any:
    def run(
        tables: Arrays,
        rig: Any,
        fields: Arrays,
        axes: tuple[int, ...],
        state: Array,
        start: Arrays,
        wanted: Arrays,
        saved: Arrays,
        resume: bool,
    ) -> bool:
        """Run some samples. False means unfinished: call again with the same arguments. `Machine.run` explains them."""
        loop, clock, bodies, histories, pairs, bounds, due, changed, near, in_play, playing, solving = tables[:12]
        contacts, quantiles, cues, recording, log, log_pairs, last_entry = tables[12:]
        world = World(
            Loop(loop)[0], Clock(clock, axes)[0], Body(bodies, axes), History(histories), Pair(pairs), Bounds(bounds),
            Index(due), Index(changed), Index(near), Index(in_play), Index(playing), Index(solving), Contact(contacts),
            Cell(quantiles), Cue(cues), Cell(recording), Entry(log), Index(log_pairs), Index(last_entry),
        )  # fmt: skip
        world.loop.work = 0 if sources else 1  # a closure's contents are part of the cache's key
        return _drive(
            _solver(rig, world, axes), world, fields_of(fields, axes), rig, state, start, wanted, saved, resume
        )

    return entry_point("the physics engine", _nrt=False)(run)


run = _runner(_sources())
