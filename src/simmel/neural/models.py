"""What the two kinds of learned model share: each is a scene together with a trained network."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from simmel.core.errors import SimmelError, brief, located
from simmel.core.files import StrPath
from simmel.core.kinds import wrong_model
from simmel.core.priors import Prior
from simmel.core.schema import Section
from simmel.neural.files import write_network
from simmel.neural.perceptrons import Weights
from simmel.physics.scene import Scene

KEY = "network"
"""In a scene file this names a network's file, and in that file's header its kind."""


class Card(Section):
    """How a network was trained. `simulations` counts the engine's runs."""

    version: str
    seed: int
    steps: int
    simulations: int


_Card = TypeVar("_Card", bound=Card)


class LearnedModel(Scene, Generic[_Card]):
    """A scene in which a network does part of the work."""

    network: ClassVar[str]

    def __init__(self, content: Mapping[str, Any], path: Path | None, card: _Card, weights: Weights) -> None:
        super().__init__(content, path)
        self.card, self.weights, self.planning = card, weights, self.description.plan

    def __repr__(self) -> str:
        return f"<{self.network} network on a {super().__repr__()[1:]}"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.stage.content, self.source and Path(self.source), self.card, self.weights)

    def on(self, scene: object) -> Self:
        """The same network, in another scene."""
        scene = plain_scene(scene, "on")
        with located(scene.source):
            return type(self)(
                scene.stage.content, Path(scene.source) if scene.source else None, self.card, self.weights
            )

    def save(self, path: StrPath) -> None:
        """Write the weights and the scene to a `.npz` file, which `simmel.load` opens."""
        write_network(
            path,
            {KEY: self.network, "scene": as_data(self.stage.content), "card": self.card.model_dump()},
            self.weights,
        )


def plain_scene(model: object, verb: str) -> Scene:
    if not isinstance(model, Scene):
        raise wrong_model(verb, "a scene", model)
    if model.recording or model.description.earlier:
        raise SimmelError(f"{'recording' if model.recording else 'earlier'}: a scene with a network cannot have this")
    return model


def as_data(content: Mapping[str, Any]) -> Any:
    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        if isinstance(value, Prior) or not hasattr(value, "__iter__"):
            raise SimmelError(f"a network's file cannot hold {brief(value)}")
        return dict(value) if isinstance(value, Mapping) else list(value)

    return json.loads(json.dumps(content, default=plain))
