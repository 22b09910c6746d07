"""Every graph on a few variables."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from simmel.core.errors import SimmelError
from simmel.induction.structures.families import Form, Masks, parent_sets

LISTED_VARIABLES = 5


def all_graphs(
    size: int,
    form: Form = "any",
    allowed: Sequence[int] | Masks | None = None,
    required: Sequence[int] | Masks | None = None,
    limit: int | None = None,
) -> Masks:
    """The acyclic graphs of a form, [graph, variable], within each variable's masks and a limit on parents."""
    if size > LISTED_VARIABLES:
        raise SimmelError(f"graphs can be listed on at most {LISTED_VARIABLES} variables, not {size}")
    graphs = _all_dags(size)
    keep = has_form(graphs, form)
    if allowed is not None:
        keep &= ~(graphs & ~np.asarray(allowed, np.int64)).any(axis=1)
    if required is not None:
        keep &= ~(~graphs & np.asarray(required, np.int64)).any(axis=1)
    if limit is not None:
        keep &= (np.bitwise_count(graphs) <= limit).all(axis=1)
    return np.asarray(graphs[keep])


def has_form(graphs: Masks, form: Form) -> np.typing.NDArray[np.bool_]:
    """Which acyclic graphs are trees (one root, one parent each) or chains (trees with one child each)."""
    if form == "any":
        return np.ones(graphs.shape[:-1], bool)
    tree = (np.bitwise_count(graphs) <= 1).all(axis=-1) & ((graphs == 0).sum(axis=-1) == 1)
    with_children = np.bitwise_count(np.bitwise_or.reduce(graphs, axis=-1))
    return np.asarray(tree if form == "tree" else tree & (with_children == graphs.shape[-1] - 1))


@cache
def _all_dags(size: int) -> Masks:
    """Give each variable in turn every parent set that holds none of its descendants so far."""
    graphs = np.zeros((1, size), np.int64)
    for child in range(size):
        below = np.full(len(graphs), 1 << child)
        for _ in range(child):
            below |= (graphs & below[:, None] != 0) @ (1 << np.arange(size))
        sets = parent_sets((1 << size) - 1)
        rows, columns = np.nonzero(below[:, None] & sets == 0)
        graphs = graphs[rows]
        graphs[:, child] = sets[columns]
    return graphs
