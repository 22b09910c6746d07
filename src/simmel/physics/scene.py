"""The scene model kind."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from simmel.core.errors import SimmelError, located
from simmel.core.expressions import Values
from simmel.core.interventions import Intervention
from simmel.core.model import Evidence
from simmel.physics.changes import Changes
from simmel.physics.description import Description
from simmel.physics.endings import Ending
from simmel.physics.packing import Watched
from simmel.physics.recording_tables import read_recording
from simmel.physics.rollouts import Rollouts, Sighting
from simmel.physics.stage import Stage
from simmel.physics.watched import WatchedClip
from simmel.physics.world import Conditions, World


class Scene:
    """Bodies under noisy Newtonian physics. `simmel.load` makes one from a file or a mapping."""

    kind = "scene"

    def __init__(self, content: Mapping[str, Any], path: Path | None = None) -> None:
        self.source = None if path is None else str(path)
        self.stage = Stage(copy.deepcopy(dict(content)))
        self.target = self.description.target
        if self.target is not None:
            with located("target"):
                self.stage.outcomes.read(self.target)
        self.priors = self.stage.hidden.priors
        self.recording = None
        if self.description.recording is not None:
            self.recording = read_recording(self.stage.layout, Path() if path is None else path.parent)

    def __repr__(self) -> str:
        return f"<scene of {self.description.duration:g} s with {', '.join(self.description.movers)}>"

    @property
    def description(self) -> Description:
        return self.stage.description

    def forecast(self, target: str, see: Evidence, intervention: Intervention) -> Rollouts:
        changes = Changes(self.stage, intervention)
        outcomes, sighting = changes.after.outcomes, Sighting(changes.after, see)
        with located("target"):
            expression = outcomes.read(target)
        world = self.future(changes, outcomes.pairs_in([expression, *sighting.expressions]))
        if world.cases == 1:
            sighting.insist(world, "the only way that a scene without noise can run")

        def read(end: Ending) -> list[Values]:
            return [outcomes.evaluate(expression, end), *sighting.check(end)]

        return Rollouts.of(world, read)

    def future(self, changes: Changes, watched: Watched, *, noise: bool = True) -> World:
        """The world as it looks before anything is watched: priors apply, and every body is noisy from the start."""
        onsets = dict.fromkeys(changes.after.layout.movers if noise else (), 0.0)
        return World(Conditions(changes, onsets, watched, faithful=False, uncertain=noise))

    def situation(self, see: Evidence, assume: str | None) -> WatchedClip:
        if assume is not None:
            raise SimmelError("assume: a scene leaves nothing open for it to settle; it is for probability tables")
        if self.priors:
            raise SimmelError("priors: counterfactuals need the actual values; set them in the file instead")
        return WatchedClip(self.stage, self.recording, see)
