"""Scoring families of binary variables. The cost grows with the distinct cases, not with all of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simmel.core.running import in_order, progress
from simmel.induction.structures import likelihood
from simmel.induction.structures.families import Families, Floats, Masks, members
from simmel.induction.structures.likelihood import DIRICHLET, NOISY_AND, NOISY_OR, Scorer

_INTERPRETED = 40_000
"""Up to this many families times cases, plain Python is quicker than loading compiled code."""
_BATCH = 10_000_000
"""Families times cases between two looks at Ctrl-C."""
_TABULATED_COUNTS = 2048


class Cases(NamedTuple):
    """Distinct rows of data: bitmasks of the variables present and of those set by intervention, and a count."""

    size: int
    present: Masks
    forced: Masks
    counts: Masks

    @classmethod
    def of(cls, values: NDArray[np.bool_], forced: ArrayLike = False, counts: ArrayLike = 1) -> "Cases":
        """Merge equal rows of [row, variable] truth values. `forced` marks the values that were set."""
        bits = 1 << np.arange(values.shape[1], dtype=np.int64)
        present, done = values.astype(bool) @ bits, np.broadcast_to(np.asarray(forced, bool), values.shape) @ bits
        order = np.lexsort((present, done))
        starts = np.flatnonzero(np.diff(present[order], prepend=-1) | np.diff(done[order], prepend=-1))
        totals = np.add.reduceat(np.broadcast_to(np.asarray(counts, np.int64), len(values))[order], starts)
        return cls(len(bits), present[order[starts]], done[order[starts]], totals)

    def table(self, child: int, parents: int) -> Masks:
        """Counts by [parents' values, child's value] where the child was not set. Bit k is the kth lowest parent."""
        variables = [child, *(parent for parent in range(self.size) if parents >> parent & 1)]
        cells = members(self.present, self.size)[:, variables] @ (1 << np.arange(len(variables)))
        free = self.counts * (~self.forced >> child & 1)
        return np.bincount(cells, free, 1 << len(variables)).astype(np.int64).reshape(-1, 2)


def bdeu(cases: Cases, sample_size: float = 1.0) -> Scorer:
    """Tables integrated over Dirichlet priors that spread `sample_size` imagined cases evenly over each table."""
    return _pack(cases, DIRICHLET, 0, 0, sample_size / 2.0 ** np.arange(1, cases.size + 1))


def k2(cases: Cases) -> Scorer:
    """Tables integrated over a uniform prior on each row."""
    return _pack(cases, DIRICHLET, 0, 0, np.ones(cases.size))


def gates(cases: Cases, strengths: ArrayLike, leaks: ArrayLike, conjunctive: ArrayLike = False) -> Scorer:
    """Noisy-or, or noisy-and for the variables marked `conjunctive`, as in nets.

    `strengths` is one number or [parent, child], and is negative for a preventer. `leaks` is one number or one each.
    """
    return _pack(cases, np.where(conjunctive, NOISY_AND, NOISY_OR), strengths, leaks, np.ones(cases.size))


def log_likelihoods(scorer: Scorer, sets: Sequence[Masks], workers: int = 1) -> list[Floats]:
    """For each variable, the log likelihood of its values under each of its parent sets."""
    total, cases = sum(map(len, sets)), scorer.columns.shape[1] + 4
    if total * cases <= _INTERPRETED:
        return [likelihood.score_all(scorer, child, own) for child, own in enumerate(sets)]
    from simmel.induction.structures.compiled import score_all

    step, scores = _BATCH // cases + 1, [np.empty(len(own)) for own in sets]
    jobs = [(child, slice(at, at + step)) for child, own in enumerate(sets) for at in range(0, len(own), step)]
    with progress("Scoring families", total) as advance:
        for (child, part), found in in_order(
            lambda job: score_all(scorer, job[0], sets[job[0]][job[1]]), jobs, workers
        ):
            scores[child][part] = found
            advance(len(found))
    return scores


def scored(priors: Sequence[Families], scorer: Scorer, workers: int = 1) -> list[Families]:
    """Candidates weighted by prior times likelihood."""
    scores = log_likelihoods(scorer, [own.parents for own in priors], workers)
    return [Families(own.parents, own.weights + score) for own, score in zip(priors, scores, strict=True)]


def on_cases(scorer: Scorer, cases: Cases) -> Scorer:
    columns, counts = _columns(cases)
    return scorer._replace(columns=columns, counts=counts)


def _columns(cases: Cases) -> tuple[likelihood.Cells, Masks]:
    return (
        np.ascontiguousarray(members(cases.present, cases.size).T, np.uint32),
        np.ascontiguousarray(~members(cases.forced, cases.size).T * cases.counts, np.int64),
    )


def _pack(cases: Cases, mechanisms: ArrayLike, strengths: ArrayLike, leaks: ArrayLike, pseudocounts: Floats) -> Scorer:
    size, tabulated = cases.size, min(int(cases.counts.sum()), _TABULATED_COUNTS)
    risings = np.zeros((2, size, tabulated + 1))
    risings[..., 1:] = np.log(np.outer([1, 2], pseudocounts)[..., None] + np.arange(tabulated)).cumsum(axis=-1)
    return Scorer(
        *_columns(cases),
        np.full(size, mechanisms, np.int64),
        np.full((size, size), strengths, float),
        np.full(size, leaks, float),
        pseudocounts,
        risings,
    )
