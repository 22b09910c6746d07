"""Reading the kinds of file that authors publish."""

import json
import warnings
from pathlib import Path
from typing import Any

from simmel.core.extras import require
from simmel.core.files import read_text
from simmel.examples import example_path
from simmel.loading import read_content


def example_content(name: str) -> dict[str, Any]:
    """What a shipped example's file holds, to be changed and then loaded."""
    return dict(read_content(example_path(name)))


def read_json(path: Path) -> Any:
    return json.loads(read_text(path))


def read_r(path: Path, only: str | None = None) -> dict[str, Any]:
    """Each object in the file, by name. Reading `only` one saves converting the others, which is slow."""
    require("rdata", "reading R files")
    import rdata

    with warnings.catch_warnings(action="ignore"):  # of each R class that it reads as a plain data frame
        if only is None:
            return dict(rdata.read_rda(path))
        node = rdata.parser.parse_file(path).object
        while rdata.conversion.convert(node.tag) != only:
            node = node.value[1]
        return {only: rdata.conversion.convert(node.value[0])}
