"""The HTML report: one page with its picture inside it, which runs no script and fetches nothing."""

import base64
import html
import io
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simmel.core.errors import SimmelError
from simmel.core.files import StrPath, check_folder, replacing
from simmel.core.reports import Sheet
from simmel.research.fitting import sheets
from simmel.research.fitting.settings import MAIN

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS = 5000
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #22262b; background: #fff; max-width: 62rem; margin: 3rem auto;
       padding: 0 1.5rem; overflow-wrap: anywhere }
h1 { font-size: 1.7rem; line-height: 1.2; margin-bottom: .3rem }
.lead, small { color: #5b626c; font-size: .9rem } .lead { font-size: 1.05rem; margin-top: 0 }
.warning { background: #fdf3e8; border-left: 4px solid #e0700f; padding: .5rem .9rem; margin: .5rem 0 }
section { margin-top: 2.2rem; overflow-x: auto } section b, summary { font-size: 1.15rem; font-weight: 600 }
p { max-width: 48rem; margin: .45rem 0 } summary { cursor: pointer } details { margin-top: 1.5rem }
table { border-collapse: collapse; margin: .4rem 0 .8rem; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: .3rem 0 .3rem 1.8rem; text-align: right; border-bottom: 1px solid #e6e8eb }
th { font-size: .85rem; color: #5b626c; border-bottom-color: #9aa0a8 }
th:first-child, td:first-child { padding-left: 0; text-align: left }
img { max-width: 100% }
"""


def check_page_path(path: StrPath) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise SimmelError(f"cannot write {path}: a report's name must end in .html")
    check_folder(path)


def write_page(facts: Mapping[str, Any], description: str, draw: "Callable[[], Figure]", path: StrPath) -> None:
    check_page_path(path)
    first, quality, *others = sheets.every({**facts, "warnings": []}, whole=True)
    parts = [
        f"<h1>{html.escape(first.title)}</h1>",
        f'<p class="lead">{html.escape(description)}</p>' * bool(description),
        *(f'<p class="warning">{html.escape(warning)}</p>' for warning in facts["warnings"]),
        *(f"<section>{sheet.html()}</section>" for sheet in (first._replace(title="Estimates"), quality)),
        f"<section>{_picture(draw())}</section>",
        *(f"<section>{sheet.html()}</section>" for sheet in others),
        *(_folded(sheet) for sheet in (_items(facts), _dropped(facts)) if sheet.rows),
    ]
    head = (
        f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{html.escape(first.title)}</title><style>{_STYLE}</style>"
    )
    body = "\n".join(parts)
    with replacing(path) as draft:
        draft.write_text(
            f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{body}\n</body></html>\n', "utf-8"
        )


def _picture(figure: "Figure") -> str:
    for title in figure.texts:
        title.set_visible(False)
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=170, bbox_inches="tight")
    source = f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
    alt = "People against the model, and how well each parameter is known"
    return f'<img alt="{alt}" width="{round(90 * figure.get_figwidth())}" src="{source}">'


def _folded(sheet: Sheet) -> str:
    notes = [f"The first {_MOST_ROWS:,}; the CSV tables have them all."] * (len(sheet.rows) > _MOST_ROWS)
    table = Sheet("", sheet.header, sheet.rows[:_MOST_ROWS], notes).html()
    return f"<details><summary>{sheet.title} ({len(sheet.rows):,})</summary>{table}</details>"


def _items(facts: Mapping[str, Any]) -> Sheet:
    rows = [
        [sheets.item_name(row), row["measure"], f"{row['responses']:,}"]
        + [sheets.cell(row[key], ".4g") for key in ("human", "predicted", "held_out")]
        for row in facts["items"]
        if row["model"] == MAIN
    ]
    return Sheet("Every item", ["item", "measure", "responses", "people", "model", "held out"], rows, [])


def _dropped(facts: Mapping[str, Any]) -> Sheet:
    return Sheet("Every dropped row", ["row", "reason"], [[row["row"], row["reason"]] for row in facts["dropped"]], [])
