"""The command that searches for stimuli. Its docstring is the help text."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import simmel
from simmel.cli.options import Json, Plot, Samples, Seed, Workers, show


def design(
    file: Annotated[Path, Argument(metavar="FILE", help="A design's file.", show_default=False)],
    out: Annotated[Path | None, Option(metavar="DIR", help="A new folder for the stimuli and their questions.")] = None,
    samples: Samples = 1000,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Search for scenes or maps that meet stated conditions."""
    show(lambda: simmel.design(file, out, samples=samples, seed=seed, workers=workers), as_json, plot)
