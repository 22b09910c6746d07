"""Training a network on a scene."""

import time
from collections.abc import Sequence

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.model import Evidence, Model, Sampling
from simmel.neural.interaction import training as interaction
from simmel.neural.models import as_data, plain_scene
from simmel.neural.perceptrons import require_jax
from simmel.neural.recognition import training as recognition
from simmel.neural.reports import Training
from simmel.physics.scene import Scene

NETWORKS = ("interaction", "recognition")


def train(
    scene: Model,
    network: str = "interaction",
    see: Evidence | Sequence[str] | None = None,
    *,
    bodies: int | None = None,
    steps: int | None = None,
    simulations: int | None = None,
    tests: int | None = None,
    seed: int = 0,
) -> Training:
    """Train a network on the engine's runs of a scene. The answer's `model` can be asked what the scene can.

    Args:
        scene: what `simmel.load` gives.
        network: "interaction" learns the dynamics. "recognition" learns to guess what has priors, to speed up `infer`.
        see: for recognition, what will be seen: some names, or evidence as `infer` takes it, whose values are not used.
        bodies: for interaction, how many discs it trains with; 3 by default. It is tested on up to three times as many.
        steps: of gradient descent.
        simulations: how many runs of the engine it learns from.
        tests: how many held-out scenes, or queries, it is tested on.
        seed: the same seed gives the same weights, on one machine.
    """
    if network not in NETWORKS:
        raise unknown("network", network, NETWORKS)
    name, stray = ("see", see) if network == "interaction" else ("bodies", bodies)
    if stray is not None:
        raise SimmelError(f"{name}: is not for the {network} network; the networks are {' and '.join(NETWORKS)}")
    given, own = plain_scene(scene, "train"), interaction if network == "interaction" else recognition
    effort, seed = own.USUAL.unless((steps, simulations, tests), own.MOST), Sampling.checked(1, seed, 1).seed
    require_jax()
    with located(given.source):
        plain, start = Scene(as_data(given.stage.content)), time.process_time()
        if network == "recognition":
            return recognition.train_recognition(plain, see, effort, seed)
        model = interaction.train_interaction(plain, bodies, effort, seed)
        return interaction.InteractionTraining(model, time.process_time() - start)
