"""Asking a scene the usual questions, averaged over the laws that might hold in it."""

import dataclasses
import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from simmel.core.errors import ImpossibleError, SimmelError, located
from simmel.core.estimates import Draws, Estimate
from simmel.core.estimation import estimate
from simmel.core.expressions import Values
from simmel.core.interventions import Intervention, Names
from simmel.core.model import Evidence, Grain, Quantity, Sampling
from simmel.core.reports import Report
from simmel.induction.forces.laws import Setting
from simmel.physics.counterfactuals.watched import WatchedClip
from simmel.physics.counterfactuals.with_priors import Mixture
from simmel.physics.interventions.changes import Changes
from simmel.physics.outcomes.final_state import Ending, Reader
from simmel.physics.rollouts import Rollouts, Sighting
from simmel.physics.stage import Stage
from simmel.physics.uncertainty.chance import Chance, prior_stream
from simmel.physics.world import Conditions, World

if TYPE_CHECKING:
    from simmel.induction.forces.answer import LearnedForces

MOST_CLIPS = 40
"""A counterfactual is imagined from the clips that this many of the drawn laws give."""


class Askable(ABC):
    """A theory over forces, before or after learning."""

    kind = "theory"
    source: str | None
    target: str | None
    setting: Setting

    @abstractmethod
    def believed(self, sampling: Sampling) -> "LearnedForces":
        """The laws to average over."""

    def forecast(self, target: str, see: Evidence, intervention: Intervention) -> Quantity:
        return Averaged(self, lambda laws: (Futures(laws, target, see, intervention), round(laws.worth)))

    def posterior(
        self, targets: Sequence[str] | None, see: Evidence, intervention: Intervention
    ) -> Mapping[str, Quantity]:
        names = targets or [name for law in self.setting.laws for name in law.parameters]
        return {name: self.forecast(name, see, intervention) for name in names}

    def best_push(self, among: Names | None, options: Any, sampling: Sampling) -> Report:
        """What `probe` answers."""
        from simmel.induction.forces.probing import best_push

        return best_push(self.believed(sampling), among, options, sampling)

    def situation(self, see: Evidence, assume: str | None) -> "Hindsight":
        if assume is not None:
            raise SimmelError("assume: laws of force leave nothing open for it to settle")
        return Hindsight(self, see)


@dataclasses.dataclass(frozen=True)
class Averaged:
    """`ask` gives a quantity and how many independent laws are behind it, which limits what its samples are worth."""

    model: Askable
    ask: Callable[["LearnedForces"], tuple[Quantity, int]]
    chunk: int = 1

    def solve(self, sampling: Sampling) -> Estimate:
        quantity, laws = self.ask(self.model.believed(sampling))
        found = estimate([quantity], sampling)[0]
        if found.is_exact:
            return dataclasses.replace(found, method="sampling", samples=laws, effective_samples=laws)
        return dataclasses.replace(found, effective_samples=found.effective_samples * min(1, laws / found.samples))

    def sample(self, seed: int, samples: range) -> NoReturn:
        raise AssertionError("solve always answers")


class Futures:
    """Each lane takes the next of the drawn laws, in place of a draw from a prior."""

    def __init__(self, laws: "LearnedForces", target: str, see: Evidence, intervention: Intervention) -> None:
        values = {name: laws.values[name] for law in laws.setting.laws for name in law.parameters}
        ranges = {name: {"uniform": [own.min(), own.max()]} for name, own in values.items() if np.ptp(own)}
        content = laws.setting.content({name: float(own.mean()) for name, own in values.items()})
        changes = Changes(Stage(content | {"priors": ranges}), intervention)
        outcomes, sighting = changes.after.outcomes, Sighting(changes.after, see)
        with located("target"):
            expression = outcomes.read(target)

        def read(end: Ending) -> list[Values]:
            return [outcomes.evaluate(expression, end), *sighting.check(end)]

        onsets, watched = (
            dict.fromkeys(changes.after.layout.movers, 0.0),
            outcomes.pairs_in([expression, *sighting.expressions]),
        )
        self._world = World(Conditions(changes, onsets, watched, faithful=False, uncertain=True))
        self._reader, self._values, self.chunk = Reader.of(self._world, read), values, self._world.chunk

    def solve(self, sampling: Sampling) -> None:
        self._world.warm_up()

    def sample(self, seed: int, samples: range) -> Draws:
        world = self._world
        chance = Chance(
            seed, samples, {prior_stream(name): own.take(samples, mode="wrap") for name, own in self._values.items()}
        )
        final = world.watch(chance, np.array([world.ticks]), self._reader.rows)[0]
        values, *agreements = self._reader.readings(final, chance.values(world.priors))
        return Draws(values, np.where(np.logical_and.reduce(agreements), 0.0, -np.inf) if agreements else None)


class Hindsight:
    """The actual clip is the scene's run without noise, under any of the laws that agree with what was seen."""

    def __init__(self, model: Askable, see: Evidence) -> None:
        self._model, self._see, self._clips = model, see, functools.lru_cache(1)(self._possible)
        usual = {name: float(law.sort == "mass") for law in model.setting.laws for name in law.parameters}
        inert = WatchedClip(Stage(model.setting.content(usual)), None, {})
        self.causes, self.check_causes = inert.causes, inert.check_causes

    def _possible(self, laws: "LearnedForces") -> list[WatchedClip]:
        found: list[WatchedClip] = []
        for index in range(min(len(laws.draws), 25 * MOST_CLIPS)):
            content = laws.setting.content({name: float(own[index]) for name, own in laws.values.items()})
            if self._agrees(clip := WatchedClip(Stage(content, at_start=False), None, {})):
                found.append(clip)
            if len(found) == MOST_CLIPS:
                break
        if not found:
            raise ImpossibleError("is impossible or too rare to sample: none of the drawn laws agrees with it")
        return found

    def _agrees(self, clip: WatchedClip) -> bool:
        sighting = Sighting(clip.stage, self._see)
        watched = clip.stage.outcomes.pairs_in(sighting.expressions)
        return not self._see or bool(np.all(Reader.of(clip.actual(watched), sighting.check)(0, range(1))))

    def _averaged(self, ask: Callable[[WatchedClip], Rollouts]) -> Averaged:
        def mixed(laws: "LearnedForces") -> tuple[Quantity, int]:
            clips = self._clips(laws)
            return Mixture(list(map(ask, clips)), [1 / len(clips)] * len(clips)), len(clips)

        return Averaged(self._model, mixed)

    def imagine(self, target: str, intervention: Intervention) -> Averaged:
        return self._averaged(lambda clip: clip.imagine(target, intervention))

    def contrast(self, target: str, intervention: Intervention, grain: Grain) -> Averaged:
        return self._averaged(lambda clip: clip.contrast(target, intervention, grain))
