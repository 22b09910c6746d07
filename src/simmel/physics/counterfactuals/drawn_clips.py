"""Counterfactuals when too many clips might have been the actual one to list them: each sample draws its own."""

import functools
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NoReturn

import numpy as np

from simmel.core import limits, randomness
from simmel.core.errors import SimmelError, located
from simmel.core.estimates import Draws, Estimate, Tally
from simmel.core.expressions import Expression, Values
from simmel.core.interventions import NOTHING, Intervention
from simmel.core.model import Grain, Sampling
from simmel.core.running import checkpoint
from simmel.inference.weights import shares, systematic, worth
from simmel.physics.counterfactuals.comparison import Comparison
from simmel.physics.counterfactuals.influence import Event
from simmel.physics.counterfactuals.watched import WatchedClip, reached, stacked, watched_by
from simmel.physics.engine.machine import Array, Start
from simmel.physics.engine.state import NEVER
from simmel.physics.evidence.posteriors import Inquiry
from simmel.physics.evidence.trials import Trials
from simmel.physics.interventions.changes import Changes, Offset
from simmel.physics.outcomes.final_state import Reader
from simmel.physics.outcomes.tracks import logged_events
from simmel.physics.packing import Watched
from simmel.physics.stage import Stage
from simmel.physics.uncertainty.chance import Chance, prior_stream
from simmel.physics.world import Conditions, World

Case = tuple[float, ...]
"""A value for each of a scene's priors."""

MOST_SAMPLES = 1_000_000
_SHARE = 512
"""The most samples in one job, since each may need a run of its own for its events."""
_REMEMBERED = 20_000
"""The events of so many clips are kept, for the next question about them."""


def known(stage: Stage, values: Mapping[str, float]) -> Stage:
    """The scene with these hidden values, and no priors."""
    return type(stage)(stage.hidden.content_at(values), at_start=False)


@dataclass(frozen=True)
class UncertainClips:
    """The situation of a scene whose hidden values the evidence leaves open. `usual` is one of its clips."""

    usual: WatchedClip

    def causes(self, target: str) -> list[str]:
        return self.usual.causes(target)

    def check_causes(self, names: Sequence[str]) -> None:
        self.usual.check_causes(names)

    def setting(self, name: str) -> NoReturn:
        raise SimmelError("see: leaves several clips possible, but almost needs the one that happened")

    def retuned(self, target: str, name: str, value: float) -> NoReturn:
        self.setting(name)


