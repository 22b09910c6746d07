"""The random numbers of some samples of a scene."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from simmel.core import randomness
from simmel.core.priors import Prior
from simmel.physics.engine.machine import Array


@dataclass(frozen=True)
class Chance:
    """Each stream is addressed by the seed and the sample's number, unless a sampler has `chosen` its draws."""

    seed: int
    samples: range
    chosen: Mapping[str, Array] = field(default_factory=dict)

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


@dataclass(frozen=True)
class Demands(Chance):
    """Notes which streams are drawn from."""

    normals: dict[str, None] = field(default_factory=dict)
    keys: dict[str, None] = field(default_factory=dict)
    priors: dict[str, Prior] = field(default_factory=dict)

    def normal(self, name: str) -> Array:
        self.normals[name] = None
        return super().normal(name)

    def bits(self, name: str) -> Array:
        self.keys[name] = None
        return super().bits(name)

    def values(self, priors: Mapping[str, Prior]) -> dict[str, Array]:
        self.priors.update(priors)
        return super().values(priors)

    @property
    def is_countable(self) -> bool:
        """Whether the draws have only so many combinations."""
        return not self.normals and not self.keys and all(prior.values for prior in self.priors.values())


def prior_stream(name: str) -> str:
    return f"prior/{name}"
