"""Commands for agents with bodies."""

from pathlib import Path
from typing import Annotated

from typer import Option

import simmel
from simmel.cli.options import Do, File, Json, Plot, Remove, Samples, Seed, intervention, open_model, show
from simmel.core.pictures import check_animation_path
from simmel.core.reports import Report

Switch = Annotated[float, Option(help="How many times a second a goal is taken to change.")]


def intentions(
    file: File,
    path: Annotated[Path, Option(metavar="FILE", help="A table of time, body, x and y.", show_default=False)],
    do: Do = None,
    remove: Remove = None,
    switch: Switch = 0.05,
    samples: Samples = 1000,
    seed: Seed = 0,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Read who wants what, and when, from the paths of agents with bodies."""
    model, done = open_model(file), intervention(do, remove, 0)
    show(lambda: simmel.intentions(model, path, done, switch=switch, samples=samples, seed=seed), as_json, plot)


def efforts(file: File, do: Do = None, remove: Remove = None, as_json: Json = False, plot: Plot = None) -> None:
    """Find the least effort with which agents can meet each goal, or that there is no plan."""
    show(lambda: simmel.efforts(open_model(file), intervention(do, remove, 0)), as_json, plot)


def animate(
    file: File,
    out: Annotated[Path, Option(metavar="FILE", help="The GIF to write.", show_default=False)],
    do: Do = None,
    remove: Remove = None,
    switch: Switch = 0.05,
    seed: Seed = 0,
    as_json: Json = False,
    plot: Plot = None,
) -> None:
    """Let agents act, write the animation, and read from it who wants what."""
    check_animation_path(out)

    def run() -> Report:
        model, done = open_model(file), intervention(do, remove, 0)
        clip = simmel.simulate(model, done, noise=True, seed=seed)
        readable = getattr(clip.world, "is_readable", False)
        try:
            reading = simmel.intentions(model, clip, done, switch=switch, seed=seed) if readable else None
        except simmel.SimmelError as error:
            clip.animate(out)
            raise simmel.SimmelError(f"wrote {out} without captions, since it cannot be read: {error}") from None
        clip.animate(out, reading.captions if reading else None)
        return reading or clip

    show(run, as_json, plot)
