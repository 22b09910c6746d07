"""The commands that fit responses, and that simulate them."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, echo

import simmel
from simmel.cli.options import Json, Plot, Samples, Seed, Target, Workers, listed, pairs, show
from simmel.core.errors import SimmelError
from simmel.core.pictures import check_picture_path

if TYPE_CHECKING:
    from simmel.research.experiment import Experiment

Source = Annotated[
    str,
    Argument(
        metavar="EXPERIMENT", help="An experiment's file; a folder or glob of stimuli; or, with --items, a model."
    ),
]
Items = Annotated[Path | None, Option(metavar="TABLE", help="Each item's own do, see, path and so on.")]
Query = Annotated[
    str | None, Option(help="What is asked: predict, infer, counterfactual, explain, learn, effects or almost.")
]
Read = Annotated[list[str] | None, Option(metavar="NUMBER", help="What to read, such as A.score. Repeat for more.")]
Ask = Annotated[list[str] | None, Option(metavar="ARGUMENT=v", help="Part of the question, as in remove=A.")]
Link = Annotated[
    str | None, Option(help="From numbers to responses: linear, matching, power, softmax, majority or sequential.")
]
Scale = Annotated[str | None, Option(metavar="LOW,HIGH", help="The ends of the rating scale. Default: 0,100.")]


def _column(what: str) -> Any:
    return Option(metavar="COLUMN", help=f"The column of {what}.")


def _repeated(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=f"{text} Repeat for more.")


def open_experiment(
    source: str, items: Path | None, ask: list[str] | None = None, **question: str | list[str] | None
) -> "Experiment":
    """The options replace what an experiment's file says."""
    from simmel.research.experiment import Experiment

    asked = pairs("--ask", ask) | {key: value for key, value in question.items() if value}
    if Path(source).is_dir() or set(source) & set("*?["):
        return Experiment(source, asked, items=items)
    return (
        Experiment.load(source).varied(asked) if items is None else Experiment(None, asked, model=source, items=items)
    )


def _ends(option: str, text: str | None) -> Any:
    ends = None if text is None else pairs(option, [f"ends={text}"])["ends"]
    if ends is not None and not (isinstance(ends, list) and len(ends) == 2):
        raise SimmelError(f"{option}: expected LOW,HIGH, not {text!r}")
    return ends


def _texts(option: str, given: list[str] | None) -> dict[str, str] | None:
    """Like `pairs`, but 007 stays 007."""
    pairs(option, given)
    return {name.strip(): value.strip() for name, _, value in (text.partition("=") for text in given or ())} or None


