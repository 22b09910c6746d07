"""The random numbers of some samples of a scene."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from simmel.core import randomness
from simmel.core.priors import Prior
from simmel.physics.engine.machine import Array

Chosen = Mapping[str, Array]
NONE_CHOSEN: Chosen = MappingProxyType({})


class Chance(NamedTuple):
    """Each stream is addressed by the seed and the sample's number, unless a sampler has `chosen` its draws."""

    seed: int
    samples: range
    chosen: Chosen = NONE_CHOSEN

    def normal(self, name: str) -> Array:
        return self.chosen[name] if name in self.chosen else randomness.normal(self.seed, name, self.samples)

    def bits(self, name: str) -> Array:
        return self.chosen[name] if name in self.chosen else randomness.bits(self.seed, name, self.samples)

    def values(self, priors: Mapping[str, Prior]) -> dict[str, Array]:
        streams = {name: prior_stream(name) for name in priors}
        return {
            name: self.chosen[own] if own in self.chosen else priors[name].draw(self.seed, own, self.samples)
            for name, own in streams.items()
        }

    def part(self, some: slice) -> "Chance":
        return Chance(self.seed, self.samples[some], {name: draws[some] for name, draws in self.chosen.items()})


def prior_stream(name: str) -> str:
    return f"prior/{name}"
