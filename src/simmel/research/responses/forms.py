"""Long tables, wide tables and jsPsych's and Qualtrics' exports, each turned into a row for each response.

Only the columns of `ROW` are taken from a table, so nothing else in it can reach an output.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simmel.core.errors import SimmelError, brief, unknown
from simmel.core.tables import Table, folded
from simmel.research.responses.layout import USUAL, Layout, Matcher, Texts, cells, column_of, file_stem

ROW = ("person", "named", "item", "about", "response", "time", "trial_type", "reason")
"""`named` is what the table calls the item, and `reason` why the row is dropped."""
MARKS = ("trial_type", "trial_index", "StartDate", "EndDate", "Status", "Finished", *(f"V{n}" for n in range(1, 11)))

_PRIVATE = re.compile(r"name|mail|^ip$|^ip[ _]|[ _]ip$|ipaddr|location|latitude|longitude|address|phone|external", re.I)
_TIMER = re.compile(r"(?:[_. ](?:time|timer|timing|t))?_Page Submit$|[_. ](?:rt|time)$", re.I)
_ASIDE = re.compile(r"_(First Click|Last Click|Click Count|DO|DO_.*|TEXT)$")
_NOT_REAL = re.compile(r"^(1|2|8|9|12|17)$|preview|test|spam", re.I)
_STANDARD = re.compile(r"V\d+|(start|end|recorded)date|status|progress|duration.*|finished|distr.*|userlanguage", re.I)


class Part(NamedTuple):
    """One table's rows, indexed by their places in it."""

    form: str
    rows: pd.DataFrame
    notes: list[str]
    private: bool = False
    """Whether people are told apart by something that must not be shown."""


def part_of(table: Table, name: str, layout: Layout, matcher: Matcher) -> Part:
    """`name` stands for the person if the table names none."""
    if column_of(table, "trial_type") and column_of(table, "trial_index"):
        return _jspsych(table, name, layout, matcher)
    table, questions = _without_qualtrics_headers(table)
    long = layout.candidates(table, "item") and layout.candidates(table, "response")
    if questions == {} and long and not any(_heading(column, matcher) for column in table.columns):
        questions = None  # it only shares two names with Qualtrics, or was made long since
    if questions is None and (long or layout.item or layout.response) and not layout.columns:
        return _long(table, name, layout, matcher)
    return _wide(table, name, layout, matcher, questions)


def _rows(table: Table, suffix: str = "", /, **columns: Texts | str) -> pd.DataFrame:
    source = re.sub(r"[^\s/\\]+@[^\s/\\,]+(?=,)", "(a file named by an address)", table.source)
    places = [f"{source} {row}{suffix}" for row in table.frame.index]
    return pd.DataFrame(dict.fromkeys(ROW, "") | columns, pd.Index(places, dtype=object), dtype=object)


def _first(names: list[str]) -> str | None:
    return next(iter(names), None)


def _unkept(table: Table, layout: Layout) -> Texts:
    reasons = cells(table, None)
    for column, values in layout.keep.items():
        wanted = set(map(folded, values))
        kept = np.array([folded(cell) in wanted for cell in cells(table, column)], bool)
        reasons[~kept] = f"{column} is not {' or '.join(values)}"
    return reasons


