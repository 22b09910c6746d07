"""Actual causation by the original (2001), updated (2005) and modified (2015) Halpern-Pearl definitions.

X = x is a cause if it happened (AC1), the effect depends on it under some contingency (AC2), and that is true of no
smaller part of it (AC3). It is *part of a cause* if it lies within some such X.
"""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import Literal

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.expressions import Values
from simmel.queries.accounts.contexts import Cause, Verdict
from simmel.queries.accounts.contingencies import Contingencies, search
from simmel.queries.accounts.inquiry import Inquiry, Judgment, Witness
from simmel.queries.accounts.subsets import minimal, sizes

Version = Literal["original", "updated", "modified"]
Members = tuple[str, ...]

MOST_CONJUNCTIONS = 4096
MOST_CELLS = 400_000_000
"""Limits on the sets that are tried one by one, and on the cells of their tables together."""


class _TooManyError(SimmelError):
    pass


def judge(version: Version, inquiry: Inquiry) -> Judgment:
    unsettled: set[Members] = set()

    def verdict(causes: _Modified | _Contingent, cause: Cause) -> Verdict:
        members = tuple(name for name in causes.table.names if name in cause)
        if not causes.table.admits(cause):
            return Verdict({"cause": 0, "part_of_cause": 0})
        but_for = next(filter(None, map(causes.table.but_for, members)), None)
        if but_for:  # a cause by every definition, so nothing larger is minimal
            alone = len(members) == 1
            return Verdict({"cause": alone, "part_of_cause": alone}, but_for if alone else None)
        if causes.is_cause(members):
            return Verdict({"cause": 1, "part_of_cause": 1}, causes.witness(members))
        try:
            whole = causes.containing(members)
        except _TooManyError:
            unsettled.add(tuple(cause))
            return Verdict({"cause": 0, "part_of_cause": math.nan})
        return Verdict({"cause": 0, "part_of_cause": bool(whole)}, causes.witness(whole) if whole else None)

    def causes_in(table: Contingencies) -> _Modified | _Contingent:
        return _Modified(table) if version == "modified" else _Contingent(table, updated=version == "updated")

    found = search(inquiry, lambda table: functools.partial(verdict, causes_in(table)), "cause", conjunctions=True)
    if not unsettled:
        return found
    rows = {text: row if row["cause"] == (1, 0) else row | {"part_of_cause": None} for text, row in found.rows.items()}
    return found._replace(rows=rows, notes=[*found.notes, "There are too many conjunctions to settle part of cause."])


class _Modified:
    """Each member of a cause is changed and nothing else is, so the causes are the minimal sets of changes."""

    def __init__(self, table: Contingencies) -> None:
        self.table = table

    @functools.cached_property
    def _causes(self) -> Values:
        return minimal(self.table.changed_sets(self.table.failures))

    def is_cause(self, members: Members) -> bool:
        return self.containing(members) == members

    def containing(self, members: Members) -> Members:
        """The smallest cause that has these members, or none."""
        names = self.table.names
        supersets = self._causes[tuple(slice(name in members, None) for name in names)]
        if not supersets.any():
            return ()
        added = np.unravel_index(np.where(supersets, sizes(supersets), len(names)).argmin(), supersets.shape)
        return tuple(name for name, is_added in zip(names, added, strict=True) if is_added or name in members)

    def witness(self, members: Members) -> Witness:
        return self.table.simplest(members, self.table.frozen_witnesses(members))


class _Contingent:
    """The original and updated definitions, whose contingency may change other variables."""

    def __init__(self, table: Contingencies, *, updated: bool) -> None:
        self.table, self._updated = table, updated
        self._satisfies: dict[Members, bool] = {}

    def _depends(self, members: Members) -> bool:
        """AC2."""
        if members not in self._satisfies:
            self._satisfies[members] = bool(self.table.witnesses(members, updated=self._updated).any())
        return self._satisfies[members]

    def is_cause(self, members: Members) -> bool:
        if len(members) > 1 and self._only_single:
            return False
        if not self._depends(members) or (len(members) > 1 and any(self._depends((name,)) for name in members)):
            return False
        self._check_size(members)
        return not any(self._depends(part) for part in _sets(members) if part != members)

    @property
    def _only_single(self) -> bool:
        """Without a contrast, causes by the original definition are single variables."""
        return not self._updated and self.table.any_difference_fails

    def containing(self, members: Members) -> Members:
        """The smallest cause that has these members, or none."""
        if self._only_single or not self.table.failures.any() or not all(map(self._may_join, members)):
            return ()
        return next((cause for cause in self._conjunctions if set(members) <= set(cause)), ())

    def _may_join(self, name: str) -> bool:
        """A member of a conjunction is no cause alone. Without a contrast, it is one by the original definition."""
        if self._depends((name,)):
            return False
        return not self.table.any_difference_fails or bool(self.table.witnesses((name,), updated=False).any())

    @functools.cached_property
    def _conjunctions(self) -> list[Members]:
        """The causes with several members, smallest first."""
        idle = tuple(filter(self._may_join, self.table.names))
        self._check_size(idle)
        causes: list[Members] = []
        for members in _sets(idle):
            if not any(set(cause) <= set(members) for cause in causes) and self._depends(members):
                causes.append(members)
        return causes

    def _check_size(self, names: Members) -> None:
        lengths = dict(zip(self.table.names, self.table.failures.shape, strict=True))
        cells = math.prod(length + (name in names) for name, length in lengths.items())
        if 2 ** len(names) > MOST_CONJUNCTIONS or cells > MOST_CELLS:
            raise _TooManyError(f"{' and '.join(names)} has too many parts to check that it is minimal")

    def witness(self, members: Members) -> Witness:
        return self.table.simplest(members, self.table.witnesses(members, updated=self._updated))


def _sets(names: Members) -> Iterator[Members]:
    """The non-empty subsets, smallest first."""
    for size in range(1, len(names) + 1):
        yield from itertools.combinations(names, size)
