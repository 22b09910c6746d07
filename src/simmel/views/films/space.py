"""The frames of a scene in space. The scenery is drawn once, and what moves is painted into it by depth."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.colors import to_hex, to_rgba
from matplotlib.transforms import Affine2D
from PIL import Image

from simmel.physics.engine.machine import Array
from simmel.views.films import patches
from simmel.views.films.patches import BALL_ARMS, SUN, TURN, Faces, Lumps
from simmel.views.films.raster import SOLID, VEIL, paint
from simmel.views.films.screen import Screen
from simmel.views.scenes.canvas import SHADE, SUNLIT, Item
from simmel.views.scenes.solids import Pose
from simmel.views.style import INK

if TYPE_CHECKING:
    from simmel.views.films.scenes import Actors, SceneFilm

_OWN = Pose(np.eye(3), np.zeros(3))
_UNSEEN = 0.02
"""Pixels: too small a move to show."""
_THINNEST = 1.2
"""Pixels. A thinner outline would not cover the jagged edge under it."""


class Space:
    def __init__(self, film: "SceneFilm", screen: Screen, view: Array) -> None:
        self._film, self._screen, self._scale = film, screen, screen.size[0] / np.ptp(view[:, 0])
        self._corner = np.array([-view[0, 0], view[1, 1], 0]) * self._scale
        self._line = max(_THINNEST, 0.7 * screen.figure.dpi / 72)
        fixed = [*film.walls(), *film.regions(occluding=True)]
        self._backdrop, self._shaded = _backdrops(film, screen, view, fixed)
        self._depths = np.full(screen.size[::-1], -np.inf, np.float32)
        faces = Faces.seen(scenery := self._on_screen(_lumps(fixed)))
        paint(screen.pixels(), self._depths, self._shaded, SUN, patches.joined(patches.surfaces(scenery, faces, SOLID)))
        self._grounds = faces.only(faces.normals @ SUN > SUNLIT)
        self._tints = self._veils(_lumps(list(film.regions(occluding=False)), 0.25), 1)
        self._shapes = _shapes(film.actors, film.shown(film.run))
        self._ghosts = _shapes(film.ghost_actors, film.shown(film.ghosts)) if film.ghosts else {}
        self._painted_depths = self._depths.copy()
        self._last: tuple[Array, Array] | None = None
        self._labels = {name: film.label(name) for name in self._shapes if film.names}

    def __call__(self, time: float) -> Array:
        """It is painted anew only if something has moved."""
        bodies = self._film.bodies(time)
        ghosts = [(self._ghosts[name], state, opacity) for name, state, opacity in self._film.ghostly(time, bodies)]
        states = np.reshape([own[:10] for own in (*bodies.values(), *(state for _, state, _ in ghosts))], (-1, 10))
        places = np.column_stack([self._scale * states[:, :3], self._screen.size[0] * states[:, 6:10]])
        if self._last is None or places.shape != self._last[0].shape or (abs(places - self._last[0]) > _UNSEEN).any():
            self._last = places, self._painted(bodies, ghosts)
        return self._last[1]

    def _painted(self, bodies: Mapping[str, Array], ghosts: Sequence[tuple[Lumps, Array, float]]) -> Array:
        np.copyto(depths := self._painted_depths, self._depths)
        lumps = self._on_screen(_posed([(self._shapes[name], state, 1) for name, state in bodies.items()]))
        faces, inks = Faces.seen(lumps), np.broadcast_to(to_rgba(INK), lumps.colors.shape)
        parts = [
            patches.shadows(lumps, self._grounds),
            *patches.surfaces(lumps, faces, SOLID),
            *patches.outlines(lumps, faces, inks, self._line),
            *self._tints,
            *(self._veils(_posed(ghosts), 2 * ghosts[0][2]) if ghosts else ()),
        ]
        paint(pixels := self._backdrop.copy(), depths, self._shaded, SUN, patches.joined(parts))
        if not self._labels:
            return pixels
        self._screen.show(pixels)
        self._name([name for name in bodies for _ in self._shapes[name].radii], lumps, faces, depths)
        return self._screen.pixels()

    def _on_screen(self, lumps: Lumps) -> Lumps:
        radii = self._scale * lumps.radii
        arms = np.where(radii[:, None, None] > 0, radii[:, None, None] * BALL_ARMS, self._scale * lumps.arms @ TURN.T)
        return Lumps(self._scale * lumps.centres @ TURN.T + self._corner, arms, radii, lumps.colors)

    def _veils(self, lumps: Lumps, edge_opacity: float) -> list[Array]:
        faces, edges = Faces.seen(lumps := self._on_screen(lumps)), lumps.colors.copy()
        edges[:, 3] = edge_opacity
        return [*patches.surfaces(lumps, faces, VEIL), *patches.outlines(lumps, faces, edges, _THINNEST)]

    def _name(self, owners: Sequence[str], lumps: Lumps, faces: Faces, depths: Array) -> None:
        """Each body's name goes on the largest of its faces whose middle can be seen."""
        balls = np.flatnonzero(lumps.radii)
        places = np.concatenate([faces.centres, lumps.centres[balls] + np.outer(lumps.radii[balls], (0, 0, 1))])
        areas = np.append(abs(np.linalg.det(faces.sides[..., :2])), lumps.radii[balls] ** 2)
        best, (width, height) = {}, self._screen.size
        for _, lump, (x, y, depth) in sorted(zip(areas, [*faces.of, *balls], places.tolist(), strict=True)):
            if 0 <= x < width and 0 <= y < height and depths[int(y), int(x)] < depth + 3:
                best[owners[lump]] = x, height - y
        for name, place in best.items():
            self._screen.fill(self._labels[name], Affine2D().scale(self._scale).translate(*place), to_rgba("white"))


