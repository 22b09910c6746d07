"""Reading the Bayesian Interchange Format into the content of a net file."""

import itertools
import math
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

import numpy as np

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.nets.bif_syntax import Block, Source
from simmel.nets.graph import LARGEST_TABLE, Table

MOST_CELLS = 50_000_000
"""In all tables together, since a `default` row can fill a large table from a short line."""
MOST_PARENTS = 30
_TYPE = re.compile(r"type\s+discrete\s*\[\s*(\d{1,9})\s*\]\s*\{([^{}]*)\}")
_PROPERTY = re.compile(r"property\s")
_STATE_TYPES: dict[str, Callable[[str], int]] = {
    "booleans": {"false": False, "true": True}.__getitem__,
    "integers": int,
}


def read_bif(text: str) -> dict[str, Any]:
    if text.lstrip().startswith("<"):
        raise SimmelError("this is XML, as Weka writes it; export the net as plain BIF, for instance from pyAgrum")
    reader = _Reader(Source(text))
    blocks = list(reader.source.blocks())
    steps = {"network": reader.network, "variable": reader.variable, "probability": reader.probability}
    for block in sorted(blocks, key=lambda block: block.keyword == "probability"):
        steps[block.keyword](block)
    if not reader.variables:
        raise SimmelError("the file declares no variable")
    for name, block in reader.declared.items():
        if not {"p", "table"} & reader.variables[name].keys():
            raise reader.source.at(block, SimmelError(f"{name} has no probability block; is the file cut short?"))
    return {"kind": "net", **reader.header, "variables": reader.variables}


class _Reader:
    """Gathers the content, block by block."""

    def __init__(self, source: Source) -> None:
        self.source, self.cells = source, 0
        self.header: dict[str, str] = {}
        self.variables: dict[str, dict[str, Any]] = {}
        self.declared: dict[str, Block] = {}
        self.labels: dict[str, dict[str, int]] = {}

    def network(self, block: Block) -> None:
        self.source.read(
            block, lambda statement: self.header.update(self._property(statement, "target", "description"))
        )

    def variable(self, block: Block) -> None:
        name, found = self.source.unquoted(block.head), dict[str, Any]()
        if name in self.variables:
            raise self.source.at(block, SimmelError(f"the variable {name} is declared twice"))

        def take(statement: str) -> None:
            if _PROPERTY.match(statement):
                found.update(self._property(statement, "absent", "state_type"))
            else:
                found["states"] = self._states(name, statement)

        self.source.read(block, take)
        if "states" not in found:
            raise self.source.at(block, SimmelError(f"{name} has no `type discrete [ n ] {{ states }};`"))
        if (kind := found.pop("state_type", None)) is not None:
            try:
                found["states"] = list(map(_STATE_TYPES[kind], found["states"]))
            except (KeyError, ValueError):
                raise self.source.at(block, SimmelError(f"the states of {name} are not {brief(kind)}")) from None
        self.variables[name], self.declared[name] = found, block

    def _property(self, statement: str, *keys: str) -> dict[str, str]:
        """The property if it is one of these. Others, such as a node's position, say nothing about the model."""
        if not _PROPERTY.match(statement):
            raise SimmelError(f"expected a property, not {brief(self.source.unquoted(statement))}")
        key, _, value = self.source.unquoted(statement.removeprefix("property")).partition("=")
        return {key.strip(): unquote(value.strip())} if key.strip() in keys else {}

    def _states(self, name: str, statement: str) -> list[str]:
        if not (match := _TYPE.fullmatch(statement)):
            found = brief(self.source.unquoted(statement))
            raise SimmelError(f"expected `type discrete [ n ] {{ states }};` or a property, not {found}")
        if name in self.labels:
            raise SimmelError(f"{name} is given a type twice")
        count = int(match[1])
        states = self.source.names(match[2], lambda names: len(names) == count)
        if len(states) != count or not count:
            raise SimmelError(f"{name} is said to have {count} states, but lists {len(states)}")
        self.labels[name] = {state: index for index, state in enumerate(states)}
        if len(self.labels[name]) < count:
            raise SimmelError(f"{name} lists a state twice: {brief(states)}")
        return states

    def probability(self, block: Block) -> None:
        try:
            name, *parents = self._family(block.head.strip())
            rows = _Rows(self.source, name, len(self.labels[name]), {parent: self.labels[parent] for parent in parents})
            self._count(rows)
        except SimmelError as error:
            raise self.source.at(block, error) from None
        self.source.read(block, rows.take)
        try:
            self.variables[name] |= {"parents": parents, "table": rows.table()} if parents else {"p": rows.table()}
        except SimmelError as error:
            raise self.source.at(block, error) from None

    def _family(self, head: str) -> list[str]:
        """The variable and its parents, from `( A | B, C )` or the older `( A B C )`."""
        before, bar, after = head[1:-1].partition("|")
        own, parents = (self.source.names(side, self._knows) if side.strip() else [] for side in (before, after))
        family = own + parents
        if head[:1] + head[-1:] != "()" or not own or (bar and len(own) > 1):
            raise SimmelError(f"expected `probability ( variable | parents )`, not {brief(self.source.unquoted(head))}")
        for name in family:
            if name not in self.labels:
                raise unknown("variable", name, self.labels)
        if len(set(family[1:])) < len(family) - 1:
            raise SimmelError(f"{family[0]} lists a parent twice: {brief(family[1:])}")
        if {"p", "table"} & self.variables[family[0]].keys():
            raise SimmelError(f"{family[0]} has a second probability block")
        return family

    def _knows(self, names: list[str]) -> bool:
        return all(name in self.labels for name in names)

    def _count(self, rows: "_Rows") -> None:
        cells = rows.count * rows.width
        self.cells += cells
        if cells > LARGEST_TABLE or self.cells > MOST_CELLS or len(rows.parents) > MOST_PARENTS:
            raise SimmelError(
                f"the table of {rows.name} passes a limit: {MOST_PARENTS} parents, {LARGEST_TABLE:,} cells in one "
                f"table, or {MOST_CELLS:,} in all"
            )


