"""Responses as counts and sums, by person and cell. They are all that a likelihood needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simmel.core.errors import SimmelError, brief, unknown
from simmel.core.tables import folded
from simmel.research.fitting.simulator import YES_NO, Cell, Simulator
from simmel.research.responses.layout import Layout
from simmel.research.responses.reading import Responses
from simmel.research.spaces import Reals

Task = Literal["ratings", "choices", "choices and times"]
Codes = NDArray[np.intp]

MOST_TALLIES = 50_000_000
_OPTIONS_HINT = "say what each response means with options, as in options = { f = true, j = false } (--option f=true)"


@dataclass(frozen=True)
class Tally:
    """Along the last axis: how many responses; the sum of the ratings or times, and of their squares; each choice."""

    array: Reals

    @classmethod
    def of(cls, shape: tuple[int, ...], at: tuple[Codes, ...], choices: Codes | None, amounts: Reals | None) -> "Tally":
        """`shape` ends with the number of options."""
        array, amounts = np.zeros((*shape[:-1], 3 + shape[-1])), np.zeros(len(at[0])) if amounts is None else amounts
        parts: list[tuple[Any, Any]] = [(0, 1), (1, amounts), (2, amounts**2)]
        for place, values in parts if choices is None else [*parts, (3 + choices, 1)]:
            np.add.at(array, (*at, place), values)
        return cls(array)

    @property
    def count(self) -> Reals:
        return self.array[..., 0]

    @property
    def choices(self) -> Reals:
        return self.array[..., 3:]

    @property
    def means(self) -> Reals:
        """Zero where there is no response."""
        return self.array[..., 1] / np.maximum(self.count, 1e-300)

    def squares(self, expected: Reals) -> Reals:
        """The sum of squared errors in each cell."""
        means = self.means
        return np.asarray(
            (self.array[..., 2] - means * self.array[..., 1]).clip(0) + self.count * (means - expected) ** 2
        )

    def of_people(self, weights: Reals) -> "Tally":
        return Tally(np.tensordot(weights, self.array, 1))

    def of_cells(self, weights: NDArray[Any]) -> "Tally":
        return Tally(self.array * weights[:, None])


@dataclass(frozen=True)
class Design:
    """Who answered what. `rows` are the responses that count, and `tally` is by person and cell."""

    task: Task
    people: list[str]
    cells: list[Cell]
    options: list[str]
    tally: Tally
    rows: pd.DataFrame

    @property
    def pooled(self) -> Tally:
        return self.tally.of_people(np.ones(len(self.people)))


def looks_like_choices(responses: Responses, simulator: Simulator) -> bool:
    """Whether responses are not numbers, or are all among the values that the model gives probabilities to."""
    texts = pd.Series(responses.rows["response"].unique(), dtype=str)
    numbers = pd.to_numeric(texts.str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-"), errors="coerce")
    if numbers.isna().mean() >= 0.5:
        return True
    options = {option for item in simulator.items for option in simulator.options(item)}
    if "" in simulator.first[simulator.items[0]][simulator.labels[0]]:
        return simulator.gives_chances and bool(numbers.isin((0, 1)).all())
    return simulator.gives_chances and not responses.rows["about"].any() and all(map(_is_number, options))


def design_of(responses: Responses, simulator: Simulator, task: Task, layout: Layout) -> Design:
    choices, amounts, options = None, None, list[str]()
    if task != "choices":
        amounts = _ratings(responses, layout) if task == "ratings" else _times(responses, layout)
    if task != "ratings":
        options, choices = _choices(responses, simulator, layout)
    if amounts is not None and not np.ptp(amounts):
        raise SimmelError(f"responses: every one of the {task.split()[-1]} is {amounts[0]:g}, so nothing can be fitted")
    rows = responses.rows.assign(about=_abouts(responses, simulator, task))
    (person, people), (cell, cells) = rows["person"].factorize(), _cells(rows, simulator.items)
    if (size := len(people) * len(cells) * (3 + len(options))) > MOST_TALLIES:
        raise SimmelError(f"people times items times options is {size:,}, and the limit is {MOST_TALLIES:,}")
    tally = Tally.of((len(people), len(cells), len(options)), (person, cell), choices, amounts)
    kept = rows[["person", "item", "about"]].assign(response=amounts if choices is None else np.array(options)[choices])
    kept = kept.assign(time=amounts) if task == "choices and times" else kept
    return Design(task, list(map(str, people)), cells, options, tally, kept.rename_axis("row").reset_index())


def _cells(rows: pd.DataFrame, items: Sequence[str]) -> tuple[Codes, list[Cell]]:
    """In the experiment's order, so that the order of the rows does not matter."""
    each, order = list(zip(rows["item"], rows["about"], strict=True)), {item: at for at, item in enumerate(items)}
    codes = {cell: at for at, cell in enumerate(sorted(set(each), key=lambda cell: (order[cell[0]], cell[1])))}
    return np.array([codes[cell] for cell in each]), [Cell(*cell) for cell in codes]


