"""A scene's quantities when it has hidden values, noisy evidence or earlier trials."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from simmel.core.estimates import Draws, Estimate
from simmel.core.expressions import Values
from simmel.core.model import Sampling
from simmel.core.priors import Prior
from simmel.inference import routes
from simmel.inference.process import Process
from simmel.inference.weights import shares
from simmel.physics.evidence.trials import Trial, Trials
from simmel.physics.outcomes.readings import DRAWN, Reading
from simmel.physics.outcomes.timed_states import Film
from simmel.physics.world import World


@dataclass(frozen=True)
class Listed(Reading):
    """The place of a listed hidden value among those that it can have, so that samplers count it as a category."""

    @classmethod
    def wherever_possible(cls, reading: Reading) -> Reading:
        return cls(reading.text, prior=reading.prior) if reading.prior and reading.prior.values else reading

    @property
    def values(self) -> Values:
        """In order. They are whole numbers if all can be."""
        values = np.sort(self.prior.values if self.prior else ())
        return values.astype(np.int64) if (values % 1 == 0).all() else values

    def __call__(self, film: Film) -> Values:
        return np.searchsorted(self.values, film.drawn[self.text])

    def restored(self, found: Estimate) -> Estimate:
        chances = [found.distribution.get(str(place), 0.0) for place in range(len(self.values))]
        if not found.distribution and found.draws:  # too many values for a tally
            places, log_weights = found.draws
            chances = np.bincount(places, shares(np.asarray(log_weights)), len(self.values)).tolist()
        listed = Estimate.of(self.values.tolist(), chances)
        draws = found.draws and found.draws._replace(values=self.values[found.draws.values])
        return dataclasses.replace(found, distribution=listed.distribution, mean=listed.mean, sd=listed.sd, draws=draws)


@dataclass(frozen=True)
class Inquiry:
    """Everything that is asked of the present trial, which is the last. One set of runs answers all of it."""

    trials: Sequence[Trial]
    asked: Sequence[Reading]
    route: Callable[[Process, Sampling], list[Estimate]] = routes.solve
    _solved: dict[Sampling, list[Estimate]] = field(default_factory=dict)

    def solve(self, sampling: Sampling) -> list[Estimate]:
        if sampling not in self._solved:
            for trial in self.trials:
                trial.world.warm_up()
            process = Trials(self.trials, sampling.workers)
            found = self.route(process, sampling)
            if misfit := process.misfit():
                found = [dataclasses.replace(one, diagnostics={**one.diagnostics, "warning": misfit}) for one in found]
            pairs = zip(self.asked, found, strict=True)
            self._solved[sampling] = [own.restored(one) if isinstance(own, Listed) else one for own, one in pairs]
        return self._solved[sampling]


@dataclass(frozen=True)
class Posterior:
    """One of an inquiry's readings. `sample` draws from the prior, with weights; `solve` picks a sampler that works."""

    inquiry: Inquiry
    index: int

    @property
    def world(self) -> World:
        return self.inquiry.trials[-1].world

    @property
    def prior(self) -> Prior | None:
        return self.inquiry.asked[self.index].prior

    @property
    def as_target(self) -> str:
        """What `predict` calls it."""
        reading = self.inquiry.asked[self.index]
        return reading.text + DRAWN * bool(reading.prior)

    @property
    def chunk(self) -> int:
        return self.inquiry.trials[-1].chunk

    def solve(self, sampling: Sampling) -> Estimate:
        return self.inquiry.solve(sampling)[self.index]

    def sample(self, seed: int, samples: range) -> Draws:
        log_weights, readings = Trials(self.inquiry.trials).from_prior(seed, samples)
        reading, values = self.inquiry.asked[self.index], readings[self.index]
        return Draws(reading.values[values] if isinstance(reading, Listed) else values, log_weights)