def _long(table: Table, name: str, layout: Layout, matcher: Matcher, *, trials: bool = False) -> Part:
    found = {role: layout.candidates(table, role) for role in USUAL}
    for role in () if trials else ("item", "response"):
        if not found[role]:
            raise SimmelError(f"has no column {role}; name the one that is (columns: {', '.join(table.columns)})")
    if trials and layout.person is None:  # a trial may have a name or an id of its own
        found["person"] = [own for own in found["person"] if folded(own) not in ("id", "name")]
    if len(found["person"]) > 1 and _counts_rows(table, *found["person"][:2]):
        del found["person"][0]
    if len(found["response"]) > 1 and not trials:
        raise SimmelError(f"could have its responses in {' or '.join(found['response'])}; say which with response")
    item = max(found["item"], key=lambda own: (matcher.all(cells(table, own)) != "").sum(), default=None)
    used = {role: _first(names) for role, names in found.items()} | {"item": item}
    read = {role: cells(table, column) for role, column in used.items()}
    read |= {"named": read["item"], "item": matcher.all(read["item"])}
    rows = _rows(table, reason=_unkept(table, layout), **read)
    notes = []
    if used["person"] is None and not trials:
        rows["person"], notes = name, ["A table without a column of people counts as one person."]
    if trials and item is not None and folded(item) == "stimulus":  # text on a page is not a stimulus's name
        rows["named"] = [file_stem(text) or own for text, own in zip(rows["named"], rows["item"], strict=True)]
    return Part("long", rows, notes, bool(_PRIVATE.search(used["person"] or "")))


def _counts_rows(table: Table, first: str, second: str) -> bool:
    """Whether the first column is an id of each response, and the second tells the people apart."""
    ids, people = (len(set(cells(table, column))) for column in (first, second))
    return first == column_of(table, "ResponseId") and ids == len(table) and 1 < people <= ids / 2


def _runs(table: Table) -> NDArray[np.int64]:
    """A new person starts at each trial 0."""
    return np.cumsum(cells(table, "trial_index") == "0")


def _jspsych(table: Table, name: str, layout: Layout, matcher: Matcher) -> Part:
    """A person's name may be on only some of their trials, or on none."""
    part = _long(table, name, layout, matcher, trials=True)
    rows, runs = part.rows, _runs(table)
    named = rows["person"].where(rows["person"] != "").groupby(runs).transform("first").to_numpy(object)
    unnamed = [f"{name} {run}" for run in runs] if len(set(runs)) > 1 else name
    rows["person"] = np.where(rows["person"] != "", rows["person"], np.where(pd.isna(named), unnamed, named))
    rows["trial_type"] = cells(table, "trial_type")
    if "slider_start" in table:
        rows["unmoved"] = table.texts("slider_start") == rows["response"].to_numpy()
    return part._replace(form="jsPsych")


def _without_qualtrics_headers(table: Table) -> tuple[Table, dict[str, str] | None]:
    """The responses alone, and each column's question. There are none, unless the table is from Qualtrics."""
    top = table.frame.head(2).astype(str)
    questions = dict(zip(table.columns, top.iloc[0], strict=True)) if len(top) else {}
    if folded(questions.get("V1", "")) == "responseid":
        names = {own: text for own, text in questions.items() if re.fullmatch(r"V(\d|10)", own)}
        return Table(table.frame.iloc[1:].rename(columns=names), table.source), questions
    marked = [row for row in range(len(top)) if any('"ImportId"' in cell for cell in top.iloc[row])]
    dates = cells(table, start := column_of(table, "StartDate"))
    if not marked and not (start and column_of(table, "ResponseId")):
        return table, None
    count = marked[0] + 1 if marked else sum(bool(re.fullmatch(r"\D+", date)) for date in dates[:1])
    return Table(table.frame.iloc[count:], table.source), questions if count else {}


def _unreal(table: Table, reasons: Texts) -> Texts:
    def column(name: str) -> Texts:
        return cells(table, column_of(table, name))

    reasons[[folded(cell) in ("0", "false") for cell in column("Finished")]] = "the survey was not finished"
    for name in ("Status", "DistributionChannel"):
        reasons[[bool(_NOT_REAL.search(cell)) for cell in column(name)]] = "a preview, a test or spam"
    return reasons


class _Heading(NamedTuple):
    """What a wide table's column holds."""

    item: str
    about: str
    timer: bool


