"""A scene whose bodies are moved by an interaction network."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NoReturn, cast

import numpy as np
from pydantic import Field

from simmel.core.errors import SimmelError
from simmel.core.model import Evidence
from simmel.neural.interaction.accuracy import Accuracy
from simmel.neural.interaction.network import new_weights
from simmel.neural.interaction.stages import LearnedLayout, check_representable, for_exact_solver, stage_class
from simmel.neural.interaction.state import State
from simmel.neural.models import Card, LearnedModel
from simmel.neural.perceptrons import Weights
from simmel.physics.engine.machine import Start


class InteractionCard(Card):
    """It trained with so many `bodies`, met the `known` features, and then had these `tests`."""

    bodies: int
    known: list[str]
    tests: Annotated[list[Accuracy], Field(min_length=1)]

    def new_weights(self, random: np.random.Generator) -> Weights:
        return new_weights(random)


class InteractionModel(LearnedModel[InteractionCard]):
    """`predict`, `plan`, `infer` and `simulate` take it as they take the scene."""

    network, reasoner, counterfactuals = "interaction", "an interaction network", False

    def __init__(self, content: Mapping[str, Any], path: Path | None, card: InteractionCard, weights: Weights) -> None:
        super().__init__(content, path, card, weights)
        check_representable(self.description)
        self.stage = stage_class(weights, frozenset(card.known))(for_exact_solver(self.stage.content))
        layout = cast(LearnedLayout, self.stage.layout)
        machine = layout.learned(())
        machine.check(State.of(machine, Start(layout.template((), 1), {}, 1)))

    @property
    def origin(self) -> dict[str, Any]:
        """What every answer says of its source: the test that is most like this scene, at the time nearest its end."""
        tests, scene = self.card.tests, self.description
        test = next((own for own in tests if own.bodies >= len(scene.movers)), tests[-1])
        at = int(np.abs(np.array(test.times) - scene.duration).argmin())
        error, baseline = (errors[at] / test.radius for errors in (test.network, test.constant_velocity))
        untested = len(scene.movers) > test.bodies or scene.duration > 1.001 * test.times[-1]
        note = (
            f"This is a learned model's answer, and its errors leave out the model's own. In {test.scenes} held-out "
            f"variations of its training scene, with {test.bodies} discs, a disc was on average {error:.2g} radii off "
            f"after {test.times[at]:.3g} s (constant velocity: {baseline:.2g})."
        ) + " This scene is longer or more crowded than any of those." * untested
        figures = {"bodies": test.bodies, "horizon": test.times[at], "radii_off": error, "constant_velocity": baseline}
        return {"network": self.network, **figures, "beyond_tests": untested, "note": note}

    def situation(self, see: Evidence, assume: str | None) -> NoReturn:
        raise SimmelError(
            "an interaction network has no actual clip to keep; try predict, plan or infer, or ask the scene"
        )
