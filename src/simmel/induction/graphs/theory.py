"""The theory over graphs."""

import copy
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from simmel.core.errors import SimmelError
from simmel.core.model import Sampling
from simmel.core.schema import validated
from simmel.induction.graphs.assumptions import assumptions_of
from simmel.induction.graphs.averaging import Averaging
from simmel.induction.graphs.beliefs import Belief, Hypotheses
from simmel.induction.graphs.cases import Cases, read_systems
from simmel.induction.graphs.description import Description
from simmel.induction.graphs.enumeration import listed_models
from simmel.induction.graphs.posterior import Posterior
from simmel.induction.heuristics.answer import HEURISTICS, Guess, by_heuristic


class Theory(Averaging):
    """A prior over causal models. `simmel.load` makes one from a file or a mapping."""

    heuristics = tuple(HEURISTICS)

    def __init__(self, content: Mapping[str, Any], path: Path | None = None) -> None:
        self.source, self.content = None if path is None else str(path), copy.deepcopy(dict(content))
        description = validated(Description, self.content)
        self.target, self.parameters = description.target, description.parameters
        self._assumptions = assumptions_of(description)
        self.variables, self.hidden, self.tabular = self._assumptions.names, self._assumptions.hidden, ()

    @cached_property
    def belief(self) -> Belief:
        if (found := listed_models(self._assumptions)) is None:
            raise SimmelError("the theory has too many models to list")
        return found

    def guess(self, heuristic: str, data: Any) -> Guess:
        """A process model's answer, for `learn(method=heuristic)`."""
        return by_heuristic(heuristic, self._assumptions, self.parameters, data)

    def with_parameters(self, values: Mapping[str, Any]) -> "Theory":
        return Theory({**self.content, "parameters": {**self.parameters, **values}})

    def hypotheses(self, sampling: Sampling) -> Hypotheses:
        """Every model with its probability, or draws if they are too many to list."""
        return self.belief.hypotheses(sampling.seed, sampling.samples)

    def concluding(self, hypotheses: Hypotheses, sampling: Sampling, definition: str) -> Posterior:
        """The answer that reweighted hypotheses make. `definition` says what they were weighted by."""
        if hypotheses.log_evidence == float("-inf"):
            raise SimmelError("data: they are impossible under every model that the theory allows")
        return Posterior(self, hypotheses, sampling, definition)

    def learn(self, data: Any, sampling: Sampling) -> Posterior:
        cases = sum(read_systems(data, self.variables, self.hidden).values(), Cases.none())
        prior = self.hypotheses(sampling)
        return self.concluding(
            prior.reweighted(cases.log_likelihood(prior.models)), sampling, "P(model | data, theory)"
        )
