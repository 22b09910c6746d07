"""The qualitative model kind."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from simmel.core import randomness
from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.estimates import Draws, Estimate
from simmel.core.interventions import NOTHING, Intervention
from simmel.core.kinds import refusal
from simmel.core.model import Evidence, Sampling
from simmel.core.schema import validated
from simmel.qualitative.conditions import condition, event
from simmel.qualitative.description import Description
from simmel.qualitative.dynamics import Dynamics
from simmel.qualitative.envisionment import Envisionment

MOST_EVIDENCE = 10


@dataclass(frozen=True)
class Share:
    """The weight of the futures in which the target comes true, and of the others."""

    true: float
    false: float
    chunk = 100_000

    def solve(self, sampling: Sampling) -> Estimate:
        return Estimate.of([False, True], [self.false, self.true])

    def sample(self, seed: int, samples: range) -> Draws:
        return Draws(np.asarray(randomness.uniform(seed, "future", samples) * (self.true + self.false) < self.true))


class Qualitative:
    """Quantities that processes change. A target or a piece of evidence is true if it holds at some time."""

    kind, counterfactuals = "qualitative", False
    reasoner = "counting each branch of the future as equally likely"

    def __init__(self, content: Mapping[str, Any], path: Path | None = None) -> None:
        self.source, self.content = None if path is None else str(path), copy.deepcopy(dict(content))
        self.description = validated(Description, content)
        self.target = self.description.target
        Dynamics(self.description)
        texts = {f"outcomes.{name}": name for name in self.description.outcomes} | {"target": self.target or "true"}
        for place, text in texts.items():
            with located(place):
                condition(self.description, text)

    def __repr__(self) -> str:
        return f"<qualitative model of {', '.join(self.description.quantities)}>"

    def saved(self) -> dict[str, Any]:
        return copy.deepcopy(self.content)

    def envisionment(self, intervention: Intervention = NOTHING) -> Envisionment:
        """`do` sets facts and where quantities start, and `remove` takes processes out."""
        if intervention.time or intervention.change or intervention.noise:
            raise SimmelError("do: a qualitative model has no clock and no amounts, so it can only set and remove")
        content = copy.deepcopy(self.content)
        for name, value in intervention.do.items():
            if name in self.description.facts:
                content["facts"][name] = value
            elif name in self.description.quantities:
                content["quantities"][name]["start"] = value
            else:
                with located("do"):
                    raise unknown("fact or quantity", name, [*self.description.facts, *self.description.quantities])
        for name in set(intervention.remove) - set(self.description.processes):
            with located("remove"):
                raise unknown("process", name, self.description.processes)
        return Envisionment(Dynamics(validated(Description, content), intervention.remove))

    def forecast(self, target: str, see: Evidence, intervention: Intervention) -> Share:
        return self.posterior([target], see, intervention)[target]

    def posterior(self, targets: Sequence[str] | None, see: Evidence, intervention: Intervention) -> dict[str, Share]:
        targets = [name for name, p in self.description.facts.items() if 0 < p < 1] if targets is None else targets
        if not targets:
            raise SimmelError("target: no fact is uncertain, so nothing is hidden; name what to infer")
        with located("target"):
            asked = [event(self.description, target) for target in targets]
        with located("see"):
            evidence = [event(self.description, text) for text in see]
            if len(see) > MOST_EVIDENCE or not all(isinstance(value, bool) for value in see.values()):
                raise SimmelError(
                    f"takes up to {MOST_EVIDENCE} conditions, each true or false, such as 'level == full'; "
                    f"not {brief(see)}"
                )
        graph, conditions = self.envisionment(intervention), [one.condition for one in evidence]
        seen = frozenset(i for i, value in enumerate(see.values()) if value != evidence[i].never)
        shares = {}
        for target, one in zip(targets, asked, strict=True):
            weights = graph.weights([*conditions, one.condition])
            ever, never = weights.get(seen | {len(see)}, 0.0), weights.get(seen, 0.0)
            shares[target] = Share(never, ever) if one.never else Share(ever, never)
        return shares

    def situation(self, see: Evidence, assume: str | None) -> NoReturn:
        raise refusal("a qualitative model does not say which of envision's branches another world would take", self)
