"""Making stimuli to show to people: videos and stills, and for a folder of them a jsPsych manifest."""

import json
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simmel.clips import simulate
from simmel.core import limits
from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.extras import require
from simmel.core.files import StrPath, check_folder, make_folder, portable, read_bytes, replacing
from simmel.core.interventions import Intervention, Names
from simmel.core.model import Model
from simmel.core.running import progress
from simmel.core.schema import number
from simmel.folders import models_in
from simmel.loading import load
from simmel.queries.asking import Do, intervention_of

if TYPE_CHECKING:
    from simmel.views.films.scenes import Run
    from simmel.views.films.screen import Film

FORMATS = ("mp4", "gif", "png")
MOST_PIXELS, MOST_FPS, MOST_GHOSTS = 4096, 240, 200
_MANIFEST = "manifest.json"
_MOST_FRAMES = {"mp4": 108_000, "gif": 3000, "png": 1}
_MOST_IN_GIF = 2 * 10**9
"""Pixels, which are all held in memory until the file is written."""


class Showing(NamedTuple):
    """What is shown of each stimulus."""

    intervention: Intervention
    noise: bool
    seed: int
    ghost: Intervention
    ghosts: int
    names: bool


class Reel(NamedTuple):
    """How it is shown."""

    format: str
    size: tuple[int, int]
    fps: float
    speed: float
    start: float
    end: float | None

    def times(self, duration: float) -> list[float]:
        end = duration if self.end is None else self.end
        if end > duration * (1 + 1e-9) or not 0 <= self.start <= end or (self.start == end and self.format != "png"):
            raise SimmelError(
                f"start and end: must be in order, from 0 to {duration:g} s, not {self.start:g} and {end:g}"
            )
        count = 1 if self.format == "png" else max(1, round((end - self.start) / self.speed * self.fps))
        most = min(_MOST_FRAMES[self.format], _MOST_IN_GIF // np.prod(self.size) if self.format == "gif" else np.inf)
        if count > most:
            raise SimmelError(
                f"that is {count:,} frames, and the limit for {self.format.upper()} at this size is {most:,}"
            )
        return list(self.start + np.arange(count) * self.speed / self.fps)


def render(
    stimuli: Model | Mapping[str, Model] | StrPath,
    out: StrPath,
    do: Do = None,
    remove: Names | None = None,
    *,
    size: Sequence[int] = (800, 600),
    fps: float | None = None,
    speed: float = 1,
    start: float = 0,
    end: float | None = None,
    ghost: Do = None,
    ghosts: int = 1,
    names: bool = False,
    noise: bool = False,
    seed: int = 0,
    format: str | None = None,
) -> list[Path]:
    """Write a scene, or an agent's walk, as a video or a still. Gives the files that were written.

    Args:
        stimuli: a model or its file; or several, as a folder of files or a mapping from names to models.
        out: a file ending in .mp4, .gif or .png; or for several, a folder, which also gets `manifest.json`.
        do, remove, noise, seed: as for `simulate`.
        size: the width and height in pixels.
        fps: frames a second. Default: 30, or 25 for a GIF.
        speed: seconds of the scene in a second of video.
        start, end: the part to show, in the scene's seconds. A still shows `start`.
        ghost: an intervention, whose counterfactual world is shown faintly as well.
        ghosts: how many of its noisy samples to show. Just one has no noise.
        names: whether bodies have their names on them.
        format: for several, "mp4" (the default), "gif" or "png".
    """
    counts = limits.whole_number("seed", seed, 0, 2**64 - 1), limits.whole_number("ghosts", ghosts, 1, MOST_GHOSTS)
    showing = Showing(intervention_of(do, remove), noise, counts[0], intervention_of(ghost, None), counts[1], names)
    if ghosts > 1 and not showing.ghost:
        raise SimmelError("ghosts: needs an intervention to imagine")
    if showing.ghost and (showing.intervention or noise):
        raise SimmelError("ghost: is imagined from the actual clip, so it cannot go with do, remove or noise")
    if isinstance(stimuli, str | os.PathLike) and portable(stimuli).is_dir():
        stimuli = models_in(portable(stimuli))
    if isinstance(stimuli, Mapping):
        return _render_all(stimuli, Path(out), showing, _reel(format or "mp4", size, fps, speed, start, end))
    if format is not None and f".{format}" != Path(out).suffix.lower():
        raise SimmelError(f"format: is {format}, but the file is {out}")
    if (format := Path(out).suffix.lower().removeprefix(".")) not in FORMATS:
        raise SimmelError(f"cannot write {out}: its name must end in .mp4, .gif or .png")
    reel = _reel(format, size, fps, speed, start, end)
    check_folder(out)
    film = _film(load(stimuli) if isinstance(stimuli, str | os.PathLike) else stimuli, showing)
    _write(film, film.view, reel, reel.times(film.duration), Path(out))
    return [Path(out)]


def _reel(format: str, size: Sequence[int], fps: float | None, speed: float, start: float, end: float | None) -> Reel:
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    if not isinstance(size, Sequence) or len(size) != 2:
        raise SimmelError(f"size: must be a width and a height, not {brief(size)}")
    width, height = (limits.whole_number("size", side, 16, MOST_PIXELS) for side in size)
    if format == "mp4" and (width % 2 or height % 2):
        raise SimmelError(f"size: an MP4 needs an even width and height, not {width} x {height}")
    if format == "mp4":
        require("video", "MP4")  # before the engine is compiled for nothing
    fps = _positive("fps", (25 if format == "gif" else 30) if fps is None else fps, MOST_FPS)
    if format == "gif" and (fps > 50 or 100 / fps % 1):
        raise SimmelError(
            f"fps: a GIF's frames last whole hundredths of a second; choose 50, 25, 20 or 10, not {fps:g}"
        )
    with located("start and end"):
        start, end = number(start, {}), None if end is None else number(end, {})
    return Reel(format, (width, height), fps, _positive("speed", speed, 1000), start, end)


def _positive(name: str, value: object, most: float) -> float:
    with located(name):
        if not 0.001 <= (found := number(value, {})) <= most:
            raise SimmelError(f"must be from 0.001 to {most}, not {found:g}")
    return found


def _film(model: Model, showing: Showing) -> "Film":
    from simmel.minds.agent import Agent
    from simmel.views.films.maps import MapFilm
    from simmel.views.films.scenes import Run, SceneFilm

    if getattr(model, "kind", None) not in ("scene", "embodied", "agent"):
        raise SimmelError(f"only a scene or an agent can be rendered, not {brief(model)}; try an answer's plot")
    if isinstance(model, Agent):
        with located(model.source):
            if showing.ghost or (showing.intervention and model.path):
                raise SimmelError("an agent's walk has no ghosts, and one that was watched takes no intervention")
            return MapFilm(model.replay(showing.seed, showing.intervention))
    clip = simulate(model, showing.intervention, noise=showing.noise, seed=showing.seed)
    ghosts = _ghosts(model, showing) if showing.ghost else None
    return SceneFilm(Run(clip.world, clip.tracks, showing.seed), ghosts, names=showing.names)


def _ghosts(scene: Any, showing: Showing) -> "Run":
    from simmel.physics.counterfactuals.watched import WatchedClip
    from simmel.physics.outcomes.tracks import tracks
    from simmel.views.films.scenes import Run
    from simmel.views.scenes.clouds import world_of

    if showing.ghosts == 1 and not getattr(scene, "recording", None):
        imagined = simulate(scene, showing.ghost)
        return Run(imagined.world, imagined.tracks)
    with located(scene.source):
        if showing.ghosts == 1:
            world = WatchedClip(scene.stage, scene.recording, {}).without_noise(showing.ghost)
        else:
            world = world_of(scene.situation({}, None).imagine("true", showing.ghost))
    return Run(world, tracks(world, showing.seed, range(showing.ghosts), frames=2001))


def _write(film: "Film", view: np.ndarray, reel: Reel, times: Sequence[float], path: Path) -> None:
    from simmel.views.films.files import write
    from simmel.views.films.screen import Screen

    write(film.shots(Screen(reel.size), view), times, reel.fps, path)


def _check_names(names: Collection[str]) -> None:
    """Some systems take names that differ only in their letter case for the same file."""
    for name in names:
        if not isinstance(name, str) or Path(name).name != name or name.startswith(".") or not name:
            raise SimmelError(f"{brief(name)} cannot be the name of a file")
    if not names or len({name.lower() for name in names}) < len(names):
        raise SimmelError("stimuli: there must be at least one, and each needs a name of its own")


def _render_all(models: Mapping[str, Model], folder: Path, showing: Showing, reel: Reel) -> list[Path]:
    _check_names(models)
    if folder.suffix.lower().removeprefix(".") in FORMATS or folder.is_file():
        raise SimmelError(f"cannot write {folder}: several stimuli need a folder")
    if (old := folder / _MANIFEST).is_file() and b'"timeline_variables"' not in read_bytes(old):
        raise SimmelError(f"cannot write into {folder}: its {_MANIFEST} is not from render; choose another folder")
    films, times = {name: _film(model, showing) for name, model in models.items()}, {}
    for name, film in films.items():
        with located(name):
            times[name] = reel.times(film.duration)
    paths = {name: folder / f"{name}.{reel.format}" for name in films}
    make_folder(folder)
    with progress("Rendering", len(films)) as advance:
        for name, view in _views(films).items():
            _write(films[name], view, reel, times[name], paths[name])
            advance(1)
    return [*paths.values(), _manifest(folder, paths, {name: len(own) / reel.fps for name, own in times.items()}, reel)]


def _views(films: Mapping[str, "Film"]) -> dict[str, np.ndarray]:
    """Scenes with no view of their own share one, since a frame fitted to each would give its outcome away."""
    loose = {name: film.view for name, film in films.items() if hasattr(film, "scene") and not film.scene.view}
    corners = np.reshape(list(loose.values()), (-1, 2))
    shared = np.array([corners.min(axis=0, initial=np.inf), corners.max(axis=0, initial=-np.inf)])
    return {name: shared if name in loose else film.view for name, film in films.items()}


def _manifest(folder: Path, paths: Mapping[str, Path], seconds: Mapping[str, float], reel: Reel) -> Path:
    """Addresses are as a page beside the folder has them. jsPsych takes a video in a list, and an image bare."""
    from urllib.parse import quote

    addresses = {name: quote(f"{folder.resolve().name}/{path.name}") for name, path in paths.items()}
    video, (width, height) = reel.format == "mp4", reel.size
    trials = [
        {"item": name, "stimulus": [address] if video else address, "width": width, "height": height}
        | ({} if reel.format == "png" else {"duration_ms": round(1000 * seconds[name])})
        for name, address in addresses.items()
    ]
    preload = {"video" if video else "images": list(addresses.values())}
    with replacing(path := folder / _MANIFEST) as draft:
        draft.write_text(json.dumps({"format": 1, "preload": preload, "timeline_variables": trials}, indent=2) + "\n")
    return path