class _Rows:
    """One probability block. Rows are numbered with the last parent varying fastest."""

    def __init__(self, source: Source, name: str, width: int, parents: dict[str, dict[str, int]]) -> None:
        self.source, self.name, self.width, self.parents = source, name, width, parents
        self.shape = tuple(map(len, parents.values()))
        self.count = math.prod(self.shape)
        self.rows: dict[int, list[float]] = {}
        self.unlabelled: dict[str, list[float]] = {}

    def take(self, statement: str) -> None:
        if statement[0] == "(":
            labels, _, numbers = statement[1:].rpartition(")")
            if (row := self._row(labels)) in self.rows or "table" in self.unlabelled:
                raise SimmelError(f"the row of {self.name} for {self._spell(row)} is given twice")
            self.rows[row] = self._numbers(numbers, self.width)
        elif not _PROPERTY.match(statement):
            self._take_unlabelled(statement.split(maxsplit=1)[0], statement)

    def _take_unlabelled(self, keyword: str, statement: str) -> None:
        if keyword not in ("table", "default"):
            raise SimmelError(f"expected a row, `table` or `default`, not {brief(self.source.unquoted(statement))}")
        if keyword in self.unlabelled or (keyword == "table" and self.rows):
            raise SimmelError(f"this `{keyword}` gives rows of {self.name} twice")
        count = self.width * (self.count if keyword == "table" else 1)
        self.unlabelled[keyword] = self._numbers(statement.removeprefix(keyword), count)

    def _row(self, text: str) -> int:
        row = 0
        try:
            for states, label in zip(self.parents.values(), text.split(","), strict=True):
                row = row * len(states) + states[label.strip()]
        except (KeyError, ValueError):
            return self._row_of(self.source.names(text, lambda names: len(names) == len(self.parents)))
        return row

    def _row_of(self, labels: list[str]) -> int:
        if len(labels) != len(self.parents):
            parents = ", ".join(self.parents) or "it has none"
            raise SimmelError(f"a row of {self.name} must name a state of each parent ({parents}), not {brief(labels)}")
        row = 0
        for (parent, states), label in zip(self.parents.items(), labels, strict=True):
            if label not in states:
                with located(f"a row of {self.name}"):
                    raise unknown(f"state of {parent}:", label, states)
            row = row * len(states) + states[label]
        return row

    def _numbers(self, text: str, count: int) -> list[float]:
        try:
            if "_" in text:  # Python would read 0.2_5 as one number
                raise ValueError
            numbers = list(map(float, text.replace(",", " ").split()))
        except ValueError:
            found = brief(self.source.unquoted(text))
            raise SimmelError(f"expected probabilities of {self.name} and then ; but found {found}") from None
        if len(numbers) != count:
            raise SimmelError(f"expected {count:,} probabilities of {self.name}, but found {len(numbers):,}")
        return numbers

    def table(self) -> Table:
        """`table` lists the first state's probability in every row, then the second's, and so on."""
        if "table" in self.unlabelled:
            table = np.array(self.unlabelled["table"]).reshape(self.width, self.count).T
        elif len(self.rows) == self.count:
            table = np.array([self.rows[row] for row in range(self.count)])
        elif "default" in self.unlabelled:
            table = np.tile(self.unlabelled["default"], (self.count, 1))
            table[list(self.rows)] = np.reshape(list(self.rows.values()), (-1, self.width))
        else:
            missing = next(row for row in itertools.count() if row not in self.rows)
            raise SimmelError(f"{self.name} has no " + (f"row for {self._spell(missing)}" if self.parents else "table"))
        return np.ascontiguousarray(table).reshape(*self.shape, self.width)

    def _spell(self, row: int) -> str:
        place = zip(self.parents.items(), np.unravel_index(row, self.shape), strict=True)
        return ", ".join(f"{parent}={list(states)[index]}" for (parent, states), index in place) or "no parents"
