"""The laws that were found, and what they predict."""

import functools
import itertools
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core.errors import unknown
from simmel.core.estimates import label
from simmel.core.expressions import Term
from simmel.core.model import Sampling
from simmel.core.reports import Sheet
from simmel.induction.laws.beliefs import error
from simmel.induction.laws.features import Indices, Reals
from simmel.induction.laws.grammars.search import Found
from simmel.induction.laws.grammars.trials import Trials
from simmel.induction.laws.partitions import group_shares, together
from simmel.induction.laws.questions import Domains, Learned, Reading
from simmel.induction.structures.families import members_of
from simmel.queries.asking import footer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from simmel.induction.laws.grammars.theory import Theory

_LAW, _RESULT = Term("law"), Term("result")
_SHOWN, _KEPT = 10, 100
_CHUNK = 2_000_000


class LearnedLaws(Learned):
    """If laws are local, a law's probability is that of its holding in one of the trials, picked at random."""

    definition = "P(law | data), with a grammar's prior; laws that allow the same results everywhere count as one"

    def __init__(self, theory: "Theory", trials: Trials, found: Found, sampling: Sampling) -> None:
        super().__init__(theory, [trials.counts], found.belief, sampling)
        self._grammar, self._trials, self._found, self._space = theory.grammar, trials, found, trials.space
        self._groups, self._shares = group_shares(found.belief.weights, found.belief.hypotheses)
        self._sizes = np.array([group.trials.bit_count() for group in self._groups])

    def _text(self, law: int) -> str:
        return self._grammar.text(self._found.laws.sentences[law])

    @functools.cached_property
    def _posterior(self) -> Reals:
        """A row for each chain."""
        return self._found.spread(self._groups, (self._shares * self._sizes / self._trials.size).T).T

    @functools.cached_property
    def _ranking(self) -> Indices:
        return np.argsort(-self._posterior.mean(axis=0), kind="stable")

    @functools.cached_property
    def _names(self) -> Reading:
        """The likeliest laws by their text, and the rest as one."""
        return Reading((_LAW,), np.array([*map(self._text, self._ranking[:_KEPT]), "another"][: len(self._ranking)]))

    @property
    def laws(self) -> dict[str, float]:
        """The likeliest laws, up to a hundred, with their probabilities."""
        shares = self._posterior.mean(axis=0)
        return {self._text(law): float(shares[law]) for law in self._ranking[:_KEPT] if shares[law]}

    @property
    def categories(self) -> list[dict[str, Any]]:
        """For local laws, the groups of trials in the likeliest partition, each with its likeliest law."""
        keys = [(tuple(group.trials for group in groups),) for groups in self.belief.hypotheses]
        partitions, shares = group_shares(self.belief.weights, keys)
        found = []
        for trials in sorted(filter(None, partitions[shares.sum(axis=0).argmax()]), key=members_of):
            weights = self._shares.sum(axis=0) * [group.trials == trials for group in self._groups]
            laws = self._found.spread(self._groups, weights[:, None] / weights.sum())[:, 0]
            spelled = list(map(self._trials.spelled, members_of(trials)))
            found.append({"trials": spelled, "law": self._text(int(laws.argmax())), "probability": float(laws.max())})
        return found

    def reading(self, term: Term) -> Reading:
        features, outputs = self._space.features, self._space.outputs
        if term == _LAW:
            return self._names
        if term == _RESULT:
            spelled = ([f"{output.attribute}={label(value)}" for value in features[output]] for output in outputs)
            texts = np.array([", ".join(parts) for parts in itertools.product(*spelled)])
            return Reading(tuple(outputs), texts.reshape([len(features[output]) for output in outputs]))
        if term not in features:
            raise unknown("name", str(term), ["law", "result", *map(str, features)])
        return Reading((term,), np.array(features[term]), term not in outputs)

    def joint(self, domains: Domains, done: Collection[Any]) -> Iterator[tuple[Reals, Reals]]:
        space, inputs = self._space, len(self._space.inputs)
        axes = {_LAW: np.arange(len(self._names.values) if _LAW in domains else 1)}
        axes |= {term: np.arange(len(values)) for term, values in space.features.items()}
        settings = [domains.get(term, axes[term]) for term in space.inputs]
        grid = [column.ravel() for column in np.meshgrid(*settings, indexing="ij")]
        situations = np.ravel_multi_index(grid, space.shape[:inputs])
        seats = self._seats(grid, done)
        for chain, shares in zip(np.eye(len(self._shares)), self._shares, strict=True):
            weights = self._found.spread(self._groups, seats * shares[:, None])
            table = self._by_law(weights, situations, len(axes[_LAW]))
            table = table.reshape(-1, *map(len, settings), *space.shape[inputs:])
            for axis, term in enumerate(axes):
                if term in domains and term not in space.inputs:
                    table = table.take(domains[term], axis)
            kept = [list(axes).index(term) for term in domains]
            yield chain, np.moveaxis(table, kept, range(len(kept))).sum(axis=tuple(range(len(kept), len(axes))))

    def _seats(self, grid: list[Indices], done: Collection[Any]) -> Reals:
        """How much each group draws a new trial in each situation. Features that were set say nothing about that."""
        trials, seats = self._trials, np.ones((len(self._groups), len(grid[0])))
        if trials.local is None:
            return seats
        seats *= np.where(self._sizes, self._sizes, trials.local.concentration)[:, None]
        inside = np.array([trials.members(group.trials) for group in self._groups])
        for feature, (term, values) in enumerate(zip(self._space.inputs, grid, strict=True)):
            if term not in done:
                counts = trials.features.smoothed(inside, feature)
                seats *= (counts[:, values] / counts.sum(axis=1, keepdims=True)) ** trials.attention[feature]
        return seats

    def _by_law(self, weights: Reals, situations: Indices, names: int) -> Reals:
        """The weight of each situation and result: in all, or for each of the laws' names."""
        table = np.zeros((names, len(situations), self._space.results))
        laws = self._ranking if names > 1 else np.flatnonzero(weights.any(axis=1))
        edges = [*range(names), *range(names - 1, len(laws), 1 + _CHUNK // table[0].size)[1:], len(laws)]
        for start, stop in itertools.pairwise(edges):
            chances = self._space.chances(self._found.laws.allowed[np.ix_(laws[start:stop], situations)])
            table[min(start, names - 1)] += np.einsum("ls,lsr->sr", weights[laws[start:stop]], chances)
        return table

    def _together(self) -> Reals:
        partitions = [[group.trials for group in groups] for groups in self.belief.hypotheses]
        return np.asarray(together(self.belief.weights, partitions, self._trials.size).mean(axis=0))

    def to_dict(self) -> dict[str, Any]:
        errors, laws = error(self._posterior)[self._ranking], self.laws
        facts: dict[str, Any] = {
            "over": "laws",
            "scope": "local" if self._trials.local else "universal",
            "laws": laws,
            "law_errors": dict(zip(laws, errors.tolist(), strict=False)),
            "distinct_laws": len(self._ranking),
        }
        if self._trials.local:
            trials = list(map(self._trials.spelled, range(self._trials.size)))
            facts |= {"categories": self.categories, "trials": trials, "together": self._together().tolist()}
        return facts | self.provenance(float(errors.max()))

    def sheet(self) -> Sheet:
        facts, sampled = self.to_dict(), bool(self.belief.samples)
        shown = list(facts["laws"].items())[:_SHOWN]
        rows = [[law, f"{p:.4g}", *[f"{facts['law_errors'][law]:.2g}"] * sampled] for law, p in shown]
        rest = max(0.0, 1 - sum(p for _, p in shown))
        notes = [f"{facts['distinct_laws'] - len(rows):,} other laws share {rest:.3g}."] * (
            facts["distinct_laws"] > len(rows)
        )
        notes += [
            f"Category {number}, with {len(one['trials'])} of the trials: {one['law']} ({one['probability']:.2g})."
            for number, one in enumerate(facts.get("categories", ()), 1)
        ]
        header = ["law", "probability", *["standard error"] * sampled]
        return Sheet(f"The likeliest {facts['scope']} laws", header, rows, [*notes, footer(facts)])

    def figure(self) -> "Figure":
        from simmel.views.learning.laws import laws_figure

        return laws_figure(self.to_dict())
