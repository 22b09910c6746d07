"""The models that a learner weighs: all of them if they can be listed, and otherwise draws from each rival theory."""

from typing import NamedTuple

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.estimates import EXACT
from simmel.core.model import Sampling
from simmel.induction.graphs.beliefs import MOST_CELLS, Belief, Hypotheses
from simmel.induction.graphs.cases import Cases
from simmel.induction.graphs.learned import Learned
from simmel.induction.graphs.models import Ints
from simmel.induction.graphs.theory import Theory


class Candidates(NamedTuple):
    """`causal` is equation 2, and `rivals` has the number of each of its models' theories.

    A listed `prior` has the same models. Drawn models are drawn again after the outcomes, so that only the actors'
    choices are left to be weighed.
    """

    prior: Hypotheses
    causal: Hypotheses
    rivals: Ints


def candidates(theory: Theory, cases: Cases, sampling: Sampling) -> Candidates:
    before = _by_rival(theory.going_on({}, "", None, sampling))
    if _is_finite(theory) and None not in (lists := {n: belief.listed for n, (belief, _) in before.items()}).values():
        prior, rivals = _joined({n: (own, before[n][1]) for n, own in lists.items() if own})
        if not (causal := prior.reweighted(cases.log_likelihood(prior.models))).is_possible:
            raise SimmelError("data: they are impossible under every model that the theory allows")
        return Candidates(prior, causal, rivals)
    if sampling.method == EXACT:
        raise SimmelError("method: with an actor, it is exact only if the models can be listed, strengths and all")
    if sampling.samples > (most := MOST_CELLS // (len(before) * len(theory.variables) ** 2)):
        raise SimmelError(f"samples: with an actor, this theory takes at most {most:,}, not {sampling.samples:,}")
    after = _by_rival(theory.going_on({"": cases}, "", None, sampling))
    return Candidates(
        _drawn(before, sampling.seed ^ 1, sampling.samples)[0], *_drawn(after, sampling.seed, sampling.samples)
    )


def _is_finite(theory: Theory) -> bool:
    """A grid that integrates the outcomes exactly over a shared strength need not do so for the choices."""
    return all(rival.assumptions.is_discrete for rival in theory.rivals.values())


def _by_rival(learned: Learned) -> dict[int, tuple[Belief, float]]:
    """The belief under each rival that is still possible, and its probability."""
    hierarchy = learned.hierarchy
    if len(hierarchy.rivals) == 1:
        return {0: (learned.belief, 1.0)}
    chances = enumerate(learned.theories.items())
    return {number: (hierarchy.belief("", name), chance) for number, (name, chance) in chances if chance}


def _drawn(beliefs: dict[int, tuple[Belief, float]], seed: int, samples: int) -> tuple[Hypotheses, Ints]:
    """Each rival has draws of its own, so that none is missed for being unlikely at first."""
    return _joined(
        {
            number: (belief.drawn(seed, range(number * samples, (number + 1) * samples)), weight)
            for number, (belief, weight) in beliefs.items()
        }
    )


def _joined(parts: dict[int, tuple[Hypotheses, float]]) -> tuple[Hypotheses, Ints]:
    lists, chances = zip(*parts.values(), strict=True)
    return Hypotheses.joined(lists, chances), np.repeat(list(parts), list(map(len, lists)))