def _abouts(responses: Responses, simulator: Simulator, task: Task) -> Any:
    rows = responses.rows
    names = {name for own in simulator.first.values() for options in own.values() for name in options}
    if task == "ratings" and names != {""}:
        spellings = {folded(name): name for name in names}
        return [text if text in names else spellings.get(folded(text), text) for text in rows["about"]]
    if task == "ratings" and rows.groupby("item")["about"].nunique().max() > 1:
        raise SimmelError(
            "responses: an item's ratings are about several things, but the model has one number for it; "
            'read one for each, as in read = "score", or keep one kind of row'
        )
    return ""


def _ratings(responses: Responses, layout: Layout) -> Reals:
    ratings, (low, high) = responses.table.numbers("response"), layout.scale
    if (off := (ratings < low) | (ratings > high)).any() and "off-scale" not in layout.drop:
        more = f", as are {off.sum() - 1:,} more" * int(off.sum() > 1)
        raise SimmelError(
            f"{responses.rows.index[off][0]}: the rating {ratings[off][0]:g} is off the scale of {low:g} to {high:g}"
            f"{more}. State the scale (--scale LOW,HIGH), or a code for no response (--missing), "
            'or leave such rows out with drop = ["off-scale"] (--drop off-scale)'
        )
    responses.drop(off, f"off the scale of {low:g} to {high:g}")
    return np.asarray(ratings[~off])


def _times(responses: Responses, layout: Layout) -> Reals:
    if not responses.rows["time"].any():
        raise SimmelError("responses: there is no column of response times; name it with time")
    responses.drop(responses.rows["time"] == "", "no response time")
    times, (low, high) = responses.table.numbers("time"), layout.times
    responses.drop(
        off := (times < low) | (times > high), np.where(times < low, f"faster than {low:g}", f"slower than {high:g}")
    )
    return np.asarray(times[~off])


def _choices(responses: Responses, simulator: Simulator, layout: Layout) -> tuple[list[str], Codes]:
    rows = responses.rows
    options = list(dict.fromkeys(option for item in simulator.items for option in simulator.options(item)))
    if not layout.options and rows["trial_type"].str.contains("button").any():
        raise SimmelError(
            "responses: jsPsych saves a button's number, from 0, and not its text; list what the buttons mean, "
            "as in options = [true, false] (--option 0=true --option 1=false)"
        )
    if set(options) == set(YES_NO):
        try:
            truths = responses.table.truths("response")
        except SimmelError as error:
            raise SimmelError(f"{str(error).partition(';')[0]}; {_OPTIONS_HINT}") from None
        for place in rows.index[truths < 0][:1]:
            raise SimmelError(f"{place}: the response is neither true nor false; {_OPTIONS_HINT}")
        return list(YES_NO), 1 - truths.astype(np.intp)
    codes, texts = rows["response"].factorize()
    named = [_option(text, options, simulator, layout) for text in texts]
    for code in (code for code, option in enumerate(named) if option is None):
        raise SimmelError(f"{rows.index[codes == code][0]}: {unknown('option', texts[code], options)}; {_OPTIONS_HINT}")
    options = list(dict.fromkeys([*options, *filter(None, named)]))
    return options, np.array([options.index(option or "") for option in named])[codes]


def _option(text: str, options: Sequence[str], simulator: Simulator, layout: Layout) -> str | None:
    """A sampled distribution lacks what no sample came to, so a number, or a declared option, may be new to it."""
    alike = (
        own for own in options if folded(own) == folded(text) or (_is_number(own, text) and float(own) == float(text))
    )
    found = text if text in options else next(alike, None)
    new = simulator.samples and (text in layout.options.values() or _is_number(text, *options))
    return found or (text if new else None)


def _is_number(*texts: str) -> bool:
    return bool(pd.to_numeric(pd.Series(texts), errors="coerce").notna().all())


def offered(simulator: Simulator, design: Design) -> NDArray[np.bool_]:
    """Which options each cell has. One that was chosen must be among them."""
    if simulator.samples and simulator.gives_chances:
        return np.ones((len(design.cells), len(design.options)), bool)
    found = np.array([[own in simulator.options(cell.item) for own in design.options] for cell in design.cells], bool)
    for cell, option in np.argwhere(~found & (design.pooled.choices > 0))[:1]:
        item = design.cells[cell].item
        raise SimmelError(
            f"item {item}: people chose {brief(design.options[option])}, but its options are "
            f"{', '.join(simulator.options(item))}"
        )
    return found
