"""The outcome under every intervention on the variables upstream of it, in one context.

It is one array with an axis for each variable. Along an axis the variable is first left free, then held at its actual
state, then changed to each other state. For a root the first two are the same, so they share a place. The clauses of
the Halpern-Pearl definitions, which range over subsets of variables, then take one pass along each axis.
"""

import functools
import math
from collections.abc import Callable, Collection, Mapping

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.expressions import Values
from simmel.core.structural import FREE, Equations
from simmel.queries.accounts.contexts import Cause, Verdict, averaged, causes_of, equations_of, outcome_of
from simmel.queries.accounts.inquiry import Inquiry, Judgment, Witness
from simmel.queries.accounts.subsets import along, summed

MOST_INTERVENTIONS = 20_000_000
"""In one context."""
MOST_IN_ALL = 400_000_000
"""Over all contexts."""
_CHANGE = 64
"""What a change costs in choosing a witness. Holding a variable costs 1, so the fewest changes always win."""


def check_size(interventions: int, variables: int, contexts: int) -> None:
    if interventions > MOST_INTERVENTIONS:
        raise SimmelError(
            f"the {variables:,} variables to search allow about 10^{math.log10(interventions):.1f} interventions, "
            f"past the limit of {MOST_INTERVENTIONS:,}. Merge some variables, or try necessity-sufficiency or 2017"
        )
    if interventions * contexts > MOST_IN_ALL:
        raise SimmelError(
            f"{interventions:,} interventions in each of {contexts:,} contexts pass the limit of {MOST_IN_ALL:,} in "
            f'all. Give more evidence, or method="sampling" with samples={MOST_IN_ALL // interventions}'
        )


