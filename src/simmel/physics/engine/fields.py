"""What acts on bodies without touching them, in any solver: forces between pairs, rough patches, and impetus.

Each gives half of its effect before a tick and half after it, which is accurate to second order in the step.
"""

from typing import Any, NamedTuple

from simmel.physics.engine.kernels import by_type, kernel, stage
from simmel.physics.engine.lanes import Lanes, Mask, fill, maximum, minimum, where
from simmel.physics.engine.records import Point, Record, Spin, Table
from simmel.physics.engine.state import Body, World
from simmel.physics.engine.stepped.poses import is_free
from simmel.physics.engine.stepped.state import Rig
from simmel.physics.engine.vectors import TINY, cross, dot, length, only, pick, turned, zero

_GENTLE = 0.94
"""A turn within a tick is a curve, and not a corner, if its cosine is above this: 20 degrees."""


class Force(Record):
    strength: Lanes  # attraction at unit distance; negative for repulsion
    imbalance: Lanes  # added for the first of a pair and taken from the second; 0 except while laws are fitted
    core: Lanes  # it grows no further within this distance
    present: Lanes


class Patch(Record):
    """A rough region, as one body meets it."""

    roughness: Lanes
    paid: Lanes  # the seconds of slowing that were given before this tick


class Impetus(Record):
    """One body's. All of its velocity is impetus, except for `falling`."""

    dissipation: Lanes
    threshold: Lanes  # the level speed above which impetus bears its weight
    memory: Lanes  # the length of path over which it takes on a curvature
    borne: Lanes  # for how many seconds of this tick gravity is still to be undone
    falling: Point
    course: Point  # its velocity at the tick's start
    curvature: Spin


class Tie(Record):
    """Two bodies and their force, or else a body, a rough region and their history."""

    first: int
    second: int
    by: int


class Fields(NamedTuple):
    forces: Table[Force]
    patches: Table[Patch]
    impetus: Table[Impetus]
    pairs: Table[Tie]
    crossings: Table[Tie]


@kernel
def _status_exact(world: World, index: int) -> tuple[Mask, Mask]:
    present = world.bodies[index].present > 0
    return present, present & ~present


@kernel
def _status_stepped(rig: Rig, index: int) -> tuple[Mask, Mask]:
    free = is_free(rig.world.bodies[index], rig.rigids[index])
    linked = free & ~free
    for link in range(len(rig.links)):
        if rig.link_ends[link].first == index or rig.link_ends[link].second == index:
            linked |= rig.links[link].present > 0
    return free, linked


_status = by_type(lambda solver: _status_exact if solver.layout is World else _status_stepped)
"""Whether a body is in play, and whether a joint or a spring holds it."""


@stage
def before_tick(world: World, fields: Fields) -> None:
    clock = world.clock
    span = where((clock.tick < clock.last_tick) & (clock.diverged <= 0), clock.step, 0)
    world.loop.forced = 1
    _attract(world, fields, span, span)
    for index in range(len(fields.patches)):
        tie, patch = fields.crossings[index], fields.patches[index]
        body = world.bodies[tie.first]
        patch.paid = 0.5 * span * world.histories[tie.by].inside * world.bodies[tie.second].present
        _slow(world, body, patch.roughness * patch.paid, where(body.supported > 0, 0, 0.5 * span))
    for index in range(len(fields.impetus)):
        _carry(world, world.bodies[index], fields.impetus[index], span)


@stage
def after_tick(solver: Any, world: World, fields: Fields) -> None:
    clock = world.clock
    now = clock.tick * clock.step
    for index in range(len(fields.impetus)):
        _dissipate(world, world.bodies[index], fields.impetus[index], _status(solver, index)[1])
    _attract(world, fields, clock.span, fill(now, 0))
    for index in range(len(fields.patches)):
        tie, patch = fields.crossings[index], fields.patches[index]
        history = world.histories[tie.by]
        since = minimum(now - history.crossed, clock.span)
        spent = where(history.inside > 0, since, clock.span - since) * where(history.first <= now, 1, 0)
        owed = spent * world.bodies[tie.second].present - patch.paid
        _slow(world, world.bodies[tie.first], patch.roughness * owed, fill(now, 0))
    for index in range(world.loop.movers):
        body = world.bodies[index]
        body.velocity = only(_status(solver, index)[0] | (body.present <= 0), body.velocity)


