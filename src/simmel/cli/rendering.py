"""The command that makes videos. Its docstring is the help text."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import simmel
from simmel.cli.options import At, Do, Remove, Seed, intervention, names_option, open_model
from simmel.core.errors import SimmelError, brief


def render(
    file: Annotated[str, Argument(metavar="FILE", help="A model file, an example, or a folder of files.")],
    out: Annotated[Path, Option(metavar="PATH", help="An .mp4, .gif or .png; or a folder.", show_default=False)],
    size: Annotated[str, Option(metavar="WxH", help="In pixels.")] = "800x600",
    fps: Annotated[float | None, Option(help="Frames a second. Default: 30, or 25 for a GIF.")] = None,
    speed: Annotated[float, Option(help="Seconds of the scene in a second of video.")] = 1,
    start: Annotated[float, Option(metavar="SECONDS", help="When to begin. A still shows this moment.")] = 0,
    end: Annotated[float | None, Option(metavar="SECONDS", help="When to stop.")] = None,
    do: Do = None,
    remove: Remove = None,
    ghost_do: Annotated[list[str] | None, Option(metavar="X=v", help="Show ghosts of the world with this set.")] = None,
    ghost_remove: Annotated[list[str] | None, names_option("Show ghosts of the world without this.")] = None,
    ghosts: Annotated[int, Option(metavar="N", help="How many noisy ghosts. Just one has no noise.")] = 1,
    at: At = 0,
    names: Annotated[bool, Option("--names", help="Write the bodies' names on them.")] = False,
    noise: Annotated[bool, Option("--noise", help="Show a noisy sample instead of the actual clip.")] = False,
    seed: Seed = 0,
    format: Annotated[str | None, Option(help="For a folder: mp4 (the default), gif or png.")] = None,
) -> None:
    """Make a video or a still of a scene, or of an agent's walk.

    A folder of models gets a file for each, and a jsPsych manifest.
    """
    if not (sides := re.fullmatch(r"\s*(\d{1,9})\s*[xX\N{MULTIPLICATION SIGN},]\s*(\d{1,9})\s*", size)):
        raise SimmelError(f"--size: expected a width and a height, as in 800x600, not {brief(size)}")
    haunted = bool(ghost_do or ghost_remove)
    written = simmel.render(
        *(file if Path(file).is_dir() else open_model(file), out, intervention(do, remove, 0 if haunted else at)),
        size=(int(sides[1]), int(sides[2])),
        fps=fps,
        speed=speed,
        start=start,
        end=end,
        ghost=intervention(ghost_do, ghost_remove, at if haunted else 0),
        ghosts=ghosts,
        names=names,
        noise=noise,
        seed=seed,
        format=format,
    )
    echo("\n".join(map(str, written)))
