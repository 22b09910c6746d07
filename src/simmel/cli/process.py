"""Commands for process models. Docstrings are the help texts."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import simmel
from simmel.cli.options import (
    Assume,
    At,
    Do,
    File,
    Json,
    Plot,
    Remove,
    Samples,
    See,
    Seed,
    Steps,
    Target,
    Targets,
    Workers,
    intervention,
    names_option,
    open_model,
    pairs,
    show,
    steps,
)
from simmel.core.errors import SimmelError, brief, unknown
from simmel.core.files import check_folder, replacing
from simmel.core.reports import Report

if TYPE_CHECKING:
    from simmel.core.interventions import Intervention

_TAKEN = {
    "predict": ("see", "path", "target", "do"),
    "infer": ("see", "path", "target", "do"),
    "counterfactual": ("see", "path", "target", "do", "assume"),
    "explain": ("see", "path", "target", "candidates", "definition", "assume"),
    "plan": ("see", "path", "loss", "assume"),
    "learn": ("data",),
}
_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")


def decide(
    file: File,
    query: Annotated[str, Option(help=f"What is asked: {', '.join(_TAKEN)}.")] = "predict",
    k: Annotated[int | None, Option("--k", help="How many samples each person draws; or the most.")] = None,
    threshold: Annotated[float | None, Option(help="Stop once an option leads by so much.")] = None,
    sample_time: Annotated[float, Option(metavar="SECONDS", help="What each sample takes.")] = 1.0,
    base_time: Annotated[float, Option(metavar="SECONDS", help="What the rest of a response takes.")] = 0.0,
    vary: Annotated[str | None, Option(metavar="X=v,v,...", help="Answer for each of these values of X.")] = None,
    people: Annotated[int | None, Option(help="How many to simulate. Default: 10,000, or 100 for a table.")] = None,
    responses: Annotated[Path | None, Option(metavar="FILE", help="Write simulated people's answers as CSV.")] = None,
    target: Target = None,
    see: See = None,
    do: Do = None,
    remove: Remove = None,
    at: At = 0,
    candidate: Annotated[list[str] | None, names_option("For explain: a cause to report on.")] = None,
    definition: Annotated[str | None, Option(help="For explain.")] = None,
    loss: Annotated[str | None, Option(help="For plan, whose actions are the file's.")] = None,
    data: Annotated[Path | None, Option(metavar="FILE", help="For learn: the table.")] = None,
    assume: Assume = None,
    path: Steps = None,
    samples: Samples = 1000,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """What would people answer from a few samples, and after how long?"""
    done, model = intervention(do, remove, at), open_model(file)
    given = {"target": target, "do": done, "candidates": candidate, "definition": definition, "loss": loss}
    rest = {"assume": assume, "data": data, "see": pairs("--see", see, bare=True), "path": steps(path)}
    own = _arguments(query, given | rest, vary) | {"samples": samples, "seed": seed, "workers": workers}
    if responses:
        check_folder(responses)

    def ask() -> Report:
        each = {name: getattr(simmel, query)(model, **own | {"do": one}) for name, one in _varied(vary, done).items()}
        options: dict[str, Any] = {"sample_time": sample_time, "base_time": base_time, "seed": seed}
        options |= {} if people is None else {"people": people}
        answer = simmel.process.decide(each or getattr(simmel, query)(model, **own), k, threshold, **options)
        if responses:
            with replacing(responses) as draft:
                answer.responses(people or 100).to_csv(draft, index=False)
        return answer

    show(ask, as_json, plot)


def _arguments(query: str, given: dict[str, Any], vary: str | None) -> dict[str, Any]:
    if query not in _TAKEN:
        raise unknown("query", query, _TAKEN)
    for name, value in (given | {"do": given["do"] or vary}).items():
        if value and name not in _TAKEN[query]:
            option = {"do": "--do, --remove or --vary", "candidates": "--candidate"}.get(name, f"--{name}")
            raise SimmelError(f"{query} has no use for {option}")
    return {name: value for name, value in given.items() if value}


def _varied(vary: str | None, done: "Intervention") -> dict[str, "Intervention"]:
    if vary is None:
        return {}
    ((name, values),) = pairs("--vary", [vary]).items()
    if not isinstance(values, list) or not values:
        raise SimmelError(f"--vary: expected several numbers, as in {name}=1,2,3, not {brief(values)}")
    return {
        f"{name} = {value}".removesuffix(".0"): done + simmel.Intervention({name: value}, time=done.time)
        for value in values
    }


def estimate_k(
    table: Annotated[Path, Argument(help="Columns: item; rating or choice; probability or sd.", show_default=False)],
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """How many samples lie behind people's answers?"""
    show(lambda: simmel.process.estimate_k(table), as_json, plot)


