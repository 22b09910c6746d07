"""The options that commands share, and how their text becomes arguments."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, echo

from simmel.core.errors import SimmelError, brief, unknown
from simmel.core.pictures import check_picture_path
from simmel.core.reports import Report

if TYPE_CHECKING:
    from simmel.core.interventions import Intervention
    from simmel.core.model import Model

_EQUALS = re.compile(r"(?<![<>=!])=(?!=)")
"""An equals sign that is not part of a comparison."""
_NUMBER = re.compile(r"\s*[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d+)?\s*")


def _value(text: str) -> Any:
    """A truth value, a number or a list, as JSON has them or as people type them (.5, 90,0), or else the text."""
    try:
        value = json.loads(text.lower() if text.lower() in ("true", "false") else text)
    except (ValueError, RecursionError):
        parts = (text[1:-1] if text[:1] + text[-1:] in ("[]", "()") else text).split(",")
        if not all(map(_NUMBER.fullmatch, parts)):
            return text
        return float(text) if parts == [text] else list(map(float, parts))
    return text if value is None else value


def names_option(help_text: str) -> Any:
    """An option that takes names, by being repeated or with commas between them."""

    def split(texts: list[str] | None) -> list[str] | None:
        return [name.strip() for text in texts for name in text.split(",")] if texts else None

    return Option(metavar="A", help=f"{help_text} Repeat for more.", callback=split)


File = Annotated[str, Argument(metavar="FILE", help="A model file, or the name of an example.", show_default=False)]
Target = Annotated[str | None, Option(metavar="T", help="A name or an expression. Default: the file's own target.")]
Targets = Annotated[list[str] | None, Option(metavar="T", help="A name or an expression. Repeat for more.")]
Method = Annotated[str | None, Option(help="A route to insist on, such as exact. Default: the model chooses.")]
Steps = Annotated[str | None, Option("--path", metavar="MOVES", help="An agent's watched steps: left,left,up or JSON.")]
See = Annotated[list[str] | None, Option(metavar="X=v", help="What was seen. Repeat for more.")]
Do = Annotated[list[str] | None, Option(metavar="X=v", help="Set a value, as in A.velocity=[-100,0]. Repeat for more.")]
Remove = Annotated[list[str] | None, names_option("Take a thing out.")]
At = Annotated[float, Option(metavar="SECONDS", help="When the intervention is made.")]
Assume = Annotated[str | None, Option(help="What to assume about noise that the model leaves open.")]
Samples = Annotated[
    int,
    Option(metavar="N", parser=lambda text: _value(str(text)), help="How many samples, where there is no exact route."),
]
Seed = Annotated[int, Option(help="The same seed gives the same answer.")]
Workers = Annotated[int | None, Option(help="How many cores to use. Default: all.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Also draw a picture (.png, .pdf, .svg).")]


def open_model(file: str) -> "Model":
    """A file wins over an example of the same name."""
    from simmel.examples import example_paths
    from simmel.loading import load

    if not re.fullmatch(r"[\w-]+", file) or Path(file).is_file():
        return load(file)
    if file not in example_paths():
        raise unknown("file or example", file, [*map(str, sorted(Path().glob(f"{file}.*"))), *example_paths()])
    return load(example_paths()[file])


def intervention(do: list[str] | None, remove: list[str] | None, at: float) -> "Intervention":
    """What `--do`, `--remove` and `--at` say together."""
    from simmel.core.interventions import Intervention

    if at and not do and not remove:
        raise SimmelError("--at: gives a time, but nothing is done at it; add --do or --remove")
    return Intervention(pairs("--do", do), remove, time=at)


def steps(text: str | None) -> Any:
    """A path as a JSON list, or as names with commas or spaces between them."""
    return _value(text) if text and text.lstrip().startswith("[") else text


def pairs(option: str, texts: list[str] | None, *, bare: bool = False) -> dict[str, Any]:
    """Read repeated `X=v`. With `bare`, a lone `X` means that X is true."""
    found: dict[str, Any] = {}
    for text in texts or ():
        name, *value = (part.strip() for part in _EQUALS.split(text, maxsplit=1))
        if not value and not bare:
            raise SimmelError(f"{option}: expected NAME=VALUE, not {brief(text)}")
        if name in found:
            raise SimmelError(f"{option}: {name} is given twice")
        found[name] = _value(value[0]) if value else True
    return found


def listed(value: Any) -> list[Any]:
    """The values of `X=a,b,c`, with whole numbers kept whole."""
    values = value if isinstance(value, list) else value.split(",") if isinstance(value, str) else [value]
    return [int(own) if isinstance(own, float) and own.is_integer() else own for own in values]


def show(ask: Callable[[], Report], as_json: bool, plot: Path | None) -> None:
    """Get an answer, draw it and print it. A picture that cannot be saved does not cost the answer."""
    if plot is not None:
        check_picture_path(plot)
    answer = ask()
    text = json.dumps(answer.to_dict(), indent=2, allow_nan=False) if as_json else str(answer)
    try:
        if plot is not None:
            answer.plot(plot)
    finally:
        echo(text)
