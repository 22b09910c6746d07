"""A particle filter over a clip, with Metropolis moves after each resampling (Gilks and Berzuini's resample-move).

A particle is all the randomness of one run: a standard normal for each prior and each misperception, and for each
stretch between resamplings a key for the noise in each body's motion. Running it again gives its whole history.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from simmel.core import randomness
from simmel.core.expressions import Values
from simmel.core.model import Sampling
from simmel.inference.weights import shares, systematic, worth
from simmel.physics.engine.machine import Array
from simmel.physics.evidence.moments import Moment, mend_of
from simmel.physics.evidence.observations import Clue, merged
from simmel.physics.evidence.segments import Mend, Pause, Segmented
from simmel.physics.outcomes.timed_states import Film, Screening
from simmel.physics.uncertainty.chance import Chance, prior_stream

MOST_SURPRISE = 100.0
_MOST_PARTS, _EVEN, _SHARE = 40, 0.5, 2048
_BLIND, _REKEYED = 0.2, 0.4
"""The shares of proposals that ignore how the particles are spread, and that redraw some noise in motion."""


class Cloud(NamedTuple):
    """By particle. `earlier` and `latest` are the log likelihoods of the past and of the present moment."""

    normals: Array
    keys: Array
    log_weights: Array
    earlier: Array
    latest: Array
    founders: Array

    @property
    def weights(self) -> Array:
        return shares(self.log_weights)

    def costs(self, power: float) -> Array:
        """Minus the log posterior, with the present moment taken to this power."""
        return np.asarray(np.square(self.normals).sum(axis=1) / 2 - self.earlier - (power and power * self.latest))

    def strain(self, power: float) -> float:
        """The mean cost. Unlike surprise, it does not rise just because a moment is informative."""
        weights = self.weights
        return float(weights[weights > 0] @ self.costs(power)[weights > 0])


def _evenness(log_weights: Array) -> float:
    return float(worth(shares(log_weights)) / len(log_weights))


def _surprise(cloud: Cloud, power: float) -> float:
    total = np.logaddexp.reduce
    return float(total(cloud.log_weights) - total(cloud.log_weights + power * cloud.latest))


class Filter:
    """`take` each moment in turn. `readings` has what `read` gives for the particles as they are now."""

    def __init__(
        self,
        world: Segmented,
        moments: Sequence[Moment],
        read: Callable[[Film], list[Values]],
        sampling: Sampling,
        moves: int,
    ) -> None:
        self._world, self._moments, self._workers, self._moves = world, moments, sampling.workers, moves
        self._random = np.random.default_rng(randomness.stream(sampling.seed, "filter"))
        self._everything = Screening(world, lambda film: [own.log_likelihood(film) for own in moments] + read(film))
        self._normals, self._keys, self._believed = list[str](), list[str](), list[int]()
        count, demands, self.resamplings = sampling.samples, world.demands, 0
        self.cloud = Cloud(
            np.zeros((count, 0)), np.zeros((count, 0), np.uint64), *np.zeros((3, count)), np.arange(count)
        )  # type: ignore[call-arg]
        self._extend([*map(prior_stream, demands.priors), *demands.normals], list(demands.keys))

    def take(self, number: int) -> tuple[float, list[Mend] | None]:
        """The surprise at a moment; and if nothing can explain it, what is made of that."""
        earlier = sum((self._all[own] for own in self._believed), np.zeros(len(self.cloud.keys)))
        before = self.cloud = self.cloud._replace(earlier=earlier, latest=self._all[number])
        surprise, after = self._absorbed(number, before)
        if after is None:
            return min(surprise, MOST_SURPRISE), self._recover(number)
        self.cloud = after
        self._believed.append(number)
        if after.founders is not before.founders:
            ticks = math.ceil(self._moments[number].time / self._world.step - 1e-6)
            self._pause(Pause(ticks * self._world.step) if self._keys else None)
        return min(max(surprise, 0.0), MOST_SURPRISE), None

    def _absorbed(self, number: int, cloud: Cloud) -> tuple[float, Cloud | None]:
        """A moment that would leave the weights too uneven is taken in parts, by growing powers of its likelihood."""
        limit, strain, power, surprise = self._moments[number].limit, cloud.strain(0), 0.0, 0.0
        if not (cloud.log_weights + cloud.latest > -np.inf).any():
            return math.inf, None
        for parts_left in range(_MOST_PARTS if self._moves else 1, 0, -1):
            step = _next_part(cloud, 1 - power) if parts_left > 1 else 1 - power
            surprise, power = surprise + _surprise(cloud, step), 1.0 if step == 1 - power else power + step
            cloud = cloud._replace(log_weights=cloud.log_weights + step * cloud.latest)
            if power < 1 or _evenness(cloud.log_weights) < _EVEN:
                cloud = self._moved(self._resampled(cloud), number, power)
            if min(surprise, cloud.strain(power) - strain) > limit:
                return surprise + (_surprise(cloud, 1 - power) if power < 1 else 0), None
            if power == 1:
                break
        return surprise, cloud

    def _resampled(self, cloud: Cloud) -> Cloud:
        parents = systematic(cloud.weights, count := len(cloud.keys), self._random.random())
        self.resamplings += 1
        return Cloud(*(own[parents] for own in cloud))._replace(log_weights=np.zeros(count))

    def _moved(self, cloud: Cloud, number: int, power: float) -> Cloud:
        believed = merged([clue for own in self._believed for clue in self._moments[own].clues])
        evidence: list[Clue | Moment] = [*believed, self._moments[number]]
        screening = Screening(self._world, lambda film: [own.log_likelihood(film) for own in evidence])
        for _ in range(self._moves):
            proposed = self._proposed(cloud)
            *past, latest = self._run(screening, proposed)
            proposed = proposed._replace(earlier=sum(past, np.zeros(len(latest))), latest=latest)
            taken = proposed.costs(power) < cloud.costs(power) + self._random.exponential(size=len(latest))
            cloud = Cloud(*(np.where(taken, new.T, old.T).T for new, old in zip(proposed, cloud, strict=True)))
        return cloud

    def _proposed(self, cloud: Cloud) -> Cloud:
        """A symmetric step of any size, shaped like the particles' spread; or a new key, most often a recent one."""
        (count, size), random, keys = cloud.normals.shape, self._random, cloud.keys.copy()
        centred, steps = cloud.normals - cloud.normals.mean(axis=0), random.normal(size=(count, size))
        variances, axes = np.linalg.eigh(centred.T @ centred / count)
        shaped = (steps * np.sqrt(variances.clip(0))) @ axes.T * 2.4 * 0.3 ** random.random((count, 1))
        blind = steps * 2 * 1e-3 ** random.random((count, 1))
        steps = np.where(random.random((count, 1)) < _BLIND, blind, shaped) / math.sqrt(max(size, 1))
        if self._keys:
            who = np.flatnonzero(random.random(count) < (_REKEYED if size else 1))
            back = ((len(self._keys) + 1) ** random.random(len(who))).astype(np.intp)
            keys[who, -back], steps[who] = self._new_keys(len(who)), 0
        return cloud._replace(normals=cloud.normals + steps, keys=keys)

    def _recover(self, number: int) -> list[Mend]:
        """Drop the moment as evidence, and put each body that no particle came near where it was seen."""
        world, moment = self._world, self._moments[number]
        time = max([math.floor(moment.time / world.step + 1e-6) * world.step, *(pause.time for pause in world.pauses)])
        parts = {body: own for body in world.layout.movers if (own := moment.about(body)).clues}
        fits = self._run(
            Screening(world, lambda film: [own.log_likelihood(film) for own in parts.values()]), self.cloud
        )
        misses = {
            body: _surprise(self.cloud._replace(latest=fit), 1) / parts[body].limit
            for body, fit in zip(parts, fits, strict=True)
        }
        culprits = [body for body, miss in misses.items() if miss >= max(0.25, min(1.0, max(misses.values())))]
        mends = [one for body in culprits if (one := mend_of(body, self._moments[: number + 1], moment.time - time))]
        if mends:
            self._believed = [own for own in self._believed if self._moments[own].time < time - 0.999 * world.step]
            self._pause(Pause(time, mends))
        return mends

    def _pause(self, pause: Pause | None) -> None:
        """From a pause on, copies of one particle have noise of their own."""
        prefix, world = f"{len(self._world.pauses)}/", self._world
        world.pauses += [pause] if pause else []
        normals = [prefix + name for mend in pause.mends for name in mend.streams] if pause else []
        self._extend(normals, [prefix + name for name in world.demands.keys if pause])

    def _extend(self, normals: list[str], keys: list[str]) -> None:
        cloud, self._normals, self._keys = self.cloud, self._normals + normals, self._keys + keys
        self.cloud = cloud._replace(
            normals=np.hstack([cloud.normals, self._random.normal(size=(len(cloud.keys), len(normals)))]),
            keys=np.hstack([cloud.keys, self._new_keys((len(cloud.keys), len(keys)))]),
        )
        self._all = self._run(self._everything, self.cloud)
        self.readings = self._all[len(self._moments) :]

    def _new_keys(self, shape: Any) -> Array:
        return np.asarray(self._random.integers(2**32, size=shape, dtype=np.uint64))

    def _run(self, screening: Screening[list[Values]], cloud: Cloud) -> list[Values]:
        from scipy.special import ndtr

        chosen = dict(zip([*self._normals, *self._keys], [*cloud.normals.T, *cloud.keys.T], strict=True))
        for name, prior in self._world.priors.items():
            chosen[prior_stream(name)] = prior.quantile(ndtr(chosen[prior_stream(name)]))
        chance = Chance(0, range(len(cloud.keys)), chosen)
        return chance.in_parts(screening, min(screening.chunk, _SHARE), self._workers)


def _next_part(cloud: Cloud, rest: float) -> float:
    """As much of the rest as keeps about a third of the particles' worth."""
    floor = _evenness(np.where(cloud.latest > -np.inf, cloud.log_weights, -np.inf)) / 3
    while rest > 1e-30 and _evenness(cloud.log_weights + rest * cloud.latest) < floor:
        rest /= 1.5
    return rest
