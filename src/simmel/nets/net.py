"""The net model kind."""

import copy
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from simmel.core.errors import ImpossibleError, located
from simmel.core.estimates import Estimate, ExactRows
from simmel.core.interventions import Intervention, is_blank, is_nested
from simmel.core.model import Evidence, Quantity, Sampling
from simmel.core.schema import validated
from simmel.nets.asking import Reading, fixed_states
from simmel.nets.contraction import Reals
from simmel.nets.description import Description
from simmel.nets.exact import Eliminator, Query
from simmel.nets.marginals import Marginal
from simmel.nets.mechanisms import build, parents_of
from simmel.nets.situation import Observed
from simmel.nets.states import States

_READINGS_KEPT = 256


@dataclass
class Forecast(Marginal):
    """A marginal of the net itself, with the question that it answers."""

    net: "Net"
    target: str
    see: Evidence
    intervention: Intervention


@dataclass
class _Sibling(Forecast):
    """One of several forecasts under the same evidence. `together` finds the weights of all their nodes at once."""

    together: Callable[[], dict[int, Reals] | None]

    def solve(self, sampling: Sampling) -> Estimate:
        found = None if sampling.method == "sampling" else self.together()
        return (
            super().solve(sampling) if found is None else Estimate.of(self.states.values, found[self.kept[0]].tolist())
        )