def _wide(table: Table, name: str, layout: Layout, matcher: Matcher, questions: dict[str, str] | None) -> Part:
    person = _first(layout.candidates(table, "person"))
    people = cells(table, person) if person else np.array([f"{name} row {row}" for row in table.frame.index], object)
    reasons = _unkept(table, layout) if questions is None else _unreal(table, _unkept(table, layout))
    headings, notes = _headings(table, layout, matcher, questions or {}, person)
    kept, people = Table(table.frame.loc[reasons == ""], table.source), people[reasons == ""]
    timers = {heading.item: column for column, heading in headings.items() if heading.timer}
    parts = [_rows(table, reason=reasons).loc[reasons != ""]]
    for column, (item, about, timer) in headings.items():
        if not timer:
            read = {"response": kept.texts(column), "time": cells(kept, timers.get(item)), "person": people}
            parts.append(_rows(kept, f", column {column}", named=column, item=item, about=about, **read))
    form = "wide" if questions is None else "Qualtrics"
    return Part(form, pd.concat(parts), notes, bool(_PRIVATE.search(person or "")))


def _headings(
    table: Table, layout: Layout, matcher: Matcher, questions: dict[str, str], person: str | None
) -> tuple[dict[str, _Heading], list[str]]:
    given = {column_of(table, column) or column: item for column, item in layout.columns.items()}
    for column in given.keys() - set(table.columns):
        raise unknown("column", column, table.columns)
    found, notes = {}, []
    for column in (own for own in table.columns if own != person and not _ASIDE.search(own)):
        if heading := _heading(given.get(column, column), matcher):
            found[column] = heading._replace(timer=bool(_TIMER.search(column)) and not matcher.find(column))
        elif column in given:
            raise SimmelError(f"columns: {column}: {unknown('item', given[column], matcher.items)}")
        elif len(named := list(_mentioned(questions.get(column, ""), matcher))) == 1 and not given:
            found[column] = _Heading(named[0], "", bool(_TIMER.search(column)))
            notes.append(f"By its question's text, the column {column} is about {named[0]}.")
        elif _shape(column) in set(map(_shape, matcher.items)) and not given:
            found[column] = _Heading("", column, False)
    _check_headings(table, found)
    others = [own for own in table.columns if own not in {*found, person, *layout.keep}]
    others = [own for own in others if not any(known.search(own) for known in (_PRIVATE, _ASIDE))]
    if others := [own for own in others if not _STANDARD.fullmatch(own)]:
        notes.append(f"These columns name no item, and were not read: {', '.join(others)}.")
    return found, notes


def _heading(text: str, matcher: Matcher) -> _Heading | None:
    """`clip`, `clip_1` for a slider, `2_clip` in a loop, `clip_rt`, or `clip.A` for a rating that is about A."""
    bare = _TIMER.sub("", text)
    for name in (text, bare, re.sub(r"_\d+$", "", bare), re.sub(r"^\d+_|_\d+$", "", bare)):
        if item := matcher.find(name):
            return _Heading(item, "", False)
    splits = ((matcher.find(text[: dot.start()]), text[dot.end() :]) for dot in re.finditer(r"\.", text))
    return next((_Heading(item, about, False) for item, about in splits if item), None)


def _mentioned(question: str, matcher: Matcher) -> Iterator[str]:
    """A name that is an ordinary word could be there by chance, so it counts only with a file's ending."""
    words = re.findall(r"[\w-]+(?:\.\w{3,4})?", question)
    yield from {matcher.find(word) for word in words if not word.isalpha() and not word.isdigit()} - {""}


def _shape(name: str) -> str:
    """The same for clip01 and clip17_1."""
    return re.sub(r"\d+(_\d+)?", "0", folded(name))


def _check_headings(table: Table, headings: dict[str, _Heading]) -> None:
    seen: dict[_Heading, str] = {}
    for column, heading in headings.items():
        if seen.setdefault(heading, column) != column:
            raise SimmelError(
                f"the columns {seen[heading]} and {column} are both about {heading.item}; say what each is with "
                f'columns, as in {column} = "{heading.item}.A", or delete one'
            )
    if not any(heading.item for heading in headings.values()):
        own = ", ".join(column for column in table.columns if not _STANDARD.fullmatch(column))
        raise SimmelError(
            "has neither the columns item and response, nor a column for each item; name them with item and response, "
            f"or with columns (its own: {brief(own)})"
        )
