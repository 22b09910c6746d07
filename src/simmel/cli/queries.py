"""A command for each query. Docstrings are the help texts."""

from typing import Annotated

from typer import Option

import simmel
from simmel.cli.options import (
    Assume,
    At,
    Do,
    File,
    Json,
    Method,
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

_DEFINITIONS = (
    "The account of causation: 2017, 2021, hp-original, hp-updated, hp-modified, pivotality, multiple-paths, "
    "criticality-heuristic, criticality-necessity, expected-pivotality, necessity-sufficiency or effect-size; "
    "or, for a sentence, words or force-dynamics."
)


def predict(
    file: File,
    target: Targets = None,
    see: See = None,
    do: Do = None,
    remove: Remove = None,
    at: At = 0,
    path: Steps = None,
    samples: Samples = 1000,
    seed: Seed = 0,
    workers: Workers = None,
    method: Method = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """What will happen, given what is seen and what is done?"""
    seen, done = pairs("--see", see, bare=True), intervention(do, remove, at)
    model = open_model(file)
    show(
        lambda: simmel.predict(
            model, target, seen, done, path=steps(path), samples=samples, seed=seed, workers=workers, method=method
        ),
        as_json,
        plot,
    )


def infer(
    file: File,
    target: Targets = None,
    see: See = None,
    do: Do = None,
    remove: Remove = None,
    path: Steps = None,
    samples: Samples = 1000,
    seed: Seed = 0,
    workers: Workers = None,
    method: Method = None,
    particles: Annotated[
        int | None, Option(help="Follow a scene's evidence through time, with so many particles.")
    ] = None,
    moves: Annotated[int | None, Option(help="Metropolis steps after each resampling. Default: 4.")] = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """What hidden things explain what was seen?

    With no target, it answers for all of them.
    """
    seen, done, model = pairs("--see", see, bare=True), intervention(do, remove, 0), open_model(file)
    show(
        lambda: simmel.infer(
            *(model, target, seen, steps(path)),
            do=done,
            samples=samples,
            seed=seed,
            workers=workers,
            method=method,
            particles=particles,
            moves=moves,
        ),
        as_json,
        plot,
    )


def counterfactual(
    file: File,
    target: Targets = None,
    see: See = None,
    do: Do = None,
    remove: Remove = None,
    at: At = 0,
    assume: Assume = None,
    path: Steps = None,
    samples: Samples = 1000,
    seed: Seed = 0,
    workers: Workers = None,
    method: Method = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Given what did happen, what would have happened instead?"""
    seen, done = pairs("--see", see, bare=True), intervention(do, remove, at)
    model = open_model(file)
    show(
        lambda: simmel.counterfactual(
            model,
            target,
            seen,
            done,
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


def explain(
    file: File,
    target: Target = None,
    see: See = None,
    candidate: Annotated[list[str] | None, names_option("A cause to report on.")] = None,
    alternative: Annotated[list[str] | None, names_option("One of the other causes.")] = None,
    definition: Annotated[str, Option(help=_DEFINITIONS)] = "2017",
    weight: Annotated[list[str] | None, Option(metavar="ASPECT=w", help="An aspect's weight in the score.")] = None,
    contrast: Annotated[str | None, Option(metavar="v", help="The value that the target must take instead.")] = None,
    stability: Annotated[float | None, Option(help="For effect-size. Default: 0.7.")] = None,
    vocabulary: Annotated[list[str] | None, names_option("For words, one that the speaker may use.")] = None,
    assume: Assume = None,
    path: Steps = None,
    samples: Samples = 1000,
    seed: Seed = 0,
    workers: Workers = None,
    method: Method = None,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """What caused it, and how much?"""
    seen, weights, model = pairs("--see", see, bare=True), pairs("--weight", weight) or None, open_model(file)
    show(
        lambda: simmel.explain(
            *(model, target, seen, candidate, alternative, definition),
            weights=weights,
            contrast=contrast,
            stability=stability,
            vocabulary=vocabulary,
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


def almost(
    file: File,
    quantity: Annotated[
        str, Option(metavar="Q", help="A parameter, or a number such as A.heading.", show_default=False)
    ],
    target: Target = None,
    see: See = None,
    within: Annotated[float | None, Option(help="How far to search on either side.")] = None,
    steps: Annotated[int, Option(help="How many values to try on either side.")] = 400,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """What is the smallest change that flips the outcome?"""
    seen, model = pairs("--see", see, bare=True), open_model(file)
    show(lambda: simmel.almost(model, target, quantity=quantity, see=seen, within=within, steps=steps), as_json, plot)
