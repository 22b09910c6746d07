"""Whether the tables settle a counterfactual, and if not, how far they bound it.

The answer is a polynomial in the couplings of the bare tables. It is taken as settled if it is the same under couplings
that differ as widely as they can: ordered, independent, and shuffled row by row.
"""

import dataclasses
from collections.abc import Iterable, Mapping

import numpy as np

from simmel.core.errors import NotIdentifiedError
from simmel.nets.contraction import Reals
from simmel.nets.coupling import Coupled, Coupling, ordered, shuffled
from simmel.nets.exact import Eliminator
from simmel.nets.graph import Table
from simmel.nets.marginals import Marginal

_AGREEMENT = 1e-11
_RIVALS = (None, shuffled(1), shuffled(2))
_MOST_SUSPECTS = 20
"""Up to this many variables are tried one at a time, to name only those that matter."""
_MOST_ROW_PAIRS = 256


def insist_settled(marginal: Marginal, open_nodes: Mapping[int, Coupled]) -> None:
    """Refuse a query whose answer depends on how the open nodes are coupled."""
    upstream = marginal.graph.ancestors([*marginal.kept, *marginal.seen])
    families: dict[str, dict[int, Coupled]] = {}
    for node in sorted(open_nodes.keys() & upstream):
        families.setdefault(marginal.graph.nodes[node].name, {})[node] = open_nodes[node]
    if not families:
        return

    def answer(couplings: Mapping[str, Coupling]) -> Reals | None:
        tables = {
            node: coupled.table(way) for name, way in couplings.items() for node, coupled in families[name].items()
        }
        weights = _with_tables(marginal, tables).probabilities()
        return None if weights is None else weights[0] / weights.sum()

    def matter(names: Iterable[str], background: Coupling) -> bool:
        rest = dict.fromkeys(families, background)
        answers = [answer(rest | dict.fromkeys(names, way)) for way in (ordered, *_RIVALS)]
        return any(found is None for found in answers) or bool(np.ptp(np.array(answers), axis=0).max() > _AGREEMENT)

    if not matter(families, ordered):
        return
    culprits = list(families)
    if 1 < len(families) <= _MOST_SUSPECTS:
        culprits = [name for name in families if matter([name], ordered) or matter([name], None)] or culprits
    only = families[culprits[0]]
    bounds = _bounds(marginal, *next(iter(only.items()))) if len(culprits) == len(only) == 1 else None
    raise NotIdentifiedError.of(culprits, bounds)


def _with_tables(marginal: Marginal, tables: Mapping[int, Table]) -> Marginal:
    graph = marginal.graph.copy()
    for node, table in tables.items():
        graph.nodes[node] = graph.nodes[node]._replace(table=table)
    return dataclasses.replace(marginal, graph=graph, eliminator=Eliminator(graph))


def _bounds(marginal: Marginal, node: int, coupled: Coupled) -> dict[str, tuple[float, float]] | None:
    """With one open node in two worlds, the answer is linear in how each pair of its rows is coupled.

    Taking each pair to its extreme gives bounds that always hold, and that are tight when only one pair is involved.
    """
    (earlier, *more), count = coupled.earlier, coupled.new.table.shape[-1]
    if more or len(marginal.kept) > 1 or node in marginal.graph.ancestors(marginal.seen):
        return None
    kept = tuple(dict.fromkeys((*coupled.scope, node, *marginal.kept)))
    even = _with_tables(marginal, {node: np.full((*coupled.shape, count), 1 / count)})
    weights = dataclasses.replace(even, kept=kept).probabilities()
    if weights is None:
        return None
    joint = (count * weights / weights.sum()).reshape([len(marginal.graph.nodes[member].states) for member in kept])
    gains: dict[tuple[tuple[int, ...], ...], Reals] = {}
    for place in np.argwhere(joint > 0).tolist():
        state = {member: int(grid) for member, grid in coupled.grid.items() if not grid.ndim} | dict(
            zip(kept, place, strict=True)
        )
        rows = tuple(tuple(state[parent] for parent in copy.parents) for copy in (earlier, coupled.new))
        gain = gains.setdefault(rows, np.zeros((len(marginal.states), count, count)))
        gain[state[marginal.kept[0]], state[earlier.node], state[node]] += (
            joint[tuple(place)] / earlier.table[rows[0]][state[earlier.node]]
        )
        if len(gains) * len(gain) > 2 * _MOST_ROW_PAIRS:
            return None
    same_table = np.array_equal(earlier.table, coupled.new.table)
    total = np.zeros((len(marginal.states), 2))
    for (first, second), gain in gains.items():
        for value, one in enumerate(gain):
            if same_table and first == second:
                total[value] += one.diagonal() @ earlier.table[first]
            else:
                total[value] += _extremes(one, earlier.table[first], coupled.new.table[second])
    return {
        label: (low, high)
        for label, (low, high) in zip(marginal.states.labels, np.clip(total, 0, 1).tolist(), strict=True)
    }


def _extremes(gain: Reals, first: Reals, second: Reals) -> tuple[float, float]:
    """The least and the most of sum(gain * joint) over joint distributions with these margins: a transport problem."""
    from scipy.optimize import linprog

    count = len(first)
    margins = np.vstack([np.kron(np.eye(count), np.ones(count)), np.kron(np.ones(count), np.eye(count))])
    low, high = (
        linprog(sign * gain.ravel(), A_eq=margins, b_eq=np.concatenate([first, second])).fun for sign in (1, -1)
    )
    return low, -high
