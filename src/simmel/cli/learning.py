"""The commands that learn from data. Their docstrings are the help text."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import simmel
from simmel.cli.options import File, Json, Method, Plot, Samples, Seed, Workers, names_option, open_model, show
from simmel.core.errors import SimmelError
from simmel.core.files import check_folder
from simmel.core.reports import Report

Data = Annotated[
    Path | None,
    Argument(metavar="[DATA]", help="A table: CSV, TSV or Excel. Default: the file's own data.", show_default=False),
]
DataOption = Annotated[Path | None, Option("--data", metavar="PATH", help="The same as DATA.", show_default=False)]
System = Annotated[str | None, Option(metavar="NAME", help="The system to report on. Default: the last in the data.")]
NewSystem = Annotated[bool, Option("--new-system", help="Report on a system that has no data yet.")]


def _table(placed: Path | None, named: Path | None) -> Path | None:
    if placed and named:
        raise SimmelError(f"--data: give one table, not both {placed} and {named}")
    return placed or named


def _feature(answer: Any, name: str, option: str) -> Any:
    if not hasattr(answer, name):
        raise SimmelError(f"{option}: belongs to theories over graphs that have no actor")
    return getattr(answer, name)


def _about(answer: Any, system: str | None, is_new: bool) -> Any:
    if system is not None and is_new:
        raise SimmelError("--new-system: cannot go with --system")
    if is_new:
        return _feature(answer, "new_system", "--new-system")()
    return answer if system is None else _feature(answer, "system", "--system")(system)


def learn(
    file: File,
    data: Data = None,
    named_data: DataOption = None,
    rival: Annotated[list[str] | None, Option(metavar="FILE", help="Another theory. Repeat for more.")] = None,
    system: System = None,
    new_system: NewSystem = False,
    curve: Annotated[bool, Option("--curve", help="Show what was believed after each trial.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Save the result, for other queries to ask.")] = None,
    samples: Samples = 1000,
    seed: Seed = 0,
    workers: Workers = None,
    method: Method = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Which structure, law or theory is at work?"""
    data = _table(data, named_data)
    theory = [open_model(one) for one in (file, *rival)] if rival else open_model(file)
    if out is not None:
        check_folder(out)

    def ask() -> Report:
        answer: Any = simmel.learn(theory, data, samples=samples, seed=seed, workers=workers, method=method)
        answer = _about(answer, system, new_system)
        shown: Report = _feature(answer, "curve", "--curve")() if curve else answer
        if out is not None:
            simmel.save(answer, out)
        return shown

    show(ask, as_json, plot)


def probe(
    file: File,
    data: Data = None,
    named_data: DataOption = None,
    about: Annotated[str, Option(help="What to learn about: graphs or theories.")] = "graphs",
    among: Annotated[list[str] | None, names_option("A variable that can be set. Default: any.")] = None,
    most: Annotated[int, Option(metavar="N", help="How many variables may be set at once.")] = 1,
    system: System = None,
    new_system: NewSystem = False,
    samples: Samples = 1000,
    seed: Seed = 0,
    workers: Workers = None,
    method: Method = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Which intervention is expected to tell most?"""
    data = _table(data, named_data)
    theory, sampling = open_model(file), dict[str, Any](samples=samples, seed=seed, workers=workers)

    def ask() -> Report:
        learned = _about(simmel.learn(theory, data, **sampling), system, new_system)
        return simmel.probe(learned, about, among=among, most=most, method=method, **sampling)

    show(ask, as_json, plot)