class Net:
    """A causal Bayes net. `simmel.load` makes one from a file or a mapping.

    Attributes:
        parents: for each variable, in the file's order, those that its mechanism names.
    """

    kind = "net"
    methods = ("exact", "sampling")

    def __init__(self, content: Mapping[str, Any], path: Path | None = None) -> None:
        self.source = None if path is None else str(path)
        self.content = copy.deepcopy(dict(content)) if path is None else content
        self.description = validated(Description, self.content)
        self.target, self.parameters = self.description.target, self.description.parameters
        self.parents = parents_of(self.description)
        self.graph = build(self.description, self.parents)
        self._readings: dict[tuple[str | None, ...], tuple[Reading, Eliminator]] = {}
        Reading(self.graph, self.parameters, self.target, ())

    def __repr__(self) -> str:
        return f"<net of {len(self.parents)} variables and {sum(map(len, self.parents.values()))} links>"

    def states(self, name: str) -> States:
        return self.graph.nodes[self.graph.find(name)].states

    def with_parameters(self, do: Mapping[str, Any]) -> "Net":
        """The net with those of these values that are parameters. It is this very net if none changes."""
        new = {name: do[name] for name, value in self.parameters.items() if name in do and do[name] != value}
        if not new:
            return self
        with located("do"):
            return Net({**self.content, "parameters": self.parameters | new})

    def forecast(self, target: str, see: Evidence, intervention: Intervention) -> Marginal:
        if _spans_worlds(intervention):
            return Observed(self, see, None, afterwards=True).imagine(target, intervention)
        net, fixed = self._intervened(intervention)
        reading, eliminator = net._read(target, see)
        seen = reading.evidence(see)
        for node in fixed.keys() & seen.keys() if fixed else ():
            if seen.pop(node) != fixed[node]:
                raise ImpossibleError
        return Forecast(reading.graph, eliminator, reading.kept, seen, fixed, self, target, see, intervention)

    def foresee(self, target: str, see: Evidence, intervention: Intervention) -> Marginal | None:
        """Evidence that the intervention cannot change is the same before it and after, so one world is enough."""
        if _spans_worlds(intervention) or intervention.do.keys() & self.parameters.keys():
            return None
        reading, _ = self._read(target, see)
        if self._intervened(intervention)[1].keys() & reading.graph.ancestors(reading.seen):
            return None
        return self.forecast(target, see, intervention)

    def forecast_rows(self, target: str, see: Evidence, intervention: Intervention, count: int) -> ExactRows | None:
        """All rows with one plan, and each distinct row once."""
        if _spans_worlds(intervention):
            return None
        net, fixed = self._intervened(intervention)
        reading, eliminator = net._read(target, see)
        columns = {}
        for node, (name, values) in zip(reading.seen, see.items(), strict=True):
            if (column := _column(reading.graph.nodes[node].states, name, values, count)) is None:
                return None
            columns[node] = column
        for node in fixed.keys() & columns.keys():
            for row in np.flatnonzero(columns.pop(node) != fixed[node]):
                raise ImpossibleError.in_row(int(row))
        rows = np.column_stack([*columns.values()]) if columns else np.zeros((count, 0), np.int64)
        first, which = _distinct(rows)
        marginal = Marginal(reading.graph, eliminator, reading.kept, dict.fromkeys(columns, 0), fixed)
        try:
            weights = marginal.probabilities(rows[first])
        except ImpossibleError as error:
            raise ImpossibleError.in_row(int(first[error.row])) from None
        if weights is None:
            return None
        return ExactRows(marginal.states.values, (weights / weights.sum(axis=1, keepdims=True))[which])

    def posterior(
        self, targets: Sequence[str] | None, see: Evidence, intervention: Intervention
    ) -> dict[str, Quantity]:
        """Each target's own distribution. Several variables share one pass through the net, if that is affordable."""
        if targets is None:
            given = {*see, *intervention.do, *intervention.remove}
            targets = [name for name in self.parents if name not in given]
        forecasts = {name: self.forecast(name, see, intervention) for name in targets}
        plain = {
            one.kept[0]: one
            for name, one in forecasts.items()
            if isinstance(one, Forecast) and name in self.parents and name not in see and one.kept[0] not in one.set
        }
        if len(plain) < 2:
            return dict(forecasts)
        one = next(iter(plain.values()))
        query, states = Query(tuple(plain), tuple(one.seen), tuple(one.set)), [*one.seen.values(), *one.set.values()]
        together = functools.cache(functools.partial(one.eliminator.marginals, query, states))
        return {**forecasts, **{each.target: _Sibling(**vars(each), together=together) for each in plain.values()}}

    def situation(self, see: Evidence, assume: str | None) -> Observed:
        return Observed(self, see, assume)

    def _intervened(self, intervention: Intervention) -> tuple["Net", dict[int, int]]:
        if not intervention:
            return self, {}
        net = self.with_parameters(intervention.do)
        return net, fixed_states(net.graph, self.parameters, intervention)

    @functools.cached_property
    def _eliminator(self) -> Eliminator:
        return Eliminator(self.graph)

    def _read(self, target: str, see: Evidence) -> tuple[Reading, Eliminator]:
        if (found := self._readings.get(key := (target, *see))) is None:
            if len(self._readings) >= _READINGS_KEPT:
                self._readings.clear()
            reading = Reading(self.graph, self.parameters, target, tuple(see))
            found = reading, self._eliminator if reading.graph is self.graph else Eliminator(reading.graph)
            self._readings[key] = found
        return found


def _spans_worlds(intervention: Intervention) -> bool:
    return bool(intervention.change) or any(map(is_nested, intervention.do.values()))


def _column(states: States, name: str, values: Any, count: int) -> np.ndarray | None:
    """The states of one variable in each row of evidence, or None if some row has a blank."""
    if not isinstance(values, list):
        with located("see"):
            return np.full(count, states.index(values, name))
    try:
        return np.fromiter(map(states.spellings.__getitem__, values), np.int64, count)
    except (KeyError, TypeError):
        if any(map(is_blank, values)):
            return None
        for row, value in enumerate(values, start=1):
            with located(f"row {row}: see"):
                states.index(value, name)
        raise


def _distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each distinct row, in order, and which of those each row is."""
    keys = np.zeros(len(rows), np.int64)
    for column in rows.T:
        if keys.max() >= 2**48:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * (column.max() + 1) + column
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    order = first.argsort()
    return first[order], order.argsort()[which]
