"""What a user may say about a table of responses, and how its columns and items are found otherwise."""

import functools
import json
import re
from collections.abc import Collection, Iterable
from typing import Annotated, Any, Literal
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator

from simmel.core.errors import SimmelError, unknown
from simmel.core.estimates import label
from simmel.core.schema import Section
from simmel.core.tables import Table, folded

Texts = NDArray[np.object_]

USUAL = {
    "person": (
        *("person", "participant", "subject", "participant_id", "subject_id", "subj"),
        *("responseid", "prolific_pid", "worker_id", "pid", "sid", "run_id", "id", "name", "email"),
    ),
    "item": ("item", "stimulus", "clip", "video", "scene", "trial", "condition"),
    "about": ("about", "candidate", "option", "goal"),
    "response": ("response", "rating", "choice", "answer", "judgment", "judgement", "button_pressed", "key_press"),
    "time": ("rt", "response_time", "reaction_time", "time"),
}
"""The names that each kind of column usually has, the likeliest first."""

_MEDIA = re.compile(r"""([^/\\"'<>=]+)\.(?:mp4|webm|og[gv]|mov|m4v|avi|gif|png|jpe?g|svg|webp|toml|json)\b""", re.I)


def _label(value: Any) -> Any:
    return label(value) if isinstance(value, bool | int | float) else value


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _numbered(options: Any) -> Any:
    return dict(enumerate(options)) if isinstance(options, list | tuple) else options


Text = Annotated[str, BeforeValidator(_label)]
Several = Annotated[list[Text], BeforeValidator(_listed)]


class Layout(Section):
    """docs/fitting.md describes each key."""

    person: str | None = None
    item: str | None = None
    about: str | None = None
    response: str | None = None
    time: str | None = None
    columns: dict[str, Text] = {}
    options: Annotated[dict[Text, Text], BeforeValidator(_numbered)] = {}
    keep: dict[str, Several] = {}
    missing: Several = []
    scale: tuple[float, float] = (0, 100)
    times: tuple[float, float] = (0, np.inf)
    drop: Annotated[list[Literal["unmatched", "off-scale"]], BeforeValidator(_listed)] = []

    def names(self) -> list[str]:
        """Those by which a header can be told from a title."""
        given = [name for role in USUAL if (name := getattr(self, role))]
        return [*given, *(name.partition(".")[0] for name in given), *self.keep, *self.columns]

    def candidates(self, table: Table, role: str) -> list[str]:
        """The column that was named for the role, or else those with a usual name."""
        if (name := getattr(self, role)) is not None:
            return [name]
        taken = {folded(getattr(self, other) or "") for other in USUAL}
        return [found for usual in USUAL[role] if (found := column_of(table, usual)) and folded(found) not in taken]


def _bare(name: str) -> str:
    """The same for left_twice, left-twice and Left Twice."""
    return re.sub(r"(?<=[^\W_])[\s_-](?=[^\W\d_])|(?<=[^\W\d_])[\s_](?=\d)", "", folded(name))


def column_of(table: Table, name: str) -> str | None:
    """The table's spelling of a name, whatever its letter case and however its words are joined."""
    return name if name in table else next((own for own in table.columns if _bare(own) == _bare(name)), None)


def cells(table: Table, name: str | None) -> Texts:
    """A column as text. A name such as `response.Q0` reaches into cells that hold JSON. With no name, all are blank."""
    if name is None:
        return np.full(len(table), "", object)
    if column := column_of(table, name):
        return table.texts(column)
    head, *keys = name.split(".")
    if not (column := column_of(table, head)):
        raise SimmelError(f"{table.source.rpartition(',')[0] or 'responses'}: {unknown('column', name, table.columns)}")
    codes, texts = table.distinct(column)
    return np.array([_inside(text, keys) for text in texts], object)[codes]


def _inside(text: str, keys: Iterable[str]) -> str:
    try:
        value = json.loads(text)
        for key in keys:
            value = value[int(key) if isinstance(value, list) else key]
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""
    return "" if value is None else str(_label(value)).strip()


def file_stem(text: str) -> str | None:
    """The name of the first video or picture that a cell mentions, in a path, a JSON array or HTML."""
    if text.startswith("[") and (first := _inside(text, ["0"])):
        text = first
    found = _MEDIA.search(unquote(text[:2000]))
    return found[1].strip() if found else None


class Matcher:
    """Finds items by name, in any spelling that leaves no doubt, or by the name of a file."""

    def __init__(self, items: Collection[str]) -> None:
        self.items, self._alike = items, dict[str, str]()
        for item in items:
            for key in {folded(item), _bare(item)}:
                self._alike[key] = "" if key in self._alike else item
        self.find = functools.cache(self._find)

    def _find(self, text: str) -> str:
        """The empty text, if none matches."""
        names = filter(None, (text, file_stem(text)))
        found = (
            name if name in self.items else self._alike.get(folded(name), self._alike.get(_bare(name)))
            for name in names
        )
        return next(filter(None, found), "")

    def all(self, texts: Iterable[str]) -> Texts:
        return np.array(list(map(self.find, texts)), object)
