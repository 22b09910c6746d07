"""Following a recording with the stepped solver: at each frame, bodies are put back where they were seen.

A body leaves the recording when the intervention names it, when one of its recorded contacts is with something that
has left, or when physics treats it otherwise between two frames than it does in the actual clip.
"""

import functools
from collections.abc import Mapping

import numpy as np

from simmel.core.interventions import NOTHING
from simmel.physics.counterfactuals.influence import Event
from simmel.physics.engine.machine import Array
from simmel.physics.engine.state import NEVER, Body
from simmel.physics.interventions.changes import Changes, Offset
from simmel.physics.interventions.drivers import reach_of
from simmel.physics.outcomes.durations import joined
from simmel.physics.outcomes.tracks import IN_ENGINE, logged_events
from simmel.physics.recordings.recording import Recording, Track
from simmel.physics.stage import Stage
from simmel.physics.uncertainty.chance import Chance
from simmel.physics.world import Conditions, Cut, World

RATES = {"x": "vx", "y": "vy", "z": "vz", "angle": "spin"}
_MOTION = ("vx", "vy", "vz", "spin", "spin_y", "spin_z")
_DISTURBED = 0.01
"""A body is disturbed if its speed is off by this many of its sizes a second, or its spin by as many radians."""


def replayed_events(stage: Stage, tracks: dict[str, Track]) -> list[Event]:
    """The contacts and jumps that the solver finds between one frame and the next."""
    world = Replay(Conditions(Changes(stage, NOTHING), {}, (), Recording(tracks, [])))
    events = sorted(logged_events(world, world.log(Chance(0, range(1)))))
    return [event for event in joined(world, events) if event.kind != "region"]


class Replay(World):
    in_legs = True

    def _follow(self, recording: Recording) -> None:
        changes, rows = self.conditions.changes, self._freed
        self._recording, self._frames = recording, _frames(self, recording.tracks)
        self._noted: dict[int, Array] = {}
        for name, state in self._frames.pop(0, {}).items():
            for field in state.keys() - self._set_at_start(name):
                self.template[self.row(name, field)] = state[field]
        self.template[[*rows.values(), self.machine.clock_row("busy_until")]] = NEVER
        self._midway.pop(self.machine.clock_row("busy_until"), None)
        for name in changes.sources.union(changes.intervention.change).intersection(rows):
            self._midway[rows[name]] = self._turning_point * self.step

    def _set_at_start(self, name: str) -> set[str]:
        changes = self.conditions.changes
        old = changes.before.layout.bodies[changes.before.layout.index[name]]
        turned = (name, "angle") in changes.forced and not changes.intervention.time
        edited = {field for field in Body.fields if self.template[self.row(name, field)] != old[field]}
        return edited.union(f"orientation_{part}" for part in range(4) if turned)

    @functools.cached_property
    def _freed(self) -> dict[str, int]:
        """The row that says when each thing left the recording."""
        return {name: self.row(name, "freed") for name in self.layout.names}

    @functools.cached_property
    def _motion(self) -> Array:
        return np.array([[self.row(name, field) for field in _MOTION] for name in self.layout.movers])

    @functools.cached_property
    def _undisturbed(self) -> dict[int, Array]:
        """How each body moves in the actual clip, just before it is put back at each frame."""
        changes, scene = self.conditions.changes, self.stage.description
        same_clock = {"duration": scene.duration, "step": self.step, "solver": scene.solver or "stepped"}
        stage = changes.before.edited(same_clock, at_start=False)
        actual = Replay(Conditions(Changes(stage, NOTHING), {}, (), self._recording))
        actual.finish(0, range(1), ())
        return actual._noted

    def _cuts(self, chance: Chance, offsets: list[Offset]) -> list[Cut]:
        ticks = sorted(self._frames)
        starts = [0, *ticks]
        cuts = [(now, functools.partial(self._put_back, last, now)) for last, now in zip(starts, ticks, strict=False)]
        return sorted([*cuts, *super()._cuts(chance, offsets)], key=lambda cut: cut[0])

    def _put_back(self, last: int, tick: int, rows: Array) -> None:
        if not self.conditions.changes.intervention:
            self._noted[tick] = rows[0, self._motion]
        elif tick > self._turning_point:
            self._free(last, tick, rows)
        for name, state in self._frames[tick].items():
            held = np.flatnonzero(rows[:, self._freed[name]] >= NEVER / 2)
            rows[held[:, None], [self.row(name, field) for field in state]] = list(state.values())

    def _free(self, last: int, tick: int, rows: Array) -> None:
        """Free the bodies that have been disturbed since the last frame, and those that should have met a free one."""
        sizes = np.array([[self.layout.solids[name].size] * 3 + [1] * 3 for name in self.layout.movers])
        disturbed = (np.abs(rows[:, self._motion] - self._undisturbed[tick]) > _DISTURBED * sizes).any(axis=2)
        freed = rows[:, list(self._freed.values())]
        free, movers = freed < NEVER / 2, len(self.layout.movers)
        free[:, :movers] |= disturbed
        start, end, count = max(last, self._turning_point) * self.step, tick * self.step, -1
        contacts = [pair for event, pair in self._contacts if event.time <= end and event.until >= start]
        while count < (count := int(free.sum())):
            for a, b in contacts:
                free[:, a] |= free[:, b]
                free[:, b] |= free[:, a] & (b < movers)
        rows[:, list(self._freed.values())] = np.where(free, np.minimum(freed, last * self.step), freed)

    @functools.cached_property
    def _contacts(self) -> list[tuple[Event, list[int]]]:
        """Each recorded contact or link, with the numbers of its two things, a movable body first."""
        seen, index = self._recording.events, self.layout.index
        events = (e for e in (*seen, *reach_of(self.stage.description, seen)) if {e.first, e.second} <= index.keys())
        return [(event, sorted((index[event.first], index[event.second]))) for event in events]


def _frames(world: World, tracks: Mapping[str, Track]) -> dict[int, dict[str, dict[str, float]]]:
    """By tick and body, the engine's fields. Each frame is carried on to the nearest tick at its own speed."""
    frames: dict[int, dict[str, dict[str, float]]] = {}
    for name, track in tracks.items():
        ticks = np.round(track.times / world.step).astype(np.int64)
        late = ticks * world.step - track.times
        columns = dict(zip(("x", "y", "vx", "vy"), track.states.T, strict=True)) | dict(track.more)
        columns |= {key: columns[key] + late * columns[rate] for key, rate in RATES.items() if key in columns}
        fields = {
            IN_ENGINE.get(key, key): (np.radians(own) if key.startswith(("angle", "spin")) else own).tolist()
            for key, own in columns.items()
        }
        for frame in np.argsort(-np.abs(late), kind="stable").tolist():  # so that a tick keeps its nearest frame
            if 0 <= (tick := int(ticks[frame])) <= world.ticks:
                frames.setdefault(tick, {})[name] = {field: own[frame] for field, own in fields.items()}
    return frames
