"""The answer of `learn`: edges, mechanisms and theories, given the data."""

import copy
import math
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core.errors import SimmelError, brief, unknown
from simmel.core.estimates import EXACT
from simmel.core.model import Model, Sampling
from simmel.induction.graphs.cases import Cases
from simmel.induction.graphs.hierarchy import Hierarchy
from simmel.induction.graphs.models import AND
from simmel.induction.graphs.posterior import Posterior
from simmel.inference.weights import log_sum

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from simmel.induction.graphs.curves import Curve
    from simmel.induction.graphs.theory import Theory

_DEFINITION = "P(model | data), in proportion to the sum over theories of P(data | model) P(model | theory) P(theory)"
_RAREST = 1e-9
"""Nothing is said of the strength of an edge that is less probable."""


def _spread(mean: Any, square: Any) -> dict[str, float]:
    return {"mean": float(mean), "sd": math.sqrt(max(0.0, square - mean**2))}


class Learned(Posterior):
    """What is believed of the `current` system, which is the last unless `system` picks another."""

    def __init__(
        self, theory: "Theory", systems: dict[str, Cases], sampling: Sampling, current: str | None = None
    ) -> None:
        self.systems, self.current = systems, next(reversed(systems), "") if current is None else current
        self.hierarchy = Hierarchy(theory.rivals, theory.variables, systems, sampling)
        super().__init__(theory, self.hierarchy.belief(self.current), sampling, _DEFINITION)

    def system(self, name: str | int) -> "Learned":
        """The answer about another system of the data."""
        if str(name) not in self.systems:
            raise unknown("system", name, [system for system in self.systems if system])
        return self._about(str(name))

    def new_system(self, name: str = "a new system") -> "Learned":
        """The answer about a system without data, which has only what the others have taught."""
        if not isinstance(name, str) or not name or name in self.systems:
            raise SimmelError(f"system: a new one needs a name of its own, not {brief(name)}")
        if self.systems and len(self.hierarchy.options) == 1 and self.hierarchy.options[0].assumptions.shared:
            raise SimmelError("system: shared values that MCMC drew do not carry over; give each a short list instead")
        return self._about(name)

    def _about(self, name: str) -> "Learned":
        other = copy.copy(self)
        vars(other).pop("edges", None)
        other.current, other._belief = name, self.hierarchy.belief(name)
        return other

    def learn(self, data: Any, sampling: Sampling) -> "Learned":
        return self.theory.going_on(self.systems, self.current, data, sampling)

    def with_parameters(self, values: Mapping[str, Any]) -> "Learned":
        return Learned(self.theory.with_parameters(values), self.systems, self.sampling, self.current)

    def saved(self) -> dict[str, Any]:
        """The theory with all the data. The current system comes last, so that the file is about it."""
        if self.systems and self.current not in self.systems:
            raise SimmelError(f"the system {self.current!r} has no data to save")
        systems = dict(sorted(self.systems.items(), key=lambda item: item[0] == self.current))
        return self._repeatable(self.theory.saved(systems))

    def curve(self) -> "Curve":
        """What was believed after each trial."""
        from simmel.induction.graphs.curves import Curve

        return Curve(self)

    def net(self) -> Model:
        """The likeliest graph as a net, with its posterior mean mechanisms."""
        from simmel.induction.graphs.netting import likeliest_net

        return likeliest_net(self)

    @property
    def theories(self) -> dict[str, float]:
        """The probability of each rival. Empty if the theory has none."""
        return {name: chance for name, (chance, _, _) in self._rivals.items()}

    @cached_property
    def _rivals(self) -> dict[str, tuple[float, float, float]]:
        return {} if "" in self.theory.rivals else self.hierarchy.theories()

    @property
    def log_evidence(self) -> float:
        """log P(data), over all systems."""
        if math.isnan(found := float(log_sum(self.hierarchy.log_weights))):
            raise SimmelError("log_evidence: MCMC over missing values or strengths does not give it")
        return found

    @property
    def shared(self) -> dict[str, dict[str, float]]:
        """The `mean` and `sd` of each shared prior."""
        return {key: _spread(w @ values, w @ values**2) for key, (values, w) in self.hierarchy.shared().items()}

    def mechanisms(self) -> dict[str, dict[str, Any]]:
        """What the theory left open: `strengths` and `preventive` given the edge, `leaks`, and `noisy_and`."""
        each = [rival.assumptions for rival in self.theory.rivals.values()]
        wanted = {
            "strengths": any(
                not one.priors[key].is_certain for one in each for key in one.in_use & {*one.strength.flat}
            ),
            "leaks": any(not one.priors[key].is_certain for one in each for key in one.in_use & {*one.leak}),
            "preventive": any((one.preventive % 1).any() for one in each),
            "noisy_and": any((one.forms[:, AND] % 1).any() for one in each),
        }
        if not any(wanted.values()) or (len(each) > 1 and self.tabular):
            return {}
        moments, edges = self.belief.moments, self.belief.edges
        noisy = [i for i, name in enumerate(self.variables) if name not in self.tabular]
        links = {
            f"{self.variables[i]}->{self.variables[j]}": moments[:, i, j] / edges[i, j]
            for i, j in np.argwhere((edges > _RAREST) & (moments[0] > 0))
            if j in noisy
        }
        found = {
            "strengths": {edge: _spread(*own[:2]) for edge, own in links.items()},
            "leaks": {
                self.variables[i]: _spread(*moments[:2, i, i] / self._posited(i)) for i in noisy if self._posited(i)
            },
            "preventive": {edge: min(1.0, float(own[2])) for edge, own in links.items()},
            "noisy_and": {self.variables[i]: float(moments[2, i, i]) for i in noisy},
        }
        return {key: values for key, values in found.items() if wanted[key]}  # type: ignore[misc]

    def _posited(self, index: int) -> float:
        """The probability of the rivals that have a variable."""
        has_it = [self.variables[index] in option.assumptions.names for option in self.hierarchy.options]
        return float(self.hierarchy.weights[has_it].sum())

    def to_dict(self) -> dict[str, Any]:
        facts: dict[str, Any] = super().to_dict() | {
            "cases": sum(int(cases.counts.sum()) for cases in self.systems.values())
        }
        if mechanisms := self.mechanisms():
            drawn = self.belief.moments_are_drawn and facts["method"] == EXACT
            facts |= mechanisms | {"mechanisms_method": "sampling" if drawn else facts["method"]}
        facts |= {"shared": self.shared} if self.shared else {}
        if self._rivals:
            facts["theories"], facts["theory_errors"] = (
                self.theories,
                {name: own[1] for name, own in self._rivals.items()},
            )
            facts["log_evidences"] = {
                name: own[2] if own[2] > -math.inf else None for name, own in self._rivals.items()
            }
            facts["standard_error"] = max(facts["standard_error"], *facts["theory_errors"].values())
        if self.current or len(self.systems) > 1:
            facts |= {"system": self.current, "systems": {name: self.system(name).edges for name in self.systems}}
        return facts

    @property
    def title(self) -> str:
        count = int(self.systems.get(self.current, Cases.none()).counts.sum())
        others = len(self.systems) - (self.current in self.systems)
        given = f"{count:,} case{'s' * (count != 1)}" + (
            f" and {others} other system{'s' * (others > 1)}" if others else ""
        )
        return f"What causes what{self.current and f' in {self.current}'}, given {given}"

    def _columns(self) -> dict[str, dict[str, str]]:
        found = self.mechanisms()
        columns = {
            "strength (SD)": {
                e: f"{own['mean']:.2f} ({own['sd']:.2f})" for e, own in found.get("strengths", {}).items()
            },
            "prevents": {edge: f"{chance:.3f}" for edge, chance in found.get("preventive", {}).items()},
        }
        return {name: column for name, column in columns.items() if column}

    def _notes(self) -> list[str]:
        found = self.mechanisms()
        ranked = sorted(self._rivals.items(), key=lambda item: -item[1][0])
        lists = {
            "Theories": [
                f"{name} {p:.4g}" + (f" (error {error:.2g})" if error else "") for name, (p, error, _) in ranked
            ],
            "Shared": [f"{key} {own['mean']:.3g} (SD {own['sd']:.2g})" for key, own in self.shared.items()],
            "Leaks": [f"{name} {own['mean']:.2f} ({own['sd']:.2f})" for name, own in found.get("leaks", {}).items()],
            "Noisy-and": [f"{name} {chance:.3f}" for name, chance in found.get("noisy_and", {}).items()],
        }
        return [f"{title}: {', '.join(items)}." for title, items in lists.items() if items]

    def figure(self) -> "Figure":
        from simmel.views.charts import Bar
        from simmel.views.learning.graphs import graph_figure
        from simmel.views.style import ORANGE

        bars = [
            Bar(name, p, (max(0, p - 1.96 * e), min(1, p + 1.96 * e)), ORANGE)
            for name, (p, e, _) in self._rivals.items()
        ]
        return graph_figure(self.title, self.variables, self.theory.hidden, self.belief.edges, bars)
