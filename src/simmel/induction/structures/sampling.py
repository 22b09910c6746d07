"""MCMC over graphs: make a walk, and pass it to `convergence.converge`.

| weights | walk |
|---|---|
| candidates that can be listed | `listed_walk` |
| independent edges and a `Scorer`, with or without a limit on parents | `scored_walk` |
| the same with some values missing, for noisy gates | `filling.FillingWalk` |
| a function of the whole graph | `whole.WholeWalk` |
| factored once missing values and strengths are drawn | a `Walk` of your own, around `walks.move_once` |
"""

import copy
import math
from collections.abc import Sequence

import numpy as np

from simmel.core.errors import SimmelError
from simmel.induction.chains import NotConvergedError
from simmel.induction.structures.convergence import (
    CHAINS,
    FactoredWalk,
    Sampled,
    generators,
    run_round,
)
from simmel.induction.structures.families import Families, Form, members
from simmel.induction.structures.likelihood import Scorer
from simmel.induction.structures.priors import EdgePrior

SAMPLED_VARIABLES = 50
_STONE_SWEEPS, _MOST_STONES = 128, 400


def listed_walk(candidates: Sequence[Families], form: Form = "any") -> FactoredWalk:
    """For any acyclic graph, or for chains. Trees need no walk, since `exact` takes them at every size."""
    _check(len(candidates))
    if form == "chain":
        from simmel.induction.structures.chain_walks import ChainWalk

        return ChainWalk(candidates)
    if form == "tree":
        raise ValueError("trees have an exact posterior")
    from simmel.induction.structures.walks import ListedWalk

    return ListedWalk(candidates)


def scored_walk(prior: EdgePrior, scorer: Scorer) -> FactoredWalk:
    _check(len(prior.odds))
    from simmel.induction.structures.walks import ScoredWalk

    return ScoredWalk(prior, scorer)


def log_normaliser(walk: FactoredWalk, sampled: Sampled, seed: int = 0, workers: int = 1) -> tuple[float, float]:
    """The log of the total weight of all graphs, and its standard error, by stepping stones. It moves the chains on.

    Each edge that differs from one chosen graph is penalised more and more, until that graph has half of the weight.
    Each step's ratio of totals is an average under the step before, and the last total follows from the graph's own.
    """
    if not sampled.converged:
        raise NotConvergedError(f"the evidence for this theory is out of reach. {sampled.trouble}")
    graphs, size = sampled.graphs.reshape(CHAINS, -1, sampled.graphs.shape[1]), sampled.graphs.shape[1]
    centre = sampled.graphs[(members(sampled.graphs, size) * (1 - 2 * sampled.edges.T)).sum(axis=(1, 2)).argmin()]
    towards, tilted = np.where(members(centre, size).T, 1.0, -1.0), copy.copy(walk)
    rngs, total, errors = generators(seed, "stone"), walk.weigh(centre), np.zeros(CHAINS)
    for _ in range(_MOST_STONES):
        distances = np.bitwise_count(graphs ^ centre).sum(axis=-1, dtype=np.int64)
        last, step = (distances == 0).mean() >= 0.5, min(1 / (distances.std() + 1e-9), 1)
        ratios = (distances == 0 if last else np.exp(step * (distances.min() - distances))).mean(axis=1)
        total -= math.log(ratios.mean()) - step * distances.min()
        errors += ratios / ratios.mean()
        if last:
            return total, max(float(errors.std(ddof=1)) / math.sqrt(CHAINS), 1 / distances.size)
        tilted.tilt(step * towards)
        graphs = run_round(tilted, sampled.states, rngs, _STONE_SWEEPS, workers)[:, _STONE_SWEEPS // 4 :]
    raise NotConvergedError("MCMC could not estimate the evidence for this theory, as its chains did not come together")


def _check(size: int) -> None:
    if size > SAMPLED_VARIABLES:
        raise SimmelError(f"MCMC over graphs takes at most {SAMPLED_VARIABLES} variables, not {size}")
