"""Degree of responsibility: 1 / (N + 1), where N says how far the candidate was from being pivotal.

Being pivotal under some changes to other variables is AC2 of the original Halpern-Pearl definition.
"""

import functools
from collections.abc import Callable

import numpy as np

from simmel.core.expressions import Values
from simmel.queries.accounts.contexts import Cause, Verdict
from simmel.queries.accounts.contingencies import Contingencies, search
from simmel.queries.accounts.inquiry import Inquiry, Judgment
from simmel.queries.accounts.subsets import minimal, sizes


def pivotality(inquiry: Inquiry) -> Judgment:
    """Chockler and Halpern (2004): N is the fewest changes that make it pivotal."""
    return _judge(inquiry, np.min)


def multiple_paths(inquiry: Inquiry) -> Judgment:
    """Zultan et al. (2012): N = 1 / sum(1 / n), for the sizes n of the minimal sets of changes that do so."""
    return _judge(inquiry, lambda paths: 1 / np.sum(1 / paths) if paths.all() else 0)


def _judge(inquiry: Inquiry, distance: Callable[[Values], float]) -> Judgment:
    return search(inquiry, lambda table: functools.partial(_verdict, table, distance), "responsibility")


def _verdict(table: Contingencies, distance: Callable[[Values], float], cause: Cause) -> Verdict:
    if table.admits(cause):
        if witness := table.but_for(*cause):
            return Verdict({"responsibility": 1, "paths": 1}, witness)
        if (witnesses := table.witnesses(cause, updated=False)).any():
            sets = minimal(table.changed_sets(witnesses))
            paths = sizes(sets)[sets]
            numbers = {"responsibility": 1 / (1 + float(distance(paths))), "paths": len(paths)}
            return Verdict(numbers, table.simplest(cause, witnesses))
    return Verdict({"responsibility": 0, "paths": 0})
