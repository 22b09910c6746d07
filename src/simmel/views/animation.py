"""The frames of a run in the plane, and a GIF of them."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from simmel.core.errors import SimmelError
from simmel.core.files import StrPath, replacing
from simmel.core.running import progress
from simmel.physics.engine.machine import Array
from simmel.physics.shapes import Piece
from simmel.physics.tracks import Tracks
from simmel.physics.world import World
from simmel.views import scenery
from simmel.views.canvas import Canvas, Item
from simmel.views.framing import frame
from simmel.views.runs import Run, run_of
from simmel.views.solids import Pose, Solids
from simmel.views.style import GREY, INK, LITERAL, NORMAL, PALETTE, shortened

FPS, MOST_FRAMES = 25, 3000
_WIDTH, _LINE, _DPI = 6.0, 0.24, 100
_TRIANGLE = np.array([[1, 0], [-0.7, 0.714], [-0.7, -0.714]])
_TRAIL, _TURNING = 0.6, 0.25
"""Seconds: how much of its path a body trails, and over how much a figure's direction is averaged."""
_COLORS = 64

Captions = Callable[[float], Mapping[str, str]]
"""From a time to what is said about some of the bodies then."""


class Actors:
    """How the bodies that move look."""

    def __init__(self, world: World) -> None:
        self.solids, self._agents = Solids(world.layout), getattr(world.stage.description, "agents", {})

    def color(self, name: str) -> str:
        bodies = self.solids.scene.bodies
        return bodies[name].color or PALETTE[list(bodies).index(name) % len(PALETTE)]

    def has_figure(self, name: str) -> bool:
        return name in self._agents and self._agents[name].figure is not None

    def item(self, name: str, pose: Pose) -> Item:
        if not self.has_figure(name):
            return Item(name, self.solids.shape(name, pose), self.color(name))
        triangle = Piece.polygon(_TRIANGLE * self.solids.layout.solids[name].extent)
        return Item(name, [triangle.placed(*pose)], self.color(name))


def backdrop(axes: Axes, world: World, view: Array) -> Canvas:
    """All that never moves."""
    canvas, solids = Canvas(axes, view, 2, ticks=False), Solids(world.layout)
    changes = world.conditions.changes
    canvas.solids(scenery.walls(solids, changes.intervention.remove))
    list(scenery.places(canvas, solids, Solids(changes.before.layout), changes.intervention.remove))
    return canvas


def frames(
    world: World, track: Tracks, captions: Captions | None = None, fps: float = FPS, seed: int = 0
) -> Iterator[Array]:
    """Pictures in real time, each by row, column and red, green, blue and opacity."""
    if world.stage.description.dimension != 2:
        raise SimmelError("only a scene in the plane can be animated")
    if (count := int(track.times[-1] * fps + 1e-6) + 1) > MOST_FRAMES:
        raise SimmelError(f"an animation may last {MOST_FRAMES / fps:g} s, not {track.times[-1]:g} s")
    if world.stage.description.substances:
        from simmel.views.films.screen import Screen
        from simmel.views.liquids import LiquidFilm

        if captions:
            raise SimmelError("captions: a scene with liquids has none")
        film = LiquidFilm(cast(Any, world), seed)
        shot = film.shots(Screen((600, 450)), film.view)
    else:
        shot = _Reel(world, run_of(world, track), captions or (lambda _: {})).shot
    with progress("Drawing", count) as advance:
        for number in range(count):
            yield shot(number / fps)
            advance(1)


