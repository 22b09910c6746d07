"""The least effort with which an agent can meet each of its goals, or that it cannot."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.estimates import EXACT
from simmel.core.interventions import Intervention, Names
from simmel.core.model import Model
from simmel.core.reports import Report, Sheet
from simmel.core.version import __version__
from simmel.joint.model import embodied
from simmel.joint.planning import prospects
from simmel.joint.setting import Setting
from simmel.joint.states import Now, States
from simmel.physics.engine.machine import Array
from simmel.physics.uncertainty.chance import Chance
from simmel.queries.asking import Do, intervention_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DEFINITION = "the least total impulse, among an agent's plans from the start, that makes a goal true"


@dataclass(frozen=True, repr=False)
class Efforts(Report):
    """`plans[agent][goal]` has the `effort` and the `pushes` of the cheapest plan, or is None if there is no plan."""

    plans: dict[str, dict[str, dict[str, Any] | None]]
    intervention: Intervention

    def to_dict(self) -> dict[str, Any]:
        facts = {"method": EXACT, "samples": 0, "standard_error": 0.0, "definition": _DEFINITION}
        asked = {"query": "efforts", "intervention": self.intervention.to_dict()}
        return asked | {"plans": self.plans, **facts, "version": __version__}

    def _title(self) -> str:
        return "The least effort for each goal" + (f", after {self.intervention}" if self.intervention else "")

    def _by_label(self) -> dict[str, dict[str, Any] | None]:
        return {f"{name}: {goal}": plan for name, own in self.plans.items() for goal, plan in own.items()}

    def sheet(self) -> Sheet:
        rows = [
            [name, f"{plan['effort']:.4g}", ", ".join(map(_spelled, plan["pushes"]))] if plan else [name, "no plan", ""]
            for name, plan in self._by_label().items()
        ]
        note = f"Exact among the agent's own pushes, without noise. Simmel {__version__}."
        return Sheet(self._title(), ["goal", "effort", "pushes"], rows, [note])

    def figure(self) -> "Figure":
        from simmel.views.objects.intentions import efforts_figure

        return efforts_figure(self._title(), {name: plan and plan["effort"] for name, plan in self._by_label().items()})  # type: ignore[misc]


def _spelled(push: list[float]) -> str:
    return (
        f"{np.hypot(push[0], push[1]):.4g} at {np.degrees(np.arctan2(push[1], push[0])):.4g} degrees"
        if any(push)
        else "none"
    )


def efforts(model: Model, do: Do = None, remove: Names | None = None) -> Efforts:
    """For each goal that is true or false, the cheapest plan that meets it within the agent's lookahead, if any."""
    own, intervention = embodied(model, "efforts"), intervention_of(do, remove)
    with located(own.source):
        world = own.plain(intervention)
        plans = {name: found for name in world.planners if (found := world.patiently(_Search(world, name)))}
        if not plans:
            raise SimmelError("no agent plans for a goal that is true or false, such as touched(A, B)")
    return Efforts(plans, intervention)


@dataclass(frozen=True)
class _Search:
    world: Setting
    name: str

    def __call__(self) -> dict[str, dict[str, Any] | None]:
        world, start = self.world, self.world.begin(Chance(0, range(1)), noise=False)
        found = prospects(world, start, 0, self.name, world.agents[self.name].goals)
        return {goal: self._cheapest(met[0]) for goal, met in found.items() if self._is_yes_or_no(goal, start)}

    def _is_yes_or_no(self, goal: str, start: States) -> bool:
        stage = self.world.stage
        return bool(stage.outcomes.evaluate(stage.goals[self.name][goal], Now.of(self.world, start)).dtype == bool)

    def _cheapest(self, met: Array) -> dict[str, Any] | None:
        agent = self.world.agents[self.name]
        costs = np.where(met, agent.efforts, np.inf)
        if costs.min() == np.inf:
            return None
        steps = np.array(np.unravel_index(costs.argmin(), (agent.choices,) * agent.depth))
        return {"effort": float(costs.min()), "pushes": agent.pushes[steps].tolist()}