@dataclass(frozen=True)
class DrawnClips(UncertainClips):
    """`inquiry` gives the posterior of the hidden values, which a sample keeps in every world that is imagined."""

    inquiry: Inquiry
    _events: dict[Case, list[Event]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.stage.runner:
            raise SimmelError("priors: counterfactuals about liquids need priors that list at most 100 cases in all")

    @property
    def stage(self) -> Stage:
        return self.usual.stage

    def imagine(self, target: str, intervention: Intervention) -> "Imagined":
        changes, expression = Changes(self.stage, intervention), self._read(target)
        world = self._world(changes, expression, ())
        reader = Reader.of(world, lambda end: [changes.after.outcomes.evaluate(expression, end)])
        return Imagined(self, world, reader.under)

    def contrast(self, target: str, intervention: Intervention, grain: Grain) -> "Imagined":
        expression = self._read(target)
        comparison = Comparison(self._actual(self.stage.outcomes.pairs_in([expression])), expression)
        quiet = comparison.movers + comparison.unnamed if grain == "fine" else []
        world = self._world(Changes(self.stage, intervention), expression, quiet)
        return Imagined(self, world, lambda chance: comparison.reader(world, grain, chance).under(chance))

    def _read(self, target: str) -> Expression:
        with located("target"):
            return self.stage.outcomes.read(target)

    def _actual(self, watched: Watched = ()) -> World:
        return Conditions(Changes(self.stage, NOTHING), {}, watched, uncertain=True).world()

    def _world(self, changes: Changes, target: Expression, quiet: Collection[str]) -> "Influenced":
        noisy = {name: 0.0 for name in changes.after.layout.free if changes.intervention and name not in quiet}
        return Influenced(self, Conditions(changes, noisy, watched_by(changes, target), uncertain=True))

    @functools.cached_property
    def _logger(self) -> World:
        return self._actual()

    def events(self, case: Case) -> list[Event]:
        """Those of the actual clip, had it these hidden values."""
        if (found := self._events.get(case)) is None:
            checkpoint()
            output = self._logger.log(self.chance(0, [np.array([value]) for value in case]))
            found = logged_events(self._logger, output) + stacked(self.stage)
            if len(self._events) < _REMEMBERED:
                self._events[case] = found
        return found

    def chance(self, seed: int, columns: Sequence[Values]) -> Chance:
        """Samples with these values of each prior."""
        chosen = dict(zip(map(prior_stream, self.stage.hidden.priors), columns, strict=True))
        return Chance(seed, range(len(columns[0])), chosen)

    def log_likelihoods(self, seed: int, samples: range) -> Array:
        """Of the evidence, under the numbered draws from the priors."""
        return Trials(self.inquiry.trials).from_prior(seed, samples)[0]


class Influenced(World):
    """Each sample's bodies become noisy when influence reaches them in that sample's own actual clip."""

    def __init__(self, clips: DrawnClips, conditions: Conditions, refinement: float = 1.0) -> None:
        super().__init__(conditions, refinement)
        self._clips, hidden = clips, clips.stage.hidden
        self._changes: dict[Case, Changes] = {}
        # Whether `do` changes anything can turn on a listed value, and when a push or a link acts on its timing.
        listed = {name for name, prior in hidden.priors.items() if prior.values and conditions.changes.intervention.do}
        timing = {*hidden.repacked, *hidden.names_under("joints", "springs")}
        self._telling = [name in listed or name in timing for name in hidden.priors]

    def _again(self, refinement: float) -> World:
        return Influenced(self._clips, self.conditions, refinement)

    @property
    def is_noisy(self) -> bool:
        changes = self.conditions.changes
        return bool(
            self._jitters or self._wanderers or changes.jitters or changes.jolted or changes.intervention.change
        )

    @functools.cached_property
    def typical(self) -> range:
        """The sample that fits the evidence best."""
        best = int(self._clips.log_likelihoods(0, range(self._clips.inquiry.trials[-1].chunk)).argmax())
        return range(best, best + 1)

    def _reached(self, case: Case) -> dict[str, float]:
        stage, key = self._clips.stage, tuple(np.compress(self._telling, case))
        if key not in self._changes:
            others = Chance(0, range(1)).values(stage.hidden.priors)  # which no `do` is likely to repeat
            own = zip(others.items(), case, self._telling, strict=True)
            values = {name: value if telling else drawn[0] for (name, drawn), value, telling in own}
            self._changes[key] = Changes(known(stage, values), self.conditions.changes.intervention)
        return reached(self._changes[key], lambda: self._clips.events(case))

    def _prepared(self, chance: Chance, template: Array) -> tuple[Start, list[Offset]]:
        if not self._jitters and not self._wanderers:
            return super()._prepared(chance, template)
        cases = zip(*(own.tolist() for own in chance.values(self._clips.stage.hidden.priors).values()), strict=True)
        found = list(map(self._reached, cases))
        onsets = {name: np.array([own.get(name, NEVER) for own in found]) for name in self.conditions.onsets}
        errors = {own.stream: chance.normal(own.stream) * (onsets[str(own.thing)] <= 0) for own in self._jitters}
        start, offsets = super()._prepared(replace(chance, chosen={**chance.chosen, **errors}), template)
        for name, times in onsets.items():
            rows = self._onset_rows(name, np.where(times < NEVER, times, 2 * self.stage.description.duration))
            start.given.update(rows)
        return start, offsets


@dataclass(frozen=True)
class Imagined:
    """What `read` finds in an imagined world, over the clips that might have been the actual one."""

    clips: DrawnClips
    world: Influenced
    read: Callable[[Chance], list[Values]]

    @property
    def chunk(self) -> int:
        return min(self.world.chunk, _SHARE)

    def sample(self, seed: int, samples: range) -> Draws:
        return Draws(self.read(Chance(seed, samples))[0], self.clips.log_likelihoods(seed, samples))

    def solve(self, sampling: Sampling) -> Estimate:
        """Clips are resampled from the posterior. The answer is worth no more samples than that was."""
        limits.whole_number("samples, when each draws its own clip", sampling.samples, 1, MOST_SAMPLES)
        hidden = self.clips.inquiry.solve(sampling)
        draws = [own.draws for own in hidden if own.draws]
        columns, log_weights = [own.values for own in draws], np.asarray(draws[0].log_weights)
        if hidden[0].is_exact and not self.world.is_noisy:
            return Estimate.exact(Draws(self._values(columns, sampling), log_weights))
        picks = systematic(shares(log_weights), sampling.samples, randomness.uniform(sampling.seed, "clips", range(1)))
        (tally := Tally()).add(Draws(self._values([own[picks] for own in columns], sampling)))
        notes = {key: note for own in hidden for key, note in own.diagnostics.items() if key == "warning"}
        kept = math.inf if hidden[0].is_exact else float(worth(shares(log_weights)))  # a sampler keeps only some draws
        effective = min(sampling.samples, kept, *(own.effective_samples for own in hidden))
        found = replace(tally.estimate(), effective_samples=effective)
        return replace(found, method=found.method if hidden[0].is_exact else hidden[0].method, diagnostics=notes)

    def _values(self, columns: Sequence[Values], sampling: Sampling) -> Values:
        self.world.warm_up()
        chance = self.clips.chance(sampling.seed, columns)
        return chance.in_parts(self.read, self.chunk, sampling.workers)[0]