class _Reel:
    """Draws the backdrop once, and each frame's bodies and words over a copy of it."""

    def __init__(self, world: World, run: Run, captions: Captions) -> None:
        self._run, self._captions, self._actors = run, captions, Actors(world)
        view, lines = frame([self._actors.solids], [run], ()), list(captions(0))
        width, height = view[1] - view[0]
        top, bottom = _WIDTH * min(height / width, 1), _LINE * (max(1, len(lines)) + 0.6)
        figure = Figure((_WIDTH, top + bottom), _DPI, facecolor="white")
        self._screen = FigureCanvasAgg(figure)
        self._canvas = backdrop(figure.add_axes((0, bottom / (top + bottom), 1, top / (top + bottom))), world, view)
        self._canvas.axes.set_facecolor("white")

        def text(x: float, line: int, words: str = "", color: str = INK, **style: Any) -> Text:
            y = (bottom - _LINE * (line + 1)) / (top + bottom)
            return figure.text(x, y, words, color=color, size=NORMAL, **LITERAL, **style)

        for line, name in enumerate(lines):
            text(0.02, line, shortened(name, 11), self._actors.color(name), weight="bold")
        self._words = [*(text(0.2, line) for line in range(len(lines))), text(0.98, 0, "", GREY, ha="right")]
        self._screen.draw()  # type: ignore[no-untyped-call]
        self._backdrop = self._captioned = self._screen.copy_from_bbox(figure.bbox)  # type: ignore[no-untyped-call]
        self._still, self._said = set(self._canvas.axes.get_children()), list[str]()

    def shot(self, time: float) -> Array:
        self._caption([*self._captions(time).values(), f"{int(time)} s"])
        self._bodies(time)
        moving = [artist for artist in self._canvas.axes.get_children() if artist not in self._still]
        for artist in sorted(moving, key=lambda artist: artist.zorder):
            self._screen.figure.draw_artist(artist)
            artist.remove()
        return np.array(self._screen.buffer_rgba())  # type: ignore[no-untyped-call]

    def _caption(self, lines: list[str]) -> None:
        """Begin a frame. Text is slow to draw, so it is kept for as long as it stays the same."""
        if lines == self._said:
            self._screen.restore_region(self._captioned)  # type: ignore[no-untyped-call]
            return
        self._screen.restore_region(self._backdrop)  # type: ignore[no-untyped-call]
        for words, text in zip(lines, self._words, strict=True):
            text.set_text(shortened(words, 48))
            self._screen.figure.draw_artist(text)
        self._said, self._captioned = lines, self._screen.copy_from_bbox(self._screen.figure.bbox)  # type: ignore[no-untyped-call]

    def _bodies(self, time: float) -> None:
        track, items = self._run.track, []
        now = min(int(np.searchsorted(track.times, time)), len(track.times) - 1)
        for index, name in enumerate(track.names):
            if np.isfinite(track.states[0, now, index, 0]):
                trail = track.states[0, np.searchsorted(track.times, time - _TRAIL) : now, index, :2]
                self._canvas.path(trail, self._actors.color(name), linewidth=1.5, alpha=0.3)
                items.append(self._actors.item(name, self._pose(name, time)))
        self._canvas.solids(items)

    def _pose(self, name: str, time: float) -> Pose:
        """A figure points the way that it has lately been going."""
        pose = self._run.pose(name, time)
        if not self._actors.has_figure(name):
            return pose
        states = self._run.states(name)
        ages = time - self._run.track.times[: len(states)]
        vx, vy = np.exp(-np.maximum(ages, 0) / _TURNING) * (ages > -_TURNING / 3) @ states[:, 2:4]
        return Pose.of(np.array([*pose.centre, vx, vy, np.degrees(np.arctan2(vy, vx))]))


def save_gif(pictures: Iterable[Array], path: StrPath, fps: float = FPS) -> None:
    """All frames share the colours of the first, so only what changes is stored."""
    from PIL import Image

    images = (Image.fromarray(picture).convert("RGB") for picture in pictures)
    colors = (first := next(images)).quantize(_COLORS, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    rest = (image.quantize(palette=colors, dither=Image.Dither.NONE) for image in itertools.chain([first], images))
    with replacing(path) as draft:
        next(rest).save(draft, save_all=True, append_images=rest, duration=round(1000 / fps), loop=0, optimize=False)