def anticipate(
    file: File,
    target: Targets = None,
    do: Do = None,
    every: Annotated[float, Option(metavar="SECONDS", help="The time between moments.")] = 0.1,
    until: Annotated[float | None, Option(metavar="SECONDS", help="The last moment. Default: the end.")] = None,
    horizon: Annotated[float | None, Option(metavar="SECONDS", help="How far to look. Default: to the end.")] = None,
    threshold: Annotated[float | None, Option(help="Also give the keys that an accumulator holds.")] = None,
    leak: Annotated[float, Option(help="The share of its evidence that it loses in each moment.")] = 0.0,
    delay: Annotated[float, Option(metavar="SECONDS", help="How late the keys come.")] = 0.0,
    blur: Annotated[float, Option(metavar="SECONDS", help="The SD of that delay.")] = 0.0,
    spread: Annotated[float, Option(help="The SD of the logarithm of people's thresholds.")] = 0.0,
    samples: Samples = 1000,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """What is expected at each moment of a scene's clip?"""
    if threshold is None and (leak or delay or blur or spread):
        raise SimmelError("--leak, --delay, --blur and --spread are an accumulator's, so they need --threshold")

    def ask() -> Report:
        times: dict[str, Any] = {"every": every, "until": until, "horizon": horizon}
        answer = simmel.process.anticipate(
            open_model(file), target, pairs("--do", do), **times, samples=samples, seed=seed, workers=workers
        )
        return answer if threshold is None else answer.holding(threshold, leak, delay, blur, spread)

    show(ask, as_json, plot)


def weigh(
    file: File,
    target: Target = None,
    do: Do = None,
    remove: Remove = None,
    simulation_cost: Annotated[float, Option(help="Of a second of one rollout. A right answer is worth 1.")] = 0.01,
    rule_cost: Annotated[float, Option(help="Of looking for containment.")] = 0.01,
    settles: Annotated[float, Option(help="The share of questions that the rule is expected to settle.")] = 0.5,
    samples: Samples = 1000,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Answer by containment, by simulation or by a guess: whichever is worth its cost."""
    costs: dict[str, Any] = {"simulation_cost": simulation_cost, "rule_cost": rule_cost, "settles": settles}
    model, done = open_model(file), intervention(do, remove, 0)
    show(
        lambda: simmel.process.weigh(model, target, done, **costs, samples=samples, seed=seed, workers=workers),
        as_json,
        plot,
    )


def economize(
    file: File,
    target: Target = None,
    cost: Annotated[float, Option(help="Of taking one body through one step. A right answer is worth 1.")] = 1e-4,
    length: Annotated[list[float] | None, Option(metavar="SECONDS", help="How long a rollout may last.")] = None,
    step: Annotated[list[float] | None, Option(metavar="SECONDS", help="A time step that it may take.")] = None,
    without: Annotated[list[str] | None, names_option("A body that it may leave out.")] = None,
    samples: Annotated[int, Option(help="How many questions to draw from the priors.")] = 300,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """How long to simulate, in what detail and with which objects, given what that costs?"""
    own: dict[str, Any] = {"cost": cost, "lengths": length, "steps": step, "objects": without, "samples": samples}
    show(lambda: simmel.process.economize(open_model(file), target, **own, seed=seed, workers=workers), as_json, plot)


def recall(
    file: Annotated[
        str, Argument(metavar="FILE", help="A model, an example, or a table of cases.", show_default=False)
    ],
    target: Target = None,
    see: See = None,
    cases: Annotated[int | None, Option(help="How many are remembered. Default: 50 runs, or the whole table.")] = None,
    width: Annotated[float | None, Option(help="The SD of similarity, as a share of each feature's own.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """What do similar remembered cases suggest? The exemplar model."""
    source, seen = file if Path(file).suffix.lower() in _TABLES else open_model(file), pairs("--see", see, bare=True)
    show(
        lambda: simmel.predict(simmel.process.exemplars(source, cases, width, seed), target, seen, seed=seed),
        as_json,
        plot,
    )