def fit(
    experiment: Source,
    responses: Annotated[
        list[Path] | None, Argument(metavar="[RESPONSES]...", help="Tables, exports or folders of them.")
    ] = None,
    free: Annotated[list[str] | None, _repeated("X=LOW,HIGH", "A parameter to fit, and its range.")] = None,
    among: Annotated[list[str] | None, _repeated("X=a,b,c", "A parameter to fit, and the values to try.")] = None,
    fixed: Annotated[list[str] | None, _repeated("X=v", "Hold a parameter of the model or the link.")] = None,
    lesion: Annotated[list[str] | None, _repeated("X=v", "Compare with a model in which X is held at v.")] = None,
    rival: Annotated[list[Path] | None, _repeated("FILE", "Compare with another experiment's model.")] = None,
    link: Link = None,
    by: Annotated[str | None, Option(help="Fit the group (the default), or each person.")] = None,
    folds: Annotated[int | None, Option(metavar="N", help="Folds of items to hold out, or 0. Default: 5.")] = None,
    resamples: Annotated[int | None, Option(metavar="N", help="Bootstrap resamples, or 0. Default: 200.")] = None,
    resample: Annotated[str | None, Option(help="What to resample: people (if there are five) or items.")] = None,
    recover: Annotated[int | None, Option(metavar="N", help="Also fit N sets of simulated responses.")] = None,
    items: Items = None,
    query: Query = None,
    target: Target = None,
    read: Read = None,
    ask: Ask = None,
    person: Annotated[str | None, _column("people")] = None,
    item: Annotated[str | None, _column("items")] = None,
    about: Annotated[str | None, _column("the cause, goal or option that was rated")] = None,
    response: Annotated[str | None, _column("responses")] = None,
    time: Annotated[str | None, _column("response times")] = None,
    column: Annotated[list[str] | None, _repeated("COLUMN=ITEM", "The item of a wide table's column.")] = None,
    option: Annotated[list[str] | None, _repeated("RESPONSE=v", "What a key, button or label means.")] = None,
    keep: Annotated[list[str] | None, _repeated("COLUMN=a,b", "Keep only rows with one of these values.")] = None,
    missing: Annotated[list[str] | None, _repeated("CODE", "What stands for no response, such as -99.")] = None,
    scale: Scale = None,
    times: Annotated[str | None, Option(metavar="LOW,HIGH", help="Drop faster and slower responses.")] = None,
    drop: Annotated[list[str] | None, _repeated("KIND", "Leave out unmatched or off-scale rows.")] = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Also write an HTML report.")] = None,
    tables: Annotated[Path | None, Option(metavar="DIR", help="Also write tidy CSV files.")] = None,
    samples: Samples = 1000,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Which parameters explain people's responses, and how well?

    The responses may be ratings, choices or response times. Options replace what the experiment's file says.
    """
    _check_outputs(report, tables, plot)
    opened = open_experiment(experiment, items, ask, query=query, target=target, read=read)
    ranges = pairs("--free", free) | {name: {"values": listed(own)} for name, own in pairs("--among", among).items()}
    settings: dict[str, Any] = {"fixed": pairs("--fixed", fixed), "link": link}
    settings |= {"rivals": _rivals(opened, lesion or [], rival or [])}
    settings |= {"by": by, "folds": folds, "resamples": resamples, "resample": resample, "recover": recover}
    settings |= {"person": person, "item": item, "about": about, "response": response, "time": time}
    settings |= {"columns": _texts("--column", column), "options": _texts("--option", option), "drop": drop or None}
    settings |= {"keep": {name: own.split(",") for name, own in (_texts("--keep", keep) or {}).items()} or None}
    settings |= {"missing": missing or None, "scale": _ends("--scale", scale), "times": _ends("--times", times)}
    settings |= {"samples": samples, "seed": seed, "workers": workers}
    answer = simmel.fit(opened, responses or None, ranges or None, **settings)
    with ExitStack() as outputs:  # one that cannot be written does not cost the others
        if report is not None:
            outputs.callback(answer.write_report, report)
        if tables is not None:
            outputs.callback(answer.write_tables, tables)
        show(lambda: answer, as_json, plot)


def _check_outputs(report: Path | None, tables: Path | None, plot: Path | None) -> None:
    from simmel.research.fitting.page import check_page_path
    from simmel.research.fitting.writing import check_tables_folder

    if plot is not None:
        check_picture_path(plot)
    if report is not None:
        check_page_path(report)
    if tables is not None:
        check_tables_folder(tables)


def _rivals(experiment: "Experiment", lesions: list[str], files: list[Path]) -> dict[str, Any] | None:
    """They join those in the experiment's file."""
    added: dict[str, Any] = {text: {"fixed": pairs("--lesion", [text])} for text in lesions}
    added |= {str(file): {"experiment": file} for file in files}
    return {**experiment.sections.get("fit", {}).get("rivals", {}), **added} if added else None


def respond(
    experiment: Source,
    out: Annotated[Path, Option(metavar="PATH", help="A .csv file, or for jspsych a folder.", show_default=False)],
    values: Annotated[list[str] | None, _repeated("X=v", "A parameter of the model or the link.", "--set")] = None,
    people: Annotated[int, Option(help="How many to simulate.")] = 30,
    form: Annotated[str, Option(help="The layout: long, wide or jspsych.")] = "long",
    link: Link = None,
    scale: Scale = None,
    items: Items = None,
    query: Query = None,
    target: Target = None,
    read: Read = None,
    ask: Ask = None,
    samples: Samples = 1000,
    seed: Seed = 0,
    workers: Workers = None,
) -> None:
    """Simulate people's responses to an experiment.

    Use them to try an analysis before there are data.
    """
    opened = open_experiment(experiment, items, ask, query=query, target=target, read=read)
    settings: dict[str, Any] = {"link": link, "scale": _ends("--scale", scale), "samples": samples, "seed": seed}
    responses = simmel.simulate_responses(opened, pairs("--set", values), people, workers=workers, **settings)
    simmel.write_responses(responses, out, form)
    echo(f"Wrote {len(responses):,} simulated responses of {people:,} people to {out}.")
