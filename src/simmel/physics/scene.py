"""The scene model kind."""

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from simmel.core.errors import SimmelError, located
from simmel.core.expressions import Values
from simmel.core.following import Followed
from simmel.core.interventions import Intervention, assignments
from simmel.core.model import Candidates, Evidence, Sampling
from simmel.core.pickling import Picklable
from simmel.physics.counterfactuals.drawn_clips import DrawnClips
from simmel.physics.counterfactuals.watched import WatchedClip
from simmel.physics.counterfactuals.with_priors import ListedClips, possible_clips
from simmel.physics.evidence.following import follow
from simmel.physics.evidence.observations import is_plain
from simmel.physics.evidence.posteriors import Inquiry, Listed, Posterior
from simmel.physics.evidence.trials import Trial
from simmel.physics.format.description import Description
from simmel.physics.interventions.changes import Changes
from simmel.physics.interventions.many_actions import batch_of
from simmel.physics.interventions.many_placements import placements_of
from simmel.physics.outcomes.final_state import Ending
from simmel.physics.outcomes.readings import Reading
from simmel.physics.packing import Watched
from simmel.physics.recordings.tables import read_recording
from simmel.physics.rollouts import Rollouts, Sighting
from simmel.physics.stage import Stage
from simmel.physics.world import Conditions, World


def _stage(content: dict[str, Any]) -> Stage:
    if "liquids" not in content:
        return Stage(content)
    from simmel.physics.particles.world import LiquidStage

    return LiquidStage(content)


class Scene(Picklable):
    """Bodies under noisy Newtonian physics. `simmel.load` makes one from a file or a mapping."""

    kind = "scene"

    def __init__(self, content: Mapping[str, Any], path: Path | None = None) -> None:
        self.source = None if path is None else str(path)
        self.stage = _stage(copy.deepcopy(dict(content)))
        self.target, self.planning = self.description.target, self.description.plan
        if self.target is not None:
            with located("target"):
                self.stage.outcomes.read(self.target)
        self.priors = self.stage.hidden.priors
        self._earlier()
        self.recording = None
        if self.description.recording is not None:
            self.recording = read_recording(self.stage, Path() if path is None else path.parent)

    def proofread(self) -> None:
        """Refuse what is a slip in a file, though `do` or a sweep may well bring it about."""
        end = self.description.duration
        for name, push in self.description.pushes.items():
            if push.time >= end:
                raise SimmelError(f"pushes.{name}.time: the scene ends at {end:g} s, before {push.time:g} s")

    def __repr__(self) -> str:
        scene = self.description
        return f"<scene of {scene.duration:g} s with {', '.join(scene.movers + scene.substances or scene.tools)}>"

    @property
    def description(self) -> Description:
        return self.stage.description

    def forecast(self, target: str, see: Evidence, intervention: Intervention) -> Rollouts | Posterior:
        changes = Changes(self.stage, intervention)
        first = changes.before if intervention.time else changes.after
        with located("see"):
            plain = is_plain(changes, see)
        if first.description.priors or "@" in target or not plain:
            with located("target"):
                reading = Reading.of(target, changes.after)
            return self._posteriors(changes, see, [reading])[0]
        return self._rollouts(changes, target, see)

    def posterior(
        self, targets: Sequence[str] | None, see: Evidence, intervention: Intervention
    ) -> dict[str, Rollouts | Posterior]:
        """A target that has a prior means the value drawn from it, even if the property then changes."""
        changes = Changes(self.stage, intervention)
        if not (priors := changes.after.description.priors):
            if targets is None and not self.priors:
                raise SimmelError("target: the scene has no [priors], so nothing is hidden; name what to infer")
            return {target: self.forecast(target, see, intervention) for target in targets or ()}
        texts = list(priors if targets is None else targets)
        with located("target"):
            asked = [Reading.of(text, changes.after, at_start=True) for text in texts]
        return dict(zip(texts, self._posteriors(changes, see, asked), strict=True))

    def follow(
        self, targets: Sequence[str] | None, see: Evidence, intervention: Intervention, sampling: Sampling, moves: int
    ) -> Followed:
        return follow(Changes(self.stage, intervention), targets, see, sampling, moves)

    def forecast_many(self, target: str, interventions: Sequence[Intervention]) -> Candidates | None:
        if "@" in target or self.description.earlier:
            return None
        placing = any("place" in own.do for own in interventions)
        return (placements_of if placing else batch_of)(self.stage, target, interventions)

    def foresee(self, target: str, see: Evidence, intervention: Intervention) -> Posterior:
        """The evidence is about a run without the action. Hidden values carry over from it, and noise does not."""
        if not self.priors:
            raise SimmelError("see: the scene has no [priors], so watching it before acting teaches nothing")
        changes = Changes(self.stage, intervention)
        with located("target"):
            reading = Reading.of(target, changes.after)
        watched = Trial(Changes(self.stage, Intervention()), see, folder=Path(self.source or "").parent)
        watched.shared = set(self.priors)
        return self._posteriors(changes, {}, [reading], [watched])[0]

    def _posteriors(
        self, changes: Changes, see: Evidence, asked: Sequence[Reading], watched: Sequence[Trial] = ()
    ) -> list[Posterior]:
        asked = list(map(Listed.wherever_possible, asked))
        present = Trial(changes, see, asked)
        earlier = [trial for trial in self._earlier() if present.shared or watched]
        inquiry = Inquiry([*earlier, *watched, present], asked)
        return [Posterior(inquiry, index) for index in range(len(asked))]

    def _earlier(self) -> list[Trial]:
        trials = []
        for number, given in enumerate(self.description.earlier):
            with located(f"earlier[{number}]"):
                content = {**self.stage.content, "bodies": given.bodies}
                stage = self.stage if given.bodies is None else type(self.stage)(content)
                changes = Changes(stage, Intervention(given.do, given.remove))
                trials.append(Trial(changes, assignments("see", given.see), folder=Path(self.source or "").parent))
                if not trials[-1].shared:
                    raise SimmelError("teaches nothing: only parameters with priors carry over, and it has none")
        return trials

    def _rollouts(self, changes: Changes, target: str, see: Evidence) -> Rollouts:
        outcomes, sighting = changes.after.outcomes, Sighting(changes.after, see)
        with located("target"):
            expression = outcomes.read(target)
        world = self.future(changes, outcomes.pairs_in([expression, *sighting.expressions]))
        if world.cases == 1:
            sighting.insist(world, "the only way that a scene without noise can run")

        def read(end: Ending) -> list[Values]:
            return [outcomes.evaluate(expression, end), *sighting.check(end)]

        return Rollouts.of(world, read, [expression, *sighting.expressions])

    def future(self, changes: Changes, watched: Watched, *, noise: bool = True) -> World:
        """The world as it looks before anything is watched: priors apply, and every body is noisy from the start."""
        return Conditions.ahead(changes, watched, noise=noise).world()

    def situation(self, see: Evidence, assume: str | None) -> WatchedClip | ListedClips | DrawnClips:
        if assume is not None:
            raise SimmelError("assume: a scene leaves nothing open for it to settle; it is for probability tables")
        if self.priors:
            if self.recording:
                raise SimmelError("recording: cannot be the actual clip of a scene with priors; give it as see: track")
            return possible_clips(self.stage, self._earlier(), see)
        with located("see"):
            if not is_plain(Changes(self.stage, Intervention()), see):
                raise SimmelError("the actual clip is known, since there are no priors; give only exact final outcomes")
        return WatchedClip(self.stage, self.recording, see)
