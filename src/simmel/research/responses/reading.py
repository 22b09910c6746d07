"""Gathering responses from files, and saying which rows were dropped and why."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.files import portable
from simmel.core.grids import JSON, WORKBOOKS
from simmel.core.running import progress
from simmel.core.tables import Table, folded, read_table
from simmel.research.responses.forms import MARKS, Part, part_of
from simmel.research.responses.layout import USUAL, Layout, Matcher, file_stem

_ENDINGS = (".csv", ".tsv", ".txt", ".gz", *JSON, *WORKBOOKS)
_ADDRESS = re.compile(r"\S@\S|^\d{1,3}(\.\d{1,3}){3}$|^[0-9a-f]{0,4}(:[0-9a-f]{0,4}){3,7}$", re.I)


@dataclass
class Responses:
    """`rows` has a person, an item, what was rated, a response and a time, all as text and indexed by their place."""

    rows: pd.DataFrame
    forms: list[str]
    notes: list[str]
    dropped: list[dict[str, str]] = field(default_factory=list)

    @property
    def table(self) -> Table:
        return Table(self.rows, "")

    def drop(self, which: ArrayLike, reason: Any) -> None:
        """`reason` is one text, or one for each row."""
        marked = np.asarray(which, bool)
        reasons = np.broadcast_to(np.asarray(reason, object), len(marked))[marked]
        self.dropped += [{"row": row, "reason": why} for row, why in zip(self.rows.index[marked], reasons, strict=True)]
        self.rows = self.rows.loc[~marked]
        if self.rows.empty:
            counts = pd.Series([row["reason"] for row in self.dropped], dtype=object).value_counts()
            summary = "; ".join(f"{reason}: {count}" for reason, count in counts.head(5).items())
            raise SimmelError(f"responses: none is left to fit ({summary or 'there are no rows'})")


def read_responses(source: Any, items: Collection[str], layout: Layout) -> Responses:
    """Read a file, a folder or a list of files, or anything else that `read_table` takes."""
    parts = list(_parts(source, layout, Matcher(items)))
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    rows = pd.concat([part.rows.assign(private=part.private, part=index) for index, part in enumerate(parts)])
    found = Responses(rows, list(dict.fromkeys(part.form for part in parts)), notes)
    found.drop(found.rows["reason"] != "", found.rows["reason"])
    _drop_other_trials(found)
    blank = {"", *map(folded, layout.missing)}
    found.drop([folded(text) in blank for text in found.rows["response"]], "no response")
    _check_items(found, items, layout)
    _check_people(found)
    _recode(found, layout)
    return found


def _parts(source: Any, layout: Layout, matcher: Matcher) -> Iterator[Part]:
    sources = _files(source)
    names = [*layout.names(), *MARKS, *(name for usual in USUAL.values() for name in usual)]
    known = list({folded(name): name for name in names}.values())
    with progress("Reading", len(sources)) as advance:
        for one, name in zip(sources, _names(sources), strict=True):
            table = read_table(one, (), known, others=True)
            place = str(one) if isinstance(one, Path) else "responses"
            try:
                yield part_of(table, name, layout, matcher)
            except SimmelError as error:
                with located(None if str(error).startswith(place) else place):
                    raise
            advance(1)


def _names(sources: list[Any]) -> list[str]:
    """What stands for a person whom a table does not name: its file's stem, and if need be, its folder."""
    if not isinstance(sources[0], Path):
        return ["all"]
    paths = [path.with_name(Path(path.name.removesuffix(".gz")).stem) for path in sources]
    distinct = len({path.name for path in paths}) == len(set(paths))
    return [path.name if distinct else path.as_posix() for path in paths]


def _files(source: Any) -> list[Any]:
    if isinstance(source, list | tuple) and source and all(isinstance(one, str | os.PathLike) for one in source):
        return list(dict.fromkeys(file for one in source for file in _files(one)))
    if not isinstance(source, str | os.PathLike):
        return [source]
    if not (path := portable(source)).is_dir():
        return [path]
    files = [own for own in sorted(path.iterdir()) if own.suffix.lower() in _ENDINGS and own.name[0] not in ".~"]
    if not files:
        raise SimmelError(f"{source}: the folder has no table of responses ({', '.join(_ENDINGS)})")
    return files


def _drop_other_trials(found: Responses) -> None:
    """Of jsPsych's trials, only one type is the task: that in which people respond to the stimuli."""
    rows = found.rows
    types = rows.loc[
        (rows["item"] != "") & (rows["response"] != "") & (rows["trial_type"] != ""), "trial_type"
    ].unique()
    if len(types) > 1:
        raise SimmelError(
            f"responses: items are answered in trials of the types {' and '.join(types)}; choose one, as in "
            f'keep = {{ trial_type = "{types[0]}" }} (--keep trial_type={types[0]})'
        )
    other = ~rows["trial_type"].isin(types) if len(types) else False
    found.drop((rows["trial_type"] != "") & (other | (rows["named"] == "")), "not the task: " + rows["trial_type"])


def _check_items(found: Responses, items: Collection[str], layout: Layout) -> None:
    rows = found.rows
    unmatched = (rows["item"] == "").to_numpy()
    names = [file_stem(text) or text for text in rows["named"][unmatched]]
    if names and "unmatched" not in layout.drop:
        more = f" Others that match none: {brief(others)}." if (others := sorted(set(names) - {names[0]})) else ""
        raise SimmelError(
            f"{rows.index[unmatched][0]}: matches no stimulus: {unknown('item', names[0], items)}.{more} "
            'To leave such rows out, say drop = ["unmatched"] (--drop unmatched)'
        )
    reasons = np.full(len(rows), "", object)
    reasons[unmatched] = [f"{brief(name)} matches no stimulus" for name in names]
    found.drop(unmatched, reasons)
    answered = set(found.rows["item"])
    if unseen := [item for item in items if item not in answered]:
        found.notes.append(f"No one responded to {len(unseen):,} of the items: {brief(unseen)}.")


def _check_people(found: Responses) -> None:
    rows = found.rows
    for place in rows.index[rows["person"] == ""][:1]:
        raise SimmelError(f"{place}: the person is blank")
    codes, people = rows["person"].factorize()
    if rows["private"].any() or any(map(_ADDRESS.search, people)):
        found.rows = rows = rows.assign(person=[f"person {code + 1}" for code in codes])
        found.notes.append("The table knows people by name or address, so they are numbered here instead.")
    if len(split := (files := rows.groupby("person")["part"].nunique()).index[files > 1]):
        found.notes.append(f"These people have responses in several files, and all count: {brief(split.tolist())}.")
    if "unmoved" in rows and (unmoved := int(rows["unmoved"].isin([True]).sum())):
        found.notes.append(f"{unmoved:,} of the responses are where the slider started. They are kept.")


def _recode(found: Responses, layout: Layout) -> None:
    if not layout.options:
        return
    meanings = {folded(own): own for own in layout.options.values()}
    meanings |= {folded(key): meaning for key, meaning in layout.options.items()}
    codes, texts = found.rows["response"].factorize()
    for code, text in enumerate(texts):
        if folded(text) not in meanings:
            raise SimmelError(f"{found.rows.index[codes == code][0]}: {unknown('option', text, layout.options)}")
    found.rows = found.rows.assign(response=np.array([meanings[folded(text)] for text in texts], object)[codes])
