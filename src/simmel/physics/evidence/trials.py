"""Scenes that were seen, in the form that the samplers take: equation 5 of Smith et al., "Probabilistic
models of physical reasoning".

p(l | o) is proportional to p(o | l) p(l), where the latent l is all that has a prior, together with the noise.
"""

import itertools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simmel.core import randomness
from simmel.core.expressions import Values
from simmel.core.model import Evidence
from simmel.core.priors import Prior
from simmel.inference.noise import Fresh
from simmel.inference.process import Ints, Noise, Obstacles, Reals, Runs
from simmel.physics.evidence.observations import Clues, merged
from simmel.physics.interventions.changes import Changes
from simmel.physics.outcomes.readings import Reading
from simmel.physics.outcomes.timed_states import Film, Screening
from simmel.physics.uncertainty.chance import Chance, prior_stream
from simmel.physics.world import Conditions

_SHARE = 768
"""Samples go to a thread in parts of at most this many, so that even the default number uses two cores."""


class Scored(NamedTuple):
    """By sample: each clue's log likelihood, and each reading."""

    log_likelihoods: list[Values]
    readings: list[Values]


class Trial:
    """One run of a scene, what was seen of it, and what is asked about it.

    Its noise, and the priors of its properties, are its own. Parameters are shared with the other trials.
    """

    def __init__(
        self,
        changes: Changes,
        see: Evidence,
        asked: Sequence[Reading] = (),
        folder: Path = Path(),
        *,
        noise: bool = True,
    ) -> None:
        self.clues, self._asked = Clues(changes, folder).read(see), asked
        self.pieces = merged(self.clues)
        expressions = [own for part in (*self.pieces, *asked) for own in part.expressions]  # type: ignore[attr-defined]
        watched = changes.after.outcomes.pairs_in(expressions)
        conditions = Conditions.ahead(changes, watched) if noise else Conditions(changes, {}, watched, uncertain=True)
        self.world = conditions.world()
        self.shared = {name for name in self.world.priors if name in changes.before.description.parameters}
        demands = self.world.demands
        self.has_own_noise = bool(demands.normals or demands.keys or demands.priors.keys() - self.shared)
        self._screening = Screening(self.world, self._score)
        self.chunk = min(self._screening.chunk, _SHARE if self.world.layout.rigging else 4 * _SHARE)

    def _score(self, film: Film) -> Scored:
        return Scored([clue.log_likelihood(film) for clue in self.pieces], [reading(film) for reading in self._asked])

    def run(self, chance: Chance, workers: int = 1) -> Scored:
        joined = chance.in_parts(lambda part: [*itertools.chain(*self._screening(part))], self.chunk, workers)
        return Scored(joined[: len(self.pieces)], joined[len(self.pieces) :])

    def choose(self, noise: Noise, lanes: Ints, prefix: str) -> tuple[Ints, Chance]:
        """The lanes that enumeration has not set aside, and their random numbers."""
        normals, keys, priors = self.world.demands.normals, self.world.demands.keys, self.world.demands.priors
        streams = {name: ("" if name in self.shared else prefix) + prior_stream(name) for name in priors}
        if noise.divide:
            for name in [*keys, *["a slight change"] * (self.world.conditions.changes.intervention.amount == "slight")]:
                noise.divide(name, lanes, None)
            for name, prior in priors.items():
                lanes = lanes[~noise.divide(streams[name], lanes, _cuts(prior))]
        chosen: dict[str, Values] = {name: noise.normal(prefix + name, lanes) for name in normals}
        chosen |= {name: (noise.uniform(prefix + name, lanes) * 2**32).astype(np.uint64) for name in keys}
        for name, prior in priors.items():
            chosen[prior_stream(name)] = prior.quantile(noise.uniform(streams[name], lanes))
        return lanes, Chance(0, range(len(lanes)), chosen)


def _cuts(prior: Prior) -> Reals | None:
    return np.cumsum(prior.weights)[:-1] if prior.values else None


