"""A film with a line of words about each of some bodies, and a clock, under it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.text import Text

from simmel.core.errors import SimmelError
from simmel.physics.engine.machine import Array
from simmel.views.films.files import write
from simmel.views.films.scenes import SceneFilm
from simmel.views.films.screen import Screen
from simmel.views.style import GREY, INK, LITERAL, shortened

Captions = Callable[[float], Mapping[str, str]]
"""From a time to what is said about some of the bodies then."""

FPS, MOST_FRAMES = 25, 3000
_WIDTH, _LINE, _LETTERS = 600, 24, 14.5  # pixels


def write_captioned(film: SceneFilm, captions: Captions, path: Path) -> None:
    """In real time."""
    if (count := int(film.duration * FPS + 1e-6) + 1) > MOST_FRAMES:
        raise SimmelError(f"an animation may last {MOST_FRAMES / FPS:g} s, not {film.duration:g} s")
    width, height = np.ptp(film.view, axis=0)
    shots = film.shots(Screen((_WIDTH, round(_WIDTH * np.clip(height / width, 0.2, 1)))), film.view)
    strip = _Strip(film, captions)
    write(lambda time: np.concatenate([shots(time), strip(time)]), list(np.arange(count) / FPS), FPS, path)


class _Strip:
    """Text is slow to draw, so it is kept for as long as it stays the same."""

    def __init__(self, film: SceneFilm, captions: Captions) -> None:
        self._captions, names = captions, list(captions(0))
        self._screen = Screen((_WIDTH, round(_LINE * (max(1, len(names)) + 0.6))))
        for line, name in enumerate(names):
            self._text(0.02, line, shortened(name, 11), film.actors.color(name), weight="bold")
        self._words = [
            *(self._text(0.2, line) for line in range(len(names))),
            self._text(0.98, 0, "", GREY, ha="right"),
        ]
        self._said: list[str] = []

    def _text(self, x: float, line: int, words: str = "", color: str = INK, **style: Any) -> Text:
        figure, y = self._screen.figure, 1 - _LINE * (line + 1) / self._screen.size[1]
        return figure.text(x, y, words, color=color, size=_LETTERS * 72 / figure.dpi, **LITERAL, **style)

    def __call__(self, time: float) -> Array:
        if (lines := [*self._captions(time).values(), f"{int(time)} s"]) != self._said:
            for words, text in zip(lines, self._words, strict=True):
                text.set_text(shortened(words, 48))
            self._screen.canvas.draw()
            self._said = lines
        return self._screen.pixels()
