"""A level as a small image, for agents that learn from pixels."""

from collections.abc import Iterable, Iterator

import numpy as np

from simmel.physics.engine.machine import Array
from simmel.physics.format.description import EITHER, thing_of
from simmel.physics.format.shapes import Piece, frame_of
from simmel.physics.interventions.placing import Placement, distances, tool_pieces
from simmel.physics.outcomes.terms import Outcomes
from simmel.physics.packing import Layout

SIDE = 128
"""Pixels along the longer side of the area."""
FIXED, MOVABLE, WANTED, GOAL, BARRED, TOOL = (
    (0, 0, 0),
    (0, 0, 255),
    (255, 0, 0),
    (0, 200, 0),
    (200, 200, 200),
    (255, 160, 0),
)

Layer = tuple[list[Piece], tuple[int, int, int]]


def picture_of(layout: Layout, placement: Placement | None = None) -> Array:
    """By row from the top, column and colour. Colours follow each thing's role, whatever the file says."""
    layers = list(_layers(layout))
    if placement:
        pieces = tool_pieces(layout.description, placement.tool)
        layers.append(([piece.placed(np.eye(2), np.array(placement[1:])) for piece in pieces], TOOL))
    return _painted(np.array(layout.description.area), layers)


def pictures_of_tools(layout: Layout) -> Array:
    """Each alone, at the level's scale, with the point that is placed in the middle."""
    scene, area = layout.description, np.array(layout.description.area)
    return np.array([_painted(area - area.mean(axis=0), [(tool_pieces(scene, tool), TOOL)]) for tool in scene.tools])


def _layers(layout: Layout) -> Iterator[Layer]:
    scene, outcomes = layout.description, Outcomes(layout.description)
    target = outcomes.read(scene.target or "true")
    pairs = outcomes.pairs_in([target], unplaced=True)
    goals = {thing_of(goal) for _, goal in pairs}
    wanted = {body for bodies, _ in pairs for body in bodies.split(EITHER)} or set(outcomes.things_in(target))
    yield from ((layout.placed(name), BARRED) for name, region in scene.regions.items() if region.barred)
    yield from ((layout.placed(name), GOAL) for name in scene.regions if name in goals)
    for name in filter(goals.__contains__, scene.bodies):
        yield (
            [piece.placed(frame_of(scene.bodies[name], 2), layout.centre(name)) for piece in layout.interior(name)],
            GOAL,
        )
    for name, body in scene.bodies.items():
        touched = name in goals and not layout.interior(name)
        yield layout.placed(name), GOAL if touched else FIXED if body.fixed else WANTED if name in wanted else MOVABLE


def _painted(area: Array, layers: Iterable[Layer]) -> Array:
    """A pixel has the colour of the last thing within half a pixel of its centre, so that nothing thin is lost."""
    pixel = np.ptp(area, axis=0).max() / SIDE
    across, up = (low + pixel * (0.5 + np.arange(max(1, round((high - low) / pixel)))) for low, high in area.T)
    points = np.stack(np.meshgrid(across, up[::-1]), axis=-1).reshape(-1, 2)
    image = np.full((len(points), 3), 255, np.uint8)
    for pieces, colour in layers:
        for piece in pieces:
            image[distances(points, piece) <= pixel / 2] = colour
    return image.reshape(len(up), len(across), 3)
