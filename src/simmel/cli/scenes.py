"""Commands for scenes alone."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Option

import simmel
from simmel.cli.options import At, Do, File, Json, Plot, Remove, Seed, intervention, open_model, show
from simmel.core.errors import SimmelError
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
    particles: Annotated[Path | None, Option(metavar="FILE", help="Write the liquids' particles as CSV.")] = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Run a scene once, and list who touched whom."""
    paths = {"trajectory": trajectory, "events": events, "particles": particles}
    tables = {name: path for name, path in paths.items() if path}
    _check_tables(list(tables.values()))
    with ExitStack() as drafts:  # the tables take their places only once the picture has been drawn too

        def run() -> Report:
            clip = simmel.simulate(open_model(file), intervention(do, remove, at), noise=noise, seed=seed)
            for name, path in tables.items():
                getattr(clip, name).to_csv(drafts.enter_context(replacing(path)), index=False)
            return clip

        show(run, as_json, plot)


def _check_tables(paths: list[Path]) -> None:
    for path in paths:
        if path.suffix.lower() != ".csv":
            raise SimmelError(f"cannot write {path}: a table's name must end in .csv")
        check_folder(path)
    if len({path.resolve() for path in paths}) < len(paths):
        raise SimmelError(f"cannot write both tables to {paths[-1]}")
