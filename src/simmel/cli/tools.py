"""Commands for scenes with tools."""

import dataclasses
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import simmel
from simmel.cli.options import File, Json, Plot, Seed, Workers, open_model, pairs, show
from simmel.core.errors import unknown

Attempts = Annotated[int, Option(metavar="N", help="The most real attempts to make.")]
Miss = Annotated[str | None, Option(metavar="T", help="How far a run is from winning. Default: the closest approach.")]


def solve(
    file: File,
    attempts: Attempts = 10,
    miss: Miss = None,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Win a level by placing a tool, in as few real attempts as possible."""
    from simmel import tools

    show(lambda: tools.solve(open_model(file), attempts, miss=miss, seed=seed, workers=workers), as_json, plot)


def ssup(
    file: File,
    runs: Annotated[int, Option(metavar="N", help="How many learners play.")] = 100,
    attempts: Attempts = 10,
    lesion: Annotated[str | None, Option(help="no-prior, no-simulation or no-updating.")] = None,
    settings: Annotated[list[str] | None, Option("--set", metavar="X=v", help="A parameter. Repeat for more.")] = None,
    miss: Miss = None,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """How soon would people win a level? Learners sample, simulate and update."""
    from simmel import tools

    given, known = pairs("--set", settings), [field.name for field in dataclasses.fields(tools.Learner)]
    for name in given.keys() - known:
        raise unknown("parameter", name, known)
    level, learner = open_model(file), tools.Learner(**given)
    show(
        lambda: tools.ssup(
            level, runs, attempts, lesion=lesion, learner=learner, miss=miss, seed=seed, workers=workers
        ),
        as_json,
        plot,
    )


def place(
    file: File,
    tool: Annotated[str, Argument(metavar="TOOL", help="One of the scene's tools.", show_default=False)],
    x: Annotated[float, Argument(metavar="X", show_default=False)],
    y: Annotated[float, Argument(metavar="Y", show_default=False)],
    out: Annotated[Path, Option(metavar="FILE", help="Ends in .toml or .json.", show_default=False)],
) -> None:
    """Write a level with a tool in place as a scene, which can then be explained."""
    from simmel import tools

    simmel.save(tools.placed(open_model(file), tool, x, y), out)
