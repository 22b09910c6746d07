"""The command that runs studies."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

import simmel
from simmel.cli.options import Json, Plot, Seed, Workers, show
from simmel.core.errors import SimmelError
from simmel.core.pictures import check_picture_path


def replicate(
    name: Annotated[str | None, Argument(help="A study's name, or a .py file of your own.", show_default=False)] = None,
    every: Annotated[bool, Option("--all", help="Run every study, and print one table.")] = False,
    data: Annotated[
        Path | None, Option(metavar="DIR", help="Read files from DIR/NAME. Default: SIMMEL_DATA, or else download.")
    ] = None,
    samples: Annotated[
        int | None, Option(metavar="N", help="Samples for each query. Default: the study's own.")
    ] = None,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Compare the model with people in a published study.

    With no name, it lists the studies.
    """
    if every and name is not None:
        raise SimmelError(f"replicate: give either {name} or --all")
    if every:
        _all(data, samples, seed, workers, as_json, plot)
    elif name is not None:
        show(lambda: simmel.replicate(name, data, samples, seed, workers), as_json, plot)
    elif seed or any(option is not None for option in (data, samples, workers, plot)):
        raise SimmelError("replicate: these options need a study's name; `simmel replicate` alone lists the studies")
    else:
        _list(as_json)


def _all(
    data: Path | None, samples: int | None, seed: int, workers: int | None, as_json: bool, plot: Path | None
) -> None:
    """What finished is printed in any case, and the exit status tells a script if that is not everything."""
    from simmel.studies import replicate_all

    if plot is not None:
        check_picture_path(plot)
    survey = replicate_all(data, samples, seed, workers)
    show(lambda: survey, as_json, None if survey.unfinished else plot)
    if survey.unfinished or survey.failed:
        raise Exit(130 if survey.unfinished else 1)


def _list(as_json: bool) -> None:
    import json

    from simmel.studies import published_studies

    studies = published_studies()
    if as_json:
        echo(
            json.dumps({study.name: {"title": study.title, "citation": study.citation} for study in studies}, indent=2)
        )
        return
    width = max(len(study.name) for study in studies)
    for study in studies:
        echo(f"{study.name:{width}}  {study.title}")
    echo("\nRun one with `simmel replicate NAME`.")
