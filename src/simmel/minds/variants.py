"""What an intervention does to an agent: to its world, its traits, its goal or how it starts."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.estimates import label
from simmel.core.interventions import Intervention
from simmel.core.schema import Header, number
from simmel.minds.aims import Aims
from simmel.minds.description import Description
from simmel.minds.grids.maps import Edits
from simmel.minds.knowing.believer import Believer
from simmel.minds.knowing.knowledge import set_belief
from simmel.minds.observing.cues import CueReader
from simmel.minds.observing.observer import Observer
from simmel.minds.planning.foresight import ShortSighted
from simmel.minds.planning.mind import Mind
from simmel.minds.planning.social import Social
from simmel.minds.problem import Reals
from simmel.minds.setting import Setting
from simmel.minds.traits import Traits
from simmel.minds.variables import Variable, Vocabulary

_UNSETTABLE = {
    *Header.model_fields,
    "problem",
    "other",
    "goals",
    "worlds",
    "subgoals",
    "path",
    "earlier",
    "outcomes",
    "costs",
    "rewards",
}
"""Keys of the file that `do` may not replace, since they say what the hypotheses and the evidence are."""


@dataclass(frozen=True, eq=False)
class Variant:
    """The agent in one world.

    Attributes:
        traits: those that are set.
        starts, aims: from each actual start or aim to each one here, the probability. None leaves them as they were.
        idle: whether the agent has no goal, and so does nothing.
        move: the action that it is made to take after the watched path.
    """

    setting: Setting
    traits: Mapping[str, float] = field(default_factory=dict)
    starts: Reals | None = None
    aims: Reals | None = None
    idle: bool = False
    move: str | None = None
    _observers: dict[int, tuple[Traits, Observer]] = field(default_factory=dict)

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.setting)

    def observer(self, traits: Traits, *, keep: bool) -> Observer:
        """The observer of this agent under some hypotheses about its actual traits."""
        if id(traits) in self._observers:
            return self._observers[id(traits)][1]
        setting = self.setting
        aims = setting.aims if self.aims is None else dataclasses.replace(setting.aims, switch=0.0)
        observer = _observer(setting, aims, traits.setting(self.traits))
        if keep:
            self._observers[id(traits)] = traits, observer
        return observer

    def __reduce__(self) -> tuple[Any, ...]:
        return Variant, (self.setting, self.traits, self.starts, self.aims, self.idle, self.move)


def _observer(setting: Setting, aims: Aims, traits: Traits) -> Observer:
    if setting.description.theory == "motion cues":
        return CueReader(setting, aims, traits)
    return Observer(_mind(setting, aims, traits))


def _mind(setting: Setting, aims: Aims, traits: Traits) -> Mind:
    if setting.description.other:
        return Social(setting.problem, aims, traits, setting.description.discount)
    if setting.description.lookahead:
        return ShortSighted(setting, aims, traits)
    if setting.outlook:
        return Believer(setting.problem, aims, traits, setting.description.discount, setting.outlook)
    return Mind(setting.problem, aims, traits, setting.description.discount)


class Variants:
    """The equally likely worlds that an intervention leads to. There are several if it moves things on the map."""

    def __init__(self, actual: Variant, intervention: Intervention) -> None:
        if intervention.time or intervention.noise:
            raise SimmelError("do: for an agent, an intervention has no time and no noise")
        self._actual, self._intervention, self._built = actual, intervention, dict[int, Variant]()
        setting, mental = actual.setting, actual.vocabulary.mental
        self._choices = {name: variable for name, variable in mental.items() if variable.axis != "trait"}
        for argument in ("remove", "change"):
            with located(argument):
                check_causes(actual, getattr(intervention, argument))
        moved = [name for name in intervention.change if name not in self._choices]
        self._shifts = [
            [(name, shift) for shift in setting.grid.map.shifts(name) or [(0, 0)]] for name in moved if setting.grid
        ]
        self.count = math.prod(map(len, self._shifts))
        with located("do"):
            edits = {name: value for name, value in intervention.do.items() if name not in (*self._choices, "next")}
            self._content = _edited(setting, edits)
        self[0]

    def __getitem__(self, index: int) -> Variant:
        if not self._intervention:
            return self._actual
        if index not in self._built:
            places = np.unravel_index(index, list(map(len, self._shifts))) if self._shifts else ()
            self._built[index] = self._build(
                tuple(options[place] for options, place in zip(self._shifts, places, strict=True))
            )
        return self._built[index]

    def _build(self, shifted: tuple[tuple[str, tuple[int, int]], ...]) -> Variant:
        intervention, before = self._intervention, self._actual.setting
        edits = Edits(frozenset(intervention.remove) - self._choices.keys(), shifted)
        with located("do"):
            setting = before if self._content is before.content and edits == Edits() else Setting(self._content, edits)
            traits = {name: prior for name, prior in setting.priors.items() if prior != before.priors.get(name)}
            for name in (name for name, prior in traits.items() if not prior.is_certain):
                raise SimmelError(f"{name} must be set to a single number")
            if len(setting.aims) != len(before.aims):
                raise SimmelError("that changes which subgoals there are; list them under `subgoals`")
            starts, aims = self._forcing("start"), self._forcing("aim")
            if (move := intervention.do.get("next")) not in (None, *setting.problem.actions):
                raise unknown("value of next:", move, setting.problem.actions)
        values = {name: prior.values[0] for name, prior in traits.items()}
        if "goal" in intervention.remove and setting.description.other:  # it stands still while the other goes on
            return Variant(setting, values | {"stall": 1.0}, starts, aims, move=move)
        return Variant(setting, values, starts, aims, "goal" in intervention.remove, move)

    def _forcing(self, axis: str) -> Reals | None:
        """A variable that is set takes that value. One that is removed or changed takes any other."""
        intervention, variables = self._intervention, {n: v for n, v in self._choices.items() if v.axis == axis}
        swapped = {*intervention.change, *intervention.remove} - ({"goal"} - set(intervention.change))
        if not variables.keys() & {*intervention.do, *swapped}:
            return None
        allowed = [_allowed(name, variable, intervention.do, name in swapped) for name, variable in variables.items()]
        if axis == "aim":  # a subgoal that is set lies ahead
            aims = self._actual.setting.aims
            allowed.append(np.asarray((aims.then != np.arange(len(aims))) | (aims.subgoal == 0))[None])
        matrix = functools.reduce(np.multiply, allowed).astype(float)
        return np.asarray(matrix / matrix.sum(axis=1, keepdims=True))


def _allowed(name: str, variable: Variable, do: Mapping[str, Any], swapped: bool) -> Reals:
    index, labels = np.asarray(variable.which), list(map(label, variable.values))
    if name in do:
        if label(do[name]) not in labels:
            raise unknown(f"value of {name}:", do[name], labels)
        return np.tile(index == labels.index(label(do[name])), (len(index), 1))
    return np.asarray((index[:, None] == index) ^ (swapped and len(labels) > 1))


def causes(variant: Variant) -> list[str]:
    """What can be removed and changed: the goal, how the episode starts, and whatever has a name on the map."""
    grid, mental = variant.setting.grid, variant.vocabulary.mental
    starts = variant.setting.description.start or {"S": 1}
    named = [name for name in grid.map.known if name not in starts] if grid else []
    choices = [name for name, variable in mental.items() if variable.axis != "trait"]
    return [*(name for name in choices if not _is_only_goal_of_other(variant, name)), *named]


def _is_only_goal_of_other(variant: Variant, name: str) -> bool:
    other = variant.setting.description.other
    return name == "other_goal" and other is not None and len(other.goals) == 1


def check_causes(variant: Variant, names: Any) -> None:
    for name in names:
        if _is_only_goal_of_other(variant, name):
            raise SimmelError("other_goal has no other value to take; list more goals, or remove the other's start")
        if name not in causes(variant):
            raise unknown("name", name, causes(variant))


def _edited(setting: Setting, do: Mapping[str, Any]) -> Mapping[str, Any]:
    """The content with each value set."""
    scene, content = setting.description, dict(setting.content)
    symbols = {symbol.name or character: character for character, symbol in scene.legend.items()}
    gates = [
        f"{name}.{key}" for name, c in symbols.items() if scene.legend[c].type == "gate" for key in ("open", "flip")
    ]
    keys = [key for key in Description.model_fields if key not in _UNSETTABLE]
    for name, value in do.items():
        owner, _, key = name.partition(".")
        if name in scene.parameters:
            content["parameters"] = {**content["parameters"], name: number(value, {})}
        elif name in scene.outcomes and isinstance(value, int | float):
            content["outcomes"] = {**content["outcomes"], name: repr(value)}
        elif name in setting.priors and key:
            content[f"{owner}s"] = {**content.get(f"{owner}s", {}), key: value}
        elif name in gates:
            content["legend"] = {**content["legend"], symbols[owner]: {**content["legend"][symbols[owner]], key: value}}
        elif name in ("belief", "knows"):
            content[name] = set_belief(name, value, setting.description, setting.outlook)
        elif name in keys:
            content[name] = value
        else:
            raise unknown(
                "name",
                name,
                list(dict.fromkeys(itertools.chain(["goal", "next"], scene.parameters, setting.priors, gates, keys))),
            )
    return content if do else setting.content