class Trials:
    """The earlier trials and then the present one, each a stage for the particle filter."""

    def __init__(self, trials: Sequence[Trial], workers: int = 1) -> None:
        self._trials, self._workers = trials, workers
        self.chunk = min(trial.chunk for trial in trials)
        self._best_fits: list[list[float]] = [[] for _ in trials]

    def __call__(self, noise: Noise, stage: range | None = None) -> Runs:
        stage = stage or range(len(self._trials))
        total, earlier, obstacles = np.zeros(noise.count), np.zeros(noise.count), Obstacles()
        readings: list[Values] = []
        for number, trial in enumerate(self._trials[: stage.stop]):
            lanes, chance = self._choose(number, noise, np.flatnonzero(total > -np.inf))
            gain = np.full(noise.count, -np.inf)
            if len(lanes):
                scored = trial.run(chance, 1 if isinstance(noise, Fresh) else self._workers)
                repeats = self._weigh(number, scored, len(chance.samples), obstacles).reshape(-1, len(lanes))
                gain[lanes] = np.logaddexp.reduce(repeats) - math.log(len(repeats))
                readings = [values[gain[lanes] > -np.inf] for values in scored.readings]
            total = total + gain
            earlier = total if number < stage.start else earlier
        return Runs(total, readings, obstacles, earlier, stage.stop < len(self._trials))

    def _choose(self, number: int, noise: Noise, lanes: Ints) -> tuple[Ints, Chance]:
        """Under importance sampling, an earlier trial's likelihood is a mean over repeats of its own noise.

        With a repeat for each trial, the weights are about as even after many trials as after one.
        """
        trial, prefix = self._trials[number], self._prefix(number)
        if not prefix or not isinstance(noise, Fresh) or not trial.has_own_noise:
            return trial.choose(noise, lanes, prefix)
        repeats = [trial.choose(noise, lanes, f"{prefix}{n}/")[1].chosen for n in range(len(self._trials) - 1)]
        chosen = {name: np.concatenate([repeat[name] for repeat in repeats]) for name in repeats[0]}
        return lanes, Chance(0, range(len(repeats) * len(lanes)), chosen)

    def _prefix(self, number: int) -> str:
        return f"earlier[{number}]: " if number < len(self._trials) - 1 else ""

    def _weigh(self, number: int, scored: Scored, count: int, obstacles: Obstacles) -> Reals:
        for clue, own in zip(self._trials[number].pieces, scored.log_likelihoods, strict=True):
            piece, passed = self._prefix(number) + clue.text, int((own > -np.inf).sum())
            obstacles.update({(piece, True): passed, (piece, False): len(own) - passed})
        total = sum(scored.log_likelihoods, np.zeros(count))
        self._best_fits[number].append(float(total.max()))
        return total

    def misfit(self) -> str | None:
        """A warning, if no run so far came as near to the measurements as their noise should allow."""
        for number, (trial, fits) in enumerate(zip(self._trials, self._best_fits, strict=True)):
            count, least = sum(clue.measurements for clue in trial.pieces), -2 * max(fits, default=0)
            if least > count + 5 * math.sqrt(2 * count) + 12:
                return (
                    f"{self._prefix(number)}no run fits what was seen: the best is {math.sqrt(least / count):.2g} SDs "
                    "off on average, so the priors or the stated noise may be too narrow"
                )
        return None

    def from_prior(self, seed: int, samples: range) -> tuple[Reals, list[Values]]:
        """The log likelihoods and readings of the present world's own numbered samples."""
        *past, present = self._trials
        scores, readings = present.run(Chance(seed, samples))
        for number, trial in enumerate(past):
            shared = Chance(seed, samples).values({name: trial.world.priors[name] for name in trial.shared})
            chosen = {prior_stream(name): values for name, values in shared.items()}
            scores += trial.run(Chance(randomness.stream(seed, self._prefix(number)), samples, chosen)).log_likelihoods
        return sum(scores, np.zeros(len(samples))), readings
