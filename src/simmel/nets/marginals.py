"""A net's quantities: the distribution of some nodes of a graph, exactly or else by sampling."""

import dataclasses
import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.estimates import EXACT, Draws, Estimate
from simmel.core.expressions import Values
from simmel.core.model import Sampling
from simmel.inference import routes
from simmel.inference.noise import Fresh
from simmel.nets.contraction import Reals
from simmel.nets.exact import MOST_CELLS, Eliminator, Query
from simmel.nets.graph import Graph
from simmel.nets.planning import Ints
from simmel.nets.states import States
from simmel.nets.weighting import Weighting


@dataclass
class Marginal:
    """The joint distribution of the `kept` nodes, given states that are `seen` and `set`."""

    graph: Graph
    eliminator: Eliminator
    kept: tuple[int, ...]
    seen: Mapping[int, int]
    set: Mapping[int, int]

    @property
    def states(self) -> States:
        """The states of the kept node, or every combination of those of several."""
        if len(self.kept) == 1:
            return self.graph.nodes[self.kept[0]].states
        combinations = itertools.product(*(self.graph.nodes[node].states.labels for node in self.kept))
        return States(tuple(map(", ".join, combinations)), None)

    def probabilities(self, rows: Ints | None = None) -> Reals | None:
        """The exact distribution, or one for each row of other states for the seen nodes. None if it is too big."""
        given = (*self.seen, *self.set)
        free = tuple(node for node in self.kept if node not in given)
        plan = self.eliminator.plan(Query(free, tuple(self.seen), tuple(self.set)))
        if plan is None:
            return None
        if rows is None:
            rows = np.array([(*self.seen.values(), *self.set.values())], np.int64)
        elif self.set:
            rows = np.hstack([rows, np.tile(list(self.set.values()), (len(rows), 1))])
        weights = self.eliminator.weights(plan, rows)
        if len(free) < len(self.kept):
            lengths = [len(self.graph.nodes[node].states) for node in self.kept]
            joint = np.zeros((len(rows), *lengths))
            for row, states in enumerate(rows.tolist()):
                place = tuple(states[given.index(node)] if node in given else slice(None) for node in self.kept)
                joint[row][place] = weights[row].reshape(joint[row][place].shape)
            weights = joint.reshape(len(rows), -1)
        return weights

    def solve(self, sampling: Sampling) -> Estimate:
        weights = None if sampling.method == "sampling" else self.probabilities()
        if weights is not None:
            return Estimate.of(self.states.values, weights[0].tolist())
        if sampling.method == EXACT:
            raise SimmelError(f"the query is too big to be exact: it needs more than {MOST_CELLS:,.0f} cells")
        return self._sampled(sampling)

    def _weighting(self, values: Values) -> Weighting:
        return Weighting(self.graph, self.kept, self.seen, self.set, values)

    def _sampled(self, sampling: Sampling) -> Estimate:
        """With every state listed, as in an exact answer. Fractions are read as text, so that they get shares too."""
        states = self.states
        values = np.array(states.labels) if states.array.dtype.kind == "f" else states.array
        (found,) = routes.sample(self._weighting(values), sampling)
        if found.distribution:
            listed = Estimate.of(states.values, [found.distribution.get(label, 0.0) for label in states.labels])
            found = dataclasses.replace(found, distribution=listed.distribution, mean=listed.mean, sd=listed.sd)
        found = dataclasses.replace(found, draws=found.draws if values is states.array else None)
        return found if found.method == "particle filter" else dataclasses.replace(found, method="likelihood weighting")

    @functools.cached_property
    def _process(self) -> Weighting:
        return self._weighting(self.states.array)

    @property
    def chunk(self) -> int:
        return self._process.chunk

    def sample(self, seed: int, samples: range) -> Draws:
        return self._process(Fresh(seed, samples)).draws(0)
