"""The commands about file formats."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, echo

from simmel.cli.options import File, open_model

Out = Annotated[Path, Argument(metavar="OUT", help="Ends in .toml, .json, .bif or .bif.gz.", show_default=False)]


def convert(file: File, out: Out) -> None:
    """Write a model in another format."""
    from simmel.saving import write

    for note in write(open_model(file), out):
        echo(f"simmel: {note}", err=True)


def schema(kind: Annotated[str | None, Argument(help="Such as scene or net. By default, any.")] = None) -> None:
    """Print the JSON Schema of model files, for an editor."""
    from simmel.schemas import json_schema

    echo(json.dumps(json_schema(kind), indent=2))
