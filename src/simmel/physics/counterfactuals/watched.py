"""A clip that has been watched, and the worlds that can be imagined from it."""

import functools
from collections.abc import Callable, Collection, Sequence

from simmel.core.errors import SimmelError, located
from simmel.core.expressions import Expression
from simmel.core.interventions import NOTHING, Intervention
from simmel.core.model import Evidence, Forces, Grain
from simmel.physics.counterfactuals.comparison import Comparison
from simmel.physics.counterfactuals.contacts import Meetings
from simmel.physics.counterfactuals.influence import Event, onsets
from simmel.physics.interventions.changes import Changes, check_removable
from simmel.physics.interventions.drivers import reach_of
from simmel.physics.interventions.edits import setting
from simmel.physics.outcomes.tracks import tracks
from simmel.physics.packing import Watched
from simmel.physics.recordings.recording import Recording
from simmel.physics.rollouts import Rollouts, Sighting
from simmel.physics.stage import Stage
from simmel.physics.world import Conditions, World


class WatchedClip:
    """The situation of a scene. In an imagined world, a body is noisy once the intervention's influence reaches it."""

    def __init__(self, stage: Stage, recording: Recording | None, see: Evidence) -> None:
        self.stage, self._recording = stage, recording
        self._comparisons: dict[str, Comparison] = {}
        sighting = Sighting(stage, see)
        if see:
            sighting.insist(self.actual(stage.outcomes.pairs_in(sighting.expressions)), "the actual clip")

    def actual(self, watched: Watched = ()) -> World:
        return self.without_noise(NOTHING, watched)

    def without_noise(self, intervention: Intervention, watched: Watched = ()) -> World:
        """The imagined world in which nothing is noisy. Bodies follow any recording until they are freed from it."""
        return Conditions(Changes(self.stage, intervention), {}, watched, self._recording).world()

    @functools.cached_property
    def events(self) -> list[Event]:
        seen = self._recording.events if self._recording else tracks(self.actual(), frames=2).events
        return seen + stacked(self.stage)

    def imagine(self, target: str, intervention: Intervention) -> Rollouts:
        return self._imagine(target, intervention, ())

    def _imagine(self, target: str, intervention: Intervention, quiet: Collection[str]) -> Rollouts:
        changes, expression = Changes(self.stage, intervention), self._read(target)
        world = self._world(changes, expression, quiet)
        return Rollouts.of(world, lambda end: [changes.after.outcomes.evaluate(expression, end)], [expression])

    def contrast(self, target: str, intervention: Intervention, grain: Grain) -> Rollouts:
        """In fine grain the target's own bodies get no noise, since any noise at all would count as a difference."""
        if target not in self._comparisons:
            expression = self._read(target)
            self._comparisons[target] = Comparison(self.actual(self.stage.outcomes.pairs_in([expression])), expression)
        comparison = self._comparisons[target]
        quiet = comparison.movers + comparison.unnamed if grain == "fine" else []
        world = self._world(Changes(self.stage, intervention), comparison.target, quiet)
        return Rollouts(comparison.reader(world, grain))

    def causes(self, target: str) -> list[str]:
        named = self.stage.outcomes.things_in(self._read(target))
        return [name for name in self.stage.description.causes if name not in named]

    def check_causes(self, names: Sequence[str]) -> None:
        check_removable(self.stage.description, names)

    def is_active(self, target: str, cause: str) -> bool:
        return self._meetings.is_active(cause, self._patients(target))

    def partners(self, target: str) -> set[str]:
        return self._meetings.partners(self._patients(target))

    def acts_alike(self, cause: str, intervention: Intervention) -> bool:
        return self._meetings.repeats(cause, tracks(self.without_noise(intervention), frames=2).events)

    def undoes(self, target: str, intervention: Intervention) -> bool:
        return bool(self._outcome(target, intervention) != self._outcome(target, NOTHING))

    def _outcome(self, target: str, intervention: Intervention) -> object:
        return self._imagine(target, intervention, self.stage.layout.free).sample(0, range(1)).values[0]

    def forces(self, target: str, cause: str) -> Forces | None:
        patient, *more = self._patients(target) or [""]
        if more or not patient:
            raise SimmelError(f"target: force dynamics needs one about a single movable body, unlike {target}")
        if (blow := self._meetings.blow(cause, patient)) is None:
            return None
        others = {cause, *self.stage.description.movers} - {patient}
        alone = self._outcome(target, Intervention(remove=others, time=blow.before))
        return Forces(patient, blow.time, blow.own, blow.imparted, bool(alone))

    @functools.cached_property
    def _meetings(self) -> Meetings:
        return Meetings(self.actual(), self.events)

    def _patients(self, target: str) -> list[str]:
        return [name for name in self.stage.outcomes.things_in(self._read(target)) if name in self.stage.layout.movers]

    def setting(self, name: str) -> tuple[float, float]:
        return setting(self.stage.layout, name)

    def retuned(self, target: str, name: str, value: float) -> Rollouts:
        return self._imagine(target, Intervention({name: value}), self.stage.layout.free)

    def _read(self, target: str) -> Expression:
        with located("target"):
            return self.stage.outcomes.read(target)

    def _world(self, changes: Changes, target: Expression, quiet: Collection[str] = ()) -> World:
        noisy = {name: time for name, time in reached(changes, lambda: self.events).items() if name not in quiet}
        return Conditions(changes, noisy, watched_by(changes, target), self._recording).world()


def stacked(stage: Stage) -> list[Event]:
    """Bodies of a stack touch from the start, even across a hair's gap."""
    return [Event(0, 0, *pair, "contact") for pair in (stage.layout.supports if stage.layout.rigging else ())]


def reached(changes: Changes, actual_events: Callable[[], list[Event]]) -> dict[str, float]:
    """When the intervention's influence reaches each body that it reaches at all."""
    if not changes.sources:
        return {}
    seen, scenes = actual_events(), (changes.before.description, changes.after.description)
    events = seen + [event for scene in scenes for event in reach_of(scene, seen)]
    time = changes.intervention.time
    starts = {name: max(time, changes.delays.get(name, 0)) for name in changes.sources}
    return onsets(events, starts, changes.after.layout.free)


def watched_by(changes: Changes, target: Expression) -> Watched:
    """The pairs whose history the target needs, in the actual world or the imagined one."""
    return tuple(sorted({pair for own in {changes.before, changes.after} for pair in own.outcomes.pairs_in([target])}))
