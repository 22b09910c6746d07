"""The command that learns from data. Its docstring is the help text."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import simmel
from simmel.cli.options import File, Json, Method, Plot, Samples, Seed, Workers, open_model, show


def learn(
    file: File,
    data: Annotated[Path, Argument(metavar="DATA", help="A table: CSV, TSV or Excel.", show_default=False)],
    samples: Samples = 1000,
    seed: Seed = 0,
    workers: Workers = None,
    method: Method = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Which structure, law or theory is at work?"""
    theory = open_model(file)
    show(lambda: simmel.learn(theory, data, samples=samples, seed=seed, workers=workers, method=method), as_json, plot)
