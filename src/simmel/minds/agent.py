"""The agent model kind."""

import copy
import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.expressions import Expression
from simmel.core.interventions import NOTHING, Intervention
from simmel.core.model import Evidence, Grain, Quantity, Sampling
from simmel.minds.description import Description
from simmel.minds.observing.attribution import Attribution
from simmel.minds.observing.watching import Watching
from simmel.minds.playing.futures import Future
from simmel.minds.replay import Replay
from simmel.minds.setting import Setting
from simmel.minds.shortcut import Plain
from simmel.minds.traits import Traits
from simmel.minds.variables import NEXT, Sighting
from simmel.minds.variants import Variant, Variants, causes, check_causes

_LASTING = (
    "costs",
    "rewards",
    "competence",
    "beta",
    "slip",
    "stall",
    "care",
    "expected_stall",
    "lookahead",
    "budget",
    "belief",
    "theory",
    "earlier",
    "kind",
    "parameters",
)
"""Keys that belong to the agent, and so cannot differ in an earlier episode."""


class Agent:
    """A rational planner in a world. `simmel.load` makes one from a file or a mapping."""

    kind = "agent"
    methods = ("exact", "sampling")

    def __init__(self, content: Mapping[str, Any], path: Path | None = None) -> None:
        self.source = None if path is None else str(path)
        self.content = {key: value if key == "problem" else copy.deepcopy(value) for key, value in content.items()}
        self._plain, self._shared = Plain.of(self.content), dict[str, Any]()
        self.target, self.path, self._earlier = content.get("target"), None, list[Agent]()
        if self._plain is None or "path" in content:
            self._check()

    def _check(self) -> None:
        self.target, self.path = self.description.target, self.description.path
        for name, text in self.description.outcomes.items():
            with located(f"outcomes.{name}"):
                if name in self.variant.vocabulary.mental or name in self.description.parameters:
                    raise SimmelError("that name is already in use")
                self.variant.vocabulary.read(text)
        if self.target is not None:
            self._read(self.target)
        if self.path is not None:
            Watching(self, self.variant, self.path)
        self._earlier = [
            self._earlier_episode(index, changes) for index, changes in enumerate(self.description.earlier)
        ]

    @property
    def variant(self) -> Variant:
        """The agent as the file has it. A plain file is tabulated only when something needs that."""
        found: Variant | None = self._shared.get("variant")
        return found or self._shared.setdefault("variant", Variant(Setting(self.content)))

    def __repr__(self) -> str:
        return f"<agent with the goals {', '.join(self.description.goals)}>"

    @property
    def description(self) -> Description:
        return self.variant.setting.description

    @property
    def drawable(self) -> bool:
        return self.variant.setting.grid is not None

    def watching(self, path: Any) -> "Agent":
        """The same agent, seen to take this path. The two share their plans."""
        other = copy.copy(self)
        other.path = path
        return other

    def replay(self, seed: int = 0, intervention: Intervention = NOTHING) -> Replay:
        """One episode on the map: a likely way for the watched path to have gone or, without one, a sample."""
        future = cast(Future, self.forecast("steps", {}, intervention))
        if future.watching.steps:
            return Replay.of(future.watching.variant.setting, future.watching.likeliest_states(seed))
        variant, states, _ = future.trails(Sampling(1, seed, 1), 1)[0]
        return Replay.of(variant.setting, states)

    @property
    def every_trait(self) -> Traits | None:
        """Every hypothesis about the traits, weighed by earlier episodes. None if they have to be sampled."""
        if "traits" not in self._shared:
            traits = Traits.every(self.variant.setting.priors)
            self._shared["traits"] = None if traits is None else self.after_earlier(traits)
        return cast(Traits | None, self._shared["traits"])

    def _earlier_episode(self, index: int, changes: Mapping[str, Any]) -> "Agent":
        with located(f"earlier[{index}]"):
            for key in changes.keys() & _LASTING:
                raise SimmelError(f"{key}: belongs to the agent, so it is the same in every episode")
            if changes.get("path") is None:
                raise SimmelError("path: is required")
            episode = Agent({**self.content, "earlier": [], "target": None, **changes})
            if self.description.belief and list(episode.description.worlds) != list(self.description.worlds):
                raise SimmelError("worlds: the agent's belief is about them, so every episode must name the same ones")
            return episode

    def after_earlier(self, traits: Traits) -> Traits:
        for episode in self._earlier:
            traits = Traits(traits.columns, Watching(episode, episode.variant, episode.path).by_trait(traits))
        return traits

    def _read(self, target: str) -> Expression:
        with located("target"):
            return self.variant.vocabulary.read(target)

    def forecast(self, target: str, see: Evidence, intervention: Intervention) -> Quantity:
        return self.posterior([target], see, intervention)[target]

    def posterior(
        self, targets: Sequence[str] | None, see: Evidence, intervention: Intervention
    ) -> dict[str, Quantity]:
        is_plain = not see and not intervention and (targets is None or list(targets) == ["goal"])
        if is_plain and self._plain and (found := self._plain.attribution(self)):
            return {"goal": found}
        if intervention.change and not see and not self.path and targets:
            return {target: self.situation({}, None).imagine(target, intervention) for target in targets}
        if intervention.change:
            raise SimmelError("change: with evidence it compares worlds, so ask it of counterfactual")
        variant = Variants(self.variant, intervention)[0] if intervention else self.variant
        sighting = Sighting(variant.vocabulary, see)
        watching = Watching(self, variant, self.path, sighting.starts)
        if targets is None:
            targets = [name for name in variant.vocabulary.hidden if name not in see and name not in intervention.do]
        if "goal" in targets and not intervention and watching.is_lost:
            raise SimmelError("goals: none of them can be reached from the start")
        return {target: _quantity(watching, self._read(target), sighting) for target in targets}

    def situation(self, see: Evidence, assume: str | None) -> "Watched":
        if assume is not None:
            raise unknown("assumption for an agent:", assume, [])
        sighting = Sighting(self.variant.vocabulary, see)
        return Watched(Watching(self, self.variant, self.path, sighting.starts), sighting)


