"""The trials from which laws are learned."""

import numpy as np
from numpy.typing import NDArray

from simmel.core.errors import SimmelError
from simmel.induction.laws.beliefs import log_of
from simmel.induction.laws.features import Counts, Indices, Reals
from simmel.induction.laws.grammars.description import Local, Space
from simmel.induction.laws.partitions import MOST_ITEMS, members


class Trials:
    """An item is a trial if laws are local. Under one universal law, it is all the trials of one case."""

    def __init__(self, counts: Indices, space: Space, local: Local | None) -> None:
        if not counts.any():
            raise SimmelError("the data have no trials")
        if local and counts.sum() > MOST_ITEMS:
            raise SimmelError(f"local laws can be learned from {MOST_ITEMS} trials, not {counts.sum():,}")
        self.counts, self.space, self.local = counts, space, local
        cases = np.repeat(np.arange(len(counts)), counts) if local else np.flatnonzero(counts)
        self.repeats = np.ones(len(cases)) if local else counts[cases]
        self._situations, self._results = np.divmod(cases, space.results)
        self.size, self.everything = len(cases), (1 << len(cases)) - 1
        self.values = np.column_stack(np.unravel_index(cases, space.shape))
        self.attention = [local.attention.get(term.name, 1.0) if local else 0.0 for term in space.inputs]
        if local:
            inputs = len(space.inputs)
            self.features = Counts(self.values[:, :inputs], space.shape[:inputs], local.smoothing, self.attention)

    def members(self, group: int) -> NDArray[np.bool_]:
        return members(group, self.size)

    def log_likelihoods(self, allowed: NDArray[np.bool_]) -> Reals:
        """Of each item's result, under one law or under each of many."""
        chances = self.space.chances(allowed[..., self._situations, :])
        return np.asarray(self.repeats * log_of(chances[..., np.arange(self.size), self._results]))

    def resemblance(self, group: int) -> float:
        """The log likelihood of the objects' features, if these trials are one category."""
        return self.features.log_likelihood(self.members(group)) if self.local and group else 0.0

    def spelled(self, item: int) -> str:
        parts: dict[str, list[str]] = {}
        for (term, values), at in zip(self.space.features.items(), self.values[item], strict=True):
            parts.setdefault(term.name, []).append(str(values[at]))
        return ", ".join(f"{owner} {' '.join(values)}" for owner, values in parts.items())
