"""Making a learned model from a network's file, or from a scene that names one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.schema import validated
from simmel.neural.files import check_weights, read_network
from simmel.neural.interaction.model import InteractionCard, InteractionModel
from simmel.neural.models import KEY, LearnedModel, plain_scene
from simmel.neural.recognition.model import RecognitionCard, RecognitionModel

_KINDS: dict[str, Any] = {
    "interaction": (InteractionModel, InteractionCard),
    "recognition": (RecognitionModel, RecognitionCard),
}


def opened(path: Path) -> LearnedModel[Any]:
    """The network, in the scene that it was saved with."""
    kind, scene, card, weights = _parts(path)
    with located("scene"):
        return _checked(kind(scene, path, card, weights))


def with_network(content: Mapping[str, Any], path: Path | None) -> LearnedModel[Any]:
    """A scene whose key `network` names a file, relative to its own."""
    if not isinstance(name := content[KEY], str | Path):
        raise SimmelError(f"{KEY}: must be the name of a file that `simmel train` wrote, not {brief(name)}")
    with located(f"{KEY}: {name}"):
        kind, _, card, weights = _parts((path.parent if path else Path()) / name)
    return _checked(kind({key: value for key, value in content.items() if key != KEY}, path, card, weights))


def _checked(model: LearnedModel[Any]) -> LearnedModel[Any]:
    plain_scene(model, KEY)
    return model


def _parts(path: Path) -> tuple[Any, ...]:
    header, weights = read_network(path)
    if not isinstance(name := header.get(KEY), str) or name not in _KINDS:
        raise unknown(KEY, name, _KINDS)
    if not all(isinstance(header.get(key), dict) for key in ("scene", "card")):
        raise SimmelError("the header needs a scene and a card")
    with located("card"):
        card = validated(_KINDS[name][1], header["card"])
    check_weights(weights, card.new_weights(np.random.default_rng(0)))
    return _KINDS[name][0], header["scene"], card, weights
