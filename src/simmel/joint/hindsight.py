"""What actually happened among agents, and the worlds that can be imagined from it."""

import functools
from collections.abc import Callable, Collection, Sequence
from typing import cast

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.expressions import Expression, Values
from simmel.core.interventions import NOTHING, Intervention
from simmel.core.model import Grain
from simmel.joint.quantities import Forecast, Imagined, value_of
from simmel.joint.setting import Setting
from simmel.joint.staging import Cast
from simmel.joint.states import Now
from simmel.physics.counterfactuals.comparison import SAME, SAME_IF_STEPPED
from simmel.physics.interventions.changes import Changes, check_removable
from simmel.physics.outcomes.tracks import tracks
from simmel.physics.world import Conditions


class Hindsight:
    """The situation of an embodied model. Traits and whims are kept, and physical noise starts with influence."""

    def __init__(self, stage: Cast, actual: Callable[[str], Forecast]) -> None:
        self._stage, self._actual = stage, functools.cache(actual)

    def imagine(self, target: str, intervention: Intervention) -> Forecast | Imagined:
        actual = self._actual(target)
        if not intervention:
            actual.world.likeliest = actual.likeliest
            return actual
        world = self._world(actual, intervention)
        return Imagined(world, actual, lambda _, now, count: value_of(actual.target, now, count), compares=False)

    def contrast(self, target: str, intervention: Intervention, grain: Grain) -> Imagined:
        """In fine grain the target's own bodies get no noise, and where they end and when they meet count too."""
        actual = self._actual(target)
        bodies = self._bodies(actual.target, intervention) if grain == "fine" else []

        def differs(was: Now, now: Now, count: int) -> Values:
            found = value_of(actual.target, was, count) != value_of(actual.target, now, count)
            same = SAME_IF_STEPPED if self._stage.layout.rigging else SAME
            details = (self._details(actual.target, bodies, end) for end in (was, now) if grain == "fine")
            for first, second in zip(*details, strict=True):
                found = found | ~np.isclose(first, second, 0, same)
            return np.asarray(found)

        replay = self._world(actual, NOTHING) if actual.world.watching else None
        return Imagined(self._world(actual, intervention, bodies), actual, differs, compares=True, replay=replay)

    def _bodies(self, target: Expression, intervention: Intervention) -> list[str]:
        outcomes, touched = self._stage.outcomes, {*intervention.remove, *intervention.change}
        named = [name for name in outcomes.things_in(target) if name in self._stage.layout.movers]
        return named + [name for name in outcomes.unnamed_in(target) if name not in touched]

    def _details(self, target: Expression, bodies: Sequence[str], end: Now) -> list[Values]:
        size, duration = self._stage.layout.smallest_size, self._stage.description.duration
        places = [end.body(name, axis) / size for name in bodies for axis in "xy"]
        return places + [end.history(*pair, "first") / duration for pair in self._stage.outcomes.pairs_in([target])]

    def causes(self, target: str) -> list[str]:
        """The movable bodies that the target does not name. If there are none, the fixed ones."""
        scene, named = self._stage.description, self._stage.outcomes.things_in(self._actual(target).target)
        return [name for name in scene.movers if name not in named] or [n for n in scene.bodies if n not in named]

    def check_causes(self, names: Sequence[str]) -> None:
        check_removable(self._stage.description, names)

    def _world(self, actual: Forecast, intervention: Intervention, quiet: Collection[str] = ()) -> Setting:
        """Planners see everything, so influence reaches them at once."""
        changes, was = changes_to(self._stage, intervention), actual.world
        after = cast(Cast, changes.after)
        sources = changes.sources | {name for name, own in after.agents.items() if own != self._stage.agents[name]}
        sources |= set(was.planners if sources else ())
        watched = after.outcomes.pairs_in([actual.target, *after.expressions])
        if was.cases or not sources:
            reached, pending = was.reached(tracks(was, frames=2).events if sources else [], sources), []
        else:
            never = after.description.duration
            reached, pending = {name: never * (name not in sources) for name in after.layout.movers}, sorted(sources)
        noisy = {name: time for name, time in reached.items() if name not in quiet and name in after.layout.movers}
        return Setting(Conditions(changes, noisy, watched), actual=was, sources=pending)


def changes_to(stage: Cast, intervention: Intervention) -> Changes:
    if intervention.time:
        raise SimmelError(
            f"time: among agents, an intervention is made at the start, not at {intervention.time:g} s; "
            "for a later shove, add one to [pushes]"
        )
    return Changes(stage, intervention)