def _quantity(watching: Watching, target: Expression, sighting: Sighting) -> Quantity:
    vocabulary = watching.variant.vocabulary
    terms = vocabulary.terms([target, *sighting.expressions])
    mental = all((term == NEXT and not watching.variant.move) or str(term) in vocabulary.mental for term in terms)
    return Attribution(watching, target, sighting) if mental else Future(watching, target, sighting)


class Watched:
    """The situation of an agent: the path and whatever else was seen."""

    def __init__(self, watching: Watching, sighting: Sighting) -> None:
        self.watching, self._sighting = watching, sighting
        self._variants = functools.cache(functools.partial(Variants, watching.variant))

    def imagine(self, target: str, intervention: Intervention) -> Quantity:
        if not intervention:
            return _quantity(self.watching, self._read(target), self._sighting)
        return Future(self.watching, self._read(target), self._sighting, self._variants(intervention))

    def contrast(self, target: str, intervention: Intervention, grain: Grain) -> Quantity:
        """The way that it goes is no part of a target about its mind alone."""
        asked, vocabulary = self._read(target), self.watching.variant.vocabulary
        mental = all(str(term) in vocabulary.mental for term in vocabulary.terms([asked]))
        return Future(self.watching, asked, self._sighting, self._variants(intervention), "coarse" if mental else grain)

    def causes(self, target: str) -> list[str]:
        """The goal, how the episode starts, and the things on the map; but not places, nor what the target names."""
        variant = self.watching.variant
        terms = variant.vocabulary.terms([self._read(target)])
        named = {word for term in terms for word in (term.name, *(term.arguments or ()))}
        grid = variant.setting.grid
        places = {name for name in grid.map.known if grid.map.type_of(name) == "place"} if grid else set()
        return [name for name in causes(variant) if name not in {*named, *places, *variant.setting.aims.goals}]

    def check_causes(self, names: Sequence[str]) -> None:
        check_causes(self.watching.variant, names)

    def _read(self, target: str) -> Expression:
        with located("target"):
            return self.watching.variant.vocabulary.read(target)
