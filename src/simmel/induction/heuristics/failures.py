"""Counting a cause's failures, after Mayrhofer and Waldmann (2011): the structure with the fewest broken links wins.

A graph without links never fails, so the contest is between those that join up the variables with no link to spare.
"""

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.priors import Reals
from simmel.induction.graphs.assumptions import Assumptions
from simmel.induction.graphs.cases import Cases
from simmel.induction.graphs.models import Ints
from simmel.induction.heuristics.cues import Cues
from simmel.induction.structures.exact import exact
from simmel.induction.structures.families import Families, members
from simmel.induction.structures.priors import EdgePrior

_PRICE = 256.0
"""The log weight that one failure costs. It outweighs any number of ties: 50 variables have 50^49 = e^192 trees."""


def count_failures(theory: Assumptions, cases: Cases) -> Ints:
    """For each [cause, effect], the cases in which the cause was on and its effect, left free, did not follow."""
    distinct = cases.distinct() if len(cases) else cases
    cues = Cues.of(theory, distinct)
    causes = cues.on.T * distinct.counts.astype(np.float64)
    return np.where(cues.prevents, causes @ cues.came, causes @ cues.stayed_away).astype(np.int64)


def fewest_failures(theory: Assumptions, failures: Ints, allowed: np.ndarray, required: np.ndarray) -> Reals:
    """For each edge, the share of the best structures that have it."""
    if theory.structure == "any":
        return _forests(failures, allowed, required)
    size, costs = len(theory), -_PRICE * failures.astype(np.float64)
    sets = EdgePrior.of(size, np.where(required, 1, allowed / 2), theory.max_parents).candidates()
    candidates = [
        Families(own.parents, members(own.parents, size) @ costs[:, effect]) for effect, own in enumerate(sets)
    ]
    best = exact(candidates, theory.structure)
    if best.log_normaliser == -np.inf:
        raise SimmelError(f"the theory allows no {theory.structure} of its observed variables")
    return best.edges


def _forests(failures: Ints, allowed: np.ndarray, required: np.ndarray) -> Reals:
    """Kruskal's algorithm, taking tied links together.

    By Kirchhoff's theorem, a link's share of the spanning trees is the effective resistance between its ends.
    """
    from scipy.sparse.csgraph import connected_components

    shares, joined = required.astype(np.float64), required.copy()
    for level in np.unique(failures[allowed]):
        count, parts = connected_components(joined, directed=False)
        causes, effects = np.nonzero(allowed & (failures == level) & (parts[:, None] != parts))
        ends = np.eye(count)[parts[causes]] - np.eye(count)[parts[effects]]
        shares[causes, effects] = (ends @ np.linalg.pinv(ends.T @ ends, 1e-10, hermitian=True) * ends).sum(axis=1)
        joined[causes, effects] = True
    return shares
