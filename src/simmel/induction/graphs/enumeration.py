"""Listing every model that a theory allows: each graph, with each of its mechanisms."""

import numpy as np

from simmel.core.priors import Prior, Reals
from simmel.induction.graphs.assumptions import Assumptions
from simmel.induction.graphs.beliefs import MOST_CELLS, Hypotheses
from simmel.induction.graphs.models import AND, OR, Ints, Models, adjacency, has
from simmel.induction.structures.listing import LISTED_VARIABLES, all_graphs, has_form
from simmel.inference.weights import log_sum

_MOST_OPEN_EDGES = 15
"""On more variables than can be listed, graphs are listed if no more than this many edges are in doubt."""


def edge_masks(assumptions: Assumptions) -> tuple[Ints, Ints]:
    """For each variable, the causes that it may have and those that it must."""
    bits, chances = 1 << np.arange(len(assumptions)), assumptions.edge_priors
    return bits @ (chances > 0), bits @ (chances == 1)


def listed_graphs(assumptions: Assumptions) -> tuple[Ints, Reals] | None:
    """The graphs with their log prior probabilities, or None if there are too many."""
    chances, (allowed, required) = assumptions.edge_priors, edge_masks(assumptions)
    doubtful = (chances > 0) & (chances < 1)
    if len(assumptions) <= LISTED_VARIABLES:
        graphs = all_graphs(len(assumptions), assumptions.structure, allowed, required, assumptions.max_parents)
    elif doubtful.sum() <= _MOST_OPEN_EDGES and len(assumptions) ** 2 << int(doubtful.sum()) <= MOST_CELLS:
        graphs = _with_any_of(required, np.argwhere(doubtful), assumptions)
    else:
        return None
    odds = np.log(chances[doubtful]) - np.log1p(-chances[doubtful])
    weights = adjacency(graphs)[:, doubtful] @ odds
    return graphs, weights - log_sum(weights) if len(graphs) else weights


def _with_any_of(required: Ints, edges: Ints, assumptions: Assumptions) -> Ints:
    graphs = np.tile(required, (1 << len(edges), 1))
    for bit, (cause, effect) in enumerate(edges):
        graphs[:, effect] |= (np.arange(len(graphs)) >> bit & 1) << cause
    acyclic = ~has(Models.blank(graphs).ancestors(), np.arange(len(required))).any(axis=1)
    small = (np.bitwise_count(graphs) <= assumptions.max_parents).all(axis=1)
    return graphs[acyclic & small & has_form(graphs, assumptions.structure)]


def either(chance: float) -> Prior:
    """The prior of something that is 1 with this chance, and otherwise 0."""
    return Prior.certain(chance) if chance in (0, 1) else Prior((0.0, 1.0), (1 - chance, chance))


def listed_models(assumptions: Assumptions) -> Hypotheses | None:
    """The prior, or None if a mechanism is continuous or there are too many models."""
    if not assumptions.is_discrete or (graphs := listed_graphs(assumptions)) is None:
        return None
    listing, priors = _Listing(*graphs), assumptions.priors
    for effect in range(len(assumptions)):
        for cause in np.flatnonzero(assumptions.edge_priors[:, effect]).tolist():
            listing.vary("strengths", (cause, effect), priors[assumptions.strength[cause, effect]], 1 << cause)
            listing.vary("preventers", (effect,), either(assumptions.preventive[cause, effect]), 1 << cause)
        listing.vary("leaks", (effect,), priors[assumptions.leak[effect]])
        listing.vary_form(effect, assumptions.forms[effect, AND])
    return None if listing.is_too_long else Hypotheses(listing.models, listing.log_weights)


class _Listing:
    """Models, which are multiplied as each choice is made."""

    def __init__(self, graphs: Ints, log_weights: Reals) -> None:
        self.models, self.log_weights, self.is_too_long = Models.blank(graphs), log_weights, False

    def _split(self, rows: Ints, prior: Prior) -> tuple[Ints, Reals]:
        """Copy the rows for each further value of the prior. Gives all those rows, and the value in each."""
        values, weights = (np.array(part)[np.array(prior.weights) > 0] for part in (prior.values, prior.weights))
        count, copies = len(self.models), len(rows) * (len(values) - 1)
        self.is_too_long |= (count + copies) * self.models.size**2 > MOST_CELLS
        if self.is_too_long or not copies:
            return rows, np.full(len(rows), values[0])
        kept = np.concatenate([np.arange(count), np.tile(rows, len(values) - 1)])
        self.models, self.log_weights = self.models[kept], self.log_weights[kept]
        varied = np.concatenate([rows, np.arange(count, count + copies)])
        self.log_weights[varied] += np.log(weights).repeat(len(rows))
        return varied, values.repeat(len(rows))

    def vary(self, field: str, place: tuple[int, ...], prior: Prior, cause: int = 0) -> None:
        """Make one choice, in those models that have the cause if one is given."""
        rows, values = self._split(np.flatnonzero(self.models.parents[:, place[-1]] & cause == cause), prior)
        getattr(self.models, field)[(rows, *place)] += (
            values.astype(np.int64) * cause if field == "preventers" else values
        )

    def vary_form(self, effect: int, conjunctive: float) -> None:
        """The two forms differ only where at least two causes produce the effect."""
        causes = self.models.parents[:, effect] & ~self.models.preventers[:, effect]
        rows, values = self._split(np.flatnonzero(np.bitwise_count(causes) > 1), either(conjunctive))
        self.models.forms[rows, effect] = np.where(values, AND, OR)
