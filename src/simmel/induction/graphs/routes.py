"""Choosing how to learn one system under one theory whose shared priors are settled."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from simmel.core.errors import ImpossibleError, SimmelError
from simmel.core.estimates import EXACT
from simmel.core.model import Sampling
from simmel.induction.chains import FIXED, MCMC
from simmel.induction.graphs import gaps
from simmel.induction.graphs.assumptions import Assumptions
from simmel.induction.graphs.beliefs import Accuracy, Belief, Hypotheses, Mixture
from simmel.induction.graphs.cases import MOST_COMPLETIONS, Cases
from simmel.induction.graphs.enumeration import listed_graphs, listed_models
from simmel.induction.graphs.factored import MOST_FAMILIES, Factored, edge_prior, has_exact_engine
from simmel.induction.graphs.mechanisms import Mechanisms
from simmel.induction.graphs.models import Models
from simmel.induction.structures.families import members

MOST_WORK = 15_000
"""Work is counted in integrals over a small family, each of which takes a few milliseconds."""
_FILLING_WORK = 3000
_WORK_PER_GRAPH, _CELLS_PER_WORK = 20, 1e6
_MOST_SUMMED_IN_MCMC, _MOST_VARIABLES_SUMMED = 20_000, 8
_MOST_MISSING, _DRAWN_RATHER_THAN_SUMMED = 0.4, 120
"""The share and the number of one variable's values. The more are drawn, the more they hold the graph in place."""
_LEAST_NOISE = 1e-3


class Route(NamedTuple):
    """`work` is infinite for MCMC, whose length is not known beforehand."""

    take: Callable[[], Belief | None]
    work: float
    gives_evidence: bool = True

    def belief(self, size: int) -> Belief:
        try:
            found = self.take()
        except ImpossibleError:
            found = None
        return Hypotheses(Models.blank(np.zeros((0, size), np.int64)), np.zeros(0)) if found is None else found


def route(assumptions: Assumptions, cases: Cases, sampling: Sampling) -> Route:
    """The most exact one that is affordable. The cases are distinct."""
    choose = _with_gaps if cases.unknown.any() else _factored
    found = None if sampling.method in (MCMC, FIXED) else choose(assumptions, cases, sampling)
    if found is None and sampling.method == EXACT:
        raise SimmelError(
            "method: there is no exact route. It takes up to 16 variables with complete data, and up to 5 with missing "
            "values or hidden causes; uncertain strengths need fewer"
        )
    return found or _walked(assumptions, cases, sampling)


def _factored(assumptions: Assumptions, cases: Cases, sampling: Sampling) -> Route | None:
    if not has_exact_engine(assumptions):
        return None
    mechanisms, priors = Mechanisms(assumptions, cases, sampling), edge_prior(assumptions).candidates()
    if (integrals := mechanisms.work([own.parents for own in priors])) > MOST_WORK:
        return None
    sums = 3 ** len(assumptions) / 2e5 if assumptions.structure == "any" and not assumptions.is_ordered else 0
    scoring = sum(len(own.parents) for own in priors) * (len(cases) + 20) / 1e6
    return Route(partial(Factored, mechanisms, priors), len(assumptions) / 5 + sums + scoring + integrals)


def _with_gaps(assumptions: Assumptions, cases: Cases, sampling: Sampling) -> Route | None:
    found = (way(assumptions, cases, sampling) for way in (_by_model, _by_filling, _by_graph))
    return next((one for one in found if one is not None and one.work <= MOST_WORK), None)


def _by_model(assumptions: Assumptions, cases: Cases, _sampling: Sampling) -> Route | None:
    if cases.completion_count > MOST_COMPLETIONS or (prior := listed_models(assumptions)) is None:
        return None
    work = 1 + len(prior) * cases.completion_count * len(assumptions) / _CELLS_PER_WORK
    return Route(partial(gaps.Listed, assumptions, prior, cases), work)


