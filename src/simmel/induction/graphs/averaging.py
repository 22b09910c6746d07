"""What makes a theory, or what was learned under it, a model that the other queries take."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from simmel.core.errors import located
from simmel.core.interventions import Intervention
from simmel.core.model import Evidence, Quantity
from simmel.induction.chains import FIXED, MCMC
from simmel.induction.graphs.asking import Reading, Setting
from simmel.induction.graphs.beliefs import Belief
from simmel.induction.graphs.worlds import Observed


class Averaging(ABC):
    """Attributes:
    variables: all of them, hidden ones included. Their order is that of the bits in `Models`.
    tabular: those that may have a bare table.
    """

    kind = "theory"
    methods = ("exact", "sampling", MCMC, FIXED)
    source: str | None
    target: str | None
    variables: tuple[str, ...]
    tabular: tuple[str, ...]
    parameters: Mapping[str, float]

    @property
    @abstractmethod
    def belief(self) -> Belief:
        """The distribution over models."""

    @abstractmethod
    def with_parameters(self, values: Mapping[str, Any]) -> "Averaging":
        """The same, had the theory's parameters had these values."""

    def read(self, target: str) -> Reading:
        with located("target"):
            return Reading(target, self.variables)

    def forecast(self, target: str, see: Evidence, intervention: Intervention) -> Quantity:
        return self.posterior([target], see, intervention)[target]

    def posterior(
        self, targets: Sequence[str] | None, see: Evidence, intervention: Intervention
    ) -> dict[str, Quantity]:
        if values := {name: value for name, value in intervention.do.items() if name in self.parameters}:
            rest = {name: value for name, value in intervention.do.items() if name not in values}
            with located("do"):
                other = self.with_parameters(values)
            return other.posterior(targets, see, dataclasses.replace(intervention, do=rest))
        if targets is None:
            targets = [name for name in self.variables if name not in {*see, *intervention.do, *intervention.remove}]
        readings, setting = list(map(self.read, targets)), Setting.of(intervention, self.variables)
        world = Observed(self, see, None, *([setting] if setting.is_plain else [Setting(), setting]))
        if not setting.is_plain:
            return {target: world.imagine(target, intervention) for target in targets}
        return {target: world.as_it_is(reading) for target, reading in zip(targets, readings, strict=True)}

    def situation(self, see: Evidence, assume: str | None) -> Observed:
        return Observed(self, see, assume, Setting())