@kernel
def _attract(world: World, fields: Fields, span: Lanes, if_supported: Lanes) -> None:
    """As with gravity, a supported body puts off the second half until the next tick's contacts can cancel it."""
    for index in range(len(fields.pairs)):
        tie = fields.pairs[index]
        a, b, force = world.bodies[tie.first], world.bodies[tie.second], fields.forces[tie.by]
        offset = b.position - a.position
        distance = maximum(length(offset), force.core)
        pull = offset * (force.present * a.present * b.present / distance / distance / distance)
        a.velocity += pull * (
            (force.strength + force.imbalance) * a.inverse_mass * where(a.supported > 0, if_supported, 0.5 * span)
        )
        b.velocity -= pull * (
            (force.strength - force.imbalance) * b.inverse_mass * where(b.supported > 0, if_supported, 0.5 * span)
        )
    world.loop.work += len(fields.pairs)


@kernel
def _slow(world: World, body: Body, loss: Lanes, ahead: Lanes) -> None:
    """Take speed from the velocity that the body will have after falling for `ahead`. So a patch can hold it still."""
    coming = body.velocity + world.clock.gravity * ahead
    share = maximum(minimum(loss / maximum(length(coming), TINY), 1), -1)
    body.velocity -= coming * share
    body.rotation -= body.rotation * share


@kernel
def _half_decay(impetus: Impetus, span: Lanes) -> Lanes:
    quarter = 0.25 * impetus.dissipation * span
    return (1 - quarter) / (1 + quarter)


@kernel
def _fade(body: Body, impetus: Impetus, span: Lanes) -> None:
    """Half a tick of curving and dissipating."""
    own, decay = body.velocity - impetus.falling, _half_decay(impetus, span)
    own = turned(own, impetus.curvature * (0.5 * span * length(own))) * decay
    body.velocity = pick(span > 0, own + impetus.falling, body.velocity)
    body.rotation *= decay


@kernel
def _carry(world: World, body: Body, impetus: Impetus, span: Lanes) -> None:
    """A supported body keeps its weight. If it then proves to have left its support, that fall is undone too."""
    _fade(body, impetus, span)
    gravity, own = world.clock.gravity, body.velocity - impetus.falling
    level = length(own - gravity * (dot(own, gravity) / maximum(dot(gravity, gravity), TINY)))
    half = where(level > impetus.threshold, 0.5 * span, 0)
    impetus.course, impetus.borne = body.velocity, where(body.supported > 0, 3 * half, half)
    body.velocity -= gravity * where(body.supported > 0, 0, half)


@kernel
def _dissipate(world: World, body: Body, impetus: Impetus, linked: Mask) -> None:
    """Whatever holds or strikes a body turns all of its motion into impetus, and a gentle turn into curvature."""
    clock, span = world.clock, world.clock.span
    body.velocity -= clock.gravity * where(body.supported > 0, 0, impetus.borne)
    held = (span > 0) & (linked | (body.supported > 0) | (body.impact_at >= (clock.tick - 1) * clock.step))
    fallen = impetus.falling * where(span > 0, body.early_drag * body.late_drag, 1)
    impetus.falling = only(~held, fallen + clock.gravity * where(impetus.borne > 0, 0, span))
    speeds = maximum(length(impetus.course) * length(body.velocity), TINY)
    guided = impetus.curvature + cross(impetus.course, body.velocity) * (1 / speeds / impetus.memory)
    gentle, decay = dot(impetus.course, body.velocity) > _GENTLE * speeds, _half_decay(impetus, span)
    impetus.curvature = pick(held, pick(gentle, guided, zero(guided)), impetus.curvature * (decay * decay))
    _fade(body, impetus, span)
