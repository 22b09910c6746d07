"""The command that trains a network."""

from pathlib import Path
from typing import Annotated

from typer import Option

import simmel
from simmel.cli.options import File, Json, Plot, Seed, open_model, pairs, show
from simmel.core.reports import Report


def train(
    file: File,
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the network (.npz).", show_default=False)],
    network: Annotated[
        str, Option(help="interaction learns the dynamics; recognition speeds up infer.")
    ] = "interaction",
    see: Annotated[
        list[str] | None, Option(metavar="X", help="For recognition, what will be seen. Repeat for more.")
    ] = None,
    bodies: Annotated[int | None, Option(help="For interaction, how many discs to train with. Default: 3.")] = None,
    steps: Annotated[int | None, Option(help="Steps of gradient descent.")] = None,
    simulations: Annotated[int | None, Option(help="Runs of the engine to learn from.")] = None,
    tests: Annotated[int | None, Option(help="Held-out scenes or queries to test on.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Train a network on a scene's runs. Other commands take its file as they take the scene's."""
    from simmel.neural.files import check_path

    check_path(out)

    def run() -> Report:
        scene, seen = open_model(file), pairs("--see", see, bare=True) or None
        effort = {"steps": steps, "simulations": simulations, "tests": tests}
        training = simmel.train(scene, network, seen, bodies=bodies, seed=seed, **effort)
        training.save(out)
        return training

    show(run, as_json, plot)
