"""Commands for towers."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import simmel
from simmel.cli.options import (
    At,
    Do,
    File,
    Json,
    Plot,
    Remove,
    Samples,
    Seed,
    Workers,
    intervention,
    names_option,
    open_model,
    show,
)
from simmel.core.errors import SimmelError

Into = Annotated[str | None, Option(metavar="REGION", help="Count a block as fallen only if it enters this region.")]


def tower(
    out: Annotated[Path, Argument(metavar="OUT", help="Ends in .toml or .json.", show_default=False)],
    blocks: Annotated[int, Option(help="How many bricks.")] = 10,
    dimension: Annotated[int, Option(help="2 or 3.")] = 2,
    pile: Annotated[bool, Option("--pile", help="Make a heap at rest instead of a stack.")] = False,
    stable: Annotated[bool | None, Option("--stable/--unstable", help="Insist that it stands, or falls.")] = None,
    spread: Annotated[float | None, Option(help="The furthest off centre, in widths. Default: 0.3.")] = None,
    noise: Annotated[float, Option(help="The SD of where each brick is seen to be.")] = 0.05,
    seed: Seed = 0,
) -> None:
    """Write a random tower or pile of bricks as a scene."""
    from simmel.towers import random_pile, random_tower

    given: dict[str, Any] = {key: value for key, value in (("stable", stable), ("spread", spread)) if value is not None}
    if pile and given:
        raise SimmelError("--stable, --unstable and --spread are for a stack; a pile is always at rest")
    simmel.save((random_pile if pile else random_tower)(blocks, dimension, noise=noise, seed=seed, **given), out)


def falls(
    file: File,
    do: Do = None,
    remove: Remove = None,
    at: At = 0,
    into: Into = None,
    watched: Annotated[bool, Option("--watched", help="Keep what was watched, as counterfactual does.")] = False,
    samples: Samples = 1000,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Which blocks of a tower fall, how many, which way and how far?"""
    from simmel import towers

    scene, done = open_model(file), intervention(do, remove, at)
    show(
        lambda: towers.falls(scene, done, into=into, watched=watched, samples=samples, seed=seed, workers=workers),
        as_json,
        plot,
    )


def responsibility(
    file: File,
    candidate: Annotated[list[str] | None, names_option("A block to judge. Default: all.")] = None,
    into: Into = None,
    samples: Samples = 1000,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """How responsible is each block of a tower for the rest staying up?"""
    from simmel import towers

    scene = open_model(file)
    show(
        lambda: towers.responsibility(scene, candidate, into=into, samples=samples, seed=seed, workers=workers),
        as_json,
        plot,
    )
