"""Markov chains for weights that do not factor by family, as with missing values, hidden causes or shared strengths."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from simmel.core.errors import ImpossibleError
from simmel.induction.structures.chains import chains_of
from simmel.induction.structures.convergence import Walk
from simmel.induction.structures.families import Form, Masks, members
from simmel.induction.structures.priors import EdgePrior

Graph = tuple[int, ...]
_TRIES = 10_000


class WholeWalk(Walk):
    """Tempered Metropolis moves, given the log likelihood of a whole graph. Each graph is scored once.

    `rows` is the number of cases. It sets the hottest temperature, at which they weigh as much as about ten.
    """

    longest, stride = 4096, 1

    def __init__(self, prior: EdgePrior, score: Callable[[Masks], float], rows: int, form: Form = "any") -> None:
        self.prior, self.score, self.form, self.size = prior, score, form, len(prior.odds)
        self._betas = (0.5 ** np.arange(int(np.log2(max(rows / 10, 2))) + 1)).tolist()
        self._parts, self._odds = lru_cache(1 << 19)(self._weigh), lru_cache(1 << 16)(self._family_odds)

    def start(self, rng: np.random.Generator) -> list[Graph]:
        return [self._first_graph(rng) for _ in self._betas]

    def advance(self, state: list[Graph], sweeps: int, rng: np.random.Generator) -> Masks:
        visited = []
        for _ in range(sweeps):
            for level, beta in enumerate(self._betas):
                for (kind, *variables), draw in self._draws(rng):
                    proposal = propose(state[level], self.form, kind, *variables)
                    (old_prior, old), (new_prior, new) = self._parts(state[level]), self._parts(proposal)
                    if -draw < new_prior - old_prior + beta * (new - old):
                        state[level] = proposal
            for hot in range(1, len(state))[::-1]:
                gain = self._parts(state[hot])[1] - self._parts(state[hot - 1])[1]
                if np.log(rng.random()) < (self._betas[hot - 1] - self._betas[hot]) * gain:
                    state[hot - 1], state[hot] = state[hot], state[hot - 1]
            visited.append(state[0])
        return np.array(visited, np.int64)

    def _draws(self, rng: np.random.Generator) -> Iterator[tuple[Any, float]]:
        """For each move at one temperature, the arguments of `propose` and an exponential draw."""
        count = 2 * self.size
        kinds, variables = rng.random(count).tolist(), (rng.random((3, count)) * self.size).astype(int).tolist()
        return zip(zip(kinds, *variables, strict=True), rng.standard_exponential(count).tolist(), strict=True)

    def _weigh(self, graph: Graph) -> tuple[float, float]:
        """The log prior and the log likelihood."""
        prior = sum(map(self._odds, range(self.size), graph)) if is_acyclic(graph) else -np.inf
        return prior, float(self.score(np.array(graph, np.int64))) if prior > -np.inf else 0.0

    def _family_odds(self, child: int, parents: int) -> float:
        """Required edges have log odds of 0, so the other variables add nothing."""
        graph = np.where(np.arange(self.size) == child, parents, self.prior.required)
        return self.prior.weigh(graph)

    def _first_graph(self, rng: np.random.Generator) -> Graph:
        for _ in range(_TRIES):
            graph = tuple(first_graph(self.prior, self.form, rng).tolist())
            if sum(self._parts(graph)) > -np.inf:
                return graph
        raise ImpossibleError(f"is impossible under each of the {_TRIES:,} graphs tried")


def first_graph(prior: EdgePrior, form: Form, rng: np.random.Generator) -> Masks:
    """A random graph of the form. A tree or chain grows by permitted edges for as long as it can."""
    if form == "any":
        return prior.random_graph(rng)
    size = len(prior.odds)
    chances = np.vstack(
        [np.where(prior.required, members(prior.required, size).T, prior.odds > -np.inf), prior.required == 0]
    )
    graph, order = (
        np.zeros(size, np.int64),
        [int((chances[-1] / (1 + chances[:-1].sum(axis=0)) ** 4 * rng.random(size)).argmax())],
    )
    while len(order) < size:
        tips = order if form == "tree" else order[-1:]
        options = chances[tips] + rng.random((len(tips), size))
        options[:, order] = -1
        tip, child = divmod(int(options.argmax()), size)
        graph[child] = 1 << tips[tip]
        order.append(child)
    return graph


def propose(graph: Graph, form: Form, kind: float, child: int, other: int, third: int) -> Graph:
    """A symmetric proposal, from a uniform draw and three random variables. It may be cyclic."""
    new, pair = list(graph), 1 << child | 1 << other
    if child == other:
        return graph
    if kind < 0.1:
        new[child], new[other] = new[other], new[child]
        new = [parents ^ pair if (parents & pair).bit_count() == 1 else parents for parents in new]
    elif form == "chain":
        new = _rearranged(graph, min(child, other), max(child, other), third, kind < 0.55)
    elif form == "tree":
        if kind < 0.4:
            return _rerooted(graph, child)
        new[child] = 1 << other if graph[child] else 0
    elif kind < 0.5:
        new[child] ^= 1 << other
    elif kind < 0.8:
        if (graph[child] | graph[other]) & pair:
            new[child], new[other] = new[child] ^ 1 << other, new[other] ^ 1 << child
    elif (graph[child] >> other ^ graph[child] >> third) & 1:
        new[child] ^= 1 << other | 1 << third
    return tuple(new)


def _rearranged(graph: Graph, start: int, end: int, shift: int, turn: bool) -> list[int]:
    """Turn a stretch of a chain round, or move the chain's head to its tail."""
    order = [graph.index(0)]
    while len(order) < len(graph):
        order.append(graph.index(1 << order[-1]))
    order = order[:start] + order[start : end + 1][::-1] + order[end + 1 :] if turn else order[shift:] + order[:shift]
    return list(chains_of(np.array(order)).tolist())


def _rerooted(graph: Graph, root: int) -> Graph:
    new, below = list(graph), 0
    while root >= 0:
        new[root], below, root = below, 1 << root, graph[root].bit_length() - 1
    return tuple(new)


def is_acyclic(graph: Graph) -> bool:
    placed = 0
    while (more := sum(1 << child for child, parents in enumerate(graph) if not parents & ~placed)) != placed:
        placed = more
    return placed.bit_count() == len(graph)
