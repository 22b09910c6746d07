"""The random numbers of some samples of a scene."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from simmel.core import randomness
from simmel.core.priors import Prior
from simmel.core.running import checkpoint, in_order, progress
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

    def in_parts(self, read: Callable[["Chance"], list[Array]], size: int, workers: int) -> list[Array]:
        """Each of the readings for all the samples, which are run `size` at a time on some threads."""
        parts = (self.part(slice(start, start + size)) for start in range(0, len(self.samples), size))
        found = []
        with progress("Sampling", len(self.samples)) as advance, closing(in_order(read, parts, workers)) as results:
            for part, readings in results:
                checkpoint()
                found.append([np.broadcast_to(values, len(part.samples)) for values in readings])
                advance(len(part.samples))
        return list(map(np.concatenate, zip(*found, strict=True)))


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
