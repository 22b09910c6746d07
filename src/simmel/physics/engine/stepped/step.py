"""One tick of the stepped solver, as an outline of its stages. Contacts are found once, and solved in each substep."""

from simmel.physics.engine.kernels import kernel, stage
from simmel.physics.engine.lanes import Lanes, Mask, fill, maximum, some, where
from simmel.physics.engine.noise import disturb_aim, drift_headings
from simmel.physics.engine.state import NEVER
from simmel.physics.engine.step import mark_start
from simmel.physics.engine.stepped.bounces import bounce_all
from simmel.physics.engine.stepped.forces import apply_links, apply_pushes, cut_links, follow_scripts, press_buttons
from simmel.physics.engine.stepped.happenings import cross_regions, fall_asleep, leave_bodies, note_contacts
from simmel.physics.engine.stepped.health import check_health, kinetic_energy
from simmel.physics.engine.stepped.manifolds import age_manifolds, find_manifolds, lift_out, push_apart, startle
from simmel.physics.engine.stepped.poses import is_free, move_body, place_bodies
from simmel.physics.engine.stepped.solver import carry, look_ahead, prepare, solve, stick, warm_start
from simmel.physics.engine.stepped.state import Rig, live_slots
from simmel.physics.engine.vectors import dot, in_frame, only, pick, zero

_UNTANGLINGS = 30
"""At the start, overlaps are resolved and looked for again up to this many times."""
_LOOKS = _UNTANGLINGS + 5
_SETTLINGS = 40
"""Passes that find the forces with which a scene starts."""
_REPEATS, _PIN_PASSES = 12, 4


@stage
def tick(rig: Rig) -> None:
    world, clock = rig.world, rig.world.clock
    running = (clock.tick < clock.last_tick) & (clock.diverged <= 0)
    clock.span, substep = where(running, clock.step, 0), clock.step / rig.counts.substeps
    fresh = running & (clock.started <= 0)
    disturb_aim(world)
    drift_headings(world)
    follow_scripts(rig)
    cut_links(rig)
    _find_contacts(rig, fresh, substep)
    if world.loop.leaving:
        leave_bodies(rig)
    mark_start(world)
    energy = kinetic_energy(rig)
    for settling in range(0 if some(fresh) else 1, 2):
        _solve_substeps(rig, fresh if settling == 0 else running, substep, settling == 0)
    note_contacts(rig)
    if rig.counts.moving > world.loop.movers:
        press_buttons(rig, running)
    for index in range(rig.counts.moving):
        _finish(rig, index, running)
    check_health(rig, running, energy)
    clock.tick += where(running, 1, 0)
    fall_asleep(rig, running)
    solved = rig.counts.live + rig.counts.timely + len(rig.links)
    world.loop.work += 10 * (rig.counts.moving + solved * rig.counts.substeps)


