"""The framework theory of Figure 2: objects fall into categories, which have features and laws between them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from simmel.core.model import Sampling
from simmel.core.schema import validated
from simmel.core.tables import Table
from simmel.induction.laws.categories.answer import Categories
from simmel.induction.laws.categories.description import Description, Observations
from simmel.induction.laws.categories.likelihood import Likelihood
from simmel.induction.laws.partitions import sort
from simmel.induction.laws.questions import Unlearned


class Theory(Unlearned):
    def __init__(self, content: Mapping[str, Any], path: Path | None) -> None:
        self._description = validated(Description, content)
        self.source = None if path is None else str(path)
        self.target = self._description.target or self._description.outcomes[0]

    def learn(self, data: Any, sampling: Sampling, earlier: Sequence[Table] = ()) -> Categories:
        tables = [*earlier, self._description.read(data)]
        likelihood = Likelihood(self._description, seen := Observations(self._description, tables))
        domains = dict.fromkeys((thing.domain for thing in seen.things), 0)
        for thing, place in seen.places.items():
            domains[thing.domain] |= 1 << place
        belief = sort(list(domains.values()), likelihood.scores(), sampling, "keep leak and strength off 0 and 1")
        return Categories(self, tables, likelihood, belief, sampling)
