"""What is known to have happened in a net, and the worlds that can be imagined from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from simmel.core.errors import ImpossibleError, SimmelError, located, unknown
from simmel.core.estimates import Estimate
from simmel.core.interventions import Intervention, is_nested, nested_intervention
from simmel.core.model import Evidence, Grain, Sampling
from simmel.nets.asking import Reading, fixed_states
from simmel.nets.coupling import Coupled
from simmel.nets.exact import Eliminator
from simmel.nets.identification import insist_settled
from simmel.nets.marginals import Marginal
from simmel.nets.production import production_differs, unequal, value_differs
from simmel.nets.structural import NetEquations
from simmel.nets.twin import Memo, Twin, World

if TYPE_CHECKING:
    from simmel.nets.net import Net

_DEEPEST_NESTING = 8


@dataclass
class Imagined(Marginal):
    """A marginal of a twin net. `open` has the nodes whose coupling nobody has settled."""

    open: dict[int, Coupled]
    situation: "Observed"
    target: str
    intervention: Intervention

    def solve(self, sampling: Sampling) -> Estimate:
        insist_settled(self, self.open)
        return super().solve(sampling)


class Observed:
    """The situation of a net. Every source of noise keeps its actual value in an imagined world.

    With `afterwards`, the evidence is about the imagined world instead, as it is for `predict`.
    """

    nests = True

    def __init__(self, net: "Net", see: Evidence, assume: str | None, *, afterwards: bool = False) -> None:
        if assume not in (None, "ordered"):
            raise unknown("assumption", assume, ["ordered"])
        self.net, self.see, self.assume, self._afterwards = net, see, assume, afterwards
        self._memo = Memo()

    def imagine(self, target: str, intervention: Intervention) -> Imagined:
        reading, actual, imagined = self._worlds(target, intervention)
        evidence = reading.evidence(self.see)
        before, after = ({}, evidence) if self._afterwards else (evidence, {})
        twin = Twin({actual: (), imagined: (*reading.kept, *after)}, before, self._memo)
        for node, state in after.items():
            if twin.seen.setdefault(twin.copies[imagined, node], state) != state:
                raise ImpossibleError
        return self._quantity(twin, [twin.copies[imagined, node] for node in reading.kept], target, intervention)

    def contrast(self, target: str, intervention: Intervention, grain: Grain) -> Imagined:
        reading, actual, imagined = self._worlds(target, intervention)
        if len(reading.kept) > 1:
            raise SimmelError("target: there must be one outcome to explain; join several with `and`")
        twin = Twin({actual: reading.kept, imagined: reading.kept}, reading.evidence(self.see), self._memo)
        differs = (production_differs if grain == "fine" else value_differs)(twin, imagined, reading.kept[0])
        return self._quantity(twin, [differs], target, intervention)

    def compare(self, target: str, first: Intervention, second: Intervention) -> Imagined:
        reading, actual, one = self._worlds(target, first)
        other, (node,) = self._world(target, second, actual, 0), reading.kept
        twin = Twin({actual: (), one: (node,), other: (node,)}, reading.evidence(self.see), self._memo)
        differs = unequal(twin, reading.graph.nodes[node], twin.copies[one, node], twin.copies[other, node])
        return self._quantity(twin, [differs], target, first)

    def causes(self, target: str) -> list[str]:
        """The variables that the target does not name. Those that can neither matter nor be removed are left out."""
        reading, variables = self._read(self.net, target), self.net.graph.index
        named = reading.graph.ancestors(reading.kept, cut=variables.values())
        upstream = reading.graph.ancestors(reading.kept)
        return [
            name
            for name, node in variables.items()
            if node not in named and (node in upstream or reading.graph.nodes[node].states.absent is not None)
        ]

    def descendants(self, cause: str, among: Sequence[str]) -> set[str]:
        graph = self.net.graph
        below = graph.descendants(graph.find(cause))
        return {name for name in among if graph.find(name) in below}

    def check_causes(self, names: Sequence[str]) -> None:
        for name in names:
            self.net.states(name).absent_index(name)

    def equations(self, target: str) -> NetEquations:
        return NetEquations(self._read(self.net, target), self.see, self.assume)

    def _read(self, net: "Net", target: str) -> Reading:
        return Reading(net.graph, net.parameters, target, tuple(self.see))

    def _worlds(self, target: str, intervention: Intervention) -> tuple[Reading, World, World]:
        reading = self._read(self.net, target)
        actual = World(reading.graph)
        return reading, actual, self._world(target, intervention, actual, 0)

    def _world(self, target: str, intervention: Intervention, actual: World, depth: int) -> World:
        if depth > _DEEPEST_NESTING:
            raise SimmelError(f"do: interventions may be nested {_DEEPEST_NESTING} deep")
        net, graph = self.net.with_parameters(intervention.do), actual.graph
        if net is not self.net:
            graph = self._read(net, target).graph
            if [node[1:3] for node in graph.nodes] != [node[1:3] for node in actual.graph.nodes]:
                raise SimmelError("do: that parameter changes a variable's states; list them all under `states`")
        with located("change"):
            changed = set(map(graph.find, intervention.change))
        world = World(graph, fixed_states(graph, net.parameters, intervention), changed=changed)
        for name, value in intervention.do.items():
            if is_nested(value):
                world.borrowed[graph.find(name)] = self._world(
                    target, nested_intervention(name, value), actual, depth + 1
                )
        return world

    def _quantity(self, twin: Twin, kept: list[int], target: str, intervention: Intervention) -> Imagined:
        unsettled = {} if self.assume else twin.open
        return Imagined(
            twin.graph, Eliminator(twin.graph), tuple(kept), twin.seen, {}, unsettled, self, target, intervention
        )
