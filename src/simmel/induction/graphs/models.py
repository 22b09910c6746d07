"""Many causal models over the same binary variables, side by side in arrays.

A set of variables is a whole number with a bit for each. So is a *state*: the set of those that are on.
"""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simmel.core.priors import Reals
from simmel.induction.structures.families import members_of as members_of
from simmel.induction.structures.families import parent_sets

Ints = NDArray[np.int64]
Truths = NDArray[np.bool_]

OR, AND, TABLE = range(3)


def mask_of(members: Iterable[int]) -> int:
    return sum(1 << int(member) for member in members)


def has(masks: Any, index: Any) -> Truths:
    return np.asarray(masks >> index & 1 == 1)


def subsets(mask: int) -> Ints:
    """Every subset, in increasing order."""
    return parent_sets(mask)


def adjacency(parents: Ints) -> Truths:
    """From each variable's parents to a matrix [cause, effect], for any number of graphs."""
    return has(parents[..., None, :], np.arange(parents.shape[-1])[:, None])


def row_of(states: Ints, parents: Any) -> Ints:
    """The row of a table for each state: its parents' bits, moved together."""
    rows, width = np.zeros(np.broadcast(states, parents).shape, np.int64), np.zeros(np.shape(parents), np.int64)
    for cause in members_of(int(np.bitwise_or.reduce(parents, axis=None))):
        rows |= ((states & parents) >> cause & 1) << width
        width += parents >> cause & 1
    return rows


def noisy(form: Any, leak: Any, links: Iterable[tuple[Any, Any, Any, Any]]) -> tuple[Reals, Reals]:
    """The chances of off and of on. Each link is (produces, prevents, strength, its cause is on). All broadcast.

    Both are given because one less the other would round a tiny chance to zero.
    """
    none_works: Any = 1.0
    all_work: Any = 1.0
    unprevented, is_caused = 1.0, False
    is_and = np.equal(form, AND)
    for produces, prevents, strength, on in links:
        none_works = none_works * (1 - produces * strength * on)
        if is_and.any():
            all_work, is_caused = all_work * np.where(produces, strength * on, 1), is_caused | produces
        if np.any(prevents):
            unprevented = unprevented * (1 - prevents * strength * on)
    fails, works = none_works, 1 - none_works
    if is_and.any():
        fails, works = np.where(is_and, 1 - all_work * is_caused, fails), np.where(is_and, all_work * is_caused, works)
    off, on = (1 - leak) * fails, works + leak * fails
    return (off * unprevented + (1 - unprevented), on * unprevented) if np.any(unprevented != 1) else (off, on)


@dataclass(frozen=True)
class Models:
    """Every array but `entries` has a row for each model, then a column for each variable.

    Attributes:
        parents, preventers: each variable's causes, and those of them that prevent it.
        forms: OR, AND or TABLE.
        strengths: [model, cause, effect].
        starts: for a table, where its rows begin in `entries`.
        entries: the weights of off and on in each row: a Beta distribution's counts, if the row is uncertain.
    """

    parents: Ints
    preventers: Ints
    forms: Ints
    strengths: Reals
    leaks: Reals
    starts: Ints
    entries: Reals

    @classmethod
    def blank(cls, parents: Ints) -> "Models":
        """These graphs, with mechanisms that are still to be filled in."""
        count, size = parents.shape
        preventers, forms, starts = np.zeros((3, count, size), np.int64)
        return cls(
            parents, preventers, forms, np.zeros((count, size, size)), np.zeros((count, size)), starts, np.ones((1, 2))
        )

    @classmethod
    def joined(cls, parts: Sequence["Models"]) -> "Models":
        shifts = np.cumsum([0, *(len(part.entries) for part in parts[:-1])])
        moved = [
            dataclasses.replace(part, starts=part.starts + shift) for part, shift in zip(parts, shifts, strict=True)
        ]
        return cls(*(np.concatenate(arrays) for arrays in zip(*(vars(part).values() for part in moved), strict=True)))

    def __len__(self) -> int:
        return len(self.parents)

    def __getitem__(self, rows: Any) -> "Models":
        return Models(**{key: array if key == "entries" else array[rows] for key, array in vars(self).items()})

    @property
    def size(self) -> int:
        """The number of variables."""
        return int(self.parents.shape[1])

    def chances(self, effect: int, states: Ints) -> tuple[Reals, Reals]:
        """That a variable is off, and on, given its parents: [model, state]. `states` may have a row for each model."""
        parents, preventers, forms = (array[:, effect, None] for array in (self.parents, self.preventers, self.forms))
        links = (
            (has(parents & ~preventers, j), has(preventers, j), self.strengths[:, j, effect, None], has(states, j))
            for j in members_of(int(np.bitwise_or.reduce(parents[forms != TABLE])))
        )
        off, on = noisy(forms, self.leaks[:, effect, None], links)
        if (tabular := forms == TABLE).any():
            listed = self.table_chances(self.starts[:, effect, None] * tabular, parents * tabular, states)
            off, on = np.where(tabular, listed[0], off), np.where(tabular, listed[1], on)
        shape = np.broadcast_shapes(parents.shape, states.shape)
        return np.broadcast_to(off, shape), np.broadcast_to(on, shape)

    def table_chances(self, starts: Ints, parents: Ints, states: Ints) -> Reals:
        """Of off and of on, along a new first axis."""
        weights = np.moveaxis(self.entries[starts + row_of(states, parents)], -1, 0)
        return np.asarray(weights / weights.sum(axis=0))

    def with_drawn_tables(self, generator: np.random.Generator) -> "Models":
        """Draw every uncertain row of every table, so that models can be weighed on more than one case."""
        lengths = np.where(self.forms == TABLE, np.int64(1) << np.bitwise_count(self.parents), 0).ravel()
        if not lengths.any():
            return self
        starts = lengths.cumsum() - lengths
        counts = self.entries[np.arange(lengths.sum()) + (self.starts.ravel() - starts).repeat(lengths)]
        off = generator.beta(*counts.T).clip(1e-300, 1 - 1e-16)
        return dataclasses.replace(
            self, starts=starts.reshape(self.starts.shape), entries=np.column_stack([off, 1 - off])
        )

    @property
    def noise(self) -> Reals:
        """The chance that each link works, [model, cause, effect], with the leaks on the diagonal."""
        return np.asarray(self.strengths * adjacency(self.parents) + self.leaks[:, None] * np.eye(self.size))

    def log_probability(self, states: Ints, fixed: Any = 0) -> Reals:
        """Of each whole state under each model, [model, state], if the variables in `fixed` were set from outside."""
        total = np.zeros((len(self), len(states)))
        for effect in range(self.size):
            heeded = np.bitwise_or.reduce(self.parents[:, effect], initial=0)
            settings, which = np.unique(states & heeded, return_inverse=True)
            with np.errstate(divide="ignore"):
                logs = np.hstack([*map(np.log, self.chances(effect, settings)), np.zeros((len(self), 1))])
            total += logs[:, np.where(has(fixed, effect), -1, which + len(settings) * has(states, effect))]
        return total

    def ancestors(self) -> Ints:
        """Everything that each variable descends from."""
        found = self.parents.copy()
        for middle in range(self.size):
            found |= np.where(has(found, middle), found[:, middle, None], 0)
        return found
