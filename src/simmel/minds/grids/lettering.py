"""From the text of a map to its characters. Whatever could be read in two ways is refused."""

import re
import string
import unicodedata
from collections.abc import Collection

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.expressions import Values

MOST_CELLS = 4_000_000
_LOOK_ALIKES = {
    unicodedata.lookup(f"{script} {case} LETTER {name}"): latin
    for script, case, names, latins in (
        ("CYRILLIC", "CAPITAL", "A VE IE KA EM EN O ER ES TE HA DZE JE", "ABEKMHOPCTXSJ"),
        ("CYRILLIC", "SMALL", "A IE O ER ES U HA DZE JE", "aeopcyxsj"),
        (
            "GREEK",
            "CAPITAL",
            "ALPHA BETA EPSILON ZETA ETA IOTA KAPPA MU NU OMICRON RHO TAU UPSILON CHI",
            "ABEZHIKMNOPTYX",
        ),
        ("GREEK", "SMALL", "OMICRON", "o"),
    )
    for name, latin in zip(names.split(), latins, strict=True)
}


def rows_of(text: str, *, spaced: bool = False) -> list[str]:
    """Blank lines and the spaces around a row mean nothing. `spaced` says that a space is a symbol too."""
    if len(text) > 4 * MOST_CELLS:
        raise SimmelError(f"has more than the limit of {MOST_CELLS:,} cells")
    lines = [line for line in text.splitlines() if line and not line.isspace()]
    if not (rows := list(map(str.strip, lines))):
        raise SimmelError("is empty")
    if spaced:
        _check_edges(text, len(rows[0]))
    for number, row in enumerate(rows, start=1):
        if len(row) != len(rows[0]):
            raise SimmelError(f"is ragged: row {number} has {len(row)} cells, but row 1 has {len(rows[0])}")
    if len(rows) * len(rows[0]) > MOST_CELLS:
        raise SimmelError(f"has {len(rows) * len(rows[0]):,} cells, and the limit is {MOST_CELLS:,}")
    first = int(not (spaced or text[0].isspace()))  # a row that follows the opening quotes has no indentation
    indents = [line[: line.index(row[0])] for line, row in zip(lines[first:], rows[first:], strict=True)]
    for number in (number for number, own in enumerate(indents, start=first + 1) if own != indents[0]):
        raise SimmelError(
            f"row {number} is not indented as row {first + 1} is; indent all alike, and use # for no floor"
        )
    return rows


def _check_edges(text: str, width: int) -> None:
    """A space at the edge of a row may be a cell or padding. Outside a wall that makes no difference."""
    for number, line in enumerate(text.strip("\r\n").splitlines(), start=1):
        if re.search(r"^\s* [^#\s]|[^#\s] \s*$", line) or line == " " * width:
            raise SimmelError(f"row {number} has a space at its edge, which may be padding; use another symbol for it")


def characters_of(text: str, legend: Collection[str]) -> Values:
    """The map's code points, by row and column."""
    rows = rows_of(text, spaced=" " in legend)
    return np.frombuffer("".join(rows).encode("utf-32-le", "surrogatepass"), np.uint32).reshape(len(rows), -1)


def mistaken_for(letter: str, used: Collection[str], legend: Collection[str]) -> str | None:
    """The symbol that a letter outside the legend was probably meant to be: its double, or an unused other case."""
    if (other := letter.swapcase()) in legend and other not in used and letter != "S":
        return other
    rivals = [own for own in legend if not own.isascii()] if letter.isascii() else [*legend, *string.ascii_letters]
    return next((own for own in rivals if (own in used or own in legend) and _plain(own) == _plain(letter)), None)


def _plain(character: str) -> str:
    return _LOOK_ALIKES.get(plain := unicodedata.normalize("NFKC", character), plain)