def _backdrops(film: "SceneFilm", screen: Screen, view: Array, fixed: list[Item]) -> tuple[Array, Array]:
    """The scenery with its own shadows, and as it would be all in shadow."""
    axes = film.set(screen, view, fixed, []).axes
    screen.canvas.draw()
    backdrop = screen.pixels()
    if shadows := axes.findobj(lambda artist: artist.get_gid() == "shadow"):
        for shadow in shadows:
            shadow.remove()
        screen.canvas.draw()
    sunlit = Image.fromarray(screen.pixels())
    return backdrop, np.array(Image.blend(sunlit, Image.new("RGBA", screen.size, to_hex(SHADE)), SHADE[3]))


def _lumps(items: Sequence[Item], opacity: float = 1) -> Lumps:
    """In the scene's own units."""
    pieces = [(piece, to_rgba(item.color, opacity)) for item in items for piece in item.pieces]
    return Lumps(
        np.reshape([piece.centre for piece, _ in pieces], (-1, 3)),
        np.reshape([(piece.frame * piece.half).T for piece, _ in pieces], (-1, 3, 3)),
        np.array([piece.radius for piece, _ in pieces], float),
        np.reshape([color for _, color in pieces], (-1, 4)),
    )


def _shapes(actors: "Actors", names: Sequence[str]) -> dict[str, Lumps]:
    return {name: _lumps([actors.item(name, _OWN)]) for name in names}


def _posed(bodies: Sequence[tuple[Lumps, Array, float]]) -> Lumps:
    """From each body's own shape, its state and its opacity."""
    if not bodies:
        return _lumps([])
    shapes, states, opacities = zip(*bodies, strict=True)
    centres, arms, radii, colors = map(np.concatenate, zip(*shapes, strict=True))
    counts = [len(shape.radii) for shape in shapes]
    poses, colors[:, 3] = np.repeat(states, counts, axis=0), np.repeat(opacities, counts)
    turns = _rotations(poses[:, 6:10]).transpose(0, 2, 1)
    return Lumps((centres[:, None] @ turns)[:, 0] + poses[:, :3], arms @ turns, radii, colors)


def _rotations(quaternions: Array) -> Array:
    w, x, y, z = (quaternions / np.linalg.norm(quaternions, axis=1, keepdims=True)).T
    rows = [
        [0.5 - y * y - z * z, x * y - w * z, x * z + w * y],
        [x * y + w * z, 0.5 - x * x - z * z, y * z - w * x],
        [x * z - w * y, y * z + w * x, 0.5 - x * x - y * y],
    ]
    return np.asarray(2 * np.array(rows).transpose(2, 0, 1))
