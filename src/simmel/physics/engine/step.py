"""One tick of the engine, as an outline of its stages."""

from simmel.physics.engine.contacts import gather_contacts, prepare_contacts, solve_contacts
from simmel.physics.engine.events import apply_kicks, cross_boundaries
from simmel.physics.engine.geometry import separation
from simmel.physics.engine.kernels import kernel, stage
from simmel.physics.engine.lanes import fill, maximum, rounding, some, where
from simmel.physics.engine.motion import finish_forces, move, start_forces
from simmel.physics.engine.noise import CLEARANCE, disturb_aim, drift_headings, let_go, note_beside
from simmel.physics.engine.overlap import push_apart
from simmel.physics.engine.replay import follow_recording, free_bodies
from simmel.physics.engine.state import SOLID, World
from simmel.physics.engine.survey import find_near, keep_watch, sweep, wake_all
from simmel.physics.engine.vectors import pick

_FIRST_PUSHES, _LATER_PUSHES = 200, 2
"""Passes of `push_apart` in the first tick, where overlaps can be deep, and in each later one."""
_STALLS = 200
"""After this many rounds in no time at all, plus some for each body, contacts stop bouncing. A ball wedged between two
walls, or one that bounces ever lower, would otherwise never see the end of the tick."""
_ROUNDS = 5000
"""A lane that needs more rounds than this in one tick, plus some for each body, has diverged."""
_FAILURES = 50
"""So has one in which this many rounds of a tick end unsettled."""


@kernel
def tick(world: World) -> None:
    clock = world.clock
    running = (clock.tick < clock.last_tick) & (clock.diverged <= 0)
    clock.span = where(running, clock.step, 0)
    if len(world.recording):
        free_bodies(world)
    disturb_aim(world)
    if world.loop.leaving:
        _leave_bodies(world)
    drift_headings(world)
    if world.loop.forced:
        start_forces(world)
    _run_events(world)
    mark_start(world)
    move(world)
    if world.loop.forced:
        finish_forces(world)
    clock.tick += where(running, 1, 0)
    if len(world.recording):
        follow_recording(world)
    world.loop.work += world.loop.movers + 1


@stage
def _leave_bodies(world: World) -> None:
    """Find the bodies that have slid or rolled off a marked one. Those that bounce off are disturbed as they do so."""
    for index in range(len(world.pairs)):
        pair = world.pairs[index]
        a, b = world.bodies[pair.first], world.bodies[pair.second]
        if pair.role == SOLID and some(a.clinging * b.marked + b.clinging * a.marked > 0):
            gap = separation(a, b, pair.boxed != 0, a.x - b.x, a.y - b.y)[0]
            note_beside(a, b, gap < CLEARANCE * a.radius)
            note_beside(b, a, gap < CLEARANCE * b.radius)
    let_go(world)
    for index in range(world.loop.movers):
        keep_watch(world, index)


@kernel
def _run_events(world: World) -> None:
    """Take the tick's events in order of time. Each lane goes to its own next event in each round."""
    clock, loop = world.clock, world.loop
    now = stalls = failures = fill(clock.span, 0)
    rounds, pushes, lost, patience = 0, 0, True, _STALLS + 10 * loop.movers
    while True:
        # After a jump, the list of near pairs may be incomplete.
        if lost and not find_near(world):
            break
        earliest, overlapping = sweep(world, lost)
        if (
            rounds == 0
            and overlapping
            and push_apart(world, where(clock.tick > 0, _LATER_PUSHES, _FIRST_PUSHES) > pushes)
        ):
            pushes += 1
            wake_all(world)
            continue
        due = (earliest < clock.span) & (clock.diverged <= 0)
        if not some(due):
            break
        if rounds > _ROUNDS + 100 * loop.movers:
            clock.diverged = where(due, 1, clock.diverged)
            break
        if rounds == 0:
            mark_start(world)
        rounds += 1
        loop.round += 1
        stalls = where(earliest > now + rounding(clock.span), 0, stalls + 1)
        now = where(due, maximum(earliest, now), now)
        time = clock.tick * clock.step + now
        bouncing = gather_contacts(world, now, due, stalls < patience, rounds > patience)
        prepare_contacts(world, now, bouncing)
        failures += where(solve_contacts(world, due), 1, 0)
        clock.diverged = where(failures >= _FAILURES, 1, clock.diverged)
        apply_kicks(world, now, time)
        lost = cross_boundaries(world, now, time, due)
    if rounds:
        for index in range(len(world.histories)):
            world.histories[index].crossed_in_tick = fill(now, 0)


@kernel
def mark_start(world: World) -> None:
    """Note where bodies begin, which is after overlaps are resolved and before anything else has moved them."""
    clock = world.clock
    fresh = clock.started <= 0
    if some(fresh):
        clock.started = fill(clock.started, 1)
        for index in range(world.loop.movers):
            body = world.bodies[index]
            body.start = pick(fresh, body.position, body.start)
