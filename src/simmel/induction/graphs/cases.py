"""The data: observations and interventions, with missing values, from one system or several."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.priors import Reals
from simmel.core.tables import Table, read_table
from simmel.induction.graphs.description import COLUMNS
from simmel.induction.graphs.models import Ints, Models, mask_of, members_of, subsets

MOST_COMPLETIONS = 1 << 20
_MOST_WITH_GAPS = 100_000
_CELLS = 2_000_000


class Completions(NamedTuple):
    """Every way to fill in each distinct case. A case's own begin at its place in `starts`."""

    states: Ints
    fixed: Ints
    starts: Ints
    counts: Ints


@dataclass(frozen=True)
class Cases:
    """For each case, the variables that were on, those whose value is unknown, and those that were set."""

    on: Ints
    unknown: Ints
    fixed: Ints
    counts: Ints

    @classmethod
    def none(cls) -> "Cases":
        return cls(*np.zeros((4, 0), np.int64))

    def __len__(self) -> int:
        return len(self.on)

    def __getitem__(self, rows: Any) -> "Cases":
        return Cases(*(array[rows] for array in vars(self).values()))

    def __add__(self, other: "Cases") -> "Cases":
        return Cases(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def distinct(self) -> "Cases":
        """Each different case once, with its count."""
        keys = self.on
        for column in (self.unknown, self.fixed):
            if column.any():
                keys = np.unique(keys, return_inverse=True)[1] * len(self) + np.unique(column, return_inverse=True)[1]
        _, first, which = np.unique(keys, return_index=True, return_inverse=True)
        counts = np.bincount(which, self.counts).astype(np.int64)
        return Cases(self.on[first], self.unknown[first], self.fixed[first], counts)

    def gapped(self) -> "Cases":
        """The cases that have gaps, each as often as it occurs, so that each can be filled in by itself."""
        rows = np.flatnonzero(self.unknown)
        if (count := int(self.counts[rows].sum())) > _MOST_WITH_GAPS:
            raise SimmelError(f"data: MCMC takes {_MOST_WITH_GAPS:,} rows with missing or hidden values, not {count:,}")
        return dataclasses.replace(self[rows.repeat(self.counts[rows])], counts=np.ones(count, np.int64))

    @property
    def completion_count(self) -> float:
        return float((2.0 ** np.bitwise_count(self.unknown)).sum())

    def completions(self) -> Completions:
        sizes = np.int64(1) << np.bitwise_count(self.unknown)
        if self.completion_count > MOST_COMPLETIONS:
            raise SimmelError(
                f"data: the missing and hidden values can be filled in {self.completion_count:,.0f} ways, row by row, "
                f"and the limit is {MOST_COMPLETIONS:,}; drop the emptiest rows or columns"
            )
        ways = {gaps: subsets(gaps) for gaps in set(self.unknown.tolist())}
        filled = np.concatenate([self.on[:0], *(ways[gaps] for gaps in self.unknown.tolist())])
        return Completions(
            self.on.repeat(sizes) | filled, self.fixed.repeat(sizes), sizes.cumsum() - sizes, self.counts
        )

    def log_likelihood(self, models: Models) -> Reals:
        """log P(cases | model), summed over whatever is unknown."""
        if not len(self):
            return np.zeros(len(models))
        states, fixed, starts, counts = self.distinct().completions()
        pairs, which = np.unique(np.column_stack([states, fixed]), axis=0, return_inverse=True)
        step, found = max(1, _CELLS // len(states)), []
        for start in range(0, len(models), step):
            logs = models[start : start + step].log_probability(*pairs.T)
            with np.errstate(divide="ignore"):
                each = (
                    logs[:, which]
                    if len(starts) == len(states)
                    else np.log(np.add.reduceat(np.exp(logs)[:, which], starts, axis=1))
                )
            found.append((each * counts).sum(axis=1))
        return np.concatenate(found)


Systems = Mapping[str, Cases]
"""The cases of each system, in order of arrival. Without a `system` column there is one, whose name is empty."""


def read_systems(data: Any, names: Sequence[str], hidden: Sequence[str], current: str = "") -> dict[str, Cases]:
    """Rows that name no system belong to `current`. A hidden variable needs no column."""
    if data is None or (isinstance(data, list) and not data):
        return {}
    table = read_table(data, [name for name in names if name not in hidden], [*hidden, *COLUMNS])
    cases = cases_of(table, names)
    if "system" not in table:
        return {current: cases}
    labels = table.texts("system")
    for row in np.flatnonzero(labels == "") if (labels != "").any() else ():
        raise SimmelError(f"{table.place(row)}: system is blank, but other rows name theirs")
    return {label or current: cases[labels == label] for label in dict.fromkeys(labels)}


def cases_of(table: Table, names: Sequence[str]) -> Cases:
    """A case for each row, in order."""
    on, gaps, fixed = np.zeros((3, len(table)), np.int64)
    for index, name in enumerate(names):
        values = table.truths(name) if name in table else np.full(len(table), -1)
        on |= (values == 1).astype(np.int64) << index
        gaps |= (values < 0).astype(np.int64) << index
    if "do" in table:
        codes, texts = table.distinct("do")
        masks = []
        for code, text in enumerate(texts):
            try:
                masks.append(_set_by(text, names))
            except SimmelError as error:
                with located(f"{table.place((codes == code).argmax())}: do"):
                    raise error
        fixed = np.array(masks, np.int64)[codes]
    for row in np.flatnonzero(fixed & gaps):
        name = names[members_of(fixed[row] & gaps[row])[0]]
        raise SimmelError(f"{table.place(row)}: do sets {name}, but its value is missing")
    return Cases(on, gaps, fixed, np.ones(len(table), np.int64))


def _set_by(text: str, names: Sequence[str]) -> int:
    folded, listed = [name.lower() for name in names], re.findall(r"[^\s,;]+", text)
    for name in listed:
        if name.lower() not in folded:
            raise unknown("variable", name, names)
    return mask_of({folded.index(name.lower()) for name in listed})


def rows_of(systems: Systems, names: Sequence[str], hidden: Sequence[str] = ()) -> list[dict[str, Any]]:
    """Data as a file holds them. A missing value is blank."""
    return [
        {
            name: "" if gaps >> i & 1 else on >> i & 1
            for i, name in enumerate(names)
            if name not in hidden or ~gaps >> i & 1
        }
        | ({"do": " ".join(names[index] for index in members_of(fixed))} if cases.fixed.any() else {})
        | ({"system": system} if system else {})
        for system, cases in systems.items()
        for on, gaps, fixed in zip(cases.on.tolist(), cases.unknown.tolist(), cases.fixed.tolist(), strict=True)
    ]
