"""The commands for judgments of single links and small nets. Their docstrings are the help text."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import simmel
from simmel.cli.options import Do, File, Json, Plot, See, Seed, Target, open_model, pairs, show
from simmel.core.errors import SimmelError, brief


def contingency(
    data: Annotated[
        list[str],
        Argument(
            metavar="A B C D | TABLE",
            help="Trials with cause and effect, the cause alone, the effect alone and neither; or a table's file.",
            show_default=False,
        ),
    ],
    cause: Annotated[str | None, Option(metavar="COLUMN", help="The cause, in a table of trials.")] = None,
    effect: Annotated[str | None, Option(metavar="COLUMN", help="The effect, in a table of trials.")] = None,
    direction: Annotated[str, Option(help="Which links are possible: generative, preventive or either.")] = "either",
    alpha: Annotated[float, Option(help="The weight of the sparse-and-strong prior.")] = 5.0,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Delta-P, causal power, causal support and strength, from how often a cause and an effect went together."""
    if len(data) != 1 and not (len(data) == 4 and all(text.isdecimal() for text in data)):
        raise SimmelError(f"expected four counts or one table, not {brief(' '.join(data))}")
    given = Path(data[0]) if len(data) == 1 else list(map(int, data))
    show(lambda: simmel.contingency(given, cause=cause, effect=effect, direction=direction, alpha=alpha), as_json, plot)


def mutate(
    file: File,
    target: Target = None,
    see: See = None,
    do: Do = None,
    length: Annotated[int, Option(metavar="N", help="The states in the chain, counting the first.")] = 12,
    prototype: Annotated[
        list[str] | None,
        Option(metavar="X=v,Y=w", help="A state to start in. Repeat for more. Default: all absent, and all present."),
    ] = None,
    stochastic: Annotated[bool, Option("--stochastic", help="Answer from one chain, as one person might.")] = False,
    seed: Seed = 0,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Ask a net as the mutation sampler would answer: predict, or infer if there is no target."""
    starts = [pairs("--prototype", text.split(",")) for text in prototype] if prototype else None
    sampler = simmel.mutation_sampler(open_model(file), length, prototypes=starts, stochastic=stochastic)
    seen, done = pairs("--see", see, bare=True), pairs("--do", do)
    if target or sampler.target:
        show(lambda: simmel.predict(sampler, target, seen, done, seed=seed), as_json, plot)
    else:
        show(lambda: simmel.infer(sampler, see=seen, do=done, seed=seed), as_json, plot)