def _by_filling(assumptions: Assumptions, cases: Cases, sampling: Sampling) -> Route | None:
    if (count := gaps.filling_count(cases)) > _FILLING_WORK:
        return None
    each = _factored(assumptions, next(gaps.fillings(cases))[0], sampling)
    if each is None or each.work * count > _FILLING_WORK:
        return None
    return Route(partial(_over_fillings, assumptions, cases, sampling), each.work * count)


def _by_graph(assumptions: Assumptions, cases: Cases, sampling: Sampling) -> Route | None:
    is_open = not len(assumptions.tabular) and not all(assumptions.priors[key].is_certain for key in assumptions.in_use)
    if not is_open or sampling.method == EXACT or (graphs := listed_graphs(assumptions)) is None:
        return None
    work = gaps.variants(assumptions, graphs[0]) * (_WORK_PER_GRAPH + cases.completion_count / 20)
    return Route(partial(gaps.integrated, assumptions, *graphs, cases, sampling), work)


def _over_fillings(assumptions: Assumptions, cases: Cases, sampling: Sampling) -> Belief | None:
    priors = edge_prior(assumptions).candidates()
    filled = [
        (Factored(Mechanisms(assumptions, one, sampling), priors), orders) for one, orders in gaps.fillings(cases)
    ]
    if not (possible := [(part, part.log_evidence + orders) for part, orders in filled if part.is_possible]):
        return None
    parts, weights = zip(*possible, strict=True)
    errors = np.array([part.accuracy.evidence_error for part in parts])
    return Mixture(parts, np.array(weights), Accuracy.least([part.accuracy for part in parts]), errors)


def _walked(assumptions: Assumptions, cases: Cases, sampling: Sampling) -> Route:
    from simmel.induction.graphs import walked

    mechanisms, prior = Mechanisms(assumptions, cases, sampling), edge_prior(assumptions)
    if not cases.unknown.any() and assumptions.structure != "tree":
        listable = prior.family_count() <= MOST_FAMILIES
        if walked.scores_as_it_goes(mechanisms) or (
            listable and mechanisms.work([own.parents for own in prior.candidates()]) <= MOST_WORK
        ):
            return Route(partial(walked.ByFamily, mechanisms), math.inf)
    is_fixed = len(cases) and mechanisms.is_noisy.all() and not mechanisms.is_open.any()
    is_small = len(assumptions) <= _MOST_VARIABLES_SUMMED or assumptions.structure == "chain"
    can_sum = is_fixed and is_small and cases.completion_count <= _MOST_SUMMED_IN_MCMC
    missing = (cases.counts @ members(cases.unknown, len(assumptions))).max()
    most = min(_MOST_MISSING * cases.counts.sum(), _DRAWN_RATHER_THAN_SUMMED if can_sum else math.inf)
    if is_fixed and 0 < missing <= most and _fills_freely(mechanisms):
        return Route(partial(walked.filling_in, assumptions, cases, sampling), math.inf, False)
    if can_sum:
        return Route(partial(walked.over_gaps, assumptions, cases, sampling), math.inf, False)
    return last_resort(assumptions, cases, sampling)


def _fills_freely(mechanisms: Mechanisms) -> bool:
    """Values that rule graphs out would have to change all at once."""
    assumptions, leaks = mechanisms.assumptions, mechanisms.leaks
    closest = min(leaks.min(), 1 - leaks.max(), 1 - mechanisms.strengths[assumptions.edge_priors > 0].max(initial=0))
    return assumptions.structure == "any" and closest >= _LEAST_NOISE


def last_resort(assumptions: Assumptions, cases: Cases, sampling: Sampling) -> Route:
    """It can draw shared strengths and leaks too."""
    from simmel.induction.graphs import walked

    if assumptions.structure == "chain" and len(assumptions) > 10:
        raise SimmelError("structure: with these missing values or shared strengths, a chain has at most 10 variables")
    if len({*assumptions.sample_size[assumptions.tabular]}) > 1:
        raise SimmelError("mechanisms: under MCMC, all tables must have the same score and sample_size")
    return Route(partial(walked.augmented, assumptions, cases, sampling), math.inf, False)
