"""Results that print as a table, show in a notebook, turn into plain data and draw themselves."""

import html
import textwrap
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, NamedTuple

from simmel.core.files import StrPath
from simmel.core.pickling import Picklable
from simmel.core.pictures import check_picture_path, save_picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NOTE_WIDTH = 100


class Sheet(NamedTuple):
    """A titled table. The first column holds labels and the others values."""

    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]

    def text(self) -> str:
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        lines = [
            "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
            for label, *cells in (self.header, ["-" * width for width in widths], *self.rows)
        ]
        notes = [textwrap.fill(note, _NOTE_WIDTH, break_on_hyphens=False) for note in self.notes]
        return "\n".join([self.title, "", *lines, "", *notes]).rstrip()

    def html(self) -> str:
        def row(tag: str, cells: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        body = "".join(row("td", cells) for cells in self.rows)
        notes = "".join(f"<p><small>{html.escape(note)}</small></p>" for note in self.notes)
        table = f"<table><thead>{row('th', self.header)}</thead><tbody>{body}</tbody></table>"
        return f'<div class="tex2jax_ignore"><p><b>{html.escape(self.title)}</b></p>{table}{notes}</div>'


class Report(Picklable, ABC):
    """The base of every answer."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Everything in the answer, as data that JSON can hold."""

    @abstractmethod
    def sheet(self) -> Sheet:
        """The table that is printed."""

    @abstractmethod
    def figure(self) -> "Figure":
        """Draw the picture."""

    def plot(self, path: StrPath | None = None) -> "Figure":
        """The picture, as a Matplotlib figure. With a path (.png, .pdf, .svg, ...), it is also saved there."""
        if path is None:
            return self.figure()
        check_picture_path(path)
        save_picture(figure := self.figure(), path)
        return figure

    def __repr__(self) -> str:
        return self.sheet().text()

    def _repr_html_(self) -> str:
        return self.sheet().html()
