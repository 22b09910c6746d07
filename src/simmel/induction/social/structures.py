"""The paper's S: a graph, with how each variable's causes combine and which of them prevent it."""

from collections.abc import Sequence

import numpy as np

from simmel.core.priors import Reals
from simmel.induction.graphs.beliefs import Hypotheses, distinct_rows
from simmel.induction.graphs.models import AND, OR, TABLE, Ints, Models, members_of

NO_RELATION = "no relation"
_JOINED_BY = {OR: " or ", AND: " and ", TABLE: ", "}


def structures_of(models: Models) -> tuple[Ints, Ints]:
    """The distinct structures, and which of them each model has. A form counts only with two causes or more."""
    forms = np.where(np.bitwise_count(models.parents & ~models.preventers) > 1, models.forms, OR)
    return distinct_rows(np.hstack([models.parents, models.preventers, forms]))


def shares_of(hypotheses: Hypotheses) -> tuple[Ints, Reals]:
    structures, which = structures_of(hypotheses.models)
    return structures, np.bincount(which, hypotheses.weights).astype(np.float64).clip(0, 1)


def spelled(structure: Ints, names: Sequence[str]) -> str:
    """As in "A and B -> C; C unless P -> D"."""
    laws = []
    for effect, (parents, preventers, form) in zip(names, structure.reshape(3, -1).T.tolist(), strict=True):
        causes = _JOINED_BY[form].join(names[index] for index in members_of(parents & ~preventers))
        blockers = " or ".join(names[index] for index in members_of(preventers))
        laws += [f"{causes}{' unless ' * bool(blockers)}{blockers} -> {effect}".strip()] if parents else []
    return "; ".join(laws) or NO_RELATION
