"""A net as structural equations: each node is a function of its parents and of a discrete noise of its own."""

import functools
import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from simmel.core import randomness
from simmel.core.errors import ImpossibleError, NotIdentifiedError, SimmelError
from simmel.core.estimates import EXACT
from simmel.core.expressions import Values
from simmel.core.model import Evidence, Sampling
from simmel.core.structural import FREE, Contexts, Variable, World
from simmel.inference.weights import worth
from simmel.nets.asking import Reading
from simmel.nets.exact import Eliminator, Query
from simmel.nets.graph import LARGEST_TABLE, Graph, Node

MOST_CONTEXTS = 4096
"""If the evidence leaves more than this, they are sampled."""
_MOST_CELLS = 20_000_000
"""Contexts times nodes, while they are being listed or drawn."""
_MOST_GUIDED = 5e9
"""Cells, over all samples and nodes, to draw contexts from the exact posterior."""
_SLIVER = 1e-14
"""Cumulative probabilities closer than this differ only by rounding."""


class Response(NamedTuple):
    """A node's state by its parents' states and its noise, and the probability of each value of that noise."""

    states: Values
    chances: Values

    @classmethod
    def of(cls, node: Node) -> "Response":
        uncertain, likeliest = _uncertain(node), node.table.argmax(axis=-1)[..., None].astype(np.int32)
        rows = node.table[uncertain]
        if not len(rows):
            return cls(likeliest, np.ones(1))
        if (rows == rows[0]).all():
            possible = np.flatnonzero(rows[0]).astype(np.int32)
            return cls(np.where(uncertain[..., None], possible, likeliest), rows[0][possible])
        return cls._ordered(node)

    @classmethod
    def _ordered(cls, node: Node) -> "Response":
        """One uniform draw picks the state in every row. All draws between two neighbouring thresholds act alike."""
        thresholds = node.table.cumsum(axis=-1)[..., :-1]
        edges = np.unique([0, *thresholds.ravel(), 1])
        wide = np.diff(edges) > _SLIVER
        if thresholds.size * wide.sum() > 10 * LARGEST_TABLE:
            raise SimmelError(f"{node.name} has too large a table to turn into an equation; use noisy_or or equals")
        draws = (edges[:-1] + edges[1:])[wide] / 2
        return cls((thresholds[..., None] < draws).sum(axis=-2, dtype=np.int32), np.diff(edges)[wide])


def _uncertain(node: Node) -> Values:
    """Which rows of the table allow more than one state."""
    return np.asarray(np.count_nonzero(node.table, axis=-1) > 1)


class NetEquations:
    """The equations behind a net's target, and the contexts that agree with the evidence."""

    def __init__(self, reading: Reading, see: Evidence, assume: str | None) -> None:
        if len(reading.kept) > 1:
            raise SimmelError("target: there must be one outcome to explain; join several with `and`")
        self._graph, self._target, self._seen = reading.graph, reading.kept[0], reading.evidence(see)
        nodes, index, relevant = self._graph.nodes, self._graph.index, self._graph.ancestors(reading.kept)
        self._order = sorted(relevant)
        unsettled = [nodes[i].name for i in self._order if nodes[i].bare and _uncertain(nodes[i]).sum() > 1]
        if unsettled and not assume:
            raise NotIdentifiedError.of(unsettled)
        self._responses = {i: Response.of(nodes[i]) for i in self._graph.ancestors([self._target, *self._seen])}
        self._noisy = [i for i in self._order if len(self._responses[i].chances) > 1]
        self._names = {node: name for name, node in index.items()}
        self.noise = [self._responses[i].chances for i in self._noisy]
        self.variables = {name: self._variable(node) for name, node in index.items()}
        self.target = self._variable(self._target)
        self.upstream = [name for name, node in index.items() if node in relevant and node != self._target]

    def _variable(self, index: int) -> Variable:
        name, states, parents = self._graph.nodes[index][:3]
        is_root = self._names.keys().isdisjoint(self._graph.ancestors(parents, cut=self._names) if parents else ())
        return Variable(states.labels, states.absent, is_root, functools.partial(states.index, name=name))

    def run(self, noise: Sequence[Values], settings: Mapping[str, Values]) -> World:
        drawn, states = dict(zip(self._noisy, noise, strict=True)), dict[int, Values]()
        for index in self._order:
            parents = (states[parent] for parent in self._graph.nodes[index].parents)
            states[index] = self._responses[index].states[(*parents, drawn.get(index, 0))]
            if (setting := settings.get(self._names.get(index, ""))) is not None:
                states[index] = np.where(setting == FREE, states[index], setting)
        return World({name: states[self._graph.index[name]] for name in self.upstream}, states[self._target])

    def contexts(self, sampling: Sampling, overridden: Collection[str] = ()) -> Contexts:
        cut = {self._graph.index[name] for name in overridden}
        wanted = self._graph.ancestors([self._target], cut) - cut
        order = sorted(self._graph.ancestors(self._seen) | wanted)
        listed = None if sampling.method == "sampling" else self._abduce(order, wanted, None)
        if listed is not None and len(listed.weights) <= MOST_CONTEXTS:
            return listed
        if sampling.method == EXACT:
            raise SimmelError(f"the evidence leaves too many contexts to be exact (limit: {MOST_CONTEXTS:,})")
        if sampling.samples * len(order) > _MOST_CELLS:
            raise SimmelError(f"samples: at most {_MOST_CELLS // len(order):,} contexts of this net can be drawn")
        found = self._abduce(order, wanted, sampling) if listed is None else _resampled(listed, sampling)
        assert found is not None
        return found

    def _abduce(self, order: list[int], wanted: set[int], sampling: Sampling | None) -> Contexts | None:
        """Go down the net, giving each node every noise that fits the evidence, or with `sampling` one such noise.

        None if there are too many to list. An overridden parent may be missing from `order`; any state does for it.
        """
        column = {index: place for place, index in enumerate(order)}
        weights = np.ones(sampling.samples if sampling else 1)
        states, noise = np.zeros((2, len(weights), len(order)), np.int32)
        guide = _Guide(self._graph, self._seen) if sampling else None
        for index in order:
            response, parents = self._responses[index], self._graph.nodes[index].parents
            if not sampling and len(weights) * len(response.chances) * len(order) > _MOST_CELLS:
                return None
            reached = response.states[tuple(states[:, column[p]] if p in column else 0 for p in parents)]
            reached = np.broadcast_to(reached, (len(weights), len(response.chances)))
            chances = response.chances * (reached == self._seen.get(index, reached))
            tilt = guide.tilt(index, states, column) if guide and len(response.chances) > 1 else None
            tilt = np.ones(chances.shape) if tilt is None else np.take_along_axis(tilt, reached, axis=1)
            rows, values, factors = _drawn(chances * tilt, index, sampling) if sampling else _listed(chances)
            if not len(rows):
                raise _impossible(sampling)
            if not np.array_equal(rows, np.arange(len(weights))):
                states, noise = states[rows], noise[rows]
            states[:, column[index]], noise[:, column[index]] = reached[rows, values], values
            weights = weights[rows] * factors / tilt[rows, values]
            weights /= weights.max()
        kept = np.zeros((len(weights), len(self._noisy)), np.int32)
        for place, index in enumerate(self._noisy):
            kept[:, place] = noise[:, column[index]] if index in wanted else 0
        return _merged(kept, weights, sampling)


