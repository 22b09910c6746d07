"""Addressed randomness: a draw is a pure function of the seed, the sample's number and a name.

So results cannot depend on how samples are shared among workers, and two worlds share a source of noise exactly when
they use the same name for it.
"""

import hashlib

import numpy as np
from numpy.typing import NDArray

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)

Numbers = range | NDArray[np.uint64]
"""The numbers of some samples."""


def stream(seed: int, name: str) -> int:
    """The 64-bit key of a named stream. It can serve as the seed of further streams."""
    return int.from_bytes(hashlib.blake2b(f"{seed}:{name}".encode(), digest_size=8).digest(), "little")


def bits(seed: int, name: str, samples: Numbers) -> NDArray[np.uint64]:
    """64 random bits for each sample: the SplitMix64 generator, read at the sample's position."""
    if isinstance(samples, range):
        value = np.arange(samples.start, samples.stop, samples.step, dtype=np.uint64)
    else:
        value = samples.copy()
    value *= _GOLDEN_GAMMA
    value += np.uint64(stream(seed, name))
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        value ^= value >> np.uint64(shift)
        value *= np.uint64(multiplier)
    value ^= value >> np.uint64(31)
    return value


def uniform(seed: int, name: str, samples: Numbers) -> NDArray[np.float64]:
    """A draw for each sample, strictly between 0 and 1."""
    return ((bits(seed, name, samples) >> np.uint64(12)).view(np.int64) + 0.5) * 2.0**-52


def normal(seed: int, name: str, samples: Numbers) -> NDArray[np.float64]:
    """A standard normal draw for each sample, by the Box-Muller transform."""
    radius = np.sqrt(-2 * np.log(uniform(seed, name, samples)))
    turn = uniform(seed, f"{name}/turn", samples).astype(np.float32)  # NumPy vectorises only the single cosine
    return np.asarray(radius * np.cos(np.float32(2 * np.pi) * turn))
