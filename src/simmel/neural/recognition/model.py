"""A scene whose `infer` starts from a recognition network's guess. The engine still runs every sample."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from simmel.core.errors import SimmelError
from simmel.core.model import Evidence
from simmel.core.schema import Section
from simmel.neural.models import Card, LearnedModel
from simmel.neural.perceptrons import Weights
from simmel.neural.recognition.cues import MOST_CUES, seen_in
from simmel.neural.recognition.network import Mixture, guessed, inputs_of, new_weights
from simmel.neural.recognition.proposals import Route, defended
from simmel.physics.evidence.posteriors import Posterior
from simmel.physics.evidence.trials import Trial
from simmel.physics.interventions.changes import Changes
from simmel.physics.outcomes.readings import Reading
from simmel.physics.scene import Scene

MOST_HIDDEN = 16


class Range(Section):
    """How one cue varied in training."""

    low: Annotated[float, Field(allow_inf_nan=False)]
    high: Annotated[float, Field(allow_inf_nan=False)]
    centre: Annotated[float, Field(allow_inf_nan=False)]
    spread: Annotated[float, Field(gt=0)]


class RecognitionCard(Card):
    """It reads the `cues`, and guesses the noise of the `hidden` streams, as they were under these `priors`."""

    cues: Annotated[dict[str, Range], Field(min_length=1, max_length=MOST_CUES)]
    hidden: Annotated[list[str], Field(min_length=1, max_length=MOST_HIDDEN)]
    priors: dict[str, str]

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len(set(self.hidden)) < len(self.hidden):
            raise SimmelError("hidden: names something twice")
        return self

    def new_weights(self, random: np.random.Generator) -> Weights:
        return new_weights(len(self.cues), len(self.hidden), random)

    def inputs(self, values: np.ndarray) -> np.ndarray:
        """`values` has a cue in each place of its last axis."""
        centres, spreads = np.array([(own.centre, own.spread) for own in self.cues.values()], values.dtype).T
        return np.asarray(inputs_of((values - centres) / spreads))


def priors_of(scene: Scene) -> dict[str, str]:
    """As text, to be compared."""
    return {name: repr(dataclasses.astuple(prior)) for name, prior in scene.priors.items()}


class RecognitionModel(LearnedModel[RecognitionCard]):
    """It answers everything that the scene does, and alike."""

    network = "recognition"

    def _posteriors(
        self, changes: Changes, see: Evidence, asked: Sequence[Reading], watched: Sequence[Trial] = ()
    ) -> list[Posterior]:
        found = super()._posteriors(changes, see, asked, watched)
        if not see:
            return found
        seen = seen_in(self.stage, found[0].inquiry.trials[-1].clues, see)
        reason = "it was trained without an intervention" if changes.intervention else self._stranger(seen)
        route = Route((), None, reason) if reason else Route(self.card.hidden, defended(self.guess(seen)))
        inquiry = dataclasses.replace(found[0].inquiry, route=route)
        return [Posterior(inquiry, own.index) for own in found]

    def _stranger(self, seen: Mapping[str, float]) -> str | None:
        """Why this query is unlike the network's training, if it is."""
        cues = self.card.cues
        if priors_of(self) != self.card.priors:
            return "it was trained with other priors"
        if not seen.keys() & cues.keys():
            return f"it was trained on other evidence ({', '.join(list(cues)[:5])}{', ...' * (len(cues) > 5)})"
        for name, own in cues.items():
            if name in seen and not own.low <= seen[name] <= own.high:
                return (
                    f"in its training {name} lay from {own.low:.4g} to {own.high:.4g}, and here it is {seen[name]:.4g}"
                )
        return None

    def guess(self, seen: Mapping[str, float]) -> Mixture:
        """The network's own belief about the normal scores of `card.hidden`, given the values of some cues."""
        inputs = self.card.inputs(np.array([[seen.get(name, np.nan) for name in self.card.cues]], float))
        return Mixture(*(own[0] for own in guessed(self.weights, inputs, len(self.card.hidden))))
