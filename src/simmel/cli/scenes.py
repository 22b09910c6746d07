"""Commands for scenes alone."""

from pathlib import Path
from typing import Annotated

from typer import Option

import simmel
from simmel.cli.options import At, Do, File, Json, Plot, Remove, Seed, open_model, pairs, show
from simmel.core.files import check_folder, replacing
from simmel.core.reports import Report


def simulate(
    file: File,
    do: Do = None,
    remove: Remove = None,
    at: At = 0,
    noise: Annotated[bool, Option("--noise", help="Run one noisy sample instead of the actual clip.")] = False,
    seed: Seed = 0,
    trajectory: Annotated[Path | None, Option(metavar="FILE", help="Write the trajectory as CSV.")] = None,
    events: Annotated[Path | None, Option(metavar="FILE", help="Write the events as CSV.")] = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Run a scene once, and list who touched whom."""
    tables = {name: path for name, path in (("trajectory", trajectory), ("events", events)) if path}
    for path in tables.values():
        check_folder(path)

    def run() -> Report:
        done = simmel.Intervention(pairs("--do", do), remove, time=at)
        clip = simmel.simulate(open_model(file), done, noise=noise, seed=seed)
        for name, path in tables.items():
            with replacing(path) as draft:
                getattr(clip, name).to_csv(draft, index=False)
        return clip

    show(run, as_json, plot)
