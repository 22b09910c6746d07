"""The embodied model kind: agents who act inside a scene."""

import copy
import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from simmel.core.errors import SimmelError, located
from simmel.core.expressions import Expression
from simmel.core.interventions import NOTHING, Intervention, assignments
from simmel.core.kinds import wrong_model
from simmel.core.model import Evidence
from simmel.joint.batching import Launches, only_launches
from simmel.joint.hindsight import Hindsight, changes_to
from simmel.joint.quantities import Forecast, Seen
from simmel.joint.setting import Setting
from simmel.joint.staging import Cast
from simmel.physics.interventions.changes import Changes
from simmel.physics.packing import Watched
from simmel.physics.world import Conditions


class Embodied:
    """A scene in which some bodies have goals, or follow scripts. `simmel.load` makes one from a file or a mapping."""

    kind = "embodied"

    def __init__(self, content: Mapping[str, Any], path: Path | None = None) -> None:
        self.source = None if path is None else str(path)
        self.stage = Cast(copy.deepcopy(dict(content)))
        self.target = self.stage.description.target
        self.path: tuple[Any, ...] = ()
        """The table that was watched, if there is one."""
        if self.target is not None:
            with located("target"):
                self.stage.outcomes.read(self.target)
        self.future(Changes(self.stage, NOTHING))
        self._earlier()

    def __repr__(self) -> str:
        return f"<embodied model of {self.stage.description.duration:g} s with {', '.join(self.stage.agents)}>"

    def watching(self, path: Any) -> "Embodied":
        """The model with a table of time, body, x and y as evidence, or with a clip. An empty list is no evidence."""
        watched = copy.copy(self)
        watched.path = () if isinstance(path, list) and not path else (path,)
        return watched

    def forecast(self, target: str, see: Evidence, intervention: Intervention) -> Forecast:
        return self._forecasts([target], see, intervention)[0]

    def forecast_many(self, target: str, interventions: Sequence[Intervention]) -> Launches | None:
        scripted = all(agent.moves is not None for agent in self.stage.agents.values())
        if not scripted or self.path or self.stage.layout.rigging:
            return None
        if not all(only_launches(self.stage, own) for own in interventions):
            return None
        try:
            return Launches.of([self.forecast(target, {}, own) for own in interventions])
        except SimmelError:  # it is then reported for the action that has it
            return None

    def posterior(
        self, targets: Sequence[str] | None, see: Evidence, intervention: Intervention
    ) -> dict[str, Forecast]:
        if targets is None:
            traits = cast(Cast, changes_to(self.stage, intervention).after).traits
            if not (targets := [name for name, prior in traits.items() if not prior.is_certain]):
                raise SimmelError(
                    "target: no agent has a list as its goal or a prior on a trait, so nothing is hidden; "
                    "name what to infer, or ask for intentions"
                )
        return dict(zip(targets, self._forecasts(targets, see, intervention), strict=True))

    def situation(self, see: Evidence, assume: str | None) -> Hindsight:
        if assume is not None:
            raise SimmelError("assume: agents leave nothing open for it to settle; it is for probability tables")
        return Hindsight(self.stage, functools.partial(self._actual, see))

    def _actual(self, see: Evidence, target: str) -> Forecast:
        return self._forecasts([target], see, NOTHING, noise=False)[0]

    def future(self, changes: Changes, watched: Watched = (), *, noise: bool = True) -> Setting:
        """The world before anything is watched. Without noise, agents always take the best push."""
        return _setting(changes_to(self.stage, changes.intervention), [], None, noise, watched, best=not noise)

    def plain(self, intervention: Intervention) -> Setting:
        return self.future(changes_to(self.stage, intervention), noise=False)

    def _forecasts(
        self, targets: Sequence[str], see: Evidence, intervention: Intervention, *, noise: bool = True
    ) -> list[Forecast]:
        changes = changes_to(self.stage, intervention)
        with located("target"):
            asked = [changes.after.outcomes.read(target) for target in targets]
        present, earlier = _seen(changes, see, self.path[0] if self.path else None, asked, noise), self._earlier()
        return [Forecast(target, present, earlier) for target in asked]

    def _earlier(self) -> list[Seen]:
        episodes = []
        for number, given in enumerate(self.stage.description.earlier):
            with located(f"earlier[{number}]"):
                if all(prior.is_certain for prior in self.stage.traits.values()):
                    raise SimmelError("teaches nothing: only traits with priors carry over, and there are none")
                named = isinstance(given.path, str | os.PathLike)
                path = Path(self.source or "").parent / given.path if named else given.path
                changes = Changes(self.stage, Intervention(given.do, given.remove))
                episodes.append(_seen(changes, assignments("see", given.see), path, [], True))
        return episodes


def embodied(model: object, query: str) -> Embodied:
    if not isinstance(model, Embodied):
        raise wrong_model(query, "an embodied model", model)
    return model


def _seen(changes: Changes, see: Evidence, path: Any, asked: Sequence[Expression], noise: bool) -> Seen:
    with located("see"):
        values = [(changes.after.outcomes.read(text), value) for text, value in see.items()]
    return Seen(_setting(changes, [*asked, *(expression for expression, _ in values)], path, noise), values)


def _setting(
    changes: Changes, asked: Sequence[Expression], path: Any, noise: bool, more: Watched = (), *, best: bool = False
) -> Setting:
    stage = cast(Cast, changes.after)
    watched = tuple(sorted({*more, *stage.outcomes.pairs_in([*asked, *stage.expressions])}))
    onsets = dict.fromkeys(stage.layout.movers if noise else (), 0.0)
    return Setting(Conditions(changes, onsets, watched), path, best=best)
