"""The counterfactual simulation model: five aspects of causation, each a contrast with an imagined world.

Equations 1 to 5 of Gerstenberg and Tenenbaum (2017), "Intuitive theories". In the later version, of Gerstenberg
et al. (2021), a sufficient or robust cause must also be a whether-cause in the altered situation.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

from simmel.core import randomness
from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.estimates import Draws, Estimate
from simmel.core.interventions import Intervention
from simmel.core.model import Grain, Quantity, Sampling, Situation

ASPECTS = ("difference", "whether", "how", "sufficient", "robust")

WEIGHTS = {
    "2017": {"whether": 27.40, "how": 25.53, "sufficient": 25.55, "robust": 0.0},
    "2021": {"whether": 28.89, "how": 25.42, "sufficient": 31.88, "robust": 0.0},
}
"""For each definition, the least-squares weights for the 64 mean ratings of Experiment 2 in Gerstenberg et al. (2021),
from the aspects that those authors simulated. They stored no 2017 sufficiency, which is 1 minus the other ball's
whether. Robustness added almost nothing to their fit."""


class Contrast(NamedTuple):
    """The comparison of the actual outcome with one imagined world."""

    intervention: Intervention
    grain: Grain = "coarse"
    afresh: bool = False
    """Sample it apart from the others, because its probability is multiplied by one of theirs."""

    def quantity(self, situation: Situation, target: str) -> Quantity:
        quantity = situation.contrast(target, self.intervention, self.grain)
        return _Reseeded(quantity) if self.afresh else quantity


@dataclass(frozen=True)
class _Reseeded:
    quantity: Quantity

    @property
    def chunk(self) -> int:
        return self.quantity.chunk

    def solve(self, sampling: Sampling) -> Estimate | None:
        return self.quantity.solve(sampling._replace(seed=randomness.stream(sampling.seed, "afresh")))

    def sample(self, seed: int, samples: range) -> Draws:
        return self.quantity.sample(randomness.stream(seed, "afresh"), samples)


Factors = list[tuple[Contrast, str]]
"""An aspect is a product of probabilities: that each contrast's "the outcome differs" is "true", or "false"."""


def aspects_of(cause: str, others: Sequence[str], definition: str) -> dict[str, Factors]:
    """What has to be imagined to judge one cause."""
    remove, remove_others, change_others = (
        Intervention(remove=cause),
        Intervention(remove=others),
        Intervention(change=others),
    )
    aspects = {
        "difference": [(Contrast(remove, "fine"), "true")],
        "whether": [(Contrast(remove), "true")],
        "how": [(Contrast(Intervention(change=cause, amount="slight"), "fine"), "true")],
        "sufficient": [(Contrast(remove_others), "false")],
        "robust": [(Contrast(change_others), "false")],
    }
    if definition == "2021":
        aspects["sufficient"].append((Contrast(remove_others + remove, afresh=bool(others)), "true"))
        aspects["robust"].append((Contrast(change_others + remove, afresh=bool(others)), "true"))
    return aspects


class Measure(NamedTuple):
    value: float
    error: float

    def times(self, other: "Measure") -> "Measure":
        """The product of two independent estimates."""
        errors = self.value * other.error, other.value * self.error, self.error * other.error
        return Measure(self.value * other.value, math.hypot(*errors))


def measure(factors: Factors, estimates: Mapping[Contrast, Estimate]) -> Measure:
    product = Measure(1.0, 0.0)
    for contrast, value in factors:
        found = estimates[contrast]
        product = product.times(Measure(found.distribution.get(value, 0.0), found.error(value)))
    return product


def score(aspects: Mapping[str, Measure], weights: Mapping[str, float]) -> Measure:
    """100 x difference x the weighted mean of the other aspects.

    Aspects share their random numbers, so their errors are added outright, which bounds any correlation among them.
    """
    total, difference = math.fsum(weights.values()), aspects["difference"]
    mean = math.fsum(weight * aspects[name].value for name, weight in weights.items()) / total
    error = math.fsum(weight * aspects[name].error for name, weight in weights.items()) / total
    return Measure(100 * difference.value * mean, 100 * (difference.value * error + (mean + error) * difference.error))


def checked_weights(weights: Mapping[str, float] | None, definition: str) -> dict[str, float]:
    """The weight of each aspect in the score. One that the user's mapping leaves out has none."""
    if weights is None:
        return dict(WEIGHTS[definition])
    with located("weights"):
        if not isinstance(weights, Mapping):
            raise SimmelError(f"expected a mapping from aspects to numbers, not {brief(weights)}")
        for name, weight in weights.items():
            if name not in ASPECTS[1:]:
                raise unknown("aspect", name, ASPECTS[1:])
            if not isinstance(weight, Real) or not 0 <= float(weight) < 1e300:
                raise SimmelError(f"{name} must be a number, 0 or more, not {brief(weight)}")
        if not any(weights.values()):
            raise SimmelError("at least one must be above zero")
    return {name: float(weights.get(name, 0)) for name in ASPECTS[1:]}
