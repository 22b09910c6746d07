"""What could happen, when only the signs of things are known?"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from simmel.core.errors import located
from simmel.core.interventions import Names
from simmel.core.kinds import wrong_model
from simmel.core.model import Model
from simmel.core.reports import Report, Sheet
from simmel.core.version import __version__
from simmel.qualitative.conditions import DIRECTIONS, event
from simmel.qualitative.envisionment import Envisionment
from simmel.qualitative.model import Qualitative
from simmel.queries.asking import Do, intervention_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS = 60
_WAYS = {sign: word for word, sign in DIRECTIONS.items()}


@dataclass(frozen=True, repr=False)
class Futures(Report):
    """Every state that can be reached, and what can follow each. `verdict` is "must", "may" or "cannot"."""

    graph: Envisionment
    target: str | None
    holds: list[bool]
    never: bool
    """Whether the target is that no state of `holds` comes."""

    @property
    def verdict(self) -> str | None:
        verdict = None if self.target is None else self.graph.verdict(self.holds)
        return {"must": "cannot", "cannot": "must"}.get(str(verdict), verdict) if self.never else verdict

    @property
    def states(self) -> list[dict[str, Any]]:
        """Each has its place in this list as its number."""
        graph, dynamics = self.graph, self.graph.dynamics
        return [
            {
                "quantities": {name: self._value(number, name) for name in dynamics.description.quantities},
                "processes": list(dynamics.active(state)),
                "facts": sorted(state.facts),
                "next": list(graph.successors[number]),
                "start": number in graph.starts,
                "can_last": graph.lasting[number],
                "target": self.holds[number] != self.never,
            }
            for number, state in enumerate(graph.states)
        ]

    def _value(self, number: int, name: str) -> dict[str, str]:
        dynamics, state = self.graph.dynamics, self.graph.states[number]
        index = dynamics.names.index(name)
        direction = dynamics.direction(state, index)
        way = _WAYS[direction] if direction == state.net[index] else "held"
        return {"value": dynamics.quantities[index].spelled(state.places[index]), "direction": way}

    def to_dict(self) -> dict[str, Any]:
        return {
            "query": "envision",
            "kind": "qualitative",
            "target": self.target,
            "verdict": self.verdict,
            "states": self.states,
            "method": "exact",
            "seed": None,
            "samples": 0,
            "standard_error": 0.0,
            "definition": "the attainable envisionment of qualitative process theory",
            "version": __version__,
        }

    def _title(self) -> str:
        count = f"{len(self.holds):,} possible state{'s' * (len(self.holds) != 1)}"
        return count if self.target is None else f"{self.target!r} {self.verdict} come about, among {count}"

    def sheet(self) -> Sheet:
        rows = [
            [
                f"{number}{' start' * state['start']}{' *' * state['target']}",
                *(f"{one['value']}, {one['direction']}" for one in state["quantities"].values()),
                ", ".join(state["processes"]),
                ", ".join([*map(str, state["next"]), *["lasts"] * state["can_last"]]),
            ]
            for number, state in enumerate(self.states[:_MOST_ROWS])
        ]
        notes = ["* The target holds."] * ((not self.never) in self.holds)
        notes += [f"The first {len(rows)}."] * (len(rows) < len(self.holds))
        header = ["state", *self.graph.dynamics.description.quantities, "processes", "next"]
        return Sheet(self._title(), header, rows, [*notes, f"Exact. Simmel {__version__}."])

    def figure(self) -> "Figure":
        from simmel.views.objects.futures import futures_figure

        return futures_figure(self._title(), self.states)


def envision(model: Model, target: str | None = None, do: Do = None, remove: Names | None = None) -> Futures:
    """The graph of a qualitative model's possible futures, and whether the target must, may or cannot come about.

    Args:
        model, target: as for `predict`. No target is needed.
        do: facts to set, and quantities to start elsewhere.
        remove: processes to take out.
    """
    if not isinstance(model, Qualitative):
        raise wrong_model("envision", "a qualitative model", model)
    with located(model.source):
        target = model.target if target is None else target
        with located("target"):
            asked = event(model.description, "false" if target is None else target)
        graph = model.envisionment(intervention_of(do, remove))
        return Futures(graph, target, graph.where(asked.condition), asked.never)
