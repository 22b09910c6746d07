"""The command that runs sweeps. Its docstring is the help text."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import simmel
from simmel.cli.options import Json, Plot, Samples, Seed, Workers, listed, pairs, show


def sweep(
    file: Annotated[Path, Argument(metavar="FILE", help="An experiment's file.", show_default=False)],
    out: Annotated[Path, Option(metavar="FILE", help="The Parquet file to write.", show_default=False)],
    vary: Annotated[list[str] | None, Option(metavar="X=a,b,c", help="A parameter's values. Repeat for more.")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler. Default: this machine.")] = None,
    samples: Samples = 1000,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Run an experiment for every combination of some parameters. Run it again to resume."""
    values = {
        name: given if isinstance(given, dict) else listed(given) for name, given in pairs("--vary", vary).items()
    }
    show(
        lambda: simmel.sweep(file, out, values, scheduler=scheduler, samples=samples, seed=seed, workers=workers),
        as_json,
        plot,
    )
