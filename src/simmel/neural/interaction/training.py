"""Training an interaction network, and the report on it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core import limits, randomness
from simmel.core.errors import SimmelError
from simmel.core.reports import Sheet
from simmel.core.running import progress
from simmel.neural.interaction.accuracy import Accuracy, accuracy_of
from simmel.neural.interaction.lessons import collected, loss
from simmel.neural.interaction.machine import features_in
from simmel.neural.interaction.model import InteractionCard, InteractionModel
from simmel.neural.interaction.network import new_weights
from simmel.neural.interaction.stages import LearnedLayout, check_representable, for_exact_solver
from simmel.neural.interaction.variations import Variations
from simmel.neural.perceptrons import Weights, fitted
from simmel.neural.reports import Effort, Training
from simmel.physics.scene import Scene
from simmel.physics.stage import Stage

if TYPE_CHECKING:
    from matplotlib.figure import Figure

USUAL = Effort(steps=25_000, simulations=5000, tests=100)
MOST = Effort(steps=10_000_000, simulations=100_000, tests=2000)
BODIES, _MOST_BODIES, _MOST_TICKS = 3, 20, 5000
_RATE = 0.01


def train_interaction(scene: Scene, bodies: object, effort: Effort, seed: int) -> InteractionModel:
    check_representable(scene.description)
    count = limits.whole_number("bodies", BODIES if bodies is None else bodies, 2, _MOST_BODIES)
    variations = Variations.of(Stage(for_exact_solver(scene.stage.content)), count)
    if variations.ticks > _MOST_TICKS:
        raise SimmelError(
            f"duration: the scene takes {variations.ticks:,} steps, and training takes at most {_MOST_TICKS:,}. "
            "Train on a shorter one; the network can then run any"
        )
    random = np.random.default_rng(randomness.stream(seed, "training"))
    lessons, known = collected(variations, effort.simulations, random), features_in(variations.scattered(1, random))
    weights = fitted(new_weights(random), loss, lambda legs: lessons.batches(random, legs), effort.steps, _RATE)
    tests = _tests(variations.stage, [count, 2 * count, 3 * count], weights, frozenset(known), effort.tests, seed)
    card = InteractionCard(**effort.on_card(seed), bodies=count, known=sorted(known), tests=tests)
    return InteractionModel(scene.stage.content, None, card, weights)


def _tests(
    stage: Stage, counts: list[int], weights: Weights, known: frozenset[str], scenes: int, seed: int
) -> list[Accuracy]:
    random, tests = np.random.default_rng(randomness.stream(seed, "testing")), []
    with progress("Testing", sum(counts)) as advance:
        for count in counts:
            variations = Variations.of(stage, count)
            machine = LearnedLayout(variations.layout.description, weights=weights, known=known).learned(())
            tests.append(accuracy_of(variations, machine, scenes, random))
            advance(count)
    return tests


@dataclass(frozen=True, repr=False)
class InteractionTraining(Training):
    """Position error against horizon, beside constant velocity."""

    model: InteractionModel

    @property
    def title(self) -> str:
        return f"An interaction network trained with {self.model.card.bodies} discs: its error in unseen scenes"

    @property
    def beats_constant_velocity(self) -> bool:
        """At every horizon, for every number of discs."""
        return all(np.less_equal(own.network, own.constant_velocity).all() for own in self.model.card.tests)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"beats_constant_velocity": self.beats_constant_velocity}

    def sheet(self) -> Sheet:
        tests = self.model.card.tests
        rows = [
            [str(own.bodies), f"{own.times[at]:.3g}", f"{own.network[at]:.3g} ± {own.network_errors[at]:.2g}"]
            + [f"{errors[at]:.3g}" for errors in (own.constant_velocity, own.nudged)]
            for own in tests
            for at in sorted({(len(own.times) - 1) // share for share in (10, 4, 2, 1)})
        ]
        notes = [
            f"Mean distance from where the engine puts a disc, in {tests[0].scenes} scenes for each number of discs. "
            f"The smallest radius is {tests[0].radius:g}. The nudged engine starts "
            "a hundredth of a radius off, which shows what chaos alone does.",
            *["Warning: at some horizons it is worse than constant velocity."] * (not self.beats_constant_velocity),
        ]
        header = ["discs", "after (s)", "network", "constant velocity", "nudged engine"]
        return Sheet(self.title, header, rows, [*notes, self.footer])

    def figure(self) -> "Figure":
        from simmel.views.objects.networks import horizon_figure

        return horizon_figure(self.title, self.to_dict())
