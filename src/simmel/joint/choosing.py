"""The randomness of agents: their traits, their choices and the wobble in their pushes."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from simmel.core import randomness
from simmel.core.priors import Prior
from simmel.inference.weights import log_sum
from simmel.joint.planning import Traits
from simmel.joint.watching import Choice
from simmel.physics.engine.machine import Array
from simmel.physics.uncertainty.chance import Chance


class Minds(NamedTuple):
    """Some cases, each with a value for every trait, and a weight. `chance` is None if they are all that there are."""

    priors: Mapping[str, Prior]
    traits: Traits
    log_weights: Array
    chance: Chance | None

    @classmethod
    def drawn(cls, priors: Mapping[str, Prior], chance: Chance) -> "Minds":
        return cls({}, {}, np.zeros(len(chance.samples)), chance).under(priors)

    @classmethod
    def listed(cls, priors: Mapping[str, Prior]) -> "Minds":
        possible = [[(v, w) for v, w in zip(p.values, p.weights, strict=True) if w] for p in priors.values()]
        cases = np.array(list(itertools.product(*possible))).reshape(math.prod(map(len, possible)), len(priors), 2)
        return cls(priors, dict(zip(priors, cases[..., 0].T, strict=True)), np.log(cases[..., 1]).sum(axis=1), None)

    def under(self, priors: Mapping[str, Prior]) -> "Minds":
        """The same cases in another world, in which some traits may have been set."""
        count, traits = len(self.log_weights), dict[str, Array]()
        for name, prior in priors.items():
            if prior == self.priors.get(name):
                traits[name] = self.traits[name]
            elif prior.is_certain or self.chance is None:
                traits[name] = np.full(count, prior.values[0])
            else:
                traits[name] = self.chance.values({name: prior})[name]
        return self._replace(priors=priors, traits=traits)

    def afresh(self, name: str) -> "Minds":
        """The same traits, with no weights and with other luck."""
        chance = self.chance and Chance(randomness.stream(self.chance.seed, name), self.chance.samples)
        return self._replace(log_weights=np.zeros(len(self.log_weights)), chance=chance)


def combinations(priors: Mapping[str, Prior]) -> float:
    return math.prod(len(prior.values) or math.inf for prior in priors.values())


def gumbels(chance: Chance, name: str, count: int) -> Array:
    """By sample and option. The option with the greatest log probability plus this noise is a draw among them."""
    cells = range(chance.samples.start * count, chance.samples.stop * count)
    return np.asarray(-np.log(-np.log(randomness.uniform(chance.seed, name, cells))).reshape(-1, count))


@dataclass(frozen=True)
class Whims:
    """The noise behind agents' choices. It is kept in an imagined world, so it has to agree with what was watched."""

    chance: Chance
    watched: Mapping[tuple[int, str], Choice] = field(default_factory=dict)
    traits: Traits = field(default_factory=dict)

    def __call__(self, tick: int, name: str, beat: int, count: int) -> Array:
        noise = gumbels(self.chance, stream := f"{name}.choice/{beat}", count)
        choice = self.watched.get((tick, name))
        if choice is None or len(choice.fits) != count:
            return noise
        # The greatest of the noisy values is independent of which has it, and the rest are cut off there.
        policy = choice.decision.policy(self.traits, np.zeros(0, int))
        taken = np.arange(count) == (policy + choice.fits + noise).argmax(axis=1)[:, None]
        top = log_sum(policy)[:, None] + gumbels(self.chance, f"{stream}/top", 1)
        rest = -np.logaddexp(policy - top, -gumbels(self.chance, f"{stream}/rest", count))
        return np.asarray(np.where(taken, top - policy, rest))


def wobbled(chance: Chance, stream: str, impulses: Array, spread: Array | float) -> Array:
    """Add normal noise to each part of the unit vector of a push, and keep its size."""
    meant = impulses[:, 0] + 1j * impulses[:, 1]
    turned = meant + (sizes := np.abs(meant)) * spread * (
        chance.normal(f"{stream}/x") + 1j * chance.normal(f"{stream}/y")
    )
    turned *= np.divide(sizes, lengths := np.abs(turned), out=np.ones_like(sizes), where=lengths > 0)
    return np.asarray(turned.view(float).reshape(-1, 2))
