"""Reading the files that R saves."""

import warnings
from pathlib import Path
from typing import Any

from simmel.core.extras import require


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
