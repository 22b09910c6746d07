"""Running a scene once, to see its trajectory and its events."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from simmel.core import limits
from simmel.core.errors import SimmelError, located
from simmel.core.files import StrPath
from simmel.core.interventions import Names
from simmel.core.kinds import wrong_model
from simmel.core.model import Model, Sampling
from simmel.core.pictures import check_animation_path
from simmel.core.reports import Report, Sheet
from simmel.core.version import __version__
from simmel.joint.model import Embodied
from simmel.physics.counterfactuals.influence import Event
from simmel.physics.counterfactuals.watched import WatchedClip
from simmel.physics.interventions.changes import Changes
from simmel.physics.outcomes.durations import with_spans
from simmel.physics.outcomes.tracks import Tracks, tracks
from simmel.physics.scene import Scene
from simmel.physics.world import World
from simmel.queries.asking import Do, intervention_of, origin_of

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from simmel.physics.particles.world import LiquidWorld

_EVENTS_SHOWN, _BODIES_SHOWN = 40, 12


@dataclass(frozen=True, repr=False)
class Clip(Report):
    """One run of a scene. Arrays are indexed by frame, then by each body that moves, in the order of `bodies`."""

    world: World
    tracks: Tracks
    seed: int | None
    """None if the run had no noise."""
    origin: Mapping[str, Any] = field(default_factory=dict)
    """It has the key `learned` if a network made the run."""

    @property
    def bodies(self) -> list[str]:
        return self.tracks.names

    @property
    def _dimension(self) -> int:
        return self.world.stage.description.dimension

    @property
    def times(self) -> NDArray[np.float64]:
        return self.tracks.times

    @property
    def positions(self) -> NDArray[np.float64]:
        """Of shape (frames, bodies, axes). A removed body's are NaN."""
        return self.tracks.states[0, :, :, : self._dimension]

    @property
    def velocities(self) -> NDArray[np.float64]:
        return self.tracks.states[0, :, :, self._dimension : 2 * self._dimension]

    @property
    def event_times(self) -> NDArray[np.float64]:
        return np.array([event.time for event in self.tracks.events], np.float64)

    @property
    def event_pairs(self) -> NDArray[np.str_]:
        """Who met whom, of shape (events, 2)."""
        return np.array([(event.first, event.second) for event in self.tracks.events], str).reshape(-1, 2)

    @property
    def trajectory(self) -> "pd.DataFrame":
        """A row for each frame and body: time, body, x, y, vx, vy, angle, spin. It can be a scene's `recording`.

        In space it also has z and vz, a quaternion qw, qx, qy, qz in place of the angle, and a spin about each axis.
        """
        import pandas as pd

        frame = pd.DataFrame(
            self.tracks.states[0].reshape(-1, len(self.tracks.fields)), columns=list(self.tracks.fields)
        )
        frame.insert(0, "body", np.tile(self.bodies, len(self.times)))
        frame.insert(0, "time", np.repeat(self.times, len(self.bodies)))
        return frame.dropna().reset_index(drop=True)

    @property
    def events(self) -> "pd.DataFrame":
        """A row for each event: time, until, first, second, kind. It can be a scene's `events`."""
        import pandas as pd

        return pd.DataFrame(self.tracks.events, columns=list(Event._fields))

    @property
    def particles(self) -> "pd.DataFrame":
        """A row for each particle of a liquid, at up to 101 times: time, liquid, particle, x, y, vx, vy."""
        if not self.world.stage.description.substances:
            raise SimmelError("particles: the scene has no [liquids]")
        return cast("LiquidWorld", self.world).table(self.seed or 0)

    def _final(self) -> dict[str, dict[str, float]]:
        states = zip(self.bodies, self.tracks.states[0, -1].tolist(), strict=True)
        return {
            name: dict(zip(self.tracks.fields, state, strict=True)) for name, state in states if not np.isnan(state[0])
        }

    def to_dict(self) -> dict[str, Any]:
        """The events and the final state. The frames between are in `trajectory`."""
        events = [event._asdict() for event in self.tracks.events]
        return {
            "events": events,
            "final": self._final(),
            "step": self.world.step,
            "seed": self.seed,
            "version": __version__,
            **self.origin,
        }

    def _title(self) -> str:
        return f"{self.times[-1]:g} s{' by a learned model' * bool(self.origin)}, " + (
            "without noise" if self.seed is None else f"with noise from seed {self.seed}"
        )

    def sheet(self) -> Sheet:
        events = self.tracks.events
        rows = [
            [f"{e.time:.3f}" + (f" to {e.until:.3f}" if e.until > e.time else ""), e.first, e.second, e.kind]
            for e in events[:_EVENTS_SHOWN]
        ]
        notes = [f"The first {len(rows)} of {len(events):,} events."] if len(rows) < len(events) else []
        notes += [own["note"] for own in self.origin.values()]
        final = list(self._final().items())
        ends = ", ".join(
            f"{name} at [{', '.join(f'{end[axis]:.6g}' for axis in 'xyz' if axis in end)}]"
            for name, end in final[:_BODIES_SHOWN]
        )
        ends += f", and {len(final) - _BODIES_SHOWN:,} more" if len(final) > _BODIES_SHOWN else ""
        return Sheet(
            self._title(), ["time", "first", "second", "kind"], rows, [*notes, f"At the end: {ends or 'nothing'}."]
        )

    def figure(self) -> "Figure":
        from simmel.views.scenes.drawer import clip_figure

        if self.world.stage.description.substances:
            from simmel.views.scenes.liquids import storyboard

            return storyboard(self._title(), cast("LiquidWorld", self.world), self.seed or 0)
        return clip_figure(self._title(), self.world, self.tracks)

    def animate(self, path: StrPath, captions: Callable[[float], Mapping[str, str]] | None = None) -> None:
        """Write a GIF in real time. `captions` gives, for a time, a line to show about each of some bodies."""
        from simmel.views.films.captions import write_captioned
        from simmel.views.films.scenes import Run, SceneFilm

        check_animation_path(path)
        film = SceneFilm(Run(self.world, self.tracks, self.seed or 0), trails=True)
        write_captioned(film, captions or (lambda _: {}), Path(path))


def simulate(
    scene: Model,
    do: Do = None,
    remove: Names | None = None,
    *,
    noise: bool = False,
    seed: int = 0,
    frames: int = 10_001,
) -> Clip:
    """Run a scene once.

    Args:
        scene, do, remove: as for `predict`.
        noise: without it, this is the actual clip, or what physics alone makes of the intervention.
            With it, this is the first sample that `predict` draws for the seed.
        frames: the most frames to keep. Otherwise there is one at every step.
    """
    if not isinstance(scene, Scene | Embodied):
        raise wrong_model("simulate", "a scene", scene)
    seed, frames = Sampling.checked(1, seed, 1).seed, limits.whole_number("frames", frames, 2, 1_000_001)
    with located(scene.source):
        intervention = intervention_of(do, remove)
        if isinstance(scene, Scene) and scene.recording and not noise and not intervention:
            world = WatchedClip(scene.stage, scene.recording, {}).actual()
            return Clip(world, tracks(world, frames=frames)._replace(events=scene.recording.events), None)
        changes = Changes(scene.stage, intervention)
        world = scene.future(changes, changes.after.layout.region_pairs, noise=noise)
        track = tracks(world, seed, frames=frames)
        track = track._replace(events=with_spans(world, seed, track.events))
        return Clip(world, track, None if world.cases else seed, origin_of(scene))
