"""Rules beside simulation: containment where it settles a question, and the choice of whether to try it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.estimates import Draws, Estimate
from simmel.core.interventions import Intervention, Names
from simmel.core.model import Evidence, Model, Quantity, Sampling, Situation
from simmel.core.reports import Report, Sheet
from simmel.core.version import __version__
from simmel.physics.interventions.changes import Changes
from simmel.physics.outcomes.final_state import Ending
from simmel.physics.scene import Scene
from simmel.process.checking import amount, scene_of
from simmel.process.counting import accuracies
from simmel.process.deciding import decide
from simmel.queries.asking import SAMPLES, Do, footer, intervention_of, target_of
from simmel.queries.predict import predict

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from simmel.physics.outcomes.containment import Containment

GUESS, SIMULATION, RULE = "guess", "simulation", "rule"
_TIE = 1e-12


def _examined(scene: Scene, target: str, intervention: Intervention) -> tuple["Containment", bool | None, bool]:
    """The walls, their verdict, and whether the target is true or false at all. Nothing is run."""
    from simmel.physics.outcomes.containment import Containment

    changes = Changes(scene.stage, intervention)
    outcomes, walls = changes.after.outcomes, Containment(changes)
    with located("target"):
        expression = outcomes.read(target.partition("@")[0])
    world = scene.future(changes, outcomes.pairs_in([expression]), noise=False)
    binary = outcomes.evaluate(expression, Ending(world, lambda row: world.template[row : row + 1])).dtype == bool
    return walls, walls.verdict(expression) if binary else None, binary


def containment(scene: Model, target: str | None = None, do: Do = None, remove: Names | None = None) -> bool | None:
    """The target's value if the scene's fixed walls settle it, whatever the noise and the motion; or else None."""
    model = scene_of(scene, "containment")
    with located(model.source):
        return _examined(model, target_of(model, target), intervention_of(do, remove))[1]


class _Settled(NamedTuple):
    value: bool
    chunk: int = 100_000

    def solve(self, sampling: Sampling) -> Estimate:
        return Estimate.exact(self.sample(0, range(1)))

    def sample(self, seed: int, samples: range) -> Draws:
        return Draws(np.full(len(samples), self.value))


@dataclass(frozen=True)
class Ruled:
    """A scene whose predictions try containment first. With evidence, they are simulated."""

    scene: Scene
    kind, reasoner, drawable = "scene", "containment, or else simulation", False

    @property
    def source(self) -> str | None:
        return self.scene.source

    @property
    def target(self) -> str | None:
        return self.scene.target

    @property
    def description(self) -> Any:
        return self.scene.description

    def forecast(self, target: str, see: Evidence, intervention: Intervention) -> Quantity:
        verdict = None if see or "@" in target else _examined(self.scene, target, intervention)[1]
        return self.scene.forecast(target, see, intervention) if verdict is None else _Settled(verdict)

    def posterior(self, targets: Sequence[str] | None, see: Evidence, intervention: Intervention) -> Mapping[str, Any]:
        return self.scene.posterior(targets, see, intervention)

    def situation(self, see: Evidence, assume: str | None) -> Situation:
        return self.scene.situation(see, assume)


def with_rules(scene: Model) -> Ruled:
    """A model for `predict` and `plan` that runs no rollout where containment settles the target."""
    return Ruled(scene_of(scene, "with_rules"))


class Option(NamedTuple):
    """A way to answer, before it is tried: the samples that it takes if it comes to that, and what is expected."""

    samples: int
    accuracy: float
    cost: float

    @property
    def value(self) -> float:
        return self.accuracy - self.cost


def options(sample_cost: float, rule_cost: float, settles: float) -> dict[str, Option]:
    """Questions that the rule settles are ones on which every sample is right. The rest are as in `accuracies`."""
    right, costs = accuracies(), sample_cost * np.arange(len(accuracies()))
    alone = 1 + int((settles + (1 - settles) * right - costs)[1:].argmax())
    after = int((right - costs).argmax())
    return {
        GUESS: Option(0, 0.5, 0.0),
        SIMULATION: Option(alone, settles + (1 - settles) * right[alone], costs[alone]),
        RULE: Option(after, settles + (1 - settles) * right[after], rule_cost + (1 - settles) * costs[after]),
    }


@dataclass(frozen=True, repr=False)
class Strategy(Report):
    """Which way of answering is `chosen`, which is `used` in the end, and the `probability` of answering true."""

    target: str
    options: Mapping[str, Option]
    chosen: str
    used: str
    verdict: bool | None
    probability: float
    facts: Mapping[str, Any]
    scene: Scene
    intervention: Intervention

    @property
    def rollouts(self) -> int:
        """How many one person runs."""
        return self.options[self.chosen].samples * (self.used == SIMULATION)

    def to_dict(self) -> dict[str, Any]:
        return {
            "query": "weigh",
            "target": self.target,
            "options": {name: own._asdict() | {"value": own.value} for name, own in self.options.items()},
            **{key: getattr(self, key) for key in ("chosen", "used", "verdict", "rollouts")},
            "distribution": {"true": self.probability, "false": 1 - self.probability},
            **self.facts,
        }

    def sheet(self) -> Sheet:
        rows = [
            [name, str(own.samples), *(f"{number:.3f}" for number in (own.accuracy, own.cost, own.value))]
            for name, own in self.options.items()
        ]
        walls = "leave it open" if self.verdict is None else f"settle it as {str(self.verdict).lower()}"
        notes = [
            f"The best is the {self.chosen}. The walls {walls}.",
            f"With {self.rollouts} rollout{'s' * (self.rollouts != 1)}, the answer is true for {self.probability:.1%} "
            "of people.",
            footer(dict(self.facts)),
        ]
        return Sheet(f"{self.target}, by {self.used}", ["way", "samples", "accuracy", "cost", "value"], rows, notes)

    def figure(self) -> "Figure":
        from simmel.views.objects.rules import strategy_figure

        changes, walls = Changes(self.scene.stage, self.intervention), _examined(*self._question)[0]
        spaces = [reach.space for name in changes.after.layout.movers if (reach := walls.reach(name))]
        values = {name: own.value for name, own in self.options.items()}
        return strategy_figure(self.sheet().title, self.scene.future(changes, (), noise=False), spaces, values)

    @property
    def _question(self) -> tuple[Scene, str, Intervention]:
        return self.scene, self.target, self.intervention


def weigh(
    scene: Model,
    target: str | None = None,
    do: Do = None,
    remove: Names | None = None,
    *,
    simulation_cost: float = 0.01,
    rule_cost: float = 0.01,
    settles: float = 0.5,
    samples: int = SAMPLES,
    seed: int = 0,
    workers: int | None = None,
) -> Strategy:
    """Answer a yes-or-no question by a guess, by simulation or by trying containment first: whichever promises most.

    Args:
        scene, target, do, remove, samples, seed, workers: as for `predict`.
        simulation_cost: of one second of one rollout, where a right answer is worth 1.
        rule_cost: of looking for containment, whether or not that settles anything.
        settles: the share of questions that the person expects containment to settle.
    """
    model, sampling, intervention = (
        scene_of(scene, "weigh"),
        Sampling.checked(samples, seed, workers),
        intervention_of(do, remove),
    )
    costs = amount("simulation_cost", simulation_cost), amount("rule_cost", rule_cost), amount("settles", settles, 0, 1)
    with located(model.source):
        _, verdict, binary = _examined(model, target := target_of(model, target), intervention)
        if not binary:
            raise SimmelError(f"target: {target} is not true or false; ask a comparison, as in '{target} > 0'")
    ways = options(costs[0] * model.stage.edited(intervention.do, at_start=False).description.duration, *costs[1:])
    chosen = next(name for name, own in ways.items() if own.value >= max(one.value for one in ways.values()) - _TIE)
    used = RULE if chosen == RULE and verdict is not None else SIMULATION if ways[chosen].samples else GUESS
    facts = {"method": "exact", "standard_error": 0.0, "samples": 0, "seed": sampling.seed, "version": __version__}
    found = Strategy(
        target, ways, chosen, used, verdict, float(bool(verdict)) if used == RULE else 0.5, facts, model, intervention
    )
    if used != SIMULATION:
        return found
    people = decide(predict(model, target, do=intervention, **sampling._asdict()), found.rollouts)
    facts = {key: value for key, value in people.source.items() if key not in ("query", "kind")}
    facts["standard_error"] = people.to_dict()["standard_error"]
    return replace(found, probability=people.distribution["true"], facts=facts)
