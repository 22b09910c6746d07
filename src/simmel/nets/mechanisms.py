"""From a net's description to its graph."""

import graphlib
from collections.abc import Mapping

import numpy as np

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.expressions import parse
from simmel.nets.description import Definition, Description
from simmel.nets.equations import Tabulator
from simmel.nets.graph import AND, OR, UNLESS, Graph, Node, Table
from simmel.nets.states import BOOLEAN, States
from simmel.nets.tables import read_table


def parents_of(description: Description) -> dict[str, tuple[str, ...]]:
    """The variables that each variable's mechanism names, in the file's order."""
    found = {}
    for name, definition in description.variables.items():
        with located(f"variables.{name}"):
            if name in description.parameters:
                raise SimmelError("that name is already used under parameters")
            found[name] = tuple(dict.fromkeys(_named_by(definition, description)))
    return found


def _named_by(definition: Definition, description: Description) -> list[str]:
    variables, names = description.variables, list(definition.parents or ())
    texts = [*(definition.noisy_or or ()), *(definition.noisy_and or ()), *(definition.preventers or ())]
    for text in texts if definition.equals is None else [definition.equals]:
        terms = [text] if text in variables else [str(term) for term in parse(text).terms if term.arguments is None]
        names += [term for term in terms if term not in description.parameters]
    for name in names:
        if name not in variables:
            raise unknown("variable", name, variables)
    return names


def build(description: Description, parents: Mapping[str, tuple[str, ...]]) -> Graph:
    try:
        order = list(graphlib.TopologicalSorter(parents).static_order())
    except graphlib.CycleError as cycle:
        raise SimmelError(f"variables: they cause each other in a cycle: {' -> '.join(cycle.args[1])}") from None
    graph = Graph()
    for name in order:
        definition = description.variables[name]
        with located(f"variables.{name}.{definition.mechanism}"):
            graph.index[name] = _Mechanism(graph, name, definition, description.parameters).add()
    graph.index = {name: graph.index[name] for name in description.variables}
    return graph


class _Mechanism:
    """Adds one variable's nodes."""

    def __init__(self, graph: Graph, name: str, definition: Definition, parameters: dict[str, float]) -> None:
        self.graph, self.name, self.definition, self.parameters = graph, name, definition, parameters
        self.tabulator = Tabulator(graph, parameters, name)

    def add(self) -> int:
        definition, graph = self.definition, self.graph
        named = definition.states or (tuple(definition.p) if isinstance(definition.p, Mapping) else None)
        states = States.of(named) if named else None
        if states and definition.absent is not None:
            states = States.of(states.values, definition.absent)
        if definition.equals is not None:
            node = self.tabulator.equation(definition.equals, states)
        elif definition.mechanism.startswith("noisy"):
            node = self._noisy(states or BOOLEAN)
        else:
            node = self._table(states or BOOLEAN)
        if not states and definition.absent is not None:
            graph.nodes[node] = graph.nodes[node]._replace(
                states=States.of(graph.nodes[node].states.values, definition.absent)
            )
        return node

    def _table(self, states: States) -> int:
        definition = self.definition
        parents = {parent: self.graph.index[parent] for parent in definition.parents or ()}
        their_states = {parent: self.graph.nodes[node].states for parent, node in parents.items()}
        given = definition.table if definition.p is None else definition.p
        table = read_table(given, self.name, states, their_states, self.parameters)
        return self.graph.add(Node(self.name, states, tuple(parents.values()), table, bare=definition.p is None))

    def _noisy(self, states: States) -> int:
        """(The causes' links combined, or the leak) unless a preventer's link works. Each link has its own noise."""
        definition = self.definition
        if len(states) != 2 or states.absent is None:
            raise SimmelError("needs two states, one of them known to be `absent`")
        causes, combine = (definition.noisy_and, AND) if definition.noisy_and else (definition.noisy_or or {}, OR)
        produced = None
        for cause, strength in causes.items():
            link = self._link(cause, strength)
            produced = link if produced is None else self._gate(combine, produced, link)
        leak = self._gate(np.array([1 - (definition.leak or 0), definition.leak or 0]))
        produced = leak if produced is None else self._gate(OR, produced, leak)
        for preventer, strength in (definition.preventers or {}).items():
            produced = self._gate(UNLESS, produced, self._link(preventer, strength))
        last = self.graph.nodes[produced]
        self.graph.nodes[produced] = last._replace(
            states=states, table=last.table[..., [states.absent, 1 - states.absent]]
        )
        return produced

    def _link(self, cause: str, strength: float) -> int:
        """True if the cause is present and its link works."""
        node = self.tabulator.node(cause)
        states = self.graph.nodes[node].states
        if states.absent is None:
            raise SimmelError(
                f"{cause} has no absent state, so it is not clear when it acts; give it the key `absent`, "
                f"or write the cause as \"{cause} == '{states.labels[0]}'\""
            )
        works = np.where(np.arange(len(states)) == states.absent, 0, strength)
        return self._gate(np.column_stack([1 - works, works]), node)

    def _gate(self, table: Table, *parents: int) -> int:
        return self.graph.add(Node(self.name, BOOLEAN, parents, table))