class Contingencies:
    """One context, out of `count`. The effect *fails* if the target differs, or with a `contrast` takes that state."""

    def __init__(self, equations: Equations, noise: Values, contrast: int | None, count: int) -> None:
        self._equations, self._noise, self._contrast, self._count = equations, list(noise), contrast, count
        self.any_difference_fails = contrast is None or len(equations.target.labels) == 2
        world = equations.run(self._noise, {})
        self.names, self._effect = equations.upstream, int(world.outcome)
        self._actual = {name: int(state) for name, state in world.states.items()}
        self._held = {name: int(not equations.variables[name].is_root) for name in self.names}
        self._options = {
            name: [FREE] * self._held[name] + [self._actual[name], *self._others(name)] for name in self.names
        }

    def _others(self, name: str) -> list[int]:
        return [state for state in range(len(self._equations.variables[name].labels)) if state != self._actual[name]]

    def _fails(self, outcomes: Values) -> Values:
        differs = outcomes != self._effect
        return np.asarray(differs if self._contrast is None else differs & (outcomes == self._contrast))

    def admits(self, cause: Cause) -> bool:
        """Whether the cause happened (AC1), and each part of it has a path to the target."""
        return all(name in self._actual and state in (None, self._actual[name]) for name, state in cause.items())

    def but_for(self, name: str) -> Witness | None:
        """The witness, if changing this variable alone makes the effect fail. It needs no search."""
        others = np.array(self._others(name), np.int32)
        outcomes = self._equations.run(self._noise, {name: others}).outcome
        for place in np.flatnonzero(self._fails(outcomes)):
            return Witness(
                self._labelled({name: others[place]}), {}, {}, self._equations.target.labels[outcomes[place]]
            )
        return None

    @functools.cached_property
    def _outcomes(self) -> Values:
        shape = [len(options) for options in self._options.values()]
        check_size(math.prod(shape), len(shape), self._count)
        axes = np.meshgrid(*(np.array(o, np.int32) for o in self._options.values()), indexing="ij", sparse=True)
        return np.broadcast_to(
            self._equations.run(self._noise, dict(zip(self.names, axes, strict=True))).outcome, shape
        )

    @functools.cached_property
    def failures(self) -> Values:
        return self._fails(self._outcomes)

    @functools.cached_property
    def _successes(self) -> Values:
        return np.asarray(self._outcomes == self._effect)

    def witnesses(self, cause: Collection[str], *, updated: bool) -> Values:
        """The contingencies W = w that satisfy AC2 of the original or the updated definition."""
        held, axes = self._held, tuple(map(self.names.index, cause))
        any_state = tuple(slice(held[name] if name in cause else 0, None) for name in self.names)
        flips = np.asarray(self.failures[any_state].any(axes, keepdims=True))
        if not flips.any():
            return flips
        as_it_was = tuple(slice(held[name], held[name] + 1) if name in cause else slice(None) for name in self.names)
        holds = self._successes[as_it_was].copy()
        for axis, name in enumerate(self.names):
            settings = along(holds, axis)
            if updated and name not in cause:  # a member of W may be left free
                settings[1:] &= settings[:1].copy()
            if held[name] and name not in cause:  # a member of Z may be held
                settings[:1] &= settings[1:2]
        return np.asarray(flips & holds)

    def changed_sets(self, table: Values) -> Values:
        """The sets of variables that are changed in the table's true cells, as a family of `subsets`."""
        for axis, name in enumerate(self.names):
            if table.shape[axis] > 2 or (table.shape[axis] == 2 and self._held[name]):
                parts = np.split(table, [self._held[name] + 1], axis)
                table = np.concatenate([part.any(axis, keepdims=True) for part in parts], axis)
        return table

    def frozen_witnesses(self, cause: Collection[str]) -> Values:
        """The contingencies that satisfy AC2 of the modified definition, in which nothing else is changed."""
        cells = tuple(slice(held + 1, None) if name in cause else slice(held + 1) for name, held in self._held.items())
        return np.asarray(self.failures[cells].any(tuple(map(self.names.index, cause)), keepdims=True))

    def simplest(self, cause: Collection[str], witnesses: Values) -> Witness:
        """The witness that changes fewest variables, and of those, holds fewest."""
        costs = summed(
            [0 if not place else 1 if place == held else _CHANGE for place in range(length)]
            for held, length in zip(self._held.values(), witnesses.shape, strict=True)
        )
        best = np.unravel_index(np.where(witnesses, costs, np.iinfo(costs.dtype).max).argmin(), witnesses.shape)
        places = dict(zip(self.names, map(int, best), strict=True))
        cells = tuple(slice(self._held[name], None) if name in cause else place for name, place in places.items())
        for name, place in zip(sorted(cause, key=self.names.index), np.argwhere(self.failures[cells])[-1], strict=True):
            places[name] = self._held[name] + int(place)
        states = {name: self._options[name][place] for name, place in places.items() if place or name in cause}
        rest = {name: state for name, state in states.items() if name not in cause}
        return Witness(
            self._labelled({name: states[name] for name in cause}),
            self._labelled({name: state for name, state in rest.items() if state != self._actual[name]}),
            self._labelled({name: state for name, state in rest.items() if state == self._actual[name]}),
            self._equations.target.labels[self._outcomes[tuple(places.values())]],
        )

    def _labelled(self, states: Mapping[str, int]) -> dict[str, str]:
        return {name: self._equations.variables[name].labels[state] for name, state in states.items()}


def search(
    inquiry: Inquiry,
    judge_in: Callable[[Contingencies], Callable[[Cause], Verdict]],
    score: str,
    *,
    conjunctions: bool = False,
) -> Judgment:
    """Judge the candidates by the contingencies of each context."""
    equations = equations_of(inquiry)
    causes = causes_of(inquiry, equations, conjunctions=conjunctions)
    contexts = equations.contexts(inquiry.question.sampling)
    with located("contrast"):
        contrast = None if inquiry.contrast is None else equations.target.find(inquiry.contrast)
        label = None if contrast is None else equations.target.labels[contrast]
        if label is not None and math.isclose(outcome_of(equations, contexts).distribution[label], 1):
            raise SimmelError(f"{label} is what happened; name a value that the target could have had instead")

    def judge_by_name(noise: Values) -> Callable[[str], Verdict]:
        judge = judge_in(Contingencies(equations, noise, contrast, len(contexts.weights)))
        return lambda candidate: judge(causes[candidate])

    return averaged(equations, contexts, causes, judge_by_name, score)._replace(settings={"contrast": label})
