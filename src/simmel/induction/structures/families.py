"""Candidate parent sets with their weights, and what an exact posterior over them offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Masks = NDArray[np.int64]
Floats = NDArray[np.float64]
Form = Literal["any", "tree", "chain"]


class Families(NamedTuple):
    """One variable's distinct candidate parent sets, and the log weight of each. Any other set is forbidden."""

    parents: Masks
    weights: Floats

    def weight_of(self, parents: Masks) -> Floats:
        if not len(self.parents):
            return np.full(np.shape(parents), -np.inf)
        order = np.argsort(self.parents)
        found = order[np.searchsorted(self.parents, parents, sorter=order) % len(order)]
        return np.where(self.parents[found] == parents, self.weights[found], -np.inf)


class Posterior(ABC):
    """The distribution over graphs that weights define. Each part is computed when first asked for.

    If no graph has any weight then `log_normaliser` is -inf, and nothing else may be asked.
    """

    log_normaliser: float
    """The log of the total weight of all graphs."""

    def __init__(self, candidates: Sequence[Families]) -> None:
        self.candidates = candidates
        self.size = len(candidates)

    @property
    @abstractmethod
    def families(self) -> list[Floats]:
        """For each variable, the probability of each of its candidates."""

    @abstractmethod
    def draw(self, seed: int, samples: range) -> Masks:
        """Independent graphs, [sample, variable]. Each depends only on the seed and its own number."""

    @abstractmethod
    def best(self) -> Masks:
        """A most probable graph."""

    @cached_property
    def edges(self) -> Floats:
        """The probability of each edge, [parent, child]."""
        pairs = zip(self.candidates, self.families, strict=True)
        return np.clip(np.stack([shares @ members(own.parents, self.size) for own, shares in pairs], axis=1), 0, 1)


def members(masks: Masks, size: int) -> NDArray[np.bool_]:
    """Bitmasks as truth values, along a new last axis."""
    octets = np.ascontiguousarray(masks, "<i8").reshape(*np.shape(masks), 1).view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=size, bitorder="little").view(np.bool_)


def members_of(mask: int) -> list[int]:
    return [index for index in range(int(mask).bit_length()) if mask >> index & 1]


def parent_sets(allowed: int, limit: int | None = None, required: int = 0) -> Masks:
    """Every set of at most `limit` parents that holds all of `required` and otherwise only members of `allowed`."""
    most = 64 if limit is None else limit
    free = int(allowed) & ~int(required)
    sets = np.array([required] if int(required).bit_count() <= most else [], np.int64)
    for parent in members_of(free):
        sets = np.concatenate([sets, sets[np.bitwise_count(sets) < most] | 1 << parent])
    return sets


def graph_weights(candidates: Sequence[Families], graphs: Masks) -> Floats:
    """The log weight of each graph."""
    return np.asarray(sum(own.weight_of(graphs[..., child]) for child, own in enumerate(candidates)))


def single_parents(candidates: Sequence[Families]) -> Floats:
    """Log weights for trees and chains, [parent, child]. A last row stands for having no parent."""
    return np.stack([own.weight_of(single_masks(len(candidates))) for own in candidates], axis=1)


def single_masks(size: int) -> Masks:
    """The parent set that each row of `single_parents` stands for."""
    return np.append(1 << np.arange(size, dtype=np.int64), 0)


def single_shares(candidates: Sequence[Families], shares: Floats) -> list[Floats]:
    """Probabilities laid out as `single_parents` is, spread over the candidates."""
    masks = single_masks(len(candidates))
    return [
        np.maximum(Families(masks, shares[:, child]).weight_of(own.parents), 0) for child, own in enumerate(candidates)
    ]


def choose(log_weights: Floats, uniforms: Floats) -> Masks:
    """An index for each uniform draw, from one row of weights for all of them or from a row each."""
    totals = np.exp(log_weights - log_weights.max(axis=-1, keepdims=True)).cumsum(axis=-1)
    if totals.ndim == 1:
        return np.asarray(np.searchsorted(totals, uniforms * totals[-1]))
    return np.asarray((totals < uniforms[:, None] * totals[:, -1:]).sum(axis=1))


def log(values: Floats) -> Floats:
    """Logs, with -inf for zero and for whatever rounding has left below it."""
    return np.asarray(np.log(values, out=np.full(np.shape(values), -np.inf), where=values > 0))


def finite(logs: Floats) -> Floats:
    """Zero in place of -inf, for a divisor that is zero only where the dividend is."""
    return np.where(logs > -np.inf, logs, 0.0)
