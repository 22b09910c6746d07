"""Commands that choose actions. Docstrings are the help texts."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import simmel
from simmel.cli.options import (
    Assume,
    At,
    File,
    Json,
    Method,
    Plot,
    Remove,
    Samples,
    See,
    Seed,
    Steps,
    Workers,
    listed,
    open_model,
    pairs,
    show,
    steps,
)
from simmel.core.errors import SimmelError, brief

_ACTION = "One action: 'X=v; Y=w; remove A', 'nothing', or an intervention as JSON. Repeat for more."
_DO = "Set this in every action. With --range and --choice it may use their names: place=[tool,x,y]."
_Repeated = list[str] | None


def plan(
    file: File,
    loss: Annotated[str | None, Option(metavar="L", help="An expression to make small. True counts as 1.")] = None,
    action: Annotated[_Repeated, Option(metavar="A", help=_ACTION)] = None,
    ranges: Annotated[_Repeated, Option("--range", metavar="X=low,high", help="A range. Repeat for more.")] = None,
    choice: Annotated[_Repeated, Option(metavar="X=a,b,c", help="A discrete choice. Repeat for more.")] = None,
    do: Annotated[_Repeated, Option(metavar="X=v", help=_DO)] = None,
    remove: Remove = None,
    at: At = 0,
    cost: Annotated[str | None, Option(help="An expression over the action's values, or a number for each.")] = None,
    see: See = None,
    assume: Assume = None,
    path: Steps = None,
    search: Annotated[str | None, Option(help="How to search: enumeration, sampling or bayesian.")] = None,
    candidates: Annotated[int | None, Option(help="How many actions the search starts from.")] = None,
    trials: Annotated[Path | None, Option(metavar="TABLE", help="Real trials that were made, with their loss.")] = None,
    world: Annotated[str | None, Option(metavar="FILE", help="A model in which to make real trials.")] = None,
    attempts: Annotated[int | None, Option(help="How many to make there. Default: 5.")] = None,
    samples: Samples = 1000,
    seed: Seed = 0,
    workers: Workers = None,
    method: Method = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """What should be done?

    What is seen is known before acting. The file's [plan] has the defaults.
    """
    actions = _actions(action, ranges, choice, _listed(pairs("--do", do)), remove, at)
    seen, model = pairs("--see", see, bare=True), open_model(file)
    show(
        lambda: simmel.plan(
            *(model, actions, loss, seen),
            cost=None if cost is None else _value(cost),
            search=search,
            candidates=candidates,
            trials=trials,
            world=None if world is None else open_model(world),
            attempts=attempts,
            assume=assume,
            path=steps(path),
            samples=samples,
            seed=seed,
            workers=workers,
            method=method,
        ),
        as_json,
        plot,
    )


def build(
    file: File,
    start: Annotated[str | None, Option(metavar="FILE", help="Where the blocks are now. Default: aside.")] = None,
    hands: Annotated[int, Option(help="The most that may be used: 1 or 2.")] = 2,
    caution: Annotated[float | None, Option(help="The effort that avoiding a fall is worth.")] = None,
    samples: Samples = 1000,
    seed: Seed = 0,
    workers: Workers = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """In what order is a tower best built, and how hard is that?"""
    from simmel import towers

    scenes = open_model(file), None if start is None else open_model(start)
    show(
        lambda: towers.build(*scenes, hands=hands, caution=caution, samples=samples, seed=seed, workers=workers),
        as_json,
        plot,
    )


def _actions(
    texts: _Repeated, ranges: _Repeated, choices: _Repeated, do: dict[str, Any], remove: _Repeated, at: float
) -> Any:
    if ranges or choices:
        if texts:
            raise SimmelError("--action: lists actions, so it cannot go with --range or --choice")
        options = {name: listed(_options(value)) for name, value in pairs("--choice", choices).items()}
        return simmel.Space(pairs("--range", ranges), options, do=do, remove=remove, time=at)
    if not texts:
        if do or remove or at:
            raise SimmelError("--do, --remove and --at add to every action; give --action, --range or --choice too")
        return None
    return [_action(text, at) + simmel.Intervention(do, remove, time=at) for text in texts]


def _action(text: str, at: float) -> "simmel.Intervention":
    from simmel.queries.planning.actions import intervention_from

    if text.lstrip().startswith("{"):
        try:
            return intervention_from(json.loads(text))
        except json.JSONDecodeError as error:
            raise SimmelError(f"--action: {brief(text)} is not valid JSON: {error}") from None
    parts = [part.strip() for part in text.split(";") if part.strip() not in ("", "nothing")]
    removed = [part.removeprefix("remove ").strip() for part in parts if part.startswith("remove ")]
    done = pairs("--action", [part for part in parts if not part.startswith("remove ")])
    return simmel.Intervention(done, removed, time=at if parts else 0)


def _value(text: str) -> Any:
    return pairs("", [f"value={text}"])["value"]


def _options(value: Any) -> list[Any]:
    """A list as JSON has it, or with commas between bare words."""
    if not isinstance(value, str):
        return value if isinstance(value, list) else [value]
    parts, inner = [""], value.removeprefix("[").removesuffix("]")
    for piece in inner.split(","):
        parts[-1] += piece
        parts[-1:] = [parts[-1] + ","] if parts[-1].count("(") > parts[-1].count(")") else [parts[-1], ""]
    return [_value(part) for part in parts if part.strip()]


def _listed(do: dict[str, Any]) -> dict[str, Any]:
    return {name: _options(v) if isinstance(v, str) and v.startswith("[") else v for name, v in do.items()}
