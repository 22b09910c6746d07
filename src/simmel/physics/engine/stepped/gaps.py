"""How near a body comes to a region, in the plane."""

from simmel.physics.engine.kernels import by_type, kernel, stage
from simmel.physics.engine.lanes import Lanes, Mask, fill, minimum, some, where
from simmel.physics.engine.state import NEVER, History
from simmel.physics.engine.stepped.polygons import best_edge, nearest_on_polygon
from simmel.physics.engine.stepped.poses import is_flat, is_free
from simmel.physics.engine.stepped.state import Rig
from simmel.physics.engine.vectors import length, upper, zero


@kernel
def _note_gap(rig: Rig, a: int, b: int, history: History, lanes: Mask) -> None:
    """Keep the least gap between two parts. It is worked out only if their boxes are nearer than the least so far."""
    one, other = rig.parts[a], rig.parts[b]
    for body in (rig.part_of[a].body, rig.part_of[b].body):
        lanes &= is_free(rig.world.bodies[body], rig.rigids[body])
    lanes &= length(upper(upper(one.low - other.high, other.low - one.high), zero(one.low))) < history.nearest
    if some(lanes):
        history.nearest = where(lanes, minimum(gap_between(rig, a, b), history.nearest), history.nearest)


@stage
def gap_between(rig: Rig, a: int, b: int) -> Lanes:
    """The distance between two parts. It is not above zero if they overlap."""
    one, other = rig.parts[a], rig.parts[b]
    gap = fill(one.radius, NEVER)
    for own, theirs in ((a, b), (b, a)):
        if rig.part_of[theirs].vertices or not rig.part_of[own].vertices:
            gap = minimum(gap, _from_corners(rig, own, theirs))
    if rig.part_of[a].vertices and rig.part_of[b].vertices:  # they can cross with no corner inside
        apart = gap > NEVER
        for own, theirs in ((a, b), (b, a)):
            apart |= best_edge(rig, rig.part_of[own], rig.part_of[theirs])[0] > 0
        gap = where(apart, gap, 0)
    return gap - (one.radius + other.radius)


@kernel
def _from_corners(rig: Rig, own: int, theirs: int) -> Lanes:
    """From the nearest corner of one part, or from its centre if it is a ball, to a polygon or a ball's centre."""
    of, centre = rig.part_of[own], rig.parts[own].centre
    if not rig.part_of[theirs].vertices:
        return length(centre - rig.parts[theirs].centre)
    gap = fill(centre.x, NEVER)
    for corner in range(max(of.vertices, 1)):
        point = rig.vertices[of.first_vertex + corner].position if of.vertices else centre
        gap = minimum(gap, nearest_on_polygon(rig, theirs, point)[1])
    return gap


@kernel
def _note_nothing(rig: Rig, a: int, b: int, history: History, lanes: Mask) -> None:
    """A scene in space is refused before it gets here."""


note_gap = by_type(lambda rig: _note_gap if is_flat(rig) else _note_nothing)