class _Guide:
    """Draws each node from its exact posterior, given those before it, for as long as that is affordable.

    So a rare cause comes up as often as the evidence makes it likely, and the weights stay even.
    """

    def __init__(self, graph: Graph, seen: Mapping[int, int]) -> None:
        self._nodes, self._seen, self._eliminator = graph.nodes, seen, Eliminator(graph)
        self._hidden = sorted(graph.ancestors(seen) - seen.keys())

    def tilt(self, index: int, states: Values, column: Mapping[int, int]) -> Values | None:
        """For each row and state, in proportion to its posterior over its prior. None to draw from the prior."""
        if index not in self._hidden:
            return None
        earlier = self._hidden[: self._hidden.index(index)]
        plan = self._eliminator.plan(Query((index,), (*self._seen, *earlier), ()))
        if plan is None or plan.cells * len(states) * len(self._hidden) > _MOST_GUIDED:
            self._hidden = []
            return None
        seen = np.tile(list(self._seen.values()), (len(states), 1))
        posterior = self._eliminator.weights(plan, np.hstack([seen, states[:, [column[node] for node in earlier]]]))
        prior = self._nodes[index].table[tuple(states[:, column[parent]] for parent in self._nodes[index].parents)]
        return np.divide(posterior, prior, out=np.zeros(posterior.shape), where=prior > 0)


def _impossible(sampling: Sampling | None) -> ImpossibleError:
    if sampling is None:
        return ImpossibleError()
    return ImpossibleError(f"is impossible or too rare to sample: none of {sampling.samples:,} samples agrees with it")


def _listed(chances: Values) -> tuple[Values, Values, Values]:
    """Every possible pair of a row and a value of the noise, with its probability."""
    rows, values = np.nonzero(chances)
    return rows, values, chances[rows, values]


def _drawn(chances: Values, node: int, sampling: Sampling) -> tuple[Values, Values, Values]:
    """One value for each row that has any, with the likelihood of the evidence there."""
    totals = chances.cumsum(axis=1)
    draws = randomness.uniform(sampling.seed, f"context/{node}", range(len(totals))) * totals[:, -1]
    rows = np.flatnonzero(totals[:, -1])
    return rows, (totals < draws[:, None]).sum(axis=1)[rows], totals[rows, -1]


def _resampled(listed: Contexts, sampling: Sampling) -> Contexts:
    draws = randomness.uniform(sampling.seed, "context", range(sampling.samples))
    return _merged(listed.noise[listed.weights.cumsum()[:-1].searchsorted(draws)], np.ones(len(draws)), sampling)


def _merged(noise: Values, weights: Values, sampling: Sampling | None) -> Contexts:
    keys = np.zeros(len(noise), np.int64)
    for values in noise.T:
        keys = np.unique(keys, return_inverse=True)[1] if keys.max() >= 2**32 else keys
        keys = keys * (int(values.max()) + 1) + values
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    totals = np.bincount(which, weights) / weights.sum()
    order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    effective = float(worth(weights)) if sampling else math.inf
    return Contexts(noise[first[order]], totals[order], sampling.samples if sampling else 0, effective)
