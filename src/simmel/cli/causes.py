"""The commands that measure a cause's effects and compare accounts of reasoning. Docstrings are the help texts."""

from typing import Annotated

from typer import Argument, Option

import simmel
from simmel.cli.options import (
    Assume,
    File,
    Json,
    Method,
    Plot,
    Samples,
    See,
    Seed,
    Workers,
    names_option,
    open_model,
    pairs,
    show,
)


def effects(
    file: File,
    cause: Annotated[str, Option(metavar="X", help="Anything that --do can set.", show_default=False)],
    outcome: Annotated[
        str | None,
        Option("--outcome", "--target", metavar="Y", help="An event or a number. Default: the file's target."),
    ] = None,
    mediator: Annotated[list[str] | None, names_option("An effect through this counts as indirect.")] = None,
    treated: Annotated[str | None, Option(metavar="v", help="The cause's state. Default: present.")] = None,
    untreated: Annotated[str | None, Option(metavar="v", help="The state to contrast. Default: absent.")] = None,
    hold: Annotated[list[str] | None, Option(metavar="M=v", help="A mediator's state, when it is controlled.")] = None,
    see: See = None,
    assume: Assume = None,
    measure: Annotated[list[str] | None, names_option("A measure to report, such as total.")] = None,
    samples: Samples = 1000,
    seed: Seed = 0,
    workers: Workers = None,
    method: Method = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """What are a cause's total, direct and indirect effects? Is it necessary, or sufficient?"""
    seen, held, model = pairs("--see", see, bare=True), pairs("--hold", hold), open_model(file)
    given = {"treated": treated, "untreated": untreated}
    states = pairs("--treated", [f"{name}= {state}" for name, state in given.items() if state is not None])
    show(
        lambda: simmel.effects(
            *(model, cause, outcome, mediator),
            **states,
            hold=held,
            see=seen,
            assume=assume,
            measures=measure,
            samples=samples,
            seed=seed,
            workers=workers,
            method=method,
        ),
        as_json,
        plot,
    )


def reason(
    file: Annotated[str, Argument(metavar="FILE", help="A file of premises and questions.", show_default=False)],
    account: Annotated[list[str] | None, names_option("An account to ask, such as mental_models.")] = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """What do mental logic, mental models, conditional probability and causal nets conclude from premises?"""
    show(lambda: simmel.reason(file, account), as_json, plot)
