"""The categories that were found, with their features and laws."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core.estimates import label
from simmel.core.expressions import Term
from simmel.core.model import Sampling
from simmel.core.reports import Sheet
from simmel.core.tables import Table
from simmel.induction.laws.beliefs import Belief, error
from simmel.induction.laws.categories.likelihood import POLARITIES, Likelihood
from simmel.induction.laws.categories.terms import Terms
from simmel.induction.laws.features import Reals
from simmel.induction.laws.partitions import Sorting, members, together
from simmel.induction.laws.questions import Domains, Learned, Reading
from simmel.queries.asking import footer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from simmel.induction.laws.categories.theory import Theory

_LAWS_SHOWN = 40


class Categories(Learned):
    """`categories` and `laws` describe the likeliest partition. Everything else averages over all of them."""

    definition = "P(categories, features, laws | data), as in Kemp, Goodman and Tenenbaum (2010)"

    def __init__(
        self, theory: "Theory", tables: Sequence[Table], links: Likelihood, belief: Belief[Sorting], sampling: Sampling
    ) -> None:
        super().__init__(theory, tables, belief, sampling)
        self._links, self._terms = links, Terms(links)
        self._description, self._things = links.description, links.seen.things

    def reading(self, term: Term) -> Reading:
        return self._terms.reading(term)

    def joint(self, domains: Domains, done: Collection[Any]) -> Iterator[tuple[Reals, Reals]]:
        return self._terms.joint(self.belief, domains, done)

    def _members(self, group: int) -> list[int]:
        return np.flatnonzero(members(group, len(self._things))).tolist()

    @functools.cached_property
    def _best(self) -> tuple[list[int], Reals]:
        """The likeliest partition, and its probability with each leak. Where none was drawn twice, scores decide."""
        shares: dict[tuple[int, ...], Reals] = defaultdict(lambda: np.zeros(len(self._links.leaks)))
        for (groups, leak), weight in zip(self.belief.hypotheses, self.belief.weights.mean(axis=0), strict=True):
            shares[groups][leak] += weight
        totals = {groups: sum(by_leak.tolist()) for groups, by_leak in shares.items()}
        top, scores = max(totals.values()), self._links.scores()
        best = max((g for g in totals if totals[g] == top), key=lambda g: scores[shares[g].argmax()].total(g))
        return sorted(best, key=lambda group: group & -group), shares[best]

    @functools.cached_property
    def _names(self) -> dict[int, str]:
        """The likeliest categories, numbered within each domain. The nameless effect has no name."""
        names, numbers = {}, defaultdict[str, int](int)
        for group in self._best[0]:
            domain, name = self._things[self._members(group)[0]]
            numbers[domain] += 1
            names[group] = f"{domain}s {numbers[domain]}" if name else ""
        return names

    @property
    def categories(self) -> dict[str, dict[str, Any]]:
        """Each one's `members`, and the chance of each value of each of its `features` in a further member."""
        return {
            name: {"members": [self._things[at].name for at in self._members(group)], "features": self._features(group)}
            for group, name in self._names.items()
            if name
        }

    def _features(self, group: int) -> dict[str, dict[str, float]]:
        found, own = {}, self._things[self._members(group)[0]].domain
        for column, ((domain, name), values) in enumerate(self._description.columns.items()):
            if domain == own:
                counts = self._links.features.smoothed(members(group, len(self._things)), column)
                found[name] = dict(zip(map(label, values), (counts / counts.sum()).tolist(), strict=True))
        return found

    def _blocks(self, groups: Sequence[int]) -> list[tuple[int, int]]:
        """Each category that can be a cause, with each that can be an effect."""
        causes, effects = self._roles
        return [(first, second) for first in groups if first & causes for second in groups if second & effects]

    @functools.cached_property
    def _roles(self) -> list[int]:
        places = self._links.seen.places.items()
        return [sum(1 << at for thing, at in places if thing.domain != other) for other in ("effect", "cause")]

    @property
    def laws(self) -> list[dict[str, Any]]:
        """For each pair of categories and each outcome: each polarity's probability, and the strength given a link."""
        links, (groups, leaks), found = self._links, self._best, []
        for causes, effects in self._blocks(groups):
            laws = np.average([links.law(leak, causes, effects) for leak in range(len(leaks))], 0, leaks)
            for outcome, law in zip(self._description.outcomes, laws, strict=True):
                pair = {"cause": self._names[causes], "effect": self._names[effects] or None, "outcome": outcome}
                shares = dict(zip(POLARITIES, np.bincount(links.polarities, law).tolist(), strict=True))
                found.append(pair | shares | {"strength": float(law @ links.strengths / (law[1:].sum() or 1))})
        return found

    @functools.cached_property
    def _together(self) -> Reals:
        return together(self.belief.weights, [groups for groups, _ in self.belief.hypotheses], len(self._things))

    @functools.cached_property
    def _edges(self) -> Reals:
        """For each chain, outcome, cause and effect, the probability of a link."""
        links, size, share = self._links, len(self._things), self._description.exceptions
        places = defaultdict(list)
        for place, (groups, leak) in enumerate(self.belief.hypotheses):
            for block in self._blocks(groups):
                places[leak, block].append(place)
        outcomes = range(len(self._description.outcomes))
        tried = [np.array([links.linked(leak, outcome) for outcome in outcomes]) for leak in range(len(links.leaks))]
        edges, (first, second) = np.zeros((len(self.belief.weights), len(outcomes), size, size)), links.seen.pairs
        for (leak, block), where in places.items():
            law, inside = links.law(leak, *block), np.outer(*(members(group, size) for group in block))
            chances = inside * (1 - (1 - share) * law[:, :1, None] - share * links.prior[0])
            rows = inside[first, second]
            chances[:, first[rows], second[rows]] = np.einsum("opl,ol->op", tried[leak][:, rows], law)
            weights = self.belief.weights[:, where].sum(axis=1)
            for chain in np.flatnonzero(weights):
                edges[chain] += weights[chain] * chances
        return edges.clip(0, 1)

    def _by_edge(self, values: Reals) -> dict[str, float]:
        outcomes, things = self._description.outcomes, self._things
        causes, effects = map(self._members, self._roles)
        return {
            f"{things[cause].name}->{_effect(things[effect].name, outcome, len(outcomes))}": float(row[cause, effect])
            for outcome, row in zip(outcomes, values, strict=True)
            for cause in causes
            for effect in effects
            if cause != effect
        }

    @property
    def edges(self) -> dict[str, float]:
        """For each cause and effect among the objects, the probability that the one makes a difference to the other."""
        return self._by_edge(self._edges.mean(axis=0))

    @property
    def together(self) -> dict[str, dict[str, dict[str, float]]]:
        """For each domain, the probability that two of its objects are in one category."""
        shares = self._together.mean(axis=0).tolist()
        found: dict[str, dict[str, dict[str, float]]] = {}
        for (domain, name), row in zip(self._things, shares, strict=True):
            peers = {other.name: p for other, p in zip(self._things, row, strict=True) if other.domain == domain}
            if name:
                found.setdefault(f"{domain}s", {})[name] = peers
        return found

    def to_dict(self) -> dict[str, Any]:
        leaks = np.bincount([leak for _, leak in self.belief.hypotheses], self.belief.weights.mean(axis=0))
        return {
            "over": "categories",
            "categories": self.categories,
            "partition_probability": float(self._best[1].sum()),
            "laws": self.laws,
            "together": self.together,
            "edges": self.edges,
            "edge_errors": self._by_edge(error(self._edges)),
            "leak": dict(zip(map(label, self._links.leaks), leaks.tolist(), strict=False)),
        } | self.provenance(float(max(error(self._together).max(), error(self._edges).max())))

    def sheet(self) -> Sheet:
        facts, count = self.to_dict(), len(self._description.outcomes)
        rows = [
            [f"{law['cause']} -> {_effect(law['effect'], law['outcome'], count)}"]
            + [f"{law[key]:.3f}" for key in (*POLARITIES, "strength")]
            for law in facts["laws"]
        ]
        notes = [f"The first {_LAWS_SHOWN} of {len(rows):,} laws; to_dict() has them all."] * (len(rows) > _LAWS_SHOWN)
        notes += [f"{name}: {', '.join(one['members'])}{_typical(one)}." for name, one in facts["categories"].items()]
        notes += [
            f"These categories have probability {facts['partition_probability']:.3g}; questions use all the others too."
        ]
        header = ["law", *POLARITIES, "strength"]
        return Sheet("The likeliest categories, and their laws", header, rows[:_LAWS_SHOWN], [*notes, footer(facts)])

    def figure(self) -> "Figure":
        from simmel.views.learning.laws import categories_figure

        return categories_figure(self.categories, self.together, self.laws)


def _effect(name: str | None, outcome: str, outcomes: int) -> str:
    return outcome if not name else name if outcomes == 1 else f"{name}.{outcome}"


def _typical(category: dict[str, Any]) -> str:
    likeliest = {name: max(shares.items(), key=lambda item: item[1]) for name, shares in category["features"].items()}
    usual = [f"{name} {value}" for name, (value, share) in likeliest.items() if share > 0.5]
    return f" (mostly {', '.join(usual)})" if usual else ""
