"""Rivals may list their variables in other orders and posit other hidden causes. This brings them onto one list."""

import dataclasses
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.priors import Reals
from simmel.induction.graphs.beliefs import Belief, Hypotheses
from simmel.induction.graphs.cases import Cases
from simmel.induction.graphs.models import Ints, Models, has


def _moved(masks: Ints, old: Sequence[str], new: Sequence[str]) -> Ints:
    return sum(((masks >> old.index(name) & 1) << place for place, name in enumerate(new) if name in old), 0 * masks)


def moved_cases(cases: Cases, old: Sequence[str], new: Sequence[str]) -> Cases:
    if old == new:
        return cases
    for index, name in enumerate(old):
        if name not in new and not has(cases.unknown, index).all():
            raise SimmelError(f"data: they give values of {name}, which not every rival has")
    on, gaps, fixed = (_moved(masks, old, new) for masks in (cases.on, cases.unknown, cases.fixed))
    return Cases(on, gaps, fixed, cases.counts)


class Renamed(Belief):
    """A belief on a longer list of variables, which has its own in the same order. The others are never on."""

    def __init__(self, inner: Belief, old: Sequence[str], new: Sequence[str]) -> None:
        self._inner, self._old, self._new = inner, old, new
        self._places = np.array([new.index(name) for name in old])
        self.log_evidence, self.accuracy = inner.log_evidence, inner.accuracy

    def _rows(self, values: np.ndarray) -> np.ndarray:
        found = np.zeros((*values.shape[:-1], len(self._new)), values.dtype)
        found[..., self._places] = values
        return found

    def _matrices(self, values: Reals) -> Reals:
        return self._rows(self._rows(values).swapaxes(-1, -2)).swapaxes(-1, -2)

    def _graphs(self, graphs: Ints) -> Ints:
        return self._rows(_moved(graphs, self._old, self._new))

    def _models(self, models: Models) -> Models:
        graphs: dict[str, Any] = {key: self._graphs(getattr(models, key)) for key in ("parents", "preventers")}
        rows = {key: self._rows(getattr(models, key)) for key in ("forms", "leaks", "starts")}
        return dataclasses.replace(models, strengths=self._matrices(models.strengths), **graphs, **rows)

    def _hypotheses(self, own: Hypotheses | None) -> Hypotheses | None:
        return None if own is None else Hypotheses(self._models(own.models), own.log_weights)

    @cached_property
    def edges(self) -> Reals:
        return self._matrices(self._inner.edges)

    @property
    def errors(self) -> Reals:
        return self._matrices(self._inner.errors)

    @property
    def moments(self) -> Reals:
        found, self.moments_are_drawn = self._matrices(self._inner.moments), self._inner.moments_are_drawn
        return found

    @property
    def listed(self) -> Hypotheses | None:
        return self._hypotheses(self._inner.listed)

    @property
    def averaged(self) -> Hypotheses | None:
        return self._hypotheses(self._inner.averaged)

    def draw(self, seed: int, samples: range) -> Models:
        return self._models(self._inner.draw(seed, samples))

    def graphs(self, most: int) -> tuple[Ints, Reals]:
        graphs, chances = self._inner.graphs(most)
        return self._graphs(graphs), chances

    def probability(self, graphs: Ints) -> Reals:
        own = _moved(graphs[:, self._places], self._new, self._old)
        return np.asarray(self._inner.probability(own) * (self._graphs(own) == graphs).all(axis=1))
