"""Which samples should share lanes. A contact in any lane costs all of them, so they should have the same contacts."""

from pathlib import Path

import numpy as np

from simmel.core.compiling import entry_point
from simmel.physics.engine.kernels import kernel
from simmel.physics.engine.lanes import WIDTH
from simmel.physics.engine.records import Array

_WORDS = 8
"""A sample's contacts are bits in so many words of 32. In a large scene, several pairs of parts share a bit."""
_CHOICE = 512
"""Each place goes to the best of the next so many samples."""


def by_contacts(samples: Array, contacts: Array, counts: Array) -> Array:
    """The samples in a better order, given the contacts in their snapshot."""
    rows = np.zeros((len(samples), 1 + _WORDS), np.int64)
    rows[:, 0] = samples
    _arrange(rows, np.zeros(1 + _WORDS, np.int64), contacts, counts)
    return np.ascontiguousarray(rows[:, 0])


@entry_point("the physics engine", sources=[Path(__file__).parent], _nrt=False)
def _arrange(rows: Array, union: Array, contacts: Array, counts: Array) -> None:
    for place in range(len(rows)):
        sample = rows[place, 0]
        for contact in range(counts[sample]):
            first, second = int(contacts[sample, contact, 0]), int(contacts[sample, contact, 1])
            bit = (second * (second - 1) // 2 + first) % (32 * _WORDS)
            rows[place, 1 + bit // 32] |= 1 << bit % 32
    for place in range(len(rows)):
        best = _nearest(rows, union, place) if place % WIDTH else place
        for word in range(1 + _WORDS):
            rows[place, word], rows[best, word] = rows[best, word], rows[place, word]
            union[word] = rows[place, word] | (union[word] if place % WIDTH else 0)


@kernel
def _nearest(rows: Array, union: Array, start: int) -> int:
    """The row that adds the fewest contacts to the union, and of those the one that has the most of the others."""
    best, least = start, 1 << 30
    for place in range(start, min(start + _CHOICE, len(rows))):
        cost = 0
        for word in range(1, 1 + _WORDS):
            cost += 4 * _ones(rows[place, word] & ~union[word]) + _ones(union[word] & ~rows[place, word])
        if cost < least:
            best, least = place, cost
        if not least:
            break
    return best


@kernel
def _ones(word: int) -> int:
    count = 0
    while word:
        word, count = word & (word - 1), count + 1
    return count
