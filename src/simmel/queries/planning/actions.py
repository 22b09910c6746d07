"""The actions that a plan chooses among, however they were given, and what each costs."""

import functools
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.expressions import parse
from simmel.core.interventions import NOTHING, Intervention, spell
from simmel.core.schema import Planning, number
from simmel.queries.planning.spaces import Dimension, Space, Values

MOST_ACTIONS = 1_000_000
LISTED = "action"
"""The name of the one dimension of a list of actions."""
_PARTS = ("do", "remove", "change", "amount", "time", "noise")

Points = NDArray[np.float64]
"""A row for each action, and a column for each dimension."""


class Action(NamedTuple):
    """`values` are its place in the space. An action from a list has a `name` instead, and the values that it sets."""

    intervention: Intervention
    values: Values
    cost: float
    name: str | None = None

    @property
    def label(self) -> str:
        return self.name or spell({name: _rounded(value) for name, value in self.values.items()})


def _rounded(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_rounded, value))
    return float(f"{value:.5g}") if isinstance(value, float) else value


def _name(action: Intervention) -> str:
    return str(action.revalued({name: _rounded(value) for name, value in action.do.items()}))


@dataclass(frozen=True)
class Menu:
    """A `Space`, or a list of actions seen as one choice among their names."""

    space: Space
    listed: Sequence[Intervention] = ()
    cost: Any = None

    @property
    def dimensions(self) -> tuple[Dimension, ...]:
        return self.space.dimensions

    @functools.cached_property
    def continuous(self) -> NDArray[np.bool_]:
        return np.array([not dimension.options for dimension in self.dimensions])

    @property
    def has_ranges(self) -> bool:
        return self.space.size == math.inf

    def actions(self, points: Points) -> list[Action]:
        if self.listed:
            return [self._all_listed[index] for index in points[:, 0].astype(int).tolist()]
        values = list(map(self.space.values, points.tolist()))
        return list(map(Action, self.space.interventions(values), values, self._costs(values)))

    def costs(self, points: Points) -> Points:
        return np.array([own.cost for own in self.actions(points)])

    def point(self, values: Values) -> Points:
        """Where in a space the action with these values is."""
        return np.array([own.coordinate(values[own.name]) for own in self.dimensions], float)

    @functools.cached_property
    def _all_listed(self) -> list[Action]:
        names, values = self.dimensions[0].options, [action.do for action in self.listed]
        return list(map(Action, self.listed, values, self._costs(values), names))

    def _costs(self, values: Sequence[Values]) -> list[float]:
        with located("cost"):
            if self.cost is None:
                return [0.0] * len(values)
            if isinstance(self.cost, str):
                return _worked_out(self.cost, values)
            if not isinstance(self.cost, Iterable):
                return [number(self.cost, {})] * len(values)
            if not self.listed:
                raise SimmelError(f"for a space it is an expression over the action's values, not {brief(self.cost)}")
            return _one_each(self.cost, self.dimensions[0].options)


def _worked_out(text: str, values: Sequence[Values]) -> list[float]:
    """A value that an action leaves alone counts as 0."""
    known = dict.fromkeys(name for own in values for name in own)

    def column(term: object) -> NDArray[Any]:
        if (name := str(term)) not in known:
            raise unknown("value of an action", name, known)
        if not all(np.isscalar(own.get(name, 0)) for own in values):
            raise SimmelError(f"{name} is not a single value")
        blank = "" if any(isinstance(own.get(name), str) for own in values) else 0
        return np.array([own.get(name, blank) for own in values])

    costs = np.broadcast_to(parse(text).evaluate(column), len(values))
    if costs.dtype.kind not in "biuf" or not np.isfinite(costs).all():
        raise SimmelError(f"{brief(text)} is not a finite number for every action")
    return list(costs.astype(float).tolist())


def _one_each(given: Any, names: Sequence[str]) -> list[float]:
    if isinstance(given, Mapping):
        for stranger in given.keys() - set(names):
            raise unknown("action", stranger, names)
        return [number(given.get(name, 0), {}) for name in names]
    if len(costs := [number(cost, {}) for cost in given]) != len(names):
        raise SimmelError(f"has {len(costs)} numbers for {len(names)} actions")
    return costs


def menu_of(actions: Any, cost: Any) -> Menu:
    """Read the arguments of `plan`."""
    if isinstance(actions, Space):
        return Menu(actions, cost=cost)
    actions = [actions] if isinstance(actions, Intervention) else actions
    if isinstance(actions, str) or not isinstance(actions, Iterable):
        raise SimmelError(f"actions: expected a list of interventions or a Space, not {brief(actions)}")
    given = list(actions.values() if isinstance(actions, Mapping) else actions)
    if not given:
        raise SimmelError("actions: the action space is empty, so there is nothing to choose from")
    if len(given) > MOST_ACTIONS:
        raise SimmelError(f"actions: there may be {MOST_ACTIONS:,}, not {len(given):,}")
    listed = list(map(intervention_from, given))
    names = list(map(str, actions) if isinstance(actions, Mapping) else map(_name, listed))
    if len(set(names)) < len(names):
        names = [f"{place}: {name}" for place, name in enumerate(names, start=1)]
    return Menu(Space(choices={LISTED: names}), listed, cost)


def intervention_from(given: Any) -> Intervention:
    """An intervention, what its `to_dict` gives, or a mapping for `do`, which may also say what to `remove`."""
    if given is None or isinstance(given, Intervention):
        return given or NOTHING
    with located("actions"):
        if not isinstance(given, Mapping):
            raise SimmelError(
                f"each is an Intervention or a mapping of values to set, not {brief(given)}; "
                "write a list, as in [{'A': 1}, {'A': 2}], or for ranges and choices, use a Space"
            )
        parts = _parts(given)
        rest = {name: value for name, value in given.items() if name not in parts}
        if rest and "do" in parts:
            hint = "; costs go in the argument cost" * ("cost" in rest)
            raise SimmelError(f"{unknown('key', next(iter(rest)), _PARTS)}{hint}")
        return Intervention(**{"do": rest, **parts})


def _parts(given: Mapping[str, Any]) -> dict[str, Any]:
    """The entries that are arguments of an `Intervention`. Without a `do` or names, all are values to set."""
    named = any(isinstance(given.get(key), Collection) for key in ("remove", "change"))
    return {key: given[key] for key in _PARTS if key in given} if named or isinstance(given.get("do"), Mapping) else {}


def actions_in(section: Planning) -> Any:
    """The actions of a file's `[plan]`, or None if it has none."""
    if section.ranges or section.choices:
        if section.actions is not None:
            raise SimmelError("has both actions and a space; keep one")
        parts = {key: getattr(section, key) for key in ("do", "remove", "time", "noise")}
        return Space(section.ranges, section.choices, **parts)
    if section.do or section.remove or section.time or section.noise:
        raise SimmelError("do, remove, time and noise belong to a space; a listed action has its own")
    return section.actions


def grid(menu: Menu, most: int) -> Points:
    """Every combination of the choices, with as fine a grid over the ranges as makes at most `most` points."""
    combinations = math.prod(len(own.options) or 1 for own in menu.dimensions)
    ranges = int(menu.continuous.sum())
    if (needed := combinations * 2**ranges) > most:
        raise SimmelError(
            f"search: enumerating this space takes at least {needed:,} candidates, not {most:,}; "
            "allow more, or search by 'sampling'"
        )
    side = int((most / combinations) ** (1 / max(ranges, 1)) + 1e-9)
    axes = [np.arange(len(own.options)) if own.options else np.linspace(0, 1, side) for own in menu.dimensions]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes)).astype(np.float64)
