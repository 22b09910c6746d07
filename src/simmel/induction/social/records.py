"""The data: trials, some of which are somebody's demonstrations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from simmel.core.errors import located
from simmel.core.tables import Table, read_table
from simmel.induction.graphs.beliefs import distinct_rows
from simmel.induction.graphs.cases import Cases, cases_of, rows_of
from simmel.induction.graphs.models import Ints
from simmel.induction.social.repertoire import Action, Repertoire

ACTOR = "actor"
"""The column that says who acted, and the one actor's name if there is no such column."""


class Demonstrations(NamedTuple):
    """What one actor did, by the numbers of its actions, and how each trial turned out."""

    actions: Ints
    cases: Cases

    def __add__(self, later: Any) -> "Demonstrations":
        return Demonstrations(np.concatenate([self.actions, later.actions]), self.cases + later.cases)


@dataclass(frozen=True)
class Records:
    """The trials that are nobody's demonstrations, and those of each actor."""

    others: Cases
    shown: dict[str, Demonstrations]

    def __add__(self, later: "Records") -> "Records":
        both = {name: own + later.shown[name] for name, own in self.shown.items() if name in later.shown}
        return Records(self.others + later.others, self.shown | later.shown | both)

    @property
    def _by_actor(self) -> dict[str, Cases]:
        return {"": self.others} | {name: own.cases for name, own in self.shown.items()}

    @property
    def cases(self) -> Cases:
        return Cases(*map(np.concatenate, zip(*(vars(own).values() for own in self._by_actor.values()), strict=True)))

    def rows(self, names: Sequence[str], hidden: Sequence[str]) -> list[dict[str, Any]]:
        """As a file holds them, with a column of actors unless they read the same without."""
        is_plain = self.shown.keys() <= {ACTOR} and all(
            ((own.fixed != 0) == bool(name)).all() for name, own in self._by_actor.items()
        )
        return [
            row if is_plain else row | {ACTOR: name}
            for name, own in self._by_actor.items()
            for row in rows_of({"": own}, names, hidden)
        ]


def read_records(
    data: Any, names: tuple[str, ...], hidden: tuple[str, ...], repertoire: Callable[[str], Repertoire]
) -> Records:
    """Without a column of actors, every intervention is by one actor. With one, a blank is nobody's demonstration."""
    if data is None or (isinstance(data, list) and not data):
        return Records(Cases.none(), {})
    table = read_table(data, [name for name in names if name not in hidden], [*hidden, "do", ACTOR])
    cases = cases_of(table, names)
    codes, actors = table.distinct(ACTOR) if ACTOR in table else ((cases.fixed != 0).astype(np.intp), ["", ACTOR])
    order = np.argsort(codes, kind="stable")
    groups = zip(actors, np.split(order, np.searchsorted(codes[order], range(1, len(actors)))), strict=True)
    shown = {}
    for name, rows in groups:
        if name and len(rows):
            with located(table.place(rows[0]) if ACTOR in table else "data, which have no column actor"):
                own = repertoire(name)
            shown[name] = Demonstrations(_actions(table, cases[rows], rows, own), cases[rows])
    return Records(cases[(np.array(actors) == "")[codes]], shown)


def _actions(table: Table, cases: Cases, rows: Ints, repertoire: Repertoire) -> Ints:
    done = np.column_stack([cases.fixed, cases.on & cases.fixed])
    kinds, which = distinct_rows(done)
    numbers = []
    for kind, action in enumerate(kinds.tolist()):
        with located(table.place(rows[(which == kind).argmax()])):
            numbers.append(repertoire.number(Action(*action)))
    return np.array(numbers)[which]
