"""Reading a query's names, values and expressions as nodes and states of a net."""

from collections.abc import Collection, Mapping

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.interventions import Intervention, is_nested
from simmel.core.model import Evidence
from simmel.nets.equations import Tabulator
from simmel.nets.graph import Graph

_MOST_COMBINATIONS = 1_000_000


class Reading:
    """The nodes for a target and some evidence. If either is an expression, `graph` is a copy with nodes added."""

    def __init__(self, graph: Graph, parameters: dict[str, float], target: str | None, texts: tuple[str, ...]) -> None:
        index, targets = graph.index, () if target is None else target_parts(target, graph.index)
        if all(text in index for text in (*targets, *texts)):
            self.graph, self.kept, self.seen = graph, tuple(index[t] for t in targets), tuple(index[t] for t in texts)
        else:
            self.graph = graph.copy()
            with located("see"):
                self.seen = tuple(Tabulator(self.graph, parameters, text).node(text) for text in texts)
            with located("target"):
                self.kept = tuple(Tabulator(self.graph, parameters, text).node(text) for text in targets)
        combinations = 1
        for node in self.kept:
            combinations *= len(self.graph.nodes[node].states)
        if combinations > _MOST_COMBINATIONS:
            raise SimmelError(f"target: has more than {_MOST_COMBINATIONS:,} combinations; infer gives each on its own")

    def evidence(self, see: Evidence) -> dict[int, int]:
        """The state of each node that is seen."""
        nodes = self.graph.nodes
        try:
            return {
                node: nodes[node].states.index(value, name)
                for node, (name, value) in zip(self.seen, see.items(), strict=True)
            }
        except SimmelError as error:
            raise SimmelError(f"see: {error}") from None


def target_parts(target: str, names: Collection[str]) -> tuple[str, ...]:
    """Several targets are listed with commas between them, outside any brackets or quotes."""
    if target in names or "," not in target:
        return (target,)
    parts, pending = [], ""
    for piece in target.split(","):
        pending += piece
        if (
            sum(map(pending.count, "([{")) == sum(map(pending.count, ")]}"))
            and not (pending.count("'") + pending.count('"')) % 2
        ):
            parts.append(pending.strip())
            pending = ""
        else:
            pending += ","
    return tuple(dict.fromkeys([*parts, pending[:-1]] if pending else parts))


def fixed_states(graph: Graph, parameters: Mapping[str, float], intervention: Intervention) -> dict[int, int]:
    """The state that `do` or `remove` gives each node. Parameters and nested worlds are left to the caller."""
    if intervention.time or intervention.noise:
        raise SimmelError("do: in a net, an intervention has no time and no noise; add a variable for whether it works")
    fixed = {}
    for name, value in intervention.do.items():
        with located("do"):
            if name not in graph.index and name not in parameters:
                raise unknown("variable", name, [*graph.index, *parameters])
            if name in graph.index and not is_nested(value):
                fixed[graph.index[name]] = graph.nodes[graph.index[name]].states.index(value, name)
    for name in intervention.remove:
        with located("remove"):
            fixed[graph.find(name)] = graph.nodes[graph.find(name)].states.absent_index(name)
    return fixed
