"""What can be asked about learned categories, and the joint distribution of what was asked."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, unknown
from simmel.core.expressions import Term
from simmel.induction.laws.beliefs import Belief
from simmel.induction.laws.categories.description import NEW, QUESTIONS, ROLES, Thing
from simmel.induction.laws.categories.likelihood import POLARITIES, Likelihood
from simmel.induction.laws.features import MISSING, Reals
from simmel.induction.laws.partitions import Sorting, members
from simmel.induction.laws.questions import Domains, Reading
from simmel.induction.structures.families import members_of

_TRUTHS = np.array([False, True])


class Variable(NamedTuple):
    """`column` says which feature or outcome. `trial` tells repeated trials apart."""

    kind: str
    objects: tuple[int, ...]
    column: int = 0
    trial: Any = 1


class Terms:
    """The new objects are numbered after those in the data."""

    def __init__(self, likelihood: Likelihood) -> None:
        self._likelihood, self._description, self._seen = likelihood, likelihood.description, likelihood.seen
        self._known = len(self._seen.things)
        new = [Thing(self._description.domain(role), name) for name, role in NEW.items()]
        self._things = [*self._seen.things, *new[: 1 + self._seen.has_effects]]

    def reading(self, term: Term) -> Reading:
        features, outcomes = [name for _, name in self._description.columns], self._description.outcomes
        if term.attribute is not None:
            return self._feature(term.name, term.attribute)
        arguments = [value if isinstance(value, str) else f"{value:.12g}" for value in term.arguments or ()]
        if term.name in outcomes:
            pair, rest = self._pair(term, arguments if term.arguments is not None else ["new"], "a trial's number")
            if rest and not rest[0].isdecimal():
                raise SimmelError(f"{term}: {rest[0]!r} is not a trial's number")
            return Reading((Variable("trial", pair, outcomes.index(term.name), int(rest[0]) if rest else 1),), _TRUTHS)
        if term.name in ("law", "strength"):
            return self._link(term, *self._pair(term, arguments, "an outcome"))
        if term.name not in (*features, *QUESTIONS):
            raise unknown("name", term.name, [*outcomes, *QUESTIONS, *(f"new.{name}" for name in features)])
        if len(arguments) != 1 + (term.name == "same"):
            raise SimmelError(f"{term}: write {term.name}({'new, OTHER' if term.name == 'same' else 'new'})")
        if term.name in features:
            return self._feature(arguments[0], term.name)
        objects = tuple(map(self._object, arguments))
        if term.name == "same":
            return Reading((Variable("same", objects),), _TRUTHS)
        return Reading((Variable("category", objects),), np.array([*self._peers(objects[0]).values(), "new"]))

    def _peers(self, item: int) -> dict[int, str]:
        domain = self._things[item].domain
        return {place: thing.name for thing, place in self._seen.places.items() if thing.domain == domain}

    def _object(self, name: str, domain: str | None = None) -> int:
        fitting = [(thing.name, place) for place, thing in enumerate(self._things) if domain in (None, thing.domain)]
        places = [place for other, place in fitting if other == name]
        if not places:
            raise unknown(domain or "object", name, [other for other, _ in fitting if other])
        if len(places) > 1:
            raise SimmelError(f"{name!r} names both a cause and an effect; rename one, or use [objects] in the theory")
        return places[0]

    def _pair(self, term: Term, arguments: list[str], extra: str) -> tuple[tuple[int, ...], list[str]]:
        roles = ROLES if self._seen.has_effects else ROLES[:1]
        if not len(roles) <= len(arguments) <= len(roles) + 1:
            raise SimmelError(f"{term}: write {term.name}({', '.join(roles).upper()}), with {extra} last if needed")
        names = arguments if self._seen.has_effects else [arguments[0], ""]
        pair = (self._object(name, self._description.domain(role)) for name, role in zip(names, ROLES, strict=False))
        return tuple(pair), arguments[len(roles) :]

    def _link(self, term: Term, pair: tuple[int, ...], rest: list[str]) -> Reading:
        outcomes, links = self._description.outcomes, self._likelihood
        if not rest and len(outcomes) > 1:
            raise SimmelError(f"{term}: name the outcome last, one of {', '.join(outcomes)}")
        if rest and rest[0] not in outcomes:
            raise unknown("outcome", rest[0], outcomes)
        values = np.array(POLARITIES)[links.polarities] if term.name == "law" else links.strengths
        return Reading((Variable("link", pair, outcomes.index(rest[0]) if rest else 0),), values)

    def _feature(self, name: str, feature: str) -> Reading:
        columns, item = self._description.columns, self._object(name)
        if (key := (self._things[item].domain, feature)) not in columns:
            raise unknown(f"feature of {name}:", feature, [other for domain, other in columns if domain == key[0]])
        return Reading((Variable("feature", (item,), list(columns).index(key)),), np.array(columns[key]), True)

    def joint(self, belief: Belief[Sorting], domains: Domains, done: Collection[Any]) -> Iterator[tuple[Reals, Reals]]:
        """Partitions that agree on the categories of the objects asked about give one table."""
        objects = sorted({item for variable in domains for item in variable.objects})
        sources: dict[tuple[int, tuple[int, ...]], list[tuple[int, float]]] = defaultdict(list)
        for place in np.flatnonzero(belief.weights.any(axis=0)).tolist():
            groups, leak = belief.hypotheses[place]
            for homes, chance in self._seatings(groups, objects):
                sources[leak, homes].append((place, chance))
        grids = dict(zip(domains, np.ix_(*domains.values()), strict=True))
        grids = {variable: grid for variable, grid in grids.items() if variable not in done}
        for (leak, homes), parts in sources.items():
            places, chances = zip(*parts, strict=True)
            table = self._table(leak, dict(zip(objects, homes, strict=True)), grids)
            yield belief.weights[:, places] @ chances, table

    def _seatings(self, groups: Sequence[int], objects: list[int]) -> Iterator[tuple[tuple[int, ...], float]]:
        """The category of each object, for each way in which the restaurant could seat the new ones."""
        alpha, ways = self._description.concentration, [(tuple(groups), 1.0)]
        for item in (item for item in objects if item >= self._known):
            domain = sum(1 << at for at, thing in enumerate(self._things) if thing.domain == self._things[item].domain)
            ways, before = [], ways
            for seated, chance in before:
                sizes = {group: float(group.bit_count()) for group in seated if group & domain} | {0: alpha}
                chance /= sum(sizes.values())
                ways += [
                    ((group | 1 << item, *(g for g in seated if g != group)), chance * n) for group, n in sizes.items()
                ]
        for seated, chance in ways:
            yield tuple(next(group for group in seated if group >> item & 1) for item in objects), chance

    def _table(self, leak: int, homes: dict[int, int], grids: dict[Variable, Any]) -> Reals:
        table: Any = np.ones(())
        drawn: dict[tuple[int, int], list[Any]] = defaultdict(list)
        blocks: dict[tuple[int, int, int], list[Variable]] = defaultdict(list)
        for variable, grid in grids.items():
            home, last = homes[variable.objects[0]], homes[variable.objects[-1]]
            if variable.kind == "same":
                table = table * (grid == (home == last))
            elif variable.kind == "category":
                peers = list(self._peers(variable.objects[0]))
                first = members_of(home)[0]
                table = table * (grid == (peers.index(first) if first < self._known else len(peers)))
            elif variable.kind == "feature":
                table = table * self._feature_chances(variable, home, grid, drawn[home, variable.column])
            else:
                blocks[home, last, variable.column].append(variable)
        for (causes, effects, outcome), variables in blocks.items():
            law = self._likelihood.law(leak, causes, effects)[outcome]
            table = table * (self._given_law(leak, {variable: grids[variable] for variable in variables}) @ law)
        return np.asarray(table)

    def _feature_chances(self, variable: Variable, home: int, grid: Any, drawn: list[Any]) -> Any:
        """Draws from one category's urn: each adds to the counts for the next."""
        item, features = variable.objects[0], self._likelihood.features
        if item < self._known and (value := features.values[item, variable.column]) != MISSING:
            return grid == value
        counts = features.smoothed(members(home, self._known), variable.column)
        chances = (counts[grid] + sum(grid == earlier for earlier in drawn)) / (counts.sum() + len(drawn))
        drawn.append(grid)
        return chances

    def _given_law(self, leak: int, grids: dict[Variable, Any]) -> Any:
        """The chance of the trials and links within one pair of categories, with a last axis for their law."""
        rates, table = self._likelihood.rates[leak], np.ones(1)
        tells = {"trial": np.array([1 - rates, rates]), "link": np.eye(len(rates))}
        for (pair, outcome), variables in itertools.groupby(sorted(grids, key=_link_of), _link_of):
            given_link = np.ones(1)
            for variable in variables:
                given_link = given_link * tells[variable.kind][grids[variable]]
            table = table * (given_link @ self._likelihood.link(leak, pair[0], pair[1], outcome).T)
        return table


def _link_of(variable: Variable) -> tuple[tuple[int, ...], int]:
    return variable.objects, variable.column
