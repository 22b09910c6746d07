"""Where bodies and their parts are."""

from simmel.physics.engine.bundles import Bundle
from simmel.physics.engine.formulas import Vec, formula
from simmel.physics.engine.kernels import by_type, kernel, stage
from simmel.physics.engine.lanes import Lanes, Mask, least, maximum, sqrt, where
from simmel.physics.engine.state import NEVER, Body
from simmel.physics.engine.stepped.state import Part, Rig, Rigid
from simmel.physics.engine.vectors import (
    TINY,
    apply,
    columns,
    compose,
    dot,
    frame_of,
    grown,
    in_frame,
    last,
    length,
    lower,
    only,
    pick,
    spun,
    total,
    unapply,
    upper,
)

NEARBY = 0.08
"""Parts this many times the smaller body's size apart count as near, however slowly they move."""


def is_flat(rig: Bundle) -> bool:
    """For `by_type`, which passes the rig's Numba type."""
    return rig.dimension == 2


def is_game(rig: Bundle) -> bool:
    """Likewise."""
    return isinstance(rig.members["game"], Bundle)


@kernel
def is_free(body: Body, rigid: Rigid) -> Mask:
    """Whether it is still in play."""
    return (body.present > 0) & (rigid.stuck <= 0)


@stage
def place_bodies(rig: Rig, count: int) -> None:
    """Work out the frame and inertia of the first so many bodies, and place their parts."""
    for index in range(count):
        body, rigid = rig.world.bodies[index], rig.rigids[index]
        rigid.frame = frame_of(body.angle, rigid.orientation)
        rigid.inverse_mass = body.inverse_mass
        rigid.inverse_inertia = in_frame(rigid.frame, rigid.own_inverse) * body.inverse_mass
    for index in range(len(rig.parts)):
        if rig.part_of[index].body < count:
            _place_part(rig, index)


@kernel
def _place_part(rig: Rig, index: int) -> None:
    part, of, clock = rig.parts[index], rig.part_of[index], rig.world.clock
    body, rigid = rig.world.bodies[of.body], rig.rigids[of.body]
    part.centre = body.position + apply(rigid.frame, part.own_centre)
    low, high, turning = grown(part.centre, -part.radius), grown(part.centre, part.radius), length(part.own_centre)
    if of.vertices:
        low, high = _place_corners(rig, index)
        turning = rigid.extent
    travel = body.velocity * clock.step
    margin = NEARBY * rigid.size + rigid.startle + length(body.rotation) * turning * clock.step
    part.low, part.high = grown(lower(low, low + travel), -margin), grown(upper(high, high + travel), margin)
    absence, box = where(is_free(body, rigid) & (clock.span > 0), 0, NEVER), rig.boxes[index]
    low, high = grown(part.low, absence), grown(-part.high, absence)
    box.low_x, box.low_y, box.low_z = least(low.x), least(low.y), least(last(low))
    box.high_x, box.high_y, box.high_z = -least(high.x), -least(high.y), -least(last(high))


@kernel
def place_polygon(rig: Rig, index: int) -> tuple[Vec, Vec]:
    of = rig.part_of[index]
    position, frame = rig.world.bodies[of.body].position, rig.rigids[of.body].frame
    low = high = rig.parts[index].centre
    for number in range(of.first_vertex, of.first_vertex + of.vertices):
        vertex = rig.vertices[number]
        vertex.position, vertex.normal = position + apply(frame, vertex.own_position), apply(frame, vertex.own_normal)
        low, high = lower(low, vertex.position), upper(high, vertex.position)
    return low, high


@kernel
def _place_box(rig: Rig, index: int) -> tuple[Vec, Vec]:
    part: Part = rig.parts[index]
    part.frame = compose(rig.rigids[rig.part_of[index].body].frame, part.own_frame)
    reach = _reach(part.frame, part.half)
    return part.centre - reach, part.centre + reach


@formula
def _reach(frame: Vec, half: Vec) -> Vec:
    return Vec(
        total(abs(axis[i]) * side for axis, side in zip(columns(frame), half.parts, strict=True)) for i in range(3)
    )


_place_corners = by_type(lambda rig: place_polygon if is_flat(rig) else _place_box)


@kernel
def move_body(body: Body, rigid: Rigid, running: Mask, step: Lanes) -> None:
    """Add the tick's motion to the pose. A tumbling body keeps its angular momentum, and so changes its spin."""
    body.position = pick(running, body.position + rigid.moved, body.position)
    body.angle = where(running, body.angle + last(rigid.turned), body.angle)
    orientation, spin, tumbling = rigid.orientation, body.rotation, running & (body.inverse_mass > 0)
    for _ in range(2):  # the second time, at the mean of the spins at the tick's two ends
        orientation = spun(rigid.orientation, rigid.turned + only(tumbling, (spin - body.rotation) * (0.5 * step)))
        spin = _tumbled(body.rotation, rigid.frame, orientation, rigid.own_inertia, rigid.own_inverse)
    rigid.orientation, body.rotation = (
        pick(running, orientation, rigid.orientation),
        pick(tumbling, spin, body.rotation),
    )


@formula
def _tumbled(spin: Vec, frame: Vec, orientation: Vec, inertia: Vec, inverse: Vec) -> Vec:
    """Scaled so that the step leaves the energy as it was."""
    if len(spin) == 1:
        return spin
    momentum = apply(frame, apply(inertia, unapply(frame, spin)))
    frame = frame_of(spin[0], orientation)
    new = apply(frame, apply(inverse, unapply(frame, momentum)))
    return new * sqrt(maximum(dot(momentum, spin), TINY) / maximum(dot(momentum, new), TINY))