@stage
def _find_contacts(rig: Rig, fresh: Mask, substep: Lanes) -> None:
    """Look again in any lane whose bodies have been moved apart, have jumped, or are about to be struck hard.

    Lanes that have just started have their overlaps resolved in full, with upper bodies giving way to lower.
    """
    world, tangled, unsensed = rig.world, fresh, rig.world.clock.span > 0
    age_manifolds(rig)
    for index in range(rig.counts.moving):
        rig.rigids[index].startle = fill(substep, 0)
    for attempt in range(_LOOKS):
        place_bodies(rig, len(world.bodies) if world.loop.ticks == 0 else rig.counts.moving)
        for index in range(rig.counts.moving):
            rigid = rig.rigids[index]
            rigid.moved, rigid.turned, rigid.struck = zero(rigid.moved), zero(rigid.turned), fill(substep, NEVER)
            rigid.inverse_mass *= where(tangled, rigid.lightness, 1)
        find_manifolds(rig)
        count = fill(substep, attempt)
        tangled = push_apart(rig, tangled & (count < _UNTANGLINGS), 20, 0.0)
        lift_out(rig, tangled & (count > _UNTANGLINGS // 3))
        for index in range(world.loop.movers if some(tangled) else 0):
            world.bodies[index].position += rig.rigids[index].moved
        jumped = cross_regions(rig, unsensed & ~tangled)
        unsensed &= tangled
        if not some(tangled | jumped | startle(rig, ~tangled & (count < _LOOKS - 1))):
            break
    push_apart(rig, (world.clock.span > 0) & ~fresh, 2, 2.0)


@stage
def _solve_substeps(rig: Rig, lanes: Mask, substep: Lanes, settling: bool) -> None:
    """Run the tick's substeps, or else find the forces that hold a new scene up, without moving it.

    Those forces depend on the bodies' weights and not on their inertia. So for `settling`, lower bodies are given far
    more inertia than those on them, which passes each load straight down.
    """
    world, clock, bouncy, sticky = rig.world, rig.world.clock, 0, 0
    for index in range(world.loop.movers):
        _begin(rig, index, lanes, substep, settling)
    for slot in live_slots(rig):
        prepare(rig, slot)
        bouncy, sticky = bouncy | rig.meetings[slot].lively, sticky | rig.meetings[slot].sticky
    pace = fill(substep, NEVER) if settling else clock.pace
    for count in range(_SETTLINGS if settling else rig.counts.substeps):
        _fall(rig, lanes, settling)
        if not settling:
            _disturb(rig, lanes, substep, count, bouncy, sticky)
        _solve_contacts(rig, lanes, substep, substep * count, pace, settling)
        for _ in range(_PIN_PASSES if len(rig.links) and not settling else 0):
            apply_links(rig, substep, True)
        for index in range(0 if settling else rig.counts.moving):
            body, rigid = world.bodies[index], rig.rigids[index]
            rigid.moved += body.velocity * substep
            rigid.turned += body.rotation * substep
    if settling:
        _end_settling(rig, lanes)


@kernel
def _fall(rig: Rig, lanes: Mask, settling: bool) -> None:
    for index in range(rig.world.loop.movers):
        body, rigid = rig.world.bodies[index], rig.rigids[index]
        moving = is_free(body, rigid) & (fill(body.x, 1 if settling else 0) < 1)
        body.velocity = pick(lanes, only(moving, body.velocity) + rigid.pull, body.velocity)
        body.rotation = pick(lanes, only(moving, body.rotation), body.rotation)


@kernel
def _disturb(rig: Rig, lanes: Mask, substep: Lanes, count: int, bouncy: int, sticky: int) -> None:
    """One substep's pushes, springs, bounces and landings on what is sticky."""
    clock = rig.world.clock
    if len(rig.pushes):
        start = clock.tick * clock.step
        end = start + substep * (count + 1) if count + 1 < rig.counts.substeps else (clock.tick + 1) * clock.step
        apply_pushes(rig, start + substep * count, end)
    if len(rig.links):
        apply_links(rig, substep, False)
    if bouncy:
        bounce_all(rig, lanes, substep, substep * count)
    for slot in range(rig.counts.first, rig.counts.first + rig.counts.live if sticky else 0):
        if rig.meetings[slot].sticky:
            stick(rig, slot, substep)


@stage
def _solve_contacts(rig: Rig, lanes: Mask, substep: Lanes, now: Lanes, pace: Lanes, settling: bool) -> None:
    """Each contact waits for the one before it, so whatever can be done meanwhile is done in the same pass."""
    first, end, rate = rig.counts.first, rig.counts.first + rig.counts.live, 1 / substep
    tolerance = pace if settling else rig.world.clock.tolerance
    for slot in range(first, end):
        warm_start(rig, slot)
    for slot in range(first, end):
        if rig.meetings[slot].apart or (rig.meetings[slot].lively and not settling):
            look_ahead(rig, slot, rate)
        solve(rig, slot, lanes, tolerance, _REPEATS, False)
    for slot in range(end - 1, first - 1, -1):
        solve(rig, slot, lanes, tolerance, _REPEATS, True)
        carry(rig, slot, now, pace)


@kernel
def _begin(rig: Rig, index: int, lanes: Mask, substep: Lanes, settling: bool) -> None:
    """Within a tick, a body in free flight has its velocity of the middle of each substep, so its path is exact."""
    body, rigid = rig.world.bodies[index], rig.rigids[index]
    scale = rigid.lightness if settling else fill(substep, 1)
    rigid.pull = only(lanes & is_free(body, rigid), rig.world.clock.gravity * (substep * scale))
    rigid.inverse_mass = body.inverse_mass * scale
    rigid.inverse_inertia = in_frame(rigid.frame, rigid.own_inverse) * rigid.inverse_mass
    if settling:
        rigid.kept_velocity, rigid.kept_rotation = body.velocity, body.rotation
        return
    drag = where(lanes, body.early_drag, 1)
    body.velocity, body.rotation = (
        body.velocity * drag - only(body.supported <= 0, rigid.pull * 0.5),
        body.rotation * drag,
    )
    body.supported = where(lanes, 0, body.supported)


@kernel
def _end_settling(rig: Rig, lanes: Mask) -> None:
    world = rig.world
    for index in range(world.loop.movers):
        body, rigid = world.bodies[index], rig.rigids[index]
        body.velocity, body.rotation = rigid.kept_velocity, rigid.kept_rotation
    for slot in live_slots(rig):
        for which in (rig.meetings[slot].first, rig.meetings[slot].second):
            body = world.bodies[which]
            body.supported = where(lanes & (rig.manifolds[slot].pressed < NEVER), 1, body.supported)


@kernel
def _finish(rig: Rig, index: int, running: Mask) -> None:
    body, rigid, clock = rig.world.bodies[index], rig.rigids[index], rig.world.clock
    move_body(body, rigid, running, clock.step)
    if index < rig.world.loop.movers:
        drag, free = where(running, body.late_drag, 1), is_free(body, rigid)
        body.velocity = only(free, (body.velocity + only(body.supported <= 0, rigid.pull * 0.5)) * drag)
        body.rotation = only(free, body.rotation * drag)
        body.drop = maximum(body.drop, dot(body.position - body.start, clock.gravity))
