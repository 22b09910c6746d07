"""Reading trajectories from a table."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.priors import Reals
from simmel.core.tables import Table, read_table
from simmel.induction.forces.description import Senses
from simmel.induction.forces.laws import Setting

MOST_ROWS = 50_000
_LONGEST = 100
"""A clip that lasts more than so many times its scene's duration is probably timed in milliseconds."""
FIELDS = ("x", "y", "vx", "vy")
_UNUSED = ("angle", "spin")
"""Columns that `simulate` also writes."""


@dataclass(frozen=True, eq=False)
class Clip:
    """One unbroken run of a scene. Each row has a time, a body's index among the movers, and `FIELDS` or NaN."""

    setting: Setting
    times: Reals
    bodies: Any
    values: Reals

    @functools.cached_property
    def tracks(self) -> list[tuple[Reals, Reals]]:
        """For each body, the times at which it was seen, and where."""
        rows = (self.bodies == body for body in range(len(self.setting.stage.layout.movers)))
        return [(self.times[own], self.values[own, :2]) for own in rows]

    @functools.cached_property
    def frame(self) -> float:
        """The usual time between two sightings of a body."""
        return float(np.median(np.concatenate([np.diff(times) for times, _ in self.tracks])))

    @functools.cached_property
    def patches(self) -> list[str]:
        """The regions that are or may be rough."""
        open_ = [law.about[0] for law in self.setting.laws if law.sort == "roughness"]
        return [*self.setting.stage.description.patches, *open_]

    def places(self, times: Reals) -> Reals:
        """By time, body and axis, along straight lines between sightings."""
        return np.array([[np.interp(times, seen, axis) for axis in at.T] for seen, at in self.tracks]).transpose(
            2, 0, 1
        )

    def rows(self, label: int) -> Iterator[dict[str, Any]]:
        movers = self.setting.stage.layout.movers
        for time, body, values in zip(self.times.tolist(), self.bodies, self.values.tolist(), strict=True):
            seen = {field: value for field, value in zip(FIELDS, values, strict=True) if value == value}
            yield {"scene": self.setting.name, "clip": label, "time": time, "body": movers[body], **seen}


def read_clips(data: Any, settings: Mapping[str, Setting], senses: Senses) -> list[Clip]:
    """A row without a position is a gap."""
    several = ["scene"] * (len(settings) > 1)
    table = read_table(data, ["time", "body", "x", "y", *several], ["vx", "vy", "scene", "clip", *_UNUSED])
    if not 0 < len(table) <= MOST_ROWS:
        raise SimmelError(f"a table of trajectories has from 1 to {MOST_ROWS:,} rows, not {len(table):,}")
    scenes = table.names("scene", settings) if "scene" in table else np.full(len(table), next(iter(settings)))
    labels = table.texts("clip") if "clip" in table else np.full(len(table), "")
    clips = []
    for scene, label in dict.fromkeys(zip(scenes.tolist(), labels.tolist(), strict=True)):
        own = Table(table.frame.loc[(scenes == scene) & (labels == label)], table.source)
        clips.append(_clip(own, settings[scene], senses))
    return clips


def _clip(table: Table, setting: Setting, senses: Senses) -> Clip:
    movers = setting.stage.layout.movers
    times, bodies = table.numbers("time"), np.searchsorted(movers, table.names("body", movers))
    values = np.column_stack([table.numbers(f, blanks=True) if f in table else times * np.nan for f in FIELDS])
    if senses.velocity is None and np.isfinite(values[:, 2:]).any():
        raise SimmelError("the table has velocities, so the theory needs senses.velocity, the SD of their errors")
    seen = np.isfinite(values[:, 0] + values[:, 1])
    for body, name in enumerate(movers):
        own = np.flatnonzero(bodies == body)
        for place in np.flatnonzero(np.diff(times[own]) <= 0):
            before, row = own[place], own[place + 1]
            raise SimmelError(
                f"{table.place(row)}: times are out of order: {name} is at {times[row]:g} after {times[before]:g}; "
                "sort the rows, or tell separate runs apart with a column clip"
            )
        if seen[own].sum() < 2:
            raise SimmelError(f"{table.place(0)}: the clip that starts here must show {name} at least twice")
    if np.ptp(times) > _LONGEST * (duration := setting.stage.description.duration):
        raise SimmelError(
            f"{table.place(0)}: this clip lasts {np.ptp(times):g} s, but the scene only {duration:g} s; "
            "give times in seconds, or raise the scene's duration"
        )
    order = np.flatnonzero(seen)[np.lexsort((bodies[seen], times[seen]))]
    return Clip(setting, times[order], bodies[order], values[order])
