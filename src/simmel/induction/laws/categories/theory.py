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
from simmel.induction.laws.framework import Framework
from simmel.induction.laws.partitions import Sweep, sort

_INTERPRETED = 20
"""Up to this many objects, plain Python is quicker than loading compiled code."""


class Theory(Framework):
    def __init__(self, content: Mapping[str, Any], path: Path | None) -> None:
        self._description = description = validated(Description, content)
        super().__init__(content, path, description.parameters)
        self.target = description.target or description.outcomes[0]
        self.hidden = ["category(new)", *(f"new.{name}" for name in description.objects or description.causes)]

    def read(self, data: Any) -> Table:
        return self._description.read(data)

    def rows(self, table: Table) -> list[dict[str, Any]]:
        rows = zip(*map(table.texts, table.frame.columns), strict=True)
        return [{name: text for name, text in zip(table.frame.columns, row, strict=True) if text} for row in rows]

    def conclude(self, tables: Sequence[Table], sampling: Sampling) -> Categories:
        likelihood = Likelihood(self._description, seen := Observations(self._description, tables))
        domains = dict.fromkeys((thing.domain for thing in seen.things), 0)
        for thing, place in seen.places.items():
            domains[thing.domain] |= 1 << place
        masks = list(domains.values())
        sweep = _compiled(likelihood, masks) if len(seen.things) > _INTERPRETED else None
        belief = sort(masks, likelihood.scores(), sampling, "keep leak and strength off 0 and 1", sweep)
        return Categories(self, tables, likelihood, belief, sampling)


def _compiled(likelihood: Likelihood, domains: Sequence[int]) -> Sweep:
    from simmel.induction.laws.categories.seating import Seating

    return Seating(likelihood, domains)
