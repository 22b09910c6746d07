"""Contact points of polygons in the plane. Normals point from the second part to the first."""

from simmel.physics.engine.formulas import Vec, formula
from simmel.physics.engine.kernels import kernel, stage
from simmel.physics.engine.lanes import Lanes, fill, maximum, minimum, sqrt, where
from simmel.physics.engine.state import NEVER
from simmel.physics.engine.stepped.state import GRAZE, PartOf, Rig
from simmel.physics.engine.vectors import TINY, direction, dot, pick


@kernel
def nearest_on_polygon(rig: Rig, index: int, point: Vec) -> tuple[Vec, Lanes]:
    """The direction in which a point gets away from the polygon, and its distance, which is negative inside."""
    of = rig.part_of[index]
    before = rig.vertices[of.first_vertex + of.vertices - 1]
    depth, normal, start, end = fill(point.x, -NEVER), before.normal, before.position, before.position
    for number in range(of.first_vertex, of.first_vertex + of.vertices):
        height, vertex = dot(point - before.position, before.normal), rig.vertices[number]
        start, end = pick(height > depth, before.position, start), pick(height > depth, vertex.position, end)
        normal, depth, before = pick(height > depth, before.normal, normal), maximum(height, depth), vertex
    early, late = dot(point - start, end - start) < 0, dot(point - end, end - start) > 0
    outward, distance = direction(point - pick(early, start, end))
    corner = (depth > 0) & (early | late)
    return pick(corner, outward, normal), where(corner, distance, depth)


@stage
def best_edge(rig: Rig, own: PartOf, other: PartOf) -> tuple[Lanes, Vec, Vec, Vec]:
    """The edge that the other polygon is furthest outside of: that distance, its normal and its ends."""
    if other.vertices == 4:  # the commonest case gets a loop of known length
        return _best_edge(rig, own, other.first_vertex, 4)
    return _best_edge(rig, own, other.first_vertex, other.vertices)


@kernel
def _best_edge(rig: Rig, own: PartOf, first_corner: int, corners: int) -> tuple[Lanes, Vec, Vec, Vec]:
    before = rig.vertices[own.first_vertex + own.vertices - 1]
    gap, normal, start, end = fill(before.normal.x, -NEVER), before.normal, before.position, before.position
    for number in range(own.first_vertex, own.first_vertex + own.vertices):
        least = fill(gap, NEVER)
        for corner in range(corners):
            least = minimum(least, dot(before.normal, rig.vertices[first_corner + corner].position - before.position))
        better, vertex = least > gap, rig.vertices[number]
        gap, normal = maximum(least, gap), pick(better, before.normal, normal)
        start, end = pick(better, before.position, start), pick(better, vertex.position, end)
        before = vertex
    return gap, normal, start, end


@kernel
def facing_edge(rig: Rig, own: PartOf, normal: Vec) -> tuple[Vec, Vec]:
    """The ends of the edge that most nearly faces against the normal."""
    before = rig.vertices[own.first_vertex + own.vertices - 1]
    least, start, end = fill(normal.x, NEVER), before.position, before.position
    for number in range(own.first_vertex, own.first_vertex + own.vertices):
        facing, vertex = dot(before.normal, normal), rig.vertices[number]
        start, end = pick(facing < least, before.position, start), pick(facing < least, vertex.position, end)
        least, before = minimum(facing, least), vertex
    return start, end


@formula
def clipped(
    normal: Vec, start: Vec, end: Vec, first: Vec, second: Vec, slop: Lanes
) -> tuple[tuple[Vec, Lanes], tuple[Vec, Lanes]]:
    """The ends of the part of the edge from `first` to `second` that lies over the other, which runs against it.

    One that only grazes it has none, so that a box slides over the seams of a floor.
    """
    along = end - start
    high, low, top = dot(first - start, along), dot(second - start, along), dot(along, along)
    graze = GRAZE * slop * sqrt(top)
    missed, inverse = (high < graze) | (low > top - graze), 1 / maximum(high - low, TINY)
    ends = (
        first + (second - first) * (maximum(high - top, 0) * inverse),
        second + (first - second) * (maximum(-low, 0) * inverse),
    )
    one, other = ((pick(missed, start, point), where(missed, NEVER, dot(point - start, normal))) for point in ends)
    return one, other
