"""The terms that effects are made of: a variable's states, and what an outcome would be in some world."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

from simmel.core.errors import ImpossibleError, NotIdentifiedError, SimmelError
from simmel.core.estimates import Estimate, label
from simmel.core.estimation import estimate
from simmel.core.interventions import NOTHING, Intervention
from simmel.core.model import Comparable, Evidence, Model, Quantity, Sampling, Situation
from simmel.core.randomness import stream
from simmel.queries.intervals import Interval, mean_limits


class State(NamedTuple):
    """A variable or an expression, and one of its values."""

    name: str
    value: Any

    @property
    def label(self) -> str:
        return label(self.value)

    def __str__(self) -> str:
        return f"{self.name}={self.label}"


class Worlds:
    """Asks a model about the cases that agree with `see`. Each term is found once, from random numbers of its own."""

    def __init__(self, model: Model, see: Evidence, assume: str | None, sampling: Sampling) -> None:
        self.model, self._see, self._assume, self._sampling = model, see, assume, sampling
        self.estimates: dict[str, Estimate] = {}

    def _estimate(self, key: str, quantity: Callable[[], Quantity]) -> Estimate:
        if key not in self.estimates:
            sampling = self._sampling._replace(seed=stream(self._sampling.seed, key))
            (self.estimates[key],) = estimate([quantity()], sampling)
        return self.estimates[key]

    def situation(self, *given: State) -> Situation:
        return self.model.situation({**self._see, **dict(given)}, self._assume)

    def forecast(self, name: str, intervention: Intervention = NOTHING) -> Estimate:
        """With no evidence, so that every state shows."""
        return self._estimate(f"{name} after {intervention}", lambda: self.model.forecast(name, {}, intervention))

    def states(self, name: str) -> list[Any]:
        """Empty for a continuous variable."""
        found = self.forecast(name)
        if found.mean is not None:
            return [int(text) if text.lstrip("-").isdigit() else float(text) for text in found.distribution]
        return [True, False] if set(found.distribution) <= {"true", "false"} else list(found.distribution)

    def reading(self, name: str, intervention: Intervention) -> Any:
        """The state that an intervention on a variable is seen to give it, or None if there is no one such state."""
        try:
            shares, states = self.forecast(name, intervention).distribution, self.states(name)
        except SimmelError:
            return None
        return next((state for state in states if shares.get(label(state)) == 1), None)

    def present_and_absent(self, name: str) -> tuple[Any, Any] | None:
        """The states of a variable that has two, if it is clear which is the absent one."""
        states = self.states(name)
        if len(states) != 2 or not (self.forecast(name).is_exact or self.forecast(name).mean is None):
            return None
        if set(states) == {0, 1}:
            return max(states), min(states)
        absent = self.reading(name, Intervention(remove=name))
        return None if absent is None else (states[1 - states.index(absent)], absent)

    def imagined(self, name: str, intervention: Intervention, *given: State) -> Estimate:
        key = f"{name} under {intervention} given {', '.join(map(str, given))}"
        return self._estimate(key, lambda: self.situation(*given).imagine(name, intervention))

    def chance(self, state: State, intervention: Intervention = NOTHING, *given: State) -> Interval:
        return _chance(lambda: self.imagined(state.name, intervention, *given), state.label)

    def mean(self, name: str, intervention: Intervention, *given: State) -> Interval:
        try:
            found = self.imagined(name, intervention, *given)
        except NotIdentifiedError as error:
            bounds = {float(value): limits for value, limits in (error.bounds or {}).items()}
            low, high = mean_limits(bounds) if bounds else (-math.inf, math.inf)
            return Interval(low, high, 0, frozenset(error.variables))
        return Interval.at(cast(float, found.mean), found.standard_error)

    def chance_of_differing(self, name: str, first: Intervention, second: Intervention) -> Interval | None:
        """None if the model cannot compare two imagined worlds."""
        if not isinstance(situation := self.situation(), Comparable):
            return None
        key = f"{name} under {first} against {second}"
        return _chance(lambda: self._estimate(key, lambda: situation.compare(name, first, second)), "true")

    def share(self, *states: State) -> Interval:
        """The probability that all of these actually hold."""
        share = Interval.at(1)
        for count, state in enumerate(states):
            if share.high:
                try:
                    share *= self.chance(state, NOTHING, *states[:count])
                except ImpossibleError:  # so rare that these samples missed what the last ones met
                    share = Interval.at(0, share.high)
        return share


def _chance(find: Callable[[], Estimate], value: str) -> Interval:
    try:
        found = find()
    except NotIdentifiedError as error:
        low, high = (error.bounds or {}).get(value, (0, 1))
        return Interval(low, high, 0, frozenset(error.variables))
    return Interval.at(found.distribution.get(value, 0.0), found.error(value))
